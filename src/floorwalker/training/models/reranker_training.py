"""Trains and saves the reranker, and calibrates the weights that depend on it."""

from pathlib import Path
from statistics import fmean

import numpy as np
from msgspec.structs import replace

from floorwalker.ranking.reranker import NETWORK_PATH, load_network
from floorwalker.ranking.weights import SHIPPED_WEIGHTS_PATH, load_shipped_weights
from floorwalker.shop import Shop
from floorwalker.training import build_quoting_dialogues
from floorwalker.training.models.data_files import CARD_DIRECTORY, TRAINING_SETS, read_card_dialogues
from floorwalker.training.models.reranker_examples import (
    RankingExample,
    build_dialogue_examples,
    build_judged_examples,
    build_need_examples,
)
from floorwalker.training.models.reranker_network import RerankerConfig, train_network
from floorwalker.training.needs.corpus import read_labelled_needs
from floorwalker.training.weight_fitting import calibrate_weights

HELD_OUT_SET = "esci-dev"
_CARDS = CARD_DIRECTORY / "apparel-c.jsonl"  # the linear weights are not fitted on these
_NEED_CATALOGS = ("judged/homedepot", "catalogs/apparel", "catalogs/general")
_QUOTING_COUNT = 300


def build_examples(data_directory: Path) -> dict[str, list[RankingExample]]:
    """Return the training examples by source."""
    examples = {name: build_judged_examples(data_directory, name) for name in TRAINING_SETS}
    paths = (data_directory / f"catalogs/{name}.jsonl.gz" for name in ("apparel", "general", "techjam"))
    apparel, general, techjam = map(Shop.open, paths)
    examples["cards"] = list(build_dialogue_examples(apparel, read_card_dialogues(_CARDS)))
    examples["quotes"] = list(build_dialogue_examples(techjam, build_quoting_dialogues(techjam, _QUOTING_COUNT)))
    # The linear weights are fitted on these too. The network then trusts them a little more than it should, and yet
    # its log loss on other cards falls.
    examples["fitted cards"] = [
        example
        for shop, names in ((apparel, ("apparel-a", "apparel-b")), (general, ("general",)))
        for name in names
        for example in build_dialogue_examples(shop, read_card_dialogues(CARD_DIRECTORY / f"{name}.jsonl"))
    ]
    shops = (Shop.open(data_directory / f"{name}.jsonl.gz") for name in _NEED_CATALOGS)
    needs = [need for need in read_labelled_needs("en") if need.is_held_out]  # from the need model
    examples["needs"] = [example for shop in shops for example in build_need_examples(shop, needs)]
    return examples


def train_reranker(data_directory: Path) -> dict[str, float]:
    """Replace the shipped reranker, and return its nDCG@10 on the held-out set."""
    examples = [example for source in build_examples(data_directory).values() for example in source]
    network = train_network(examples, RerankerConfig())
    np.savez_compressed(NETWORK_PATH, allow_pickle=False, **network._asdict())
    load_network.cache_clear()

    shop, weights = Shop.open(data_directory / "catalogs/apparel.jsonl.gz"), load_shipped_weights()
    uniform = shop.with_weights(replace(weights, prior=replace(weights.prior, popularity=0)))
    replace(calibrate_weights(uniform, read_card_dialogues(_CARDS)), prior=weights.prior).save(SHIPPED_WEIGHTS_PATH)
    load_shipped_weights.cache_clear()
    return {
        HELD_OUT_SET: fmean(each.compute_ndcg(network) for each in build_judged_examples(data_directory, HELD_OUT_SET))
    }


def measure_transfer(data_directory: Path) -> dict[str, float]:
    """Return nDCG@10 on each judged set of a reranker that was trained without it. Nothing is saved."""
    examples, results = build_examples(data_directory), {}
    for held_out in TRAINING_SETS:
        others = [example for name, source in examples.items() if name != held_out for example in source]
        network = train_network(others, RerankerConfig(member_count=1))
        results[held_out] = fmean(example.compute_ndcg(network) for example in examples[held_out])
    return results
