"""How often a held-out need gets a right type first, without and with transformer embeddings.

    python benchmarks/models_needs.py [MODEL]

The types of each file of labelled needs stand for one shop. Every second file is used, because the ensemble's
constants were chosen on the others.
"""

import sys
from collections import defaultdict
from statistics import fmean

from floorwalker.embeddings.transformer.embedding_cache import EmbeddingCache
from floorwalker.embeddings.transformer.encoder import Encoder
from floorwalker.embeddings.transformer.need_scorer import build_need_arrays, compute_type_logits
from floorwalker.taxonomy.resolver import TypeResolver
from floorwalker.training.needs.corpus import LabelledNeed, read_labelled_needs


def is_resolved(need: LabelledNeed, resolver: TypeResolver) -> bool:
    best = resolver.taxonomy.ids[resolver.resolve_need(need.text).type_probabilities.argmax()]
    return any(resolver.taxonomy.is_kind_of(best, type_id) for type_id in need.type_ids)


def evaluate_trade(needs: list[LabelledNeed], encoder: Encoder, cache: EmbeddingCache) -> list[list[bool]]:
    """Return, for each held-out need of `needs`, whether it is resolved without and with `encoder`."""
    type_counts = {type_id: 1 for need in needs for type_id in need.type_ids}
    arrays = build_need_arrays(type_counts, cache)
    resolvers = (
        TypeResolver(type_counts),
        TypeResolver(type_counts, score_need=lambda text: compute_type_logits(arrays, encoder.encode_text(text))),
    )
    return [[is_resolved(need, resolver) for resolver in resolvers] for need in needs if need.is_held_out]


def main() -> None:
    needs_by_trade, encoder = defaultdict(list), Encoder(*sys.argv[1:2])
    for need in read_labelled_needs("en"):
        needs_by_trade[need.trade].append(need)
    trades, cache = sorted(needs_by_trade)[1::2], EmbeddingCache(encoder)
    results = [result for trade in trades for result in evaluate_trade(needs_by_trade[trade], encoder, cache)]
    default, semantic = map(fmean, zip(*results, strict=True))
    print(f"{len(results)} needs: {default:.3f} by default, {semantic:.3f} with embeddings")


if __name__ == "__main__":
    main()
