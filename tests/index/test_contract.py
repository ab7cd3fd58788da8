"""What every implementation of the index protocol must do, checked against plain Python."""

from math import inf
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from floorwalker import Shop
from floorwalker.extraction import term_ids
from floorwalker.extraction.document_builder import build_documents
from floorwalker.extraction.fields import AUXILIARY, FEATURE, NAME_FIELDS, PRIMARY_FIELDS, TITLE_HEAD
from floorwalker.extraction.postings import merge_postings
from floorwalker.extraction.variant_terms import ON_SALE_ID, extract_variant_terms
from floorwalker.index import Filter, PriceRange, Query, SortOrder
from floorwalker.index.filters import (
    IN_STOCK,
    MATCH_ALL,
    MATCH_NONE,
    NO_FILTER,
    AllOf,
    AnyOf,
    InStock,
    Not,
    ProductKeys,
    Terms,
    match_all,
    match_any,
    negate,
)
from floorwalker.index.opensearch.filters import fits_clause_limit
from floorwalker.index.overlay import OverlayIndex
from floorwalker.index.protocol import compute_static_features
from floorwalker.locales import ENGLISH

ROUNDING = 0.25  # an index may round weights while it retrieves


@pytest.fixture(scope="module", params=["embedded", "remote"])
def index(request):
    return request.getfixturevalue(f"{request.param}_index")


class ReferenceIndex:
    """Each product as a dictionary from term id to fields, in product key order."""

    def __init__(self, products, lexicon):
        self.products = sorted(products, key=lambda product: term_ids.get_product_key(product.id))
        batch = build_documents(self.products, lexicon)
        self.doc_values, self.terms = batch.doc_values, [{} for _ in products]
        self.product_keys = self.doc_values["product_key"].tolist()
        for term_id, row, fields in zip(
            *(part.tolist() for part in merge_postings(np.sort(batch.postings))), strict=True
        ):
            self.terms[row][term_id] = fields

        self.variant_terms = [extract_variant_terms(product, lexicon)[0] for product in self.products]

    def read_fields(self, term_range):
        matches = [[f for key, f in terms.items() if term_range[0] <= key <= term_range[1]] for terms in self.terms]
        return np.array([np.bitwise_or.reduce([0, *each]) for each in matches], np.uint8)

    def is_match(self, clause, row, variant_index=None):
        product = self.products[row]
        match clause:
            case Terms(ranges, fields):
                terms = (
                    self.terms[row]
                    if variant_index is None
                    else dict.fromkeys(self.variant_terms[row][variant_index], 0xFF)
                )
                return any(low <= key <= high and own & fields for key, own in terms.items() for low, high in ranges)
            case AllOf(clauses) | AnyOf(clauses):
                combine = all if isinstance(clause, AllOf) else any
                return combine(self.is_match(each, row, variant_index) for each in clauses)
            case Not(operand):
                return not self.is_match(operand, row, variant_index)
            case ProductKeys(keys):
                return self.product_keys[row] in keys
            case PriceRange(low, high):
                return (price := product.variants[variant_index].price) is not None and low <= price <= high
            case InStock():
                return product.variants[variant_index].in_stock

    def find_variants(self, filters, row):
        def is_passed(each, index):
            return (
                self.is_match(each.variant, row, index)
                if self.is_match(each.condition, row)
                else self.is_match(each.product, row)
            )

        return [index for index in range(len(self.variant_terms[row])) if all(is_passed(f, index) for f in filters)]

    def match_filters(self, filters):
        return np.array([bool(self.find_variants(filters, row)) for row in range(len(self.products))])

    def sort_products(self, filters, order, limit):
        entries = []
        for row, product in enumerate(self.products):
            prices = [product.variants[each].price for each in self.find_variants(filters, row)]
            values = {
                "price_asc": min(filter(None, prices), default=inf),
                "price_desc": -max(filter(None, prices), default=-inf),
                "rating": -float(np.float32(product.rating or 0)),
                "popularity": -product.popularity,
            }
            entries += [(values[order], self.product_keys[row])] if prices else []
        return sorted(entries)[:limit]

    def compute_scores(self, query):
        parts = [
            weight * (self.read_fields(term_range) > 0)
            for term_range, weight in zip(query.term_ranges, query.weights, strict=True)
        ]
        parts += [
            weight * compute_static_features(self.doc_values)[name] for name, weight in query.static_boosts.items()
        ]
        parts += [
            weight * prices.overlaps(self.doc_values["min_price"], self.doc_values["max_price"])
            for prices, weight in query.price_boosts
        ]
        return sum(parts, np.array([query.document_boosts.get(product_key, 0.0) for product_key in self.product_keys]))


