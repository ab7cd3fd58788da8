"""The content words of a clause, with their spelling corrected and their syntactic context."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from floorwalker.extraction import term_ids
from floorwalker.linking.context import LinkingContext
from floorwalker.linking.spelling_corrector import complete_word, correct_spelling
from floorwalker.text import Token, is_unspaced_script, tokenize

MAX_TOKEN_COUNT, _MAX_TEXT_LENGTH = 50, 1000


@dataclass(slots=True)
class QueryToken:
    text: str
    stem: str
    stop_words: tuple[str, ...] = ()  # those just before it
    connective: str | None = None  # the last connective so far
    is_filler: bool = False
    is_corrected: bool = False
    is_capitalized: bool = False
    is_attached: bool = False  # one name with the previous token: "kt520", "205/55", "vitamin A", "11 Pro"
    separator: str = " "  # from the previous token, for labels
    completions: tuple[str, ...] = ()  # for a part of a word, the stems of the catalog's words that have it

    @property
    def is_number(self) -> bool:
        return self.stem[0].isdecimal()


def tokenize_clause(text: str, context: LinkingContext) -> list[QueryToken]:
    """Return the first MAX_TOKEN_COUNT content words of `text`."""
    return list(
        islice(
            _ClauseTokenizer(context.locale.expand_elisions(text[:_MAX_TEXT_LENGTH]), context).generate_tokens(),
            MAX_TOKEN_COUNT,
        )
    )


def join_tokens(tokens: list[QueryToken]) -> str:
    """Return the text of `tokens`, with the stop words between them."""
    rest = (" ".join(("", *t.stop_words, t.text)) if t.stop_words else t.separator + t.text for t in tokens[1:])
    return tokens[0].text + "".join(rest)


class _ClauseTokenizer:
    def __init__(self, text: str, context: LinkingContext) -> None:
        self._text, self._context, self._tokens = text, context, tokenize(text)[: 2 * MAX_TOKEN_COUNT]
        self._locale = context.locale
        self._stems = stems = [self._locale.stem_word(token.text) for token in self._tokens]
        head_noun_ids = (term_ids.get_head_noun_id(term_ids.hash_text(stem)) for stem in stems)
        pairs = [f"{first} {second}" for first, second in pairwise(stems) if len(second) == 1]
        context.terms.prefetch_terms([*map(term_ids.get_phrase_id, stems + pairs), *head_noun_ids])
        content = ["", *(stem for stem in stems if stem not in self._locale.stop_words), ""]
        self._neighbors = dict(zip(content[1:], zip(content, content[2:], strict=False), strict=False))

    def generate_tokens(self) -> Iterator[QueryToken]:
        stop_words: list[str] = []
        connective: str | None = None
        previous: QueryToken | None = None
        for index in range(len(self._tokens)):
            for token in self._read_token(index, None if stop_words else previous):
                connective = token.text if token.text in self._locale.words["connectives"] and previous else connective
                if token.text in self._locale.stop_words and not (
                    token.is_attached and token.text in self._locale.words["letter_stop_words"]
                ):
                    stop_words.append(token.text)
                    continue
                token.stop_words, token.connective = tuple(stop_words), connective
                token.is_attached &= not stop_words
                stop_words, previous = [], token
                yield token

    def _read_token(self, index: int, previous: QueryToken | None) -> list[QueryToken]:
        """Return token `index`, or the words for which it is a typo. `previous` is the content word just before it."""
        source, context = self._tokens[index], self._context
        gap = self._text[self._tokens[index - 1].end : source.start] if index else " "
        if previous and self._is_attached(index, gap, previous):
            separator = " " if source.text in ("inch", "ft") else gap
            return [QueryToken(source.text, self._stems[index], is_attached=True, separator=separator)]
        is_code = index + 1 < len(self._tokens) and _is_joined(self._text, source, self._tokens[index + 1])
        words = [source.text]
        if not is_code:
            words = correct_spelling(source.text, context, *self._neighbors.get(self._stems[index], ()))
        tokens = [
            QueryToken(
                word,
                self._locale.stem_word(word),
                is_filler=not is_code and context.is_filler(word),
                is_corrected=word != source.text,
                is_capitalized=self._text[source.start].isupper(),
                is_attached=position > 0,
                separator="" if position or (not gap and is_unspaced_script(word)) else " ",
            )
            for position, word in enumerate(words)
        ]
        if words == [source.text] and not is_code and (completions := complete_word(source.text, context)):
            tokens[0].completions, tokens[0].stem = completions, completions[0]
        return tokens

    def _is_attached(self, index: int, gap: str, previous: QueryToken) -> bool:
        token, stems, get_frequency = self._tokens[index], self._stems, self._context.terms.get_phrase_frequency
        if is_unspaced_script(token.text):  # the catalog's pairs of characters say where words end
            return not gap and get_frequency(f"{previous.stem} {token.text}") > 0
        if _is_joined(self._text, self._tokens[index - 1], token):
            return True
        if gap != " " or previous.is_filler or token.text[0].isdecimal():
            return False
        if self._locale.is_model_name(stems[: index + 1]) and not stems[index][0].isdecimal():  # "Zenta 11 Pro"
            return True
        if len(token.text) > 1 or not token.text.isalpha() or previous.is_number:
            return False
        # A single letter names a grade or a type, unless it belongs to the next word, as in "d ring".
        frequency = get_frequency(f"{previous.stem} {token.text}")
        if index + 1 == len(stems):
            return frequency > 0 or self._text[token.start].isupper()
        return frequency > 0 and frequency >= get_frequency(f"{token.text} {stems[index + 1]}")


def _is_joined(text: str, first: Token, second: Token) -> bool:
    """Return True if two adjacent tokens of `text` are parts of one code or measurement."""
    gap, are_numbers = text[first.end : second.start], (first.text[0].isdecimal(), second.text[0].isdecimal())
    if not gap:
        return any(are_numbers) or second.text == "+"
    return gap == "/" and all(are_numbers)
