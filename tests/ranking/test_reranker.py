import random

import numpy as np
import pytest
from msgspec.structs import replace

from floorwalker.catalog import Product, Variant
from floorwalker.constraints import PRICE, RangeConstraint, TermConstraint, TextConstraint
from floorwalker.ranking.phrase_analysis import MAX_WORD_COUNT
from floorwalker.ranking.query_words import collect_phrases
from floorwalker.ranking.reranker import RERANK_DEPTH

TITLES = {
    "cabinet": "Hartley 2 Door Accent Cabinet",
    "pull": "Farmhouse Cabinet Pull for Cabinet Doors",
    "phone": "Nova 12 Unlocked Smartphone 128 GB",
    "case": "Phone Case for Nova 12 Phone",
    "light": "Harbor Outdoor Wall Lantern",
    "sink": "Utility Sink",
    "vanity-24": "Elm 24 in. Bathroom Vanity",
    "vanity-36": "Elm 36 in. Bathroom Vanity",
    "gloves": "Insulated Winter Gloves",
    "daybed": "Twin Daybed with Trundle",
    "bed": "Twin Platform Bed",
}
DESCRIPTIONS = {
    "cabinet": ["A farmhouse style piece."],
    "sink": ["For outdoor use. Light to carry. All fixtures included. " * 5],
}


@pytest.fixture(scope="module")
def shop(shop_of):
    products = [
        Product(key, title, [Variant(price=20)], description=DESCRIPTIONS.get(key, [])) for key, title in TITLES.items()
    ]
    nouns = ["Mug", "Rug", "Pillow", "Vase", "Clock", "Mirror"]
    products += [Product(f"filler-{n}", f"Model {n + 100} {nouns[n % 6]}", [Variant(price=20)]) for n in range(300)]
    return shop_of(products)


def rank_ids(shop, *constraints):
    return shop.index.get_product_ids(shop.manager.ranker.compute_posterior(constraints, {}).product_keys.tolist())


@pytest.mark.parametrize(
    ("text", "expected", "distractor"),
    [
        ("farmhouse cabinet", "cabinet", "pull"),
        ("phone", "phone", "case"),
        ("phone case", "case", "phone"),
        ("outdoor light fixtures", "light", "sink"),
        ("24 inch vanity", "vanity-24", "vanity-36"),
        ("36 inch vanitty", "vanity-36", "vanity-24"),
        ("day bed", "daybed", "bed"),
    ],
)
def test_search_puts_the_product_before_its_distractor(shop, text, expected, distractor):
    product_ids = [product.id for product in shop.search(text).products] + [distractor]
    assert product_ids.index(expected) < product_ids.index(distractor)


def test_need_retrieves_a_type_that_shares_no_word(shop):
    assert rank_ids(shop, TextConstraint(text="my hands are freezing", is_need=True))[0] == "gloves"


@pytest.mark.parametrize("seed", range(20))
def test_any_text_gives_a_distribution_over_the_candidates(shop, seed):
    generator = random.Random(seed)
    words = [*" ".join(TITLES.values()).split(), "no", "free", ",", "for", "zzqx", "日本", "ß", "3/4", "the"]
    texts = [" ".join(generator.choices(words, k=generator.randint(1, 60))) for _ in range(generator.randint(1, 4))]
    constraints = [TextConstraint(text=text, turn=turn, is_need=turn == 1) for turn, text in enumerate(texts)]
    ranking = shop.manager.ranker.compute_posterior(constraints, {})
    assert ranking.probabilities.sum() + ranking.unretrieved_probability == pytest.approx(1)
    assert (np.diff(ranking.probabilities) <= 0).all()
    assert len(ranking.reranking.rows) == RERANK_DEPTH
    assert len(ranking.reranking.inputs.words) <= MAX_WORD_COUNT


def test_request_without_words_is_not_reranked(shop):
    for constraint in (TextConstraint(text="the, of"), RangeConstraint(label="under 30", attribute=PRICE, high=30)):
        assert shop.manager.ranker.compute_posterior([constraint], {}).reranking is None


def test_reranker_can_be_turned_off(shop):
    linear = shop.with_weights(replace(shop.manager.weights, uses_reranker=False))
    assert linear.manager.ranker.compute_posterior([TextConstraint(text="phone")], {}).reranking is None


def test_labels_stand_in_for_a_turn_without_text():
    phrases = collect_phrases([
        TermConstraint(label="boots", turn=1), TextConstraint(text="hiking boots", turn=1),
        TermConstraint(label="red", turn=2), TermConstraint(label="no suede", excluded_text="suede", turn=2),
    ])  # fmt: skip
    assert {(each.text, each.is_excluded, each.is_follow_up) for each in phrases} == {
        ("hiking boots", False, False),
        ("red", False, True),
        ("suede", True, True),
    }


def test_numpy_network_equals_the_trained_one(shop):
    torch = pytest.importorskip("torch")
    from floorwalker.training.models import reranker_network as training
    from floorwalker.training.models.reranker_examples import RankingExample

    reranking = shop.manager.ranker.compute_posterior([TextConstraint(text="24 inch vanity")], {}).reranking
    example = RankingExample("", reranking.inputs, reranking.gated + 1, reranking.fixed, np.ones(RERANK_DEPTH), 1, True)
    moments = {
        name: (np.full(getattr(example.inputs, name).shape[-1], 0.3, "f4"),) * 2 for name in training._INPUT_NAMES
    }
    batch = training._collate_examples([example], moments)
    member = training._Member(batch, training.RerankerConfig()).eval()
    network = training.Network(*(array[None] for array in training._export_member(member, moments)))
    with torch.no_grad():
        np.testing.assert_allclose(example.compute_logits(network), member(batch)[0], atol=1e-3)
