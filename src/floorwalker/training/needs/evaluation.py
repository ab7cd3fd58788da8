"""Scores the need model on held-out needs."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from floorwalker.taxonomy import load_taxonomy
from floorwalker.taxonomy.need_model import NeedModel
from floorwalker.taxonomy.type_model import load_type_model
from floorwalker.training.needs.corpus import LabelledNeed


def measure_accuracy(model: NeedModel, needs: Sequence[LabelledNeed]) -> dict[str, float]:
    """Return how often a held-out need gets one of its types first, among the types of its trade's needs.

    `phrase_accuracy` is how often one of its phrases is first, given its first type.
    """
    taxonomy = load_taxonomy()
    type_ids_by_trade: dict[tuple[str, str], set[str]] = defaultdict(set)
    results: dict[str, list[bool]] = defaultdict(list)
    for need in needs:
        type_ids_by_trade[need.language, need.trade].update(need.type_ids)
    for need in (need for need in needs if need.is_held_out):
        vectors = model.encode_need(need.words, need.language, load_type_model(need.language).embeddings)
        logits = model.score_types(vectors)
        phrase = model.phrases[int(model.score_phrases(vectors, taxonomy.index_by_id[need.type_ids[0]]).argmax())]
        results["phrase_accuracy"].append(phrase in need.phrases)
        candidates = sorted(type_ids_by_trade[need.language, need.trade])
        best = candidates[int(logits[[taxonomy.index_by_id[each] for each in candidates]].argmax())]
        results[f"accuracy_{need.language}"].append(
            any(taxonomy.is_kind_of(best, type_id) for type_id in need.type_ids)
        )
    return {name: float(np.mean(values)) for name, values in results.items()}
