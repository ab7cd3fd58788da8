import random
from datetime import datetime
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from floorwalker import Shop
from floorwalker.application.errors import ConflictError, NotFoundError
from floorwalker.application.inventory_overrides import view
from floorwalker.application.schemas import Change
from floorwalker.errors import MessageError
from floorwalker.index.overlay import build_small_index


def get_exact_prices(reply):
    return {match.id: match.price for match in reply.products if match.exact}


def get_variant_states(service, product_id="boot"):
    return [(variant.price, variant.in_stock) for variant in service.shop.product(product_id).variants]


@pytest.fixture
def open_export(open_csv):
    """Opens an export of one boot. `hat_price` makes it differ from other exports in an unrelated row."""

    def open_boot_export(price=99, stock=5, hat_price=10, sku="RB-9"):
        return open_csv(
            f"id,title,size,sku,price,stock\nboot,Ridge Boot,9,{sku},{price},{stock}\nhat,Sun Hat,M,H,{hat_price},1\n"
        )

    return open_boot_export


def test_a_change_applies_from_the_next_turn_in_another_worker(make_service, store_url):
    one, other = make_service(store=store_url), make_service(store=store_url)
    id_ = other.start().id
    assert get_exact_prices(other.turn(id_, "say", "a dress under 20")) == {}
    one.apply_changes([Change("red-wool-dress", {"Size": "M"}, price=15)])
    reply = other.turn(id_, "say", "a dress under 20")
    assert get_exact_prices(reply) == {"red-wool-dress": 15}
    one.apply_changes([Change("red-wool-dress", reply.products[0].variant.sku, in_stock=False)])
    assert get_exact_prices(other.turn(id_, "say", "a dress under 20")) == {}


def test_a_hidden_product_is_never_shown_or_counted(service):
    id_ = service.start().id
    first = service.turn(id_, "say", "red wool boots", "key").products[0]
    service.turn(id_, "accept", first.id)
    service.apply_changes([Change(first.id, hidden=True)])
    replies = [service.get_transcript(id_).reply, service.turn(id_, "say", "red wool boots", "key")]
    replies += [service.turn(id_, "say", text) for text in ("is it waterproof?", first.title, first.variant.sku)]
    assert not [match for reply in replies for match in reply.products if match.id == first.id]
    assert service.shop.product(first.id) is None
    assert "11" in service.search("boots").message
    service.apply_changes([Change(first.id, hidden=False)])
    assert first.id in get_exact_prices(service.search("red wool boots"))


def test_every_product_can_be_hidden(service, shop):
    service.apply_changes([Change(product.id, hidden=True) for product in shop.index.scan_products()])
    assert service.search("boots").products == []


@pytest.mark.parametrize("uses_overlay", [False, True])
def test_replies_with_overrides_match_those_of_a_rebuilt_index(service, shop, monkeypatch, uses_overlay):
    if uses_overlay:  # as a remote index does
        monkeypatch.setattr(view, "EmbeddedIndex", type(None))
    monkeypatch.setattr(view, "_MAX_TOP_LAYER_PRODUCTS", 4)
    rng, exported = random.Random(0), {product.id: product for product in shop.index.scan_products()}
    products, hidden_ids = {product.id: product for product in shop.index.scan_products()}, set()
    for _ in range(40):
        product = products[rng.choice(sorted(products)[::2])]
        if rng.random() < 0.3:
            hidden_ids ^= {product.id}
            service.apply_changes([Change(product.id, hidden=product.id in hidden_ids)])
        else:
            index, change = rng.randrange(3), {"price": rng.randrange(1, 300), "in_stock": rng.random() < 0.4}
            service.apply_changes([Change(product.id, product.variants[index].sku, **change)])
            regular_price = exported[product.id].variants[index].price
            full_price = regular_price if regular_price > change["price"] else None
            product.variants[index] = replace(product.variants[index], full_price=full_price, **change)
        visible = [product for product in products.values() if product.id not in hidden_ids]
        actual, expected = service.shop, Shop(build_small_index(visible, shop.manager.lexicon), shop.manager.lexicon)
        assert {p.id: p.variants for p in actual.index.scan_products()} == {p.id: p.variants for p in visible}
        assert actual.index.statistics.variant_count == expected.index.statistics.variant_count
        query = rng.choice(["red boots in size 9", "a dress under 100", "wool on sale", "Alder sweater in size M"])
        actual_reply, expected_reply = (candidate.search(query, page_size=50) for candidate in (actual, expected))
        # The ranking keeps the export's term frequencies, so it may lead with another color, or another near miss.
        actual_families, expected_families = (
            {products[id_].family or id_ for id_ in get_exact_prices(reply)} for reply in (actual_reply, expected_reply)
        )
        assert actual_families == expected_families
        assert actual_reply.total == expected_reply.total
        assert actual_reply.message == expected_reply.message or not expected_reply.total


