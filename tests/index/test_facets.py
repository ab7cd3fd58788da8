"""Totals, facet counts, order and paging equal a brute-force computation, on every back end."""

from collections import Counter
from math import inf
from random import Random

import pytest
from msgspec.structs import replace

from floorwalker import Shop
from floorwalker.catalog import Product, Variant
from floorwalker.extraction.term_ids import get_product_key
from floorwalker.index import EmbeddedIndex
from floorwalker.index.opensearch import open_index
from floorwalker.index.overlay import OverlayIndex
from floorwalker.index.repriced import RepricedIndex
from floorwalker.index.writer import build_arrays, pack_products

LABELS = {
    "brand": ["Alder", "ALDER", "Birch", "Cedar & Sons", "Élan", *(f"Maker {letter}" for letter in "abcdefgh")],
    "category": ["Outdoors", "Sale: winter", "Jackets", "Boots"],
    "size": ["8", "9", "9.5", "10", "M"],
    "color": ["Red", "Navy", "Black"],
    "tag": ["new", "eco"],
    "on_sale": ["true", "false"],
    "rating": ["3.5", "4", "4.75"],
}


def generate_product(number, random):
    """Color may be an attribute or an option, and a variant may lack an option that the others have."""
    category = random.choice(["Jackets", "Boots"])
    names = random.choice([[], ["Size"], ["Size", "Color"], ["Size", "Color"]])
    variants = [
        Variant(
            options={name: random.choice(LABELS[name.lower()]) for name in names if random.random() < 0.93},
            price=random.choice([None, 0.0, 19.99, 50.0, 50.0, 120.5, 240.0]),
            full_price=random.choice([None, None, 300.0]),
            in_stock=random.random() < 0.7,
        )
        for _ in range(random.randint(1, 5) if names else 1)
    ]
    return Product(
        f"p{number}",
        f"Summit {category[:-1]}",
        variants,
        brand=random.choice([None, *LABELS["brand"]]),
        categories=[random.choice(LABELS["category"][:2]), category],
        attributes={"Color": random.choice(LABELS["color"])} if random.random() < 0.3 else {},
        tags=random.sample(LABELS["tag"], random.randint(0, 2)),
        rating=random.choice([None, 3.5, 4.0, 4.75]),
        popularity=random.choice([0, 3, 40]),
    )


@pytest.fixture(scope="module", params=["embedded", "overlay", "repriced", "opensearch"])
def shop_and_products(request, lexicon):
    random = Random(11)
    products = [generate_product(number, random) for number in range(300)]
    if request.param == "opensearch":
        url = request.getfixturevalue("make_url")()
        request.getfixturevalue("load_index")(url, products, shards=3)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("FLOORWALKER_OPENSEARCH_TIMEOUT", "30")
            return Shop(open_index(url)[0], lexicon), products
    index = EmbeddedIndex(build_arrays(pack_products(products), lexicon))
    if request.param != "embedded":
        offers = ({"price": 50.0, "full_price": 300.0}, {"price": 240.0, "full_price": None}, {})
        flipped = [
            replace(
                each, variants=[replace(v, in_stock=not v.in_stock, **random.choice(offers)) for v in each.variants]
            )
            for each in products[5:100]
        ]
        changed = {get_product_key(each.id): None for each in products[:5]}
        changed |= {get_product_key(each.id): each for each in flipped}
        is_overlay, products = request.param == "overlay", flipped + products[100:]
        index = OverlayIndex(index, changed, lexicon, "new") if is_overlay else RepricedIndex(index, changed, "new")
    return Shop(index, lexicon), products


def get_labels(product, variant, name):
    if name == "on_sale":
        return {"true" if variant.full_price else "false"}
    if name.title() in variant.options:
        return {variant.options[name.title()].casefold()}
    own = {"brand": [product.brand], "category": product.categories, "tag": product.tags}
    own["rating"] = [product.rating and f"{product.rating:g}"]
    offered = [each.options.get(name.title()) for each in product.variants]
    return {label.casefold() for label in (*own.get(name, ()), product.attributes.get(name.title()), *offered) if label}


def passes_filter(product, variant, name, test):
    if name == "price":
        return variant.price is not None and test.get("min", 0) <= variant.price <= test.get("max", inf)
    labels = get_labels(product, variant, name)
    if "min" in test:
        return any(label != "m" and float(label) >= test["min"] for label in labels)
    if "not" in test:
        return test["not"][0].casefold() not in labels
    if "all" in test:
        return {label.casefold() for label in test["all"]} <= labels
    return not labels.isdisjoint(label.casefold() for label in test)


