"""Changes the case, punctuation and spelling of a message as people's typing does."""

import re
import string
from collections.abc import Callable, Sequence
from random import Random

from floorwalker.locales import Locale
from floorwalker.training.parser.grammar import transliterate_text
from floorwalker.training.parser.messages import Segment

_PUNCTUATION = re.compile(r"[.,!?;:¿¡]+(?!\d)")
_FINAL_APOSTROPHE = re.compile(r"(?<=\b[^\W\d])'$")  # of "l'" before a span, which must stay a token of its own
_LONG_WORD = re.compile(r"[^\W\d_]{4,}")


def add_noise(segments: Sequence[Segment], locale: Locale, random: Random) -> tuple[Segment, ...]:
    """Return `segments`, which are in `locale`, with random changes that keep their labels."""
    changes: list[tuple[float, Callable[[str], str]]] = [
        (0.15, lambda text: _PUNCTUATION.sub(" ", text)),
        (0.15, lambda text: _FINAL_APOSTROPHE.sub(" ", text).replace("'", "")),
        (0.06, lambda text: transliterate_text(text, locale)),
        (0.12, lambda text: _LONG_WORD.sub(lambda word: _add_typo(word[0], random), text)),
        (0.35, str.lower),
        (0.03, str.upper),
        (0.02, string.capwords),
    ]
    texts = [segment.text for segment in segments]
    for probability, change in changes:
        if random.random() < probability:
            texts = [_keep_margins(text, change) for text in texts]
    if random.random() < 0.3:
        texts[0] = texts[0][:1].upper() + texts[0][1:]
    result = [Segment(text, segment.type, segment.alternatives) for text, segment in zip(texts, segments, strict=True)]
    if texts[-1][-1:].isalnum() and random.random() < 0.25:
        result.append(Segment(random.choice([".", ".", ".", "?", "!", "...", " :)"])))
    return tuple(result)


def _keep_margins(text: str, change: Callable[[str], str]) -> str:
    stripped = text.strip()
    return text.replace(stripped, change(stripped)) if stripped else text


def _add_typo(word: str, random: Random) -> str:
    if random.random() > 0.25:
        return word
    index = random.randrange(1, len(word) - 1)
    before, letter, following, after = word[:index], word[index], word[index + 1], word[index + 2 :]
    wrong = random.choice("aeiou" if letter in "aeiou" else string.ascii_lowercase)
    return before + random.choice([following, following + letter, 2 * letter + following, wrong + following]) + after
