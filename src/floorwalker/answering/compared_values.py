"""Finds each compared product's answer to one question. The clearest listing shows what an answer looks like."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from floorwalker.answering.glossing import gloss_text
from floorwalker.answering.passages import Passage
from floorwalker.answering.product_qa import MIN_PROBABILITY, is_repetition, rank_listing
from floorwalker.answering.scoring.analysis import AnalyzedQuestion
from floorwalker.answering.scoring.scorer import get_odds
from floorwalker.answering.scoring.terms import FUNCTION_WORDS, get_similar_keys, split_terms
from floorwalker.catalog import Product
from floorwalker.locales import ENGLISH, Locale

_SEPARATOR = " … "
_MIN_ODDS = 0.08  # once one listing answers, the question is known to apply to such products
_MIN_ODDS_RATIO, _MAX_PASSAGE_COUNT = 0.15, 3  # of the further passages of one listing
_SAME_UNIT_FACTOR, _NO_NUMBER_FACTOR = 4, 0.1
_QUANTITY_QUESTION = re.compile(r"\bhow (?!do|does|is|are)|\bwhich\b.*\b(?:more|most|less|least|\w{3,}(?:er|est))\b")


def find_values(question: AnalyzedQuestion, products: Sequence[Product], locale: Locale) -> list[str | None]:
    """Return the passages of each of `products` that answer `question`, joined; None where its listing does not."""
    rankings = [rank_listing(question, product, locale) for product in products]
    clearest, probability = max((ranked[0] for ranked in rankings), key=lambda scored: scored[1])
    if probability < MIN_PROBABILITY:
        return [None] * len(products)
    asks_quantity, units = bool(_QUANTITY_QUESTION.search(" ".join(question.all_words))), _find_units(clearest)

    def compute_odds(passage: Passage, probability: float) -> float:
        lacks_number = asks_quantity and not any(map(str.isdecimal, passage.text))
        factor = _NO_NUMBER_FACTOR if lacks_number else _SAME_UNIT_FACTOR if units & _find_units(passage) else 1
        return get_odds(probability) * factor

    return [_join_best([(compute_odds(*scored), scored[0]) for scored in ranked]) for ranked in rankings]


def excerpt_value(value: str, question: AnalyzedQuestion, max_length: int, language: str) -> str:
    """Return about `max_length` characters of a value of `find_values`: the words nearest to those of `question`."""
    parts = value.split(_SEPARATOR)[: max(1, max_length // 100)]
    keys = {key for stem in question.stems for key in (stem, *get_similar_keys(stem))}
    excerpts: dict[str, str] = {}
    for part in sorted(parts, key=len):  # a short part leaves its share to the longer ones
        share = (max_length - sum(len(each) + len(_SEPARATOR) for each in excerpts.values())) // (
            len(parts) - len(excerpts)
        )
        excerpts[part] = _excerpt_text(part, keys, share, language)
    return _SEPARATOR.join(excerpts[part] for part in parts).replace("… … ", "… ").replace(" … …", " … ")


def _find_units(passage: Passage) -> set[str]:
    pairs = pairwise(split_terms(passage.gloss))
    return {ENGLISH.stem_word(word) for number, word in pairs if number[0].isdecimal() and word not in FUNCTION_WORDS}


def _join_best(scored: list[tuple[float, Passage]]) -> str | None:
    min_odds, selected = max(_MIN_ODDS, _MIN_ODDS_RATIO * max(scored)[0]), list[Passage]()
    for odds, passage in sorted(scored, reverse=True):
        if odds >= min_odds and not any(is_repetition(passage, other) for other in selected):
            selected.append(passage)
    return _SEPARATOR.join(passage.text.rstrip(".") for passage in selected[:_MAX_PASSAGE_COUNT]) or None


def _excerpt_text(text: str, keys: set[str], max_length: int, language: str) -> str:
    """A word scores if it is one of `keys` or a number, and most if it is a number beside one of `keys`."""
    if len(text) <= max_length:
        return text
    words = text.split()
    is_key = [not keys.isdisjoint(map(ENGLISH.stem_word, split_terms(gloss_text(word, language)))) for word in words]
    scores = [
        is_key[index] + any(map(str.isdecimal, word)) * (1 + 2 * any(is_key[max(index - 2, 0) : index + 3]))
        for index, word in enumerate(words)
    ]
    offsets = [0, *accumulate(len(word) + 1 for word in words)]
    spans = [
        (
            start,
            max(
                (end for end in range(start + 1, len(offsets)) if offsets[end] - offsets[start] < max_length),
                default=start,
            ),
        )
        for start in range(len(words))
    ]
    # A scoring word needs the words after it, such as its unit, so the end of a span that is cut does not count.
    totals = [sum(scores[start : end - 2 * (end < len(words))]) for start, end in spans]
    start, end = spans[0 if totals[0] >= 0.6 * max(totals) else totals.index(max(totals))]
    return "…" * (start > 0) + " ".join(words[start:end]) + "…" * (end < len(words))
