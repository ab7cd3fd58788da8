"""Associations from shoppers' words to listings' words that the lexicon lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import log
from typing import NamedTuple

from floorwalker.catalog import Product
from floorwalker.index import Index
from floorwalker.locales import ENGLISH
from floorwalker.ranking import RankedCandidates
from floorwalker.ranking.weights import Associations

_NEGATIVE_COUNT = 12
_MIN_COUNT, _MIN_Z_SCORE, _MAX_ASSOCIATION_COUNT = 3, 3.0, 4


class Contrast(NamedTuple):
    query_stems: set[str]
    present: frozenset[str]  # in the target's listing
    expected: Counter[str]  # in how many of its closest negatives'


class Contrasts:
    """Compares each target with the top negatives, so that an association must add to the present ranking."""

    def __init__(self, lexicon_stems: frozenset[str]) -> None:
        self._lexicon_stems = lexicon_stems  # excludes one catalog's brands and typos
        self._words: dict[int, frozenset[str]] = {}

    def build_contrast(self, ranking: RankedCandidates, target: int, index: Index) -> Contrast:
        product_keys = [
            target,
            *[
                product_key
                for product_key in ranking.product_keys[: _NEGATIVE_COUNT + 1].tolist()
                if product_key != target
            ][:_NEGATIVE_COUNT],
        ]
        new = [product_key for product_key in product_keys if product_key not in self._words]
        self._words.update(
            zip(
                new,
                (_get_listing_stems(product) & self._lexicon_stems for product in index.get_products(new)),
                strict=True,
            )
        )
        query_stems = {
            s for each in ranking.features.constraints if each.label and not each.is_negated for s in each.stems
        }
        return Contrast(
            query_stems,
            self._words[target],
            Counter(word for product_key in product_keys[1:] for word in self._words[product_key]),
        )


def mine_associations(contrasts: Iterable[Contrast]) -> Associations:
    by_word: dict[str, list[Contrast]] = defaultdict(list)
    for contrast in contrasts:
        for word in contrast.query_stems:
            by_word[word].append(contrast)
    associations = {word: _mine_word(word, each) for word, each in sorted(by_word.items()) if len(each) >= _MIN_COUNT}
    return {word: matches for word, matches in associations.items() if matches}


def _mine_word(word: str, contrasts: Sequence[Contrast]) -> list[tuple[str, float]]:
    matches = []
    for other, count in Counter(other for each in contrasts for other in each.present).items():
        if count >= _MIN_COUNT and other != word:
            shares = [each.expected[other] / _NEGATIVE_COUNT for each in contrasts]
            expected, variance = sum(shares), sum(share * (1 - share) for share in shares)
            z_score = (count - expected) / (variance + 0.5) ** 0.5
            if z_score > _MIN_Z_SCORE:
                matches.append((z_score, other, log((count + 1) / (expected + 1))))
    return [(other, round(lift, 2)) for _, other, lift in sorted(matches, reverse=True)[:_MAX_ASSOCIATION_COUNT]]


def _get_listing_stems(product: Product | None) -> frozenset[str]:
    parts = [product.title, *product.features, *product.attributes.values()] if product else []
    return frozenset(word for word in ENGLISH.stem_text(" ".join(parts)) if word.isalpha())
