"""Fits the shipped linear weights to shopper cards."""

from pathlib import Path

from msgspec.structs import replace

from floorwalker.ranking.weights import SHIPPED_WEIGHTS_PATH, load_shipped_weights
from floorwalker.shop import Shop
from floorwalker.training import build_initial_weights, build_quoting_dialogues, fit_weights
from floorwalker.training.models.data_files import CARD_DIRECTORY, read_card_dialogues

_QUOTING_COUNT = 200


def train_weights(data_directory: Path) -> dict[str, float]:
    """Replace the shipped weights. They are fitted without the reranker, which is trained on top of them."""
    apparel, general = (Shop.open(data_directory / f"catalogs/{name}.jsonl.gz") for name in ("apparel", "general"))
    training_sets = [
        (apparel, read_card_dialogues(CARD_DIRECTORY / "apparel-a.jsonl", CARD_DIRECTORY / "apparel-b.jsonl")),
        (apparel, read_card_dialogues(data_directory / "shoppers/own-words.jsonl")),
        (general, read_card_dialogues(CARD_DIRECTORY / "general.jsonl")),
        (apparel, build_quoting_dialogues(apparel, _QUOTING_COUNT)),
    ]
    weights = fit_weights(training_sets, replace(build_initial_weights(), uses_reranker=False), fit_prior=False)
    replace(weights, uses_reranker=True).save(SHIPPED_WEIGHTS_PATH)
    load_shipped_weights.cache_clear()
    return {"conversations": sum(len(dialogues) for _, dialogues in training_sets)}
