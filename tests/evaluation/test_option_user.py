import re

import pytest

from floorwalker.catalog import Product, Variant
from floorwalker.constraints import TermConstraint
from floorwalker.dialogue.state import PendingQuestion
from floorwalker.evaluation.experiment import Experiment
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.evaluation.simulators import OptionUser, sample_users


@pytest.fixture(scope="module")
def runs(evaluation_catalog):
    users = sample_users("taps", evaluation_catalog.products, 40)
    return {
        strategy: Experiment(evaluation_catalog, settings={"questions": strategy}).run_episodes(users)
        for strategy in ("planned", "fixed", "entropy")
    }


def test_every_tap_is_true_of_the_listing(runs, listings):
    by_id, checked = {entry["parent_asin"]: entry for entry in listings}, set()
    for episode in [episode for episodes in runs.values() for episode in episodes]:
        listing = by_id[episode.target]
        assert episode.turns[0].user_message == f"I'm looking for {listing['categories'][-1].lower()}"
        for question, answer in zip(episode.turns, episode.turns[1:], strict=False):
            label = answer.user_message[1:-1]
            if label not in question.options:
                assert answer.user_message == ("no preference" if question.asked else "[More]")
            elif question.asked == "price":
                limits = [float(entry) for entry in re.findall(r"[\d.]+", label)]
                low, high = [0, *limits] if "Under" in label else [*limits, 1e9][:2]
                assert low <= listing["price"] <= high
                checked.add("price")
            elif question.asked in ("color", "brand"):
                assert label in (listing["details"]["Color"], listing["store"])
                checked.add(question.asked)
    assert {"price", "color"} <= checked


def test_user_chooses_only_options_of_its_variant(evaluation_catalog):
    target, other = Variant(options={"Size": "M", "Color": "Navy"}), Variant(options={"Size": "L", "Color": "Red"})
    user = OptionUser(Product("P1", "Jacket", [other, target]), target)

    def choose_option(attribute, *labels):
        return user.choose_option(
            PendingQuestion(attribute, attribute, {label: TermConstraint(label=label) for label in labels}),
            evaluation_catalog.shop,
        )

    assert (choose_option("size", "L", "M"), choose_option("color", "Red", "Blue")) == ("M", "Blue")
    assert (
        choose_option("size", "S", "L"),
        choose_option("color", "Red", "Green"),
        choose_option("price", "Under 5"),
    ) == (None, None, None)


def test_strategies_choose_different_questions(runs):
    first = {strategy: {episode.turns[0].asked for episode in episodes} for strategy, episodes in runs.items()}
    assert first["fixed"] == {"price"}
    assert "price" not in first["entropy"]  # three bands tell less than five colours
    assert all(episode.rank and episode.turns[-1].target_rank.rank for episode in runs["planned"])


def test_only_in_stock_variants_are_sampled():
    sold_out, available = Variant(sku="a", in_stock=False), Variant(sku="b")
    products = {"gone": Product("gone", "Hat", [sold_out]), "hat": Product("hat", "Hat", [sold_out, available])}
    assert sample_users("taps", products) == [OptionUser(products["hat"], available)]
    with pytest.raises(EvaluationError, match="in stock"):
        sample_users("taps", {"gone": products["gone"]})
