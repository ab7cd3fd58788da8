from random import Random

import pytest

from floorwalker import Shop
from floorwalker.extraction.term_ids import get_product_key
from floorwalker.index.overlay import OverlayIndex
from floorwalker.storefront.prefix_table import PrefixTable


def suggest_texts(shop, prefix):
    return [suggestion.text.lower() for suggestion in shop.suggest_queries(prefix).suggestions]


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        ("gog", "goggles"),
        ("gogl", "goggles"),
        ("snwob", "snowboard"),
        ("opt", "optiq"),
        ("lim", "no limits"),
        ("ela", "élan"),
        ("creme", "crème"),
        ("optiq gla", "optiq glacier"),
        ("optqi gla", "optiq glacier"),
    ],
)
def test_prefix_is_completed(shop, prefix, expected):
    assert expected in suggest_texts(shop, prefix)


def test_products_are_the_most_popular_of_the_first_suggestion(shop):
    assert [product.id for product in shop.suggest_queries("gog").products] == [
        "glacier-ski-goggles",
        "aurora-ski-goggles",
    ]


@pytest.mark.parametrize("prefix", ["zen", "zeph", "shov", "clearan", "optiq bean", "qwzx"])
def test_sold_out_products_tags_and_empty_combinations_are_not_suggested(shop, prefix):
    assert shop.suggest_queries(prefix).to_dict() == {"suggestions": [], "products": []}


def test_hidden_product_is_not_suggested(shop):
    hidden, lexicon = {get_product_key("crème-brûlée-lip-balm"): None}, shop.manager.lexicon
    changed = Shop(OverlayIndex(shop.index, hidden, lexicon, "changed"), lexicon)
    for prefix in ("ela", "brul", "help &"):
        assert (bool(suggest_texts(shop, prefix)), suggest_texts(changed, prefix)) == (True, [])


def test_every_suggestion_has_results(shop, products):
    random, texts = Random(2), set(suggest_texts(shop, ""))
    for _ in range(300):
        product = random.choice(products)
        words = f"{product.brand} {product.title} {product.categories[0]}".split()
        prefix = " ".join(random.sample(words, random.randint(1, 3)))
        texts.update(suggest_texts(shop, prefix[: random.randint(1, len(prefix))]))
    assert len(texts) > 80
    assert [text for text in texts if not shop.find_products(text, limit=0).total] == []


@pytest.mark.parametrize("seed", range(10))
def test_prefix_table_equals_a_linear_scan(seed):
    random = Random(seed)
    entries = [("".join(random.choices("abé", k=random.randint(1, 4))), random.randrange(8)) for _ in range(60)]
    table = PrefixTable(entries)
    for prefix in ("a", "bé", "éab", "z"):
        assert table.find_ranks(prefix, 3) == sorted({rank for key, rank in entries if key.startswith(prefix)})[:3]
