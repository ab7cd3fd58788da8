import random

import numpy as np
import pytest

from floorwalker import Shop, State
from floorwalker.extraction import term_ids

MESSAGES = [
    "a jacket",
    "green",
    "no wool",
    "for hiking",
    "under 50",
    "by ashgrove",
    "with reflective trim",
    "for my wife",
]


@pytest.fixture(scope="module")
def shop(kit_catalog):
    return Shop.open(kit_catalog)


def parse_messages(shop, messages):
    state = State()
    for message in messages:
        state = shop.manager.start_turn(state).apply_utterance(message).state
    return state.constraints


@pytest.mark.parametrize("seed", range(25))
def test_posterior_sums_to_one_and_is_sorted(shop, seed):
    generator = random.Random(seed)
    penalties = {term_ids.get_product_key(f"P{generator.randrange(400):04}"): -6.0 for _ in range(5)}
    ranking = shop.manager.ranker.compute_posterior(
        parse_messages(shop, generator.sample(MESSAGES, generator.randint(0, 6))), penalties
    )
    assert ranking.probabilities.sum() + ranking.unretrieved_probability == pytest.approx(1)
    assert ranking.unretrieved_probability > 0
    assert (np.diff(ranking.probabilities) <= 0).all()


@pytest.mark.parametrize("seed", range(25))
def test_undo_restores_the_posterior(shop, seed):
    *earlier, last = random.Random(seed).sample(MESSAGES, 4)
    chat = shop.conversation()
    for message in earlier:
        chat.say(message)
    before = shop.manager.ranker.compute_posterior(chat.state.constraints, {})
    chat.say(last)
    changed = shop.manager.ranker.compute_posterior(chat.state.constraints, {})
    assert not np.array_equal(changed.probabilities, before.probabilities)
    chat.undo()
    after = shop.manager.ranker.compute_posterior(chat.state.constraints, {})
    np.testing.assert_array_equal(after.product_keys, before.product_keys)
    np.testing.assert_allclose(after.probabilities, before.probabilities)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_rows_is_irrelevant(shop, kit_rows, write_rows, seed):
    generator = random.Random(seed)
    chats = shop.conversation(), Shop.open(write_rows(generator.sample(kit_rows, len(kit_rows)))).conversation()
    for message in generator.sample(MESSAGES, 4):
        assert chats[0].say(message) == chats[1].say(message)


def test_feedback_penalty_lowers_the_logit_by_its_value(shop):
    constraints = parse_messages(shop, ["green boots"])
    before = shop.manager.ranker.compute_posterior(constraints, {})
    first, second = before.product_keys[:2].tolist()
    after = shop.manager.ranker.compute_posterior(constraints, {first: -1.0})
    probability = dict(zip(after.product_keys.tolist(), after.probabilities, strict=True))
    assert probability[first] / probability[second] == pytest.approx(
        before.probabilities[0] / before.probabilities[1] / np.e, rel=1e-4
    )


def test_no_constraint_is_a_hard_filter(shop):
    ranking = shop.manager.ranker.compute_posterior(parse_messages(shop, ["purple silk jacket under 5"]), {})
    assert len(ranking.product_keys) + ranking.candidates.unretrieved_count == shop.index.statistics.product_count
    assert len(ranking.product_keys) == shop.manager.ranker.candidate_count  # although no product matches
    assert ranking.probabilities.min() > 0
