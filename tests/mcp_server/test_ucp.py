import itertools
import random
from unittest.mock import Mock

import pytest

from floorwalker.application.schemas import Change
from floorwalker.catalog import Product, Variant
from floorwalker.errors import MessageError
from floorwalker.search.searcher import SearchConfig
from floorwalker.server.mcp import lookup
from floorwalker.server.mcp.schemas import Ask
from floorwalker.server.mcp.serializers import get_offers, get_product_id, to_minor_units
from floorwalker.server.mcp.tools import ask_shop


def get_product_ids(result):
    return [product["id"] for product in result["products"]]


def get_message_codes(result):
    return [message["code"] for message in result.get("messages", [])]


def get_skus(product):
    return [variant["sku"] for variant in product["variants"]]


def make_selections(**options):
    return [{"name": name, "label": label} for name, label in options.items()]


def test_search_features_the_variant_that_fits(tools):
    result = tools.search_catalog(query="brown boots in size 10")
    (product,) = result["products"]
    assert result["ucp"]["capabilities"].keys() == {"dev.ucp.shopping.catalog.search"}
    assert (get_skus(product), product["metadata"]["exact"]) == (["RB-BR-10"], True)
    assert product["variants"][0]["price"] == {"amount": 10900, "currency": "USD"}
    assert [end["amount"] for end in product["price_range"].values()] == [8900, 11900]
    assert product["categories"] == [{"value": "Footwear > Boots", "taxonomy": "merchant"}]


def test_search_sorts_and_lists_sold_out_products_last_on_request(tools):
    assert get_product_ids(tools.search_catalog(query="cheapest boots")) == ["ridge-boot", "town-boot"]
    result = tools.search_catalog(query="most expensive boots", filters={"available": False})
    assert get_product_ids(result) == ["town-boot", "ridge-boot", "old-boot"]


@pytest.mark.parametrize("query", ["boots", "black boots size 9", "mugs", "boots under 1"])
def test_total_equals_the_total_of_a_conversation(tools, query):
    assert tools.search_catalog(query=query)["pagination"]["total_count"] == tools.service.shop.search(query).total


def test_paging_stops_at_the_maximum_depth(tools, monkeypatch):
    monkeypatch.setattr(tools.service.shop.manager.searcher, "config", SearchConfig(max_listing_depth=30))
    result = tools.search_catalog(query="mugs", pagination={"limit": 50})
    assert (len(get_product_ids(result)), result["pagination"]) == (30, {"has_next_page": False, "total_count": 340})
    assert "results_cut" in get_message_codes(result)


@pytest.mark.parametrize("query", ["zxqvtrw", "kayak under $500", "laptop for women"])
def test_no_match_is_an_empty_list(tools, query):
    result = tools.search_catalog(query=query)
    assert (result["products"], get_message_codes(result)) == ([], [])
    assert result["pagination"] == {"has_next_page": False, "total_count": 0}


def test_near_misses_are_marked(tools):
    result = tools.search_catalog(query="purple boots")
    assert set(get_product_ids(result)) == {"ridge-boot", "town-boot", "old-boot"}
    assert "no_exact_match" in get_message_codes(result)
    assert all(product["metadata"]["misses"] for product in result["products"])


def test_a_price_filter_is_hard_and_holds_for_each_variant(tools):
    (product,) = tools.search_catalog(query="boots", filters={"price": {"min": 10900, "max": 10900}})["products"]
    assert get_skus(product) == ["RB-BR-10"]
    assert get_product_ids(tools.search_catalog(query="boots", filters={"price": {"min": 10901, "max": 11899}})) == []
    assert get_product_ids(tools.search_catalog(filters={"price": {"min": 1999, "max": 1999}})) == ["cap#1"]


@pytest.mark.parametrize(
    ("categories", "count"),
    [(["Footwear > Boots"], 3), (["footwear"], 3), (["Boots", "Hats"], 4), (["Kitchen > Boots"], 0), (["Boo"], 0)],
)
def test_browsing_by_category(tools, categories, count):
    assert len(get_product_ids(tools.search_catalog(filters={"categories": categories, "available": False}))) == count