@pytest.fixture(scope="module")
def reference(products, lexicon):
    return ReferenceIndex(products, lexicon)


def get_word_range(text):
    return (term_ids.get_phrase_id(ENGLISH.normalize_phrase(text)),) * 2


def get_value_range(attribute, label):
    return (term_ids.get_value_id(attribute, label),) * 2


def get_volume_range(low, high):
    dimension, scale = ENGLISH.units.in_messages["litre"]
    return term_ids.get_amount_id(dimension, low * scale), term_ids.get_amount_id(dimension, high * scale)


TERM_RANGES = [
    *map(get_word_range, ["red", "wool", "jacket", "waterproof", "reflective trim", "no hood", "summit", "unheard"]),
    *(
        get_value_range("color", "Blue"),
        get_value_range("size", "M"),
        get_value_range("region", "EU"),
        get_volume_range(10, 30),
        get_volume_range(900, 1000),
    ),
]


def build_query(weighted=(), size=20, **rest):
    term_ranges = np.array([term_range for term_range, _ in weighted], np.int64).reshape(-1, 2)
    weights = np.array([weight for _, weight in weighted], np.float32)
    return Query(term_ranges, weights, np.arange(len(term_ranges)), len(term_ranges), size, **rest)


VARIANT_CLAUSES = [
    *(Terms(((term_ids.get_variant_value_id("size", size),) * 2,), 0xFF) for size in "SML"),
    *(Terms(((ON_SALE_ID,) * 2,), 0xFF), InStock(), PriceRange(0, 125.5), PriceRange(60, inf), PriceRange(35, 35)),
]


def build_clause(random, build_leaf, depth=2):
    if not depth or random.random() < 0.4:
        return negate(build_leaf()) if random.random() < 0.4 else build_leaf()
    return random.choice([match_all, match_any, match_any])(
        *(build_clause(random, build_leaf, depth - 1) for _ in range(2))
    )


def build_random_filter(random):
    def build_terms():
        fields = random.choice([PRIMARY_FIELDS, NAME_FIELDS, FEATURE, AUXILIARY, 0xFF])
        return Terms(tuple(random.sample(TERM_RANGES, random.randint(1, 4))), fields)

    condition = random.choice([MATCH_NONE, MATCH_ALL, build_terms()])
    return Filter(
        build_clause(random, build_terms), condition, build_clause(random, lambda: random.choice(VARIANT_CLAUSES))
    )


