"""One language's analyzer, word lists and patterns, from its locale.toml."""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from floorwalker.text import Token, normalize_text, split_words, tokenize
from floorwalker.text.measures import MeasureReader
from floorwalker.text.stemmers import MAX_UNINFLECTED_LENGTH, SnowballConfig, SnowballStemmer, remove_english_ending
from floorwalker.text.units import Units

DIRECTORY = Path(__file__).parent
DEFAULT_LANGUAGE = "en"
LANGUAGES = tuple(sorted(path.parent.name for path in DIRECTORY.glob("*/locale.toml")))  # ISO 639-1 codes
NEGATION_STEM = "no"  # of the negators of every language
_ACCENTED_LETTER = re.compile("[ß-öø-ÿœ]")
_TRANSLITERATIONS = {"ä": "|ae", "ö": "|oe", "ü": "|ue"}
_DOT_GROUPED = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_LINE_BREAK = re.compile(r"\n\s*|^  ")  # TOML drops the first line break of a string, but not the indentation
_STEM_CACHE_SIZE = 20_000


class LocaleFile(Struct, forbid_unknown_fields=True):
    name: str = ""  # in the language itself
    decimal_mark: Literal[".", ","] = "."
    is_head_initial: bool = False  # whether a noun precedes its modifiers: "aceite de oliva"
    has_compounds: bool = False  # whether a noun and its modifiers are written as one word: "Fahrradhelm"
    snowball: SnowballConfig | None = None
    words: dict[str, str] = {}
    tables: dict[str, dict[str, str]] = {}
    patterns: dict[str, str] = {}
    labels: dict[str, str] = {}


class _LazyDict[T](dict[str, T]):
    def __init__(self, compute_value: Callable[[str], T]) -> None:
        self._compute_value = compute_value

    def __missing__(self, key: str) -> T:
        value = self[key] = self._compute_value(key)
        return value