def find_matches(products, query, filters):
    """Returns each matching product with its matching variants."""
    pairs = [
        (
            product,
            [v for v in product.variants if v.in_stock and all(passes_filter(product, v, *f) for f in filters.items())],
        )
        for product in products
        if query.title() in product.title
    ]
    return [(product, variants) for product, variants in pairs if variants]


def generate_filters(random):
    filters = {}
    for name in random.sample([*LABELS, "price"], random.randint(0, 3)):
        if name == "price":
            filters[name] = random.choice([{"min": 50}, {"max": 50}, {"max": 0}, {"min": 19.99, "max": 120.5}])
        else:
            labels = random.sample(LABELS[name], random.randint(1, 2))
            ranges = [{"min": 4 if name == "rating" else 9.5}] * (name in ("size", "rating"))
            filters[name] = random.choice([labels, labels, {"not": labels[:1]}, {"all": labels}, *ranges])
    return filters


@pytest.mark.parametrize("seed", range(40))
def test_total_and_facet_counts_equal_brute_force(shop_and_products, seed):
    (shop, products), random = shop_and_products, Random(seed)
    query, filters, limit = random.choice(["", "", "boot", "jacket"]), generate_filters(random), random.choice([2, 100])
    page = shop.find_products(query, filters=filters, facets=[*LABELS, "price"], facet_limit=limit, limit=3)
    assert page.total == len(find_matches(products, query, filters))
    for name in LABELS:
        test = filters.get(name, [])
        is_fixed = "not" in test or "all" in test
        others = {other: each for other, each in filters.items() if other != name or is_fixed}
        expected = Counter(
            label
            for product, variants in find_matches(products, query, others)
            for label in set().union(*(get_labels(product, variant, name) for variant in variants))
        )
        actual = {value.label.casefold(): value.count for value in page.facets[name]}
        assert actual == {label: expected[label] for label in actual}
        assert list(actual.values())[:limit] == sorted(expected.values(), reverse=True)[:limit]
        assert {label.casefold() for label in test if isinstance(test, list)} & set(expected) <= set(actual)
    matches = find_matches(products, query, {name: test for name, test in filters.items() if name != "price"})
    prices = [variant.price for _, variants in matches for variant in variants if variant.price is not None]
    assert page.to_dict()["ranges"] == ({"price": {"min": min(prices), "max": max(prices)}} if prices else {})


@pytest.mark.parametrize("sort", ["relevance", "price_asc", "price_desc", "rating", "popularity"])
@pytest.mark.parametrize("filters", [{}, {"size": ["9", "M"]}])
def test_pages_list_each_match_once_in_order(shop_and_products, sort, filters, monkeypatch):
    shop, products = shop_and_products
    searcher = shop.manager.searcher
    monkeypatch.setattr(searcher.ranker, "candidate_count", 30)
    monkeypatch.setattr(searcher, "config", replace(searcher.config, max_ranked_depth=60))
    matches = {product.id: (product, variants) for product, variants in find_matches(products, "", filters)}
    pages = [
        shop.find_products(filters=filters, sort=sort, offset=start, limit=47) for start in range(0, len(matches), 47)
    ]
    listed = [product for page in pages for product in page.products]
    assert sorted(product.id for product in listed) == sorted(matches)
    assert [each.id for each in shop.find_products(filters=filters, sort=sort, offset=20, limit=60).products] == [
        each.id for each in listed[20:80]
    ]
    if sort.startswith("price"):
        sign = 1 if sort == "price_asc" else -1
        values = [inf if each.price is None else sign * each.price for each in listed]
        prices = [[inf if v.price is None else sign * v.price for v in variants] for _, variants in matches.values()]
        assert values == sorted(map(min, prices))
    elif sort != "relevance":
        values = [getattr(matches[each.id][0], sort) or 0 for each in listed]
        assert values == sorted(values, reverse=True)


def test_suggestions_and_related_products_work_on_every_back_end(shop_and_products):
    shop, products = shop_and_products
    suggestions = shop.suggest_queries("ced")
    assert suggestions.suggestions[0].text == "Cedar & Sons"
    assert {product.brand for product in suggestions.products} == {"Cedar & Sons"}
    similar = shop.find_similar_products(products[0].id).products
    assert [each.title for each in similar] == [products[0].title] * 8