def build_random_query(random, product_keys):
    term_ranges = random.choices(TERM_RANGES, k=random.randint(0, 8))
    query = build_query(
        [(term_range, random.randint(-4, 6) / 2) for term_range in term_ranges],  # halves, which rounding leaves alone
        size=random.choice([1, 15, 80, 1000]),
        filters=[build_random_filter(random) for _ in range(random.choice([0, 0, 1, 2]))],
        price_boosts=[(PriceRange(random.choice([0, 35]), random.choice([60, inf])), random.uniform(-2, 2))],
        static_boosts={
            name: random.uniform(-0.5, 1)
            for name in random.sample(
                ["popularity", "negative_log_price", "rating", "in_stock", "length"], random.randint(0, 3)
            )
        },
        document_boosts={
            product_key: random.choice([-1e6, -40, -0.3, 1.5, 1e3])
            for product_key in random.sample([*product_keys, 7], 12)
        },
    )
    return replace(query, slots=query.slots // 2)


def test_statistics_describe_the_catalog(index, products):
    statistics = index.statistics
    assert (statistics.product_count, statistics.variant_count) == (
        400,
        sum(len(product.variants) for product in products),
    )
    assert statistics.priced_count == sum(product.variants[0].price is not None for product in products)
    assert set(statistics.attributes["brand"]) == {"Northwick", "Fellside"}


def test_frequencies_count_products(index, reference, products):
    counts = index.get_frequencies([*TERM_RANGES, TERM_RANGES[0]])
    assert counts == [
        np.count_nonzero(reference.read_fields(term_range)) for term_range in [*TERM_RANGES, TERM_RANGES[0]]
    ]
    assert counts[0] == sum("Red" in product.title for product in products)
    assert counts[TERM_RANGES.index(get_volume_range(10, 30))] > 0
    assert index.get_frequencies([]) == []


def test_frequencies_of_thousands_of_terms(index):
    counts = index.get_frequencies(
        [*(get_word_range(f"absent{number}") for number in range(5000)), get_word_range("outdoors")]
    )
    assert counts == [0] * 5000 + [400]


def check_search(index, reference, query):
    candidates, scores, is_eligible = (
        index.search(query),
        reference.compute_scores(query),
        reference.match_filters(query.filters),
    )
    rows = np.array(
        [reference.product_keys.index(product_key) for product_key in candidates.doc_values["product_key"].tolist()],
        int,
    )
    assert rows.tolist() == sorted(set(rows)) and is_eligible[rows].all()
    assert (len(rows), candidates.unretrieved_count) == (
        min(query.size, is_eligible.sum()),
        max(is_eligible.sum() - query.size, 0),
    )
    assert candidates.scores == pytest.approx(scores[rows], abs=1e-3, rel=1e-6)
    is_eligible[rows] = False
    assert scores[rows].min(initial=inf) >= scores[is_eligible].max(initial=-inf) - ROUNDING
    for name in candidates.doc_values.dtype.names:
        np.testing.assert_array_equal(candidates.doc_values[name], reference.doc_values[name][rows])
    matches = np.zeros((query.slot_count, len(rows)), np.uint8)
    for slot, term_range in zip(query.slots, query.term_ranges, strict=True):
        matches[slot] |= reference.read_fields(term_range)[rows]
    np.testing.assert_array_equal(candidates.matches, matches)


@pytest.mark.parametrize("seed", range(40))
def test_search_returns_the_best_that_pass_the_filters(index, reference, seed):
    check_search(index, reference, build_random_query(Random(seed), reference.product_keys))


@pytest.mark.parametrize("seed", range(15))
def test_binary_search_in_long_runs_equals_a_scan(embedded_index, reference, seed, monkeypatch):
    monkeypatch.setattr("floorwalker.index.scoring._MAX_SCANNED_RUN_LENGTH", 1)
    check_search(embedded_index, reference, build_random_query(Random(seed), reference.product_keys))


@pytest.mark.parametrize(
    "part", ["document_boosts", "filters", "static_boosts", "price_boosts", "size", "weights", "term_ranges"]
)
def test_search_is_independent_of_previous_query(index, reference, part):
    query = build_query(
        [(get_word_range("red"), 2), (get_volume_range(10, 30), 1)], document_boosts={reference.product_keys[0]: 9}
    )
    other = build_query(
        [(get_word_range("wool"), 1), (get_word_range("summit"), 3)],
        size=7,
        document_boosts={reference.product_keys[1]: 9},
        filters=[Filter(Terms((get_word_range("jacket"),)))],
        static_boosts={"rating": 1},
        price_boosts=[(PriceRange(0, 60), 2)],
    )
    for each in (query, replace(query, **{part: getattr(other, part)}), query):
        check_search(index, reference, each)


def test_matches_give_the_fields_of_a_term(index):
    candidates = index.search(build_query([(get_word_range("jacket"), 2), (get_word_range("waterproof"), 1)], size=30))
    assert (candidates.matches[0] & TITLE_HEAD).all()
    assert set(candidates.matches[1].tolist()) <= {FEATURE, AUXILIARY, FEATURE | AUXILIARY}


def test_ties_go_to_the_lower_product_key(index, reference):
    assert index.search(build_query(size=25)).doc_values["product_key"].tolist() == reference.product_keys[:25]
    red = reference.doc_values["product_key"][reference.read_fields(get_word_range("red")) > 0].tolist()
    assert (
        index.search(build_query([(get_word_range("red"), 1)], size=25)).doc_values["product_key"].tolist() == red[:25]
    )


def test_a_filter_with_no_match_gives_no_candidates(index):
    candidates = index.search(
        build_query([(get_word_range("red"), 1)], filters=[Filter(Terms((get_word_range("unheard"),)))])
    )
    assert (len(candidates.doc_values), candidates.matches.shape, candidates.unretrieved_count) == (0, (1, 0), 0)
    assert len(index.get_facets(candidates.doc_values["product_key"]).owners) == 0


def test_a_query_with_thousands_of_terms_and_boosts(index, reference):
    weighted = [(get_word_range(f"absent{number}"), (-1) ** number * 0.5) for number in range(3000)] + [
        (get_word_range("red"), 4)
    ]
    boosts = {product_key: np.sin(product_key % 1000) for product_key in [*reference.product_keys, *range(2000)]}
    candidates = index.search(build_query(weighted, document_boosts=boosts))
    assert candidates.matches[-1].all() and candidates.scores.min() > 4


@pytest.mark.parametrize("seed", range(10))
def test_counts_equal_a_brute_force_count(index, reference, seed):
    random = Random(seed)
    filters = [build_random_filter(random) for _ in range(seed % 4)] + [IN_STOCK] * (seed % 2)
    options = [build_random_filter(random), Filter.for_variants(PriceRange(35, 35)), Filter(MATCH_NONE), NO_FILTER]
    options.append(Filter(Not(ProductKeys(tuple(reference.product_keys[::3])))))
    expected = [reference.match_filters([*filters, option]).sum() for option in options]
    assert index.count_products(filters, options) == expected
    assert index.count_products(filters, []) == []
    filters.append(options[1])  # the same list object, with other contents
    assert index.count_products(filters, [NO_FILTER]) == [expected[1]]


@pytest.mark.parametrize("seed", range(10))
def test_a_selection_evaluates_filters_per_variant(index, reference, seed):
    random = Random(seed)
    rows, filters = sorted(random.sample(range(400), random.choice([3, 60]))), [build_random_filter(random)]
    selection = index.select_products(np.array(reference.product_keys)[rows])
    masks = np.split(selection.evaluate_filters(filters), selection.offsets[1:-1])
    assert [mask.nonzero()[0].tolist() for mask in masks] == [reference.find_variants(filters, row) for row in rows]


@pytest.mark.parametrize("order", SortOrder)
@pytest.mark.parametrize("seed", range(4))
def test_sorting_uses_the_variants_that_pass(index, reference, order, seed):
    filters = [build_random_filter(Random(seed)), IN_STOCK]
    assert index.sort_products(filters, order, 40) == reference.sort_products(filters, order, 40)


def test_facets_have_one_id_per_value(index, reference):
    selected = reference.products[::-9]
    facets, names = (
        index.get_facets(term_ids.get_product_keys(product.id for product in selected)),
        list(index.statistics.attributes),
    )
    entries = [
        (o, names[a], v) for o, a, v in zip(facets.owners, facets.attributes, facets.values.tolist(), strict=True)
    ]
    for owner, product in enumerate(selected):
        own = {(name, facets.get_label(number)) for at, name, number in entries if at == owner}
        assert ("category", product.categories[-1]) in own
        assert {label for name, label in own if name == "brand"} == {product.brand} - {None}
    assert len({number for _, _, number in entries}) == len({(name, facets.get_label(n)) for _, name, n in entries})


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("waterprof", "waterproof"),
        ("jakcet", "jacket"),
        ("refelctiv", "reflective"),
        ("jacket", None),
        ("rde", None),
        ("zzzzzzz", None),
        ("ätherisch", None),
        ('a"*~b', None),
        ("w" * 500, None),
    ],
)
def test_spelling_suggestions(index, typed, expected):
    assert next(iter(index.suggest_spellings(typed)), None) == expected


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [("refl", ["reflective"]), ("erproof", ["waterproof"]), ("proof", []), ("ref", []), ("jacket", []), ("jack*", [])],
)
def test_word_completions(index, fragment, expected):
    assert index.complete_word(fragment) == expected