@pytest.mark.parametrize(
    ("invalid_change", "error"),
    [
        (Change("nonesuch", price=1), NotFoundError),
        (Change("red-wool-boots", "nonesuch", price=1), NotFoundError),
        (Change("red-wool-boots", {}, price=1), NotFoundError),
        (Change("red-wool-boots"), MessageError),
        (Change("red-wool-boots", {"Size": "9"}, hidden=True), MessageError),
        (Change("red-wool-boots", hidden=True), ConflictError),
    ],
)
def test_one_invalid_change_refuses_them_all(service, shop, invalid_change, error, monkeypatch):
    monkeypatch.setattr(view, "MAX_OVERRIDDEN_PRODUCTS", 1)
    with pytest.raises(error):
        service.apply_changes([Change("red-wool-dress", price=1), invalid_change])
    assert service.shop is shop


@pytest.mark.parametrize("code_columns", [("", ""), (",sku", ",SHARED")], ids=["shared id", "shared SKU"])
def test_a_change_affects_only_its_variant_when_codes_are_shared(make_service, open_csv, code_columns):
    column, code = code_columns
    rows = "".join(f"boot,Ridge Boot,{size},99,{stock}{code}\n" for size, stock in ((8, 0), (9, 0), (10, 2)))
    service = make_service(open_csv(f"id,title,size,price,stock{column}\n{rows}"))
    service.apply_changes([Change("boot", {"Size": "9"}, price=49, in_stock=True)])
    assert get_variant_states(service) == [(99, False), (49, True), (99, True)]
    with pytest.raises((ConflictError, NotFoundError)):
        service.apply_changes([Change("boot", code.lstrip(",") or "boot", in_stock=True)])


def test_a_dated_sale_starts_and_ends_without_a_new_index(make_service, open_csv, monkeypatch):
    rows = "boot,Boot,99,49,2090-01-10,2090-01-20\nclog,Clog,80,40,,2090-01-12\nhat,Hat,70,30,,2090-01-12\n"
    service = make_service(open_csv(f"id,title,price,sale price,sale start,sale end\n{rows}"))
    service.apply_changes([Change("hat", price=60)])

    def find_offers(day, **filters):
        now = datetime(2090, 1, day, 12).timestamp()
        monkeypatch.setattr(view, "time", SimpleNamespace(time=lambda: now))
        return {each.id: (each.price, each.full_price) for each in service.shop.find_products(filters=filters).products}

    assert find_offers(9) == {"boot": (99, None), "clog": (40, 80), "hat": (60, 70)}
    assert find_offers(10, price={"max": 50}) == {"boot": (49, 99), "clog": (40, 80)}
    assert find_offers(13, on_sale=True) == {"boot": (49, 99), "hat": (60, 70)}
    assert find_offers(21) == {"boot": (99, None), "clog": (80, None), "hat": (60, 70)}


def test_a_price_cut_is_on_sale_and_a_price_rise_is_not(service):
    service.apply_changes([Change("red-wool-dress", price=100), Change("blue-wool-dress", price=500)])
    service.apply_changes([Change("red-wool-dress", price=120)])
    matches = [match for match in service.search("a dress on sale").products if match.exact]
    assert [(match.id, match.price, match.full_price) for match in matches] == [("red-wool-dress", 120, 135)]
    assert service.shop.product("blue-wool-dress").variants[0].full_price is None


def test_setting_stock_makes_it_known(make_service, open_csv):
    service = make_service(open_csv("id,title,price\nboot,Ridge Boot,99\n"))
    assert not service.shop.product("boot").variants[0].is_stock_known
    service.apply_changes([Change("boot", in_stock=True)])
    assert service.shop.product("boot").variants[0].is_stock_known


def test_an_export_that_does_not_change_a_value_keeps_its_override(make_service, open_export):
    service = make_service(open_export())
    service.apply_changes([Change("boot", "RB-9", price=49, in_stock=False), Change("hat", hidden=True)])
    for export in (open_export(hat_price=11), open_export(stock=7), open_export(sku="NEW-9"), open_export()):
        service.replace_shop(export)
        assert get_variant_states(service) == get_variant_states(make_service(export)) == [(49, False)]
        assert service.shop.product("hat") is None


def test_an_export_that_was_served_before_ends_no_override(make_service, open_export):
    service = make_service(older := open_export(price=89, stock=5))
    assert get_variant_states(service) == [(89, True)]
    service.replace_shop(open_export(price=99, stock=0))
    service.apply_changes([Change("boot", price=49, in_stock=False)])
    service.replace_shop(older)
    assert get_variant_states(service) == [(49, False)]


