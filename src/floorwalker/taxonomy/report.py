"""Summarizes the types of a catalog's listings, for `floorwalker inspect`."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct

from floorwalker.catalog import Product
from floorwalker.taxonomy.classifier import classify_listings
from floorwalker.taxonomy.type_model import load_type_model

_MAX_SAMPLE_SIZE, _MAX_CATEGORY_COUNT = 25_000, 3


class TypeSummary(Struct):
    """The listings that have one type, not counting its descendants."""

    type: str  # "" for the listings without a type
    listings: int
    confidence: float  # the mean
    categories: list[str]  # the commonest of the shop's own
    least_sure_id: str
    least_sure_title: str


def summarize_types(products: Sequence[Product], language: str) -> list[TypeSummary]:
    """Return a summary for each type of `products` in `language`, commonest first. A large catalog is sampled."""
    model, step = load_type_model(language), -(-len(products) // _MAX_SAMPLE_SIZE)
    result, type_ids = classify_listings(products[::step], model), [*model.taxonomy, ""]
    members: dict[str, list[tuple[float, Product]]] = defaultdict(list)
    for index, confidence, product in zip(result.types, result.confidences.tolist(), products[::step], strict=True):
        members[type_ids[index]].append((confidence, product))
    summaries = []
    for type_id, pairs in sorted(members.items(), key=lambda item: (-len(item[1]), item[0])):
        categories = Counter(product.categories[-1] for _, product in pairs if product.categories)
        _, least_sure = min(pairs, key=lambda pair: pair[0])
        mean_confidence = round(sum(confidence for confidence, _ in pairs) / len(pairs), 2)
        labels = [label for label, _ in categories.most_common(_MAX_CATEGORY_COUNT)]
        summaries.append(
            TypeSummary(type_id, len(pairs) * step, mean_confidence, labels, least_sure.id, least_sure.title)
        )
    return summaries