@pytest.mark.parametrize("filters", [{"shape": "round"}, {"price": {"max": 1}}])
def test_an_ignored_filter_is_reported(tools, filters):
    result = tools.search_catalog(query="boots", filters=filters, context={"currency": "EUR"})
    assert len(get_product_ids(result)) == 2
    assert "filter_ignored" in get_message_codes(result)


@pytest.mark.parametrize("search", [{"query": "mugs"}, {"filters": {"categories": ["Mugs"]}}])
def test_pages_hold_every_match_once_even_past_one_batch(tools, search):
    assert len(get_product_ids(tools.search_catalog(**search))) == 10
    pages = [tools.search_catalog(**search, pagination={"limit": 999})]
    while pages[-1]["pagination"]["has_next_page"]:
        pages.append(tools.search_catalog(**search, pagination=pages[-1]["pagination"] | {"limit": 50}))
    assert sorted(id_ for page in pages for id_ in get_product_ids(page)) == sorted(f"mug-{n}" for n in range(340))
    assert (len(pages), pages[-1]["pagination"]["total_count"]) == (7, 340)


def test_refused_searches(tools):
    cursor = tools.search_catalog(query="mugs")["pagination"]["cursor"]
    rng = random.Random(1)
    cursors = [cursor, *("".join(rng.choices("09.-a²\0", k=rng.randint(1, 12))) for _ in range(200))]
    searches = [{}, {"query": " "}, {"filters": {"shape": "round"}}, {"filters": {"price": {"max": 9.5}}}]
    for search in searches + [{"query": "boots", "pagination": {"cursor": item}} for item in cursors]:
        with pytest.raises(MessageError):
            tools.search_catalog(**search)


def test_lookup_says_which_identifier_led_to_which_variant(tools):
    identifiers = ["ridge-boot", "ridge-boot", "ridge-boot#Black/11", "4006381333931", "RB-BR", "nothing", ""]
    result = tools.lookup_catalog(ids=identifiers)
    (product,) = result["products"]
    assert {variant["sku"]: variant["inputs"] for variant in product["variants"]} == {
        "RB-BR-9": [{"id": "ridge-boot", "match": "featured"}, {"id": "4006381333931", "match": "exact"}],
        "RB-BL-11": [{"id": "ridge-boot#Black/11", "match": "exact"}],
    }
    assert result["messages"] == [{"type": "info", "code": "not_found", "content": id_} for id_ in identifiers[-3:]]


def test_lookup_filters_after_resolving(tools):
    result = tools.lookup_catalog(ids=["ridge-boot", "cap#1"], filters={"price": {"min": 11000}})
    assert ([get_skus(product) for product in result["products"]], get_message_codes(result)) == ([["RB-BL-11"]], [])


def test_a_shared_sku(tools):
    assert set(get_product_ids(tools.lookup_catalog(ids=["SHARED-1"]))) == {"town-boot", "cap#1"}
    assert get_message_codes(tools.get_product(id="SHARED-1")) == ["ambiguous"]


def test_availability_is_relative_to_the_selection(tools):
    product = tools.get_product(id="ridge-boot", selected=make_selections(color="black"))["product"]
    assert (product["selected"], get_skus(product)) == (make_selections(Color="Black"), ["RB-BL-11", "RB-BL-9"])
    sizes = {value["label"]: (value["available"], value["exists"]) for value in product["options"][1]["values"]}
    assert sizes == {"9": (False, True), "10": (False, False), "11": (True, True)}


