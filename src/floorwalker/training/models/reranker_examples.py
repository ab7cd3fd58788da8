"""Runs judged queries, shopper cards and needs through retrieval, and keeps the reranker's inputs."""

import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from floorwalker.arrays import Array
from floorwalker.catalog import Product
from floorwalker.constraints import Constraint
from floorwalker.constraints.relations import find_product_type
from floorwalker.dialogue import State
from floorwalker.extraction.term_ids import get_product_key
from floorwalker.locales import ENGLISH
from floorwalker.ranking.reranker import RERANK_DEPTH, Network
from floorwalker.ranking.text_features import RerankerInputs
from floorwalker.shop import Shop
from floorwalker.taxonomy import load_taxonomy
from floorwalker.training.dialogues import Dialogue, replay_dialogue
from floorwalker.training.models.data_files import (
    TRAINING_SETS,
    is_tuning_query,
    read_judged_queries,
)
from floorwalker.training.needs.corpus import LabelledNeed

_DISCOUNTS = 1 / np.log2(np.arange(10) + 2)
_TURNS_PER_DIALOGUE, _MIN_TYPE_COUNT = 2, 5


class RankingExample(NamedTuple):
    """Arrays have an entry for each reranked candidate."""

    text: str
    inputs: RerankerInputs
    gated: Array
    fixed: Array
    gains: Array  # from 0 to 1
    ideal_dcg: float  # over the whole catalog
    is_graded: bool  # False: the target is one of the products with a gain
    repeat_count: int = 1  # in an epoch

    def compute_logits(self, network: Network) -> Array:
        gate, scores = network.score_candidates(self.inputs._replace(matches=self.inputs.matches.astype(np.float32)))
        logits: Array = self.fixed + gate * self.gated + scores
        return logits

    def compute_ndcg(self, network: Network) -> float:
        """Return nDCG@10 of the order that `network` gives."""
        return float(self.gains[(-self.compute_logits(network)).argsort()[:10]] @ _DISCOUNTS / self.ideal_dcg)


def build_judged_examples(data_directory: Path, name: str) -> list[RankingExample]:
    """Return an example for each development query of the set `name` that the embeddings are not tuned on."""
    queries = read_judged_queries(data_directory, name)
    if name in TRAINING_SETS:
        queries = [(text, gains) for text, gains in queries if not is_tuning_query(text)]
    shop = Shop.open(data_directory / f"judged/{name}.jsonl.gz")
    examples = [
        _build_example(shop, text, _parse_message(shop, text), gains, is_graded=len(gains) > 1)
        for text, gains in queries
    ]
    # People's judgments count more than simulated requests, and a small set with many judgments most of all.
    return [example._replace(repeat_count=6 if len(queries) < 500 else 2) for example in examples if example]


def build_dialogue_examples(shop: Shop, dialogues: Sequence[Dialogue]) -> Iterator[RankingExample]:
    """Yield examples for a few turns of each of `dialogues`, whose targets were sampled uniformly from `shop`."""
    weights, generator = shop.manager.weights, random.Random(0)
    shop = shop.with_weights(replace(weights, prior=replace(weights.prior, popularity=0)))
    for dialogue in dialogues:
        steps = [
            step for step in list(replay_dialogue(shop, dialogue))[dialogue.settles_on - 1 :] if step.is_informative
        ]
        for step in generator.sample(steps, min(len(steps), _TURNS_PER_DIALOGUE)):
            gains = {dialogue.target: 1.0}
            if example := _build_example(shop, dialogue.target, step.after.constraints, gains, is_graded=False):
                yield example


def build_need_examples(shop: Shop, needs: Sequence[LabelledNeed]) -> Iterator[RankingExample]:
    """Yield an example for each of `needs` whose first type `shop` sells. Listings with its phrases gain more."""
    taxonomy, type_counts = load_taxonomy(), shop.index.statistics.type_counts
    for need in (need for need in needs if type_counts.get(need.type_ids[0], 0) >= _MIN_TYPE_COUNT):
        constraints = _parse_message(shop, need.text)
        ranking = shop.manager.ranker.compute_posterior(constraints, {})
        if (reranking := ranking.reranking) and len(reranking.rows) == RERANK_DEPTH:
            doc_values = ranking.candidates.doc_values[reranking.rows]
            is_serving = np.isin(
                taxonomy.lineage_matrix[doc_values["type"]], [taxonomy.index_by_id[each] for each in need.type_ids]
            ).any(axis=1)
            products = shop.index.get_products(doc_values["product_key"].tolist())
            counts = [_count_phrases(product, need.phrases) if product else 0 for product in products]
            gains = (is_serving * np.minimum(0.3 + 0.35 * np.array(counts), 1)).astype(np.float32)
            if gains.any() and not find_product_type(constraints):
                ideal_gain = float(np.sort(gains)[::-1][: len(_DISCOUNTS)] @ _DISCOUNTS)
                inputs, gated = _compress_inputs(reranking.inputs), reranking.gated - reranking.gated.max()
                yield RankingExample(need.text, inputs, gated, reranking.fixed, gains, ideal_gain, True)


def _count_phrases(product: Product, phrases: Sequence[str]) -> int:
    """Return how many of `phrases` the title, the features or the attributes of `product` have."""
    text = ENGLISH.normalize_phrase(" ".join([product.title, *product.features[:5], *product.attributes.values()]))
    return sum(f" {ENGLISH.normalize_phrase(phrase)} " in f" {text} " for phrase in phrases)


def _parse_message(shop: Shop, text: str) -> Sequence[Constraint]:
    return shop.manager.start_turn(State()).apply_utterance(text).state.constraints


def _build_example(
    shop: Shop, text: str, constraints: Sequence[Constraint], gains: Mapping[str, float], *, is_graded: bool
) -> RankingExample | None:
    ranking = shop.manager.ranker.compute_posterior(constraints, {})
    gain_by_key = {get_product_key(product_id): gain for product_id, gain in gains.items()}
    if not (reranking := ranking.reranking) or len(reranking.rows) < RERANK_DEPTH:
        return None
    keys = ranking.candidates.doc_values["product_key"][reranking.rows].tolist()
    best = sorted(gain_by_key.values(), reverse=True)[: len(_DISCOUNTS)]
    return RankingExample(
        text,
        _compress_inputs(reranking.inputs),
        reranking.gated - reranking.gated.max(),
        reranking.fixed,
        np.array([gain_by_key.get(key, 0) for key in keys], np.float32),
        float(best @ _DISCOUNTS[: len(best)]),
        is_graded,
    )


def _compress_inputs(inputs: RerankerInputs) -> RerankerInputs:
    return inputs._replace(matches=inputs.matches.astype(np.float16))