class Locale:
    """Threads may share it. A list, table or pattern that a language lacks is empty. English names them all.

    Attributes:
        words: By name, a set of normalized words.
        stems: By name, the stems of those words.
        tables: By name, a mapping from a normalized word to its meaning.
        patterns: By name, a regular expression for a message as it was typed. Case and accents are ignored.
    """

    def __init__(self, language: str, file: LocaleFile, shared: LocaleFile) -> None:
        self.language, self.name, self.directory = language, file.name, DIRECTORY / language
        self.decimal_mark, self.is_head_initial = file.decimal_mark, file.is_head_initial
        self.has_compounds, self.labels, self._file, self._shared = file.has_compounds, file.labels, file, shared
        self.words, self.tables = _LazyDict(self._read_words), _LazyDict(self._read_table)
        self.stems = _LazyDict(lambda name: frozenset(map(self.stem_word, self.words[name])))
        self.patterns = _LazyDict(self._compile_pattern)
        self.stop_words = self.words["stop_words"]
        self.stem_word = lru_cache(_STEM_CACHE_SIZE)(self._compute_stem)
        self._snowball = SnowballStemmer(file.snowball) if file.snowball else None
        self._remove_ending = self._snowball.remove_ending if self._snowball else remove_english_ending
        self._elision = self.patterns["elision"] if file.patterns.get("elision") else None
        self._irregular_forms = self.tables["irregular_forms"] | dict.fromkeys(self.words["negators"], NEGATION_STEM)
        self._protected_words = self.words["protected"]

    def __repr__(self) -> str:
        return f"load_locale({self.language!r})"

    @cached_property
    def units(self) -> Units:
        return Units(self.tables["units"], self.tables["listing_units"], self.words, self.stem_word)

    @cached_property
    def measures(self) -> MeasureReader:
        return MeasureReader(self.units, self.tables, self.words)

    def stem_text(self, text: str) -> tuple[str, ...]:
        """Return the stems of the words of `text`, without stop words."""
        stem_word, stop_words = self.stem_word, self.stop_words
        return tuple([stem_word(word) for word in split_words(self.expand_elisions(text)) if word not in stop_words])

    def normalize_phrase(self, text: str) -> str:
        """Return the stems of `text` joined by spaces, the form in which phrases are compared."""
        return " ".join(self.stem_text(text))

    def remove_plural(self, word: str) -> str:
        """Return a form of `word` that keeps its gender, unlike its stem."""
        word = self._irregular_forms.get(word, word)
        return self._snowball.remove_plural(word) if self._snowball else self.stem_word(word)

    def expand_elisions(self, text: str) -> str:
        """Return `text` with "d'olive" as "de olive". The tokenizer takes an apostrophe for a part of a word."""
        return self._elision.sub(r"\1e ", text) if self._elision else text

    def tokenize(self, text: str) -> list[Token]:
        """Return the tokens of `expand_elisions(text)`, with their offsets in `text`."""
        if not self._elision:
            return tokenize(text)
        starts = {match.start() for match in self._elision.finditer(text)}
        tokens = tokenize(self._elision.sub(r"\1 ", text))
        return [token._replace(text=f"{token.text}e") if token.start in starts else token for token in tokens]

    def list_closed_class_words(self) -> set[str]:
        """Return the words of the language's own lists and tables."""
        tables = (words for table in self._file.tables.values() for words in table.values())
        return set(normalize_text(" ".join([*self._file.words.values(), *tables])).split())

    def is_model_name(self, stems: Sequence[str]) -> bool:
        """Return True if `stems` end with a word, a number and any suffixes: "Zenta 11", "Zenta 11 Pro"."""
        length, suffixes = len(stems), self.stems["model_suffixes"]
        while length and stems[length - 1] in suffixes:
            length -= 1
        if length < 2 or not stems[length - 1][0].isdecimal():
            return False
        return stems[length - 2][0].isalpha() and stems[length - 2] not in self.stems["rating_names"]

    def format_label(self, name: str, *texts: str) -> str:
        """Return the label `name` of a constraint, for the alternatives `texts`: "for women or girls"."""
        return self.labels[name].format(self.labels["or"].join(texts))

    def read_lines(self, file_name: str) -> list[str]:
        """Return the lines of a file in the language's directory, without comments. A missing file has none."""
        path = self.directory / file_name
        lines = path.read_text("utf-8").splitlines() if path.is_file() else []
        return [line for line in lines if line.strip() and not line.startswith("#")]

    def _compute_stem(self, word: str) -> str:
        """Return the stem of `word`, the text of a token. Number words and Roman numerals become digits."""
        if (regular := self._irregular_forms.get(word, word)) != word:
            return self.stem_word(regular)
        if "." in word:
            is_grouped = self.decimal_mark == "," and _DOT_GROUPED.fullmatch(word)
            return word.replace(".", "") if is_grouped else word.rstrip("0").removesuffix(".")
        is_invariant = len(word) <= MAX_UNINFLECTED_LENGTH or word in self._protected_words
        return word if is_invariant else self._remove_ending(word, self.stem_word)

    def _read_words(self, name: str) -> frozenset[str]:
        self._check_name("words", name)
        return frozenset(normalize_text(f"{self._shared.words.get(name, '')} {self._file.words.get(name, '')}").split())

    def _read_table(self, name: str) -> dict[str, str]:
        self._check_name("tables", name)
        rows = (row for file in (self._shared, self._file) for row in file.tables.get(name, {}).items())
        return {word: meaning for meaning, words in rows for word in normalize_text(words).split()}

    def _compile_pattern(self, name: str) -> re.Pattern[str]:
        self._check_name("patterns", name)
        source = _LINE_BREAK.sub("", self._file.patterns.get(name) or "(?!)")
        return re.compile(_ACCENTED_LETTER.sub(_list_spellings, source), re.IGNORECASE)

    def _check_name(self, section: str, name: str) -> None:
        files = (self._file, self._shared, _read_file(DIRECTORY / DEFAULT_LANGUAGE / "locale.toml"))
        if all(name not in getattr(file, section) for file in files):
            raise KeyError(f"[{section}] of locales/{DEFAULT_LANGUAGE}/locale.toml has no {name!r}")


@cache
def load_locale(language: str) -> Locale:
    """Return the locale of `language`, one of `LANGUAGES`. Its other files are read when they are needed."""
    if language not in LANGUAGES:
        raise ValueError(f"language must be one of {', '.join(LANGUAGES)}, not {language!r}")
    return Locale(language, _read_file(DIRECTORY / language / "locale.toml"), _read_file(DIRECTORY / "shared.toml"))


@cache
def _read_file(path: Path) -> LocaleFile:
    return msgspec.toml.decode(path.read_bytes(), type=LocaleFile)


def _list_spellings(letter: re.Match[str]) -> str:
    return f"(?:{letter[0]}{_TRANSLITERATIONS.get(letter[0], '')}|{normalize_text(letter[0])})"