@pytest.mark.parametrize(
    ("request_", "selected", "featured"),
    [
        ({}, make_selections(Color="Brown", Size="9"), "RB-BR-9"),
        ({"selected": make_selections(Color="Black", Size="10")}, make_selections(Size="10"), "RB-BR-10"),
        (
            {"selected": make_selections(Color="Black", Size="10"), "preferences": ["Color"]},
            make_selections(Color="Black"),
            "RB-BL-11",
        ),
        ({"selected": make_selections(Color="Black", Size="9")}, make_selections(Color="Black", Size="9"), "RB-BL-9"),
        ({"selected": make_selections(Width="Wide")}, [], "RB-BR-9"),
        (
            {"id": "ridge-boot#Black/9", "selected": make_selections(Size="10")},
            make_selections(Color="Black", Size="9"),
            "RB-BL-9",
        ),
    ],
)
def test_effective_selections(tools, request_, selected, featured):
    product = tools.get_product(**{"id": "ridge-boot"} | request_)["product"]
    assert (product["selected"], get_skus(product)[0]) == (selected, featured)


def test_get_product_errors(tools):
    missing = tools.get_product(id="ridge-boot#Pink/9")
    assert (missing.keys(), missing["ucp"]["status"], get_message_codes(missing)) == (
        {"ucp", "messages"},
        "error",
        ["not_found"],
    )
    assert missing["messages"][0]["severity"] == "unrecoverable"
    assert get_message_codes(tools.get_product(id="ridge-boot", filters={"price": {"max": 1}})) == ["no_match"]
    with pytest.raises(MessageError):
        tools.get_product(id="ridge-boot", selected=make_selections(Size="9", size="10"))


def test_no_price_is_never_shown_as_free(tools):
    assert get_product_ids(tools.search_catalog(query="wool scarf")) == []
    assert (
        get_message_codes(tools.lookup_catalog(ids=["wool-scarf"]))
        == get_message_codes(tools.get_product(id="wool-scarf"))
        == ["no_price"]
    )


@pytest.mark.parametrize(
    ("currency", "code", "amount"),
    [("JPY", "JPY", 150), ("KWD", "KWD", 150_000), (None, "XXX", 15_000)],
)
def test_currencies(open_tools, currency, code, amount):
    result = open_tools(currency).search_catalog(filters={"price": {"min": amount, "max": amount}})
    assert [p["variants"][0]["price"] for p in result["products"]] == [{"amount": amount, "currency": code}]
    assert ("currency_unknown" in get_message_codes(result)) is (currency is None)


def test_minor_units_lose_no_cent():
    assert [to_minor_units(1.005, currency) for currency in ("KMF", "USD", "CLF")] == [1, 101, 10050]
    assert all(to_minor_units(cents / 100, "USD") == cents for cents in random.Random(2).sample(range(10**9), 2000))


def test_variant_ids_are_distinct_and_name_their_product():
    rng = random.Random(3)

    def generate_text():
        return "".join(rng.choices("a#/+2% é", k=rng.randint(0, 3)))

    for _ in range(300):
        variants = [
            Variant(generate_text(), generate_text(), options={"Size": generate_text()}, price=1) for _ in range(8)
        ]
        product = Product("p" + generate_text(), "Thing", variants)
        qualified_ids = {offer.qualified_id for offer in get_offers(product)}
        assert (len(qualified_ids), set(map(get_product_id, qualified_ids))) == (8, {product.id})


def test_the_shops_changes_apply_immediately(tools):
    tools.service.apply_changes(
        [Change("town-boot", hidden=True), Change("ridge-boot", "RB-BL-9", price=12.5, in_stock=True)]
    )
    assert get_product_ids(tools.search_catalog(query="boots")) == ["ridge-boot"]
    assert get_message_codes(tools.lookup_catalog(ids=["town-boot", "town-boot#Black/9"])) == ["not_found"] * 2
    assert get_message_codes(tools.get_product(id="town-boot")) == ["not_found"]
    assert get_product_ids(tools.lookup_catalog(ids=["SHARED-1"])) == ["cap#1"]
    (result,) = tools.search_catalog(query="boots", filters={"price": {"max": 1250}})["products"]
    for product in result, tools.get_product(id="RB-BL-9")["product"]:
        variant = product["variants"][0]
        assert (variant["price"]["amount"], variant["availability"]) == (1250, {"available": True})


@pytest.fixture
def open_text(open_tools, tmp_path):
    def open_csv_text(text):
        (tmp_path / "products.csv").write_text(text)
        return open_tools("USD", tmp_path / "products.csv")

    return open_csv_text