@pytest.mark.parametrize(("seed", "filter_count"), [(0, 8), (1, 25)])
def test_many_filters_with_distinct_conditions_are_exact(index, reference, seed, filter_count):
    """On OpenSearch, these exceed the clause limit."""
    random, filters = Random(seed), [IN_STOCK]
    for low in range(5, 5 + filter_count):
        has_volume = Terms((get_volume_range(low, low + 1),))
        filters.append(
            Filter(negate(Terms((get_volume_range(low + 30, low + 30),))), has_volume, random.choice(VARIANT_CLAUSES))
        )
    options = [NO_FILTER, Filter.for_variants(PriceRange(0, 60)), Filter(Terms((get_word_range("red"),)))]
    expected = [reference.match_filters([*filters, option]).sum() for option in options]
    assert 0 < expected[0] < reference.match_filters([IN_STOCK]).sum()
    assert index.count_products(filters, options) == expected
    assert index.sort_products(filters, SortOrder.PRICE_DESCENDING, 30) == reference.sort_products(
        filters, "price_desc", 30
    )
    check_search(index, reference, build_query([(get_word_range("wool"), 1)], filters=filters))


def test_the_largest_query_stays_within_the_clause_limit(index, reference):
    filters = []
    while fits_clause_limit(
        [*filters, next_filter := Filter(Not(Terms((get_volume_range(100 + len(filters), 900),))))]
    ):
        filters.append(next_filter)
    query = build_query(
        [(get_word_range(f"absent{number}"), -1) for number in range(400)],
        filters=filters,
        price_boosts=[(PriceRange(number, 100), -0.5) for number in range(20)],
        document_boosts={key: index / 50 for index, key in enumerate(reference.product_keys)},
    )
    assert len(index.search(query).doc_values) == query.size


