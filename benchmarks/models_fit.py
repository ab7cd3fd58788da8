"""Fits the weight of similarity, and writes src/floorwalker/embeddings/transformer/weights.json.

    python benchmarks/models_fit.py CATALOG=CARDS...

It uses the first half of each card file, and benchmarks/models.py the second. Cards that the default was fitted on
leave less to explain, so they give a weight that errs on the low side.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
from scipy import optimize, special

from floorwalker import Shop
from floorwalker.arrays import Array
from floorwalker.embeddings.transformer import open_similarity_scorer
from floorwalker.embeddings.transformer.similarity_scorer import WEIGHTS
from floorwalker.evaluation.inputs import read_json_lines
from floorwalker.extraction import term_ids
from floorwalker.training import build_card_dialogue
from floorwalker.training.dialogues import replay_dialogue

Snapshot = tuple[Array, Array, int]  # the default's log chances, each candidate's lead, and the target's place


def generate_snapshots(catalog: str, cards: Path) -> Iterator[Snapshot]:
    shop = Shop.open(catalog)
    scorer, found = open_similarity_scorer(shop.index, shop.manager.lexicon), read_json_lines(cards, dict, "a card")
    for dialogue in map(build_card_dialogue, found[: len(found) // 2]):
        for step in list(replay_dialogue(shop, dialogue))[dialogue.settles_on - 1 :]:
            if step.is_informative:
                ranking = shop.manager.ranker.compute_posterior(step.after.constraints, {})
                for rank in np.flatnonzero(ranking.product_keys == term_ids.get_product_key(dialogue.target)).tolist():
                    margins = scorer.compute_margins(ranking.features, ranking.candidates)[ranking.candidate_rows]
                    yield np.log(ranking.probabilities + 1e-300), margins, rank


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pairs", nargs="+", metavar="CATALOG=CARDS")
    pairs = [pair.split("=", 1) for pair in parser.parse_args().pairs]
    found = [snapshot for catalog, cards in pairs for snapshot in generate_snapshots(catalog, Path(cards))]

    def loss(weight: float) -> float:
        return -float(
            np.mean([special.log_softmax(logits + weight * margins)[rank] for logits, margins, rank in found])
        )

    weight = round(optimize.minimize_scalar(loss, bounds=(0, 20), options={"xatol": 0.03}).x, 1)
    WEIGHTS.write_bytes(msgspec.json.encode({"similarity": float(weight)}) + b"\n")
    print(f"Weight {weight}. Log loss on the {len(found):,} fitted moments: {loss(0):.3f} to {loss(weight):.3f}.")


if __name__ == "__main__":
    main()
