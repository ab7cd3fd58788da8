import pytest
from msgspec.structs import replace

from floorwalker.catalog import Product, Variant
from floorwalker.nlg import load_localizer

VARIANTS = [Variant(options={"Size": "8"}, price=80.0), Variant(options={"Size": "9"}, price=80.0, in_stock=False)]
BOOT = Product("boot", "Ridge Boot", VARIANTS, currency="USD")


def test_a_sold_out_size_is_reported_and_not_accepted(shop_of):
    chat = shop_of([BOOT]).conversation()
    chat.say("boot size 9")
    assert "sold out in size 9" in chat.say("is it in stock?").message
    reply = chat.say("I'll take it")
    assert (reply.accepted, "sold out in 9" in reply.message) == (None, True)
    assert chat.accept("boot").accepted is None
    chat.say("size 8")
    assert chat.say("I'll take it").accepted == "boot"


def test_unknown_stock_is_never_called_in_stock(shop_of):
    chat = shop_of([replace(BOOT, variants=[Variant(price=80.0, is_stock_known=False)])]).conversation()
    (product,) = chat.say("boots").products
    assert (product.exact, product.in_stock) == (True, None)
    assert "is in stock" not in chat.say("is it in stock?").message


@pytest.mark.parametrize("budget", ["5000 yen", "€90", "90 quid", "90 pounds", "CAD 90", "$90 CAD"])
def test_a_budget_in_another_currency_is_not_set(shop_of, budget):
    reply = shop_of([BOOT]).search(f"boots under {budget}")
    assert [each.label for each in reply.wishes] == ["boots"]
    assert "US dollars" in reply.message


@pytest.mark.parametrize("budget", ["90", "$90", "90 bucks", "90 USD"])
def test_a_budget_in_the_catalog_currency_is_set(shop_of, budget):
    assert [each.label for each in shop_of([BOOT]).search(f"boots under {budget}").wishes] == ["boots", "under $90"]


@pytest.mark.parametrize(
    ("amount", "currency", "expected"),
    [(1.234, "KWD", "KWD1.234"), (99, "CAD", "CA$99"), (1200.5, "EUR", "€1,200.50"), (5000, None, "5,000")],
)
def test_format_money(amount, currency, expected):
    assert load_localizer().format_money(amount, currency) == expected


def test_current_reply_has_current_prices_and_changes_no_state(shop_of):
    chat = shop_of([BOOT]).conversation()
    assert chat.say("boots under 90").products[0].exact
    repriced = shop_of([replace(BOOT, variants=[replace(variant, price=95.0) for variant in VARIANTS])])
    resumed = repriced.conversation(chat.state)
    (product,) = resumed.get_current_reply().products
    assert (product.price, product.exact, resumed.state) == (95, False, chat.state)
