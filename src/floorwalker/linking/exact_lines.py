"""Finds the parts of a message that quote a listing."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from floorwalker.constraints import Constraint, LineConstraint
from floorwalker.extraction import term_ids
from floorwalker.linking.context import LinkingContext
from floorwalker.locales import NEGATION_STEM

_PUNCTUATION = re.compile(r"[;:,.!?](?:\s|$)")
_MAX_SEGMENT_COUNT, _MAX_LINE_LENGTH = 12, 80


def link_exact_lines(message: str, context: LinkingContext, exclusions: Sequence[Constraint]) -> Iterator[Constraint]:
    """Yield the parts of `message`, each ending at punctuation, that are a whole line of some listing."""
    segments = [context.locale.stem_text(segment) for segment in _PUNCTUATION.split(message)[:_MAX_SEGMENT_COUNT]]
    ends = sorted({end for end in accumulate(map(len, segments)) if end <= _MAX_LINE_LENGTH})
    message_stems = [stem for segment in segments for stem in segment][: max(ends, default=0)]
    hash_sums = [0, *accumulate(map(term_ids.hash_text, message_stems))]
    ids = {
        (start, end): term_ids.get_line_id(hash_sums[end] - hash_sums[start]) for end in ends for start in range(end)
    }
    counts = dict(zip(ids, context.index.get_frequencies([(each, each) for each in ids.values()]), strict=True))
    excluded_stems = {stem for constraint in exclusions for stem in constraint.stems}
    next_end = len(message_stems)
    for start, end in sorted(filter(counts.get, ids), key=lambda span: (-span[1], span[0])):
        line = message_stems[start:end]
        if end <= next_end and (len(line) > 1 or start == 0 or start in ends):
            next_end = start
            if NEGATION_STEM in line or excluded_stems.isdisjoint(line):
                yield LineConstraint(stems=tuple(line))