def test_the_variant_id_of_ask_shop_is_the_checkout_id_in_every_tool(open_text):
    tools = open_text(
        "Handle,Title,Option1 Name,Option1 Value,Variant ID,Variant Price\n"
        "boot,Ridge Boot,Size,8,4408,99\nboot,,,9,4409,99\nhat,Sun Hat,Title,Default Title,4410,10\n"
    )
    for message, expected_id in (("a boot in size 9", "4409"), ("a hat", "4410")):
        match = ask_shop(tools.service, Ask(message=message))["products"][0]
        assert match["variant"]["id"] == expected_id
        for id_ in (expected_id, f"{match['id']}#{expected_id}"):
            (variant,) = tools.lookup_catalog(ids=[id_])["products"][0]["variants"]
            assert (variant["id"], variant["inputs"]) == (expected_id, [{"id": id_, "match": "exact"}])
            assert tools.get_product(id=id_)["product"]["variants"][0]["id"] == expected_id
        assert tools.search_catalog(query=message)["products"][0]["variants"][0]["id"] == expected_id
    tools.service.apply_changes([Change("boot", hidden=True)])
    assert get_message_codes(tools.lookup_catalog(ids=["4409"])) == ["not_found"]


def test_an_id_of_both_a_product_and_a_variant_gives_both(open_text):
    tools = open_text("Handle,Title,Variant ID,Variant Price\n77,Ridge Boot,5,99\n78,Sun Hat,77,10\n")
    assert get_product_ids(tools.lookup_catalog(ids=["77"])) == ["77", "78"]
    assert tools.get_product(id="77")["product"]["title"] == "Ridge Boot"
    assert tools.get_product(id="78#77")["product"]["title"] == "Sun Hat"


def test_unknown_stock_has_no_availability(open_text):
    tools = open_text("id,title,size,price,stock\nboot,Boot,8,99,\nboot,Boot,9,99,0\nboot,Boot,10,99,2\n")
    values = tools.get_product(id="boot")["product"]["options"][0]["values"]
    assert {value["label"]: value.get("available") for value in values} == {"8": None, "9": False, "10": True}
    (product,) = tools.lookup_catalog(ids=["boot#8", "boot#9", "boot#10"])["products"]
    availabilities = [variant.get("availability") for variant in product["variants"]]
    assert availabilities == [None, {"available": False}, {"available": True}]
    assert ask_shop(tools.service, Ask(message="a boot in size 8"))["products"][0]["in_stock"] is None


def test_option_availability_equals_a_brute_force_check(open_text):
    rng = random.Random(4)
    combinations = rng.sample(list(itertools.product(["Red", "Blue", "Green", "Black"], "6789")), 10)
    stock = {combination: rng.randrange(2) for combination in combinations}
    rows = "".join(f"boot,Boot,{color},{size},9,{count}\n" for (color, size), count in stock.items())
    tools = open_text(f"id,title,color,size,price,stock\n{rows}")
    for color, size in combinations:
        for selection in ({"Color": color}, {"Size": size}, {"Color": color, "Size": size}):
            product = tools.get_product(id="boot", selected=make_selections(**selection))["product"]
            for option in product["options"]:
                for value in option["values"]:
                    required = {*(selection | {option["name"]: value["label"]}).values()}
                    counts = [count for combination, count in stock.items() if required <= {*combination}]
                    assert (value["exists"], value["available"]) == (bool(counts), any(counts))


def test_get_product_does_linear_work_in_the_number_of_variants(open_text, monkeypatch):
    rows = "".join(f"paint,Wall Paint,Color,Shade {number},10\n" for number in range(500))
    tools = open_text(f"Handle,Title,Option1 Name,Option1 Value,Variant Price\n{rows}")
    monkeypatch.setattr(lookup, "_normalize_options", spy := Mock(wraps=lookup._normalize_options))
    assert len(tools.get_product(id="paint")["product"]["options"][0]["values"]) == 500
    assert spy.call_count < 5 * 500