def test_sold_out_survives_an_export_that_lacks_the_product(make_service, open_export, open_csv):
    service = make_service(open_export())
    service.apply_changes([Change("boot", in_stock=False)])
    service.replace_shop(open_csv("id,title,price\nhat,Sun Hat,10\n"))
    service.replace_shop(open_export(hat_price=11))
    assert get_variant_states(service) == [(99, False)]


def test_a_superseded_override_never_returns(make_service, open_export):
    service = make_service(original := open_export())
    service.apply_changes([Change("boot", price=49, in_stock=False)])
    service.replace_shop(open_export(price=79, stock=0))
    assert get_variant_states(service) == [(79, False)]
    for export in (original, open_export(hat_price=11)):
        service.replace_shop(export)
        assert get_variant_states(service) == get_variant_states(make_service(export)) == [(99, True)]


def test_a_restock_ends_at_the_next_new_export(make_service, open_export):
    service = make_service(export := open_export(stock=0))
    service.apply_changes([Change("boot", in_stock=True)])
    assert get_variant_states(make_service(export)) == [(99, True)]
    service.replace_shop(open_export(stock=0, hat_price=11))
    assert get_variant_states(service) == [(99, False)]


def test_a_replica_on_the_previous_export_keeps_a_superseded_override(make_service, open_export):
    updated, lagging = make_service(open_export()), make_service(open_export())
    lagging.apply_changes([Change("boot", in_stock=False)])
    updated.replace_shop(open_export(stock=0))
    assert get_variant_states(updated) == get_variant_states(lagging) == [(99, False)]


@pytest.mark.parametrize("restores_snapshot", [False, True])
def test_overrides_survive_a_store_that_loses_writes(make_service, valkey, restores_snapshot):
    valkey.kill_process()
    valkey.start_process(is_durable=False)
    service = make_service(store=valkey.url)
    service.apply_changes([Change("blue-wool-dress", hidden=True)])
    if restores_snapshot:
        service.store._client.save()
    service.apply_changes([Change("red-wool-dress", hidden=True)])
    valkey.kill_process()
    valkey.start_process(is_durable=False)
    restarted = make_service(store=valkey.url)
    new_replica = make_service(store=valkey.url, data=f"{service.settings.data}-new")
    for candidate in (restarted, new_replica):
        assert candidate.shop.product("red-wool-dress") is candidate.shop.product("blue-wool-dress") is None


@pytest.mark.parametrize(
    ("change", "expected"),
    [({"price": 500}, (500, True, False)), ({"in_stock": False}, (75, False, False)), ({"price": 9}, (9, True, True))],
)
def test_a_reload_and_a_retry_have_current_data_and_store_nothing(service, change, expected):
    id_ = service.start().id
    first = service.turn(id_, "say", "red wool boots under 100", "key").products[0]
    assert (first.id, first.price, first.in_stock, first.exact) == ("red-wool-boots", 75, True, True)
    revision = service.store.get_revision(f"conversation:{id_}")
    service.apply_changes([Change(first.id, **change)])
    for reply in (service.get_transcript(id_).reply, service.turn(id_, "say", "red wool boots under 100", "key")):
        match = next(match for match in reply.products if match.id == first.id)
        assert (match.price, match.in_stock, match.exact, reply.turn) == (*expected, 1)
    assert service.store.get_revision(f"conversation:{id_}") == revision


def test_a_reload_has_the_prices_of_a_new_export(make_service, open_export):
    service = make_service(open_export())
    id_ = service.start().id
    assert get_exact_prices(service.turn(id_, "say", "a boot")) == {"boot": 99}
    service.replace_shop(open_export(price=79))
    assert get_exact_prices(service.get_transcript(id_).reply) == {"boot": 79}


def test_every_control_of_a_reloaded_reply_works(service):
    rng = random.Random(1)
    for text in ("boots under 100", "a red dress", "wool", "something under 150"):
        for action in ("choose", "reject"):
            id_ = service.start().id
            products = service.turn(id_, "say", text).products
            service.apply_changes([Change(match.id, price=rng.randrange(1, 300)) for match in products[:5]])
            reply = service.get_transcript(id_).reply
            if action == "reject":
                rejected_id = reply.products[-1].id
                assert rejected_id not in [match.id for match in service.turn(id_, action, rejected_id).products]
            elif reply.question and reply.question.options:
                updated = service.turn(id_, action, reply.question.options[-1].label)
                assert len(updated.wishes) > len(reply.wishes)