def test_products_round_trip_in_request_order(index, products):
    selected = [products[9], products[2], products[9]]
    product_keys = [term_ids.get_product_key(product.id) for product in selected]
    assert index.get_product_ids(product_keys) == [product.id for product in selected]
    assert index.get_products([*product_keys, term_ids.get_product_key("gone")]) == [*selected, None]
    assert index.get_products([]) == index.get_product_ids([]) == []
    assert list(index.scan_products()) == sorted(products, key=lambda product: term_ids.get_product_key(product.id))


def test_an_overlay_applies_price_and_stock_changes(index, products, lexicon):
    cheap, hidden, sold_out = [p for p in products if all(v.in_stock and v.price for v in p.variants)][:3]
    changed = {
        term_ids.get_product_key(cheap.id): replace(cheap, variants=[replace(v, price=2.0) for v in cheap.variants]),
        term_ids.get_product_key(hidden.id): None,
        term_ids.get_product_key(sold_out.id): replace(
            sold_out, variants=[replace(v, in_stock=False) for v in sold_out.variants]
        ),
    }
    overlay = OverlayIndex(index, changed, lexicon, "patched")
    (total,) = index.count_products([IN_STOCK], [NO_FILTER])
    assert overlay.count_products([IN_STOCK], [Filter.for_variants(PriceRange(0, 5)), NO_FILTER]) == [1, total - 2]
    assert overlay.sort_products([], SortOrder.PRICE_ASCENDING, 2)[0] == (2.0, term_ids.get_product_key(cheap.id))
    everything = overlay.search(build_query(size=1000)).doc_values["product_key"].tolist()
    assert len(everything) == 399 and term_ids.get_product_key(hidden.id) not in everything
    first = Shop(overlay, lexicon).search(f"a {cheap.categories[-1]} under $5").products[0]
    assert (first.id, first.price, first.exact) == (cheap.id, 2.0, True)


def test_a_conversation_finds_an_exact_match(index, lexicon):
    chat = Shop(index, lexicon).conversation(filters={"region": "EU"})
    chat.say("a jakcet")
    reply = chat.say("red, under $130")
    first = index.get_products([term_ids.get_product_key(reply.products[0].id)])[0]
    assert reply.products[0].exact and reply.products[0].price <= 130
    assert first.title.endswith("Red Jacket") and first.attributes["Region"] == "EU"
