"""Merges the lexicon's TOML files. Parsing them is slow, so the result is cached by their content."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field

from floorwalker.errors import CatalogError, WriteError
from floorwalker.lexicon.model import Attribute, Lexicon, Value
from floorwalker.locales import DEFAULT_LANGUAGE, ENGLISH, Locale, load_locale
from floorwalker.locales.glossary import read_attribute_names, read_senses, read_type_names
from floorwalker.paths import get_cache_directory, hash_files, write_atomically
from floorwalker.text import split_words
from floorwalker.version import INDEX_FORMAT_VERSION, PACKAGE_VERSION

type Topic = Literal["category", "material", "color", "size", "style", "feature", "use_case"]
_DIRECTORY = Path(__file__).parent
_LOCALE_FILES = ("locale.toml", "type_names.txt", "values.txt", "glossary.txt", "lexicon.toml")


# The keys of these three structs are the format of shops' own files, and must not change.
class _ValueEntry(Struct, forbid_unknown_fields=True):
    document_phrases: list[str] = field(name="listed", default_factory=list)
    column_values: list[str] = field(name="cells", default_factory=list)
    query_phrases: list[str] = field(name="said", default_factory=list)
    parent: str | None = None
    similar_values: list[str] = field(name="near", default_factory=list)


class _AttributeEntry(Struct, forbid_unknown_fields=True):
    topic: Topic | None = None
    question: str | None = None
    columns: list[str] = []
    exclusive: bool = False
    minor: bool = False
    values: dict[str, _ValueEntry] = {}


class _LexiconFile(Struct, forbid_unknown_fields=True):
    filler: list[str] = []
    common: list[str] = []
    vague: list[str] = []
    cross_sell_triggers: list[str] = field(name="asides", default_factory=list)
    disclaimers: list[str] = []
    synonyms: list[list[str]] = field(name="same", default_factory=list)
    related: dict[str, list[str]] = {}
    attributes: dict[str, _AttributeEntry] = {}


def load_lexicon(shop_path: Path | None = None, language: str = DEFAULT_LANGUAGE) -> Lexicon:
    """Return the built-in lexicon of `language`, with the shop's own file `shop_path` merged last."""
    locale, paths = load_locale(language), sorted((_DIRECTORY / "data").glob("*.toml"))
    shop_paths, locale_paths = [shop_path] if shop_path else [], [locale.directory / name for name in _LOCALE_FILES]
    all_paths = [*paths, *filter(Path.is_file, locale_paths), *shop_paths]
    digest = hash_files(all_paths, f"{INDEX_FORMAT_VERSION}/{PACKAGE_VERSION}")
    cache_path = get_cache_directory() / f"{digest}.lexicon"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(cache_path.read_bytes(), type=Lexicon)
    files = list(map(_parse_file, paths))
    files = files if locale is ENGLISH else _localize_files(files, locale)
    lexicon = _merge_files([*files, *map(_parse_file, shop_paths)], digest, locale)
    with suppress(WriteError), write_atomically(cache_path) as file:  # a turn may load a language on a read-only disk
        file.write(msgspec.msgpack.encode(lexicon))
    return lexicon


def _localize_files(english_files: list[_LexiconFile], locale: Locale) -> list[_LexiconFile]:
    """Return the files of `locale`. The attributes are the English ones, whose words still count in their columns."""
    native = _LexiconFile(
        synonyms=[sense.phrases for sense in read_senses(locale)],
        common=[name for _, names, narrow_names in read_type_names(locale) for name in (*names, *narrow_names)],
    )
    for name, (columns, question, values) in read_attribute_names(locale).items():
        entries = {label: _ValueEntry(phrases, cells) for label, (phrases, cells) in values.items()}
        native.attributes[name] = _AttributeEntry(question=question, columns=columns, values=entries)
    for value in (v for file in english_files for each in file.attributes.values() for v in each.values.values()):
        value.column_values, value.document_phrases, value.query_phrases = (
            value.document_phrases + value.column_values,
            [],
            [],
        )
    path = locale.directory / "lexicon.toml"
    own = [_parse_file(path)] if path.is_file() else []
    return [native, *own, *(_LexiconFile(attributes=file.attributes) for file in english_files)]


def _parse_file(path: Path) -> _LexiconFile:
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=_LexiconFile)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise CatalogError(f"{path}: {error}") from error


def _normalize_phrases(locale: Locale, texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(locale.normalize_phrase, texts))))


def _merge_files(files: list[_LexiconFile], digest: str, locale: Locale = ENGLISH) -> Lexicon:
    normalize_phrases = partial(_normalize_phrases, locale)
    entries = _group_items(item for file in files for item in file.attributes.items())
    values = [
        ((name, label), value) for name in entries for each in entries[name] for label, value in each.values.items()
    ]
    synonym_groups = [normalize_phrases(group) for file in files for group in file.synonyms]
    related = [(locale.normalize_phrase(key), targets) for file in files for key, targets in file.related.items()]
    spellings = sorted(set(split_words(locale.expand_elisions(msgspec.json.encode(files).decode()))))
    return Lexicon(
        digest=digest,
        filler=frozenset(word for file in files for text in file.filler for word in split_words(text)),
        vague=frozenset(normalize_phrases(text for file in files for text in file.vague)),
        cross_sell_triggers=[
            split_words(locale.expand_elisions(text)) for file in files for text in file.cross_sell_triggers
        ],
        disclaimers=[split_words(locale.expand_elisions(text)) for file in files for text in file.disclaimers],
        synonyms=_merge_lists(
            (key, [each for each in group if each != key]) for group in synonym_groups for key in group
        ),
        related=_merge_lists((key, normalize_phrases(targets)) for key, targets in related),
        attributes={name: _merge_attribute(name, entries[name], locale) for name in entries},
        columns={
            column: name
            for name in entries
            for each in entries[name]
            for column in normalize_phrases([name, *each.columns])
        },
        document_phrases=_index_values(((value, entry.document_phrases) for value, entry in values), locale),
        query_phrases=_index_values(
            ((value, entry.document_phrases + entry.query_phrases) for value, entry in values), locale
        ),
        spellings={letter: " ".join(group) for letter, group in groupby(spellings, key=itemgetter(0))},
        stems=frozenset(map(locale.stem_word, spellings)),
        language=locale.language,
    )


def _group_items[T](items: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = defaultdict(list)
    for key, item in items:
        groups[key].append(item)
    return dict(groups)


def _merge_lists[T](items: Iterable[tuple[str, list[T]]]) -> dict[str, list[T]]:
    """Return, for each key, the distinct members of its lists in order."""
    groups = _group_items(items)
    return {key: list(dict.fromkeys(member for each in lists for member in each)) for key, lists in groups.items()}


def _index_values(items: Iterable[tuple[Value, list[str]]], locale: Locale) -> dict[str, list[Value]]:
    return _merge_lists((phrase, [value]) for value, texts in items for phrase in _normalize_phrases(locale, texts))


def _merge_attribute(name: str, entries: list[_AttributeEntry], locale: Locale) -> Attribute:
    values = [item for entry in entries for item in entry.values.items()]
    parents = {label: value.parent for label, value in values if value.parent}
    attribute = Attribute(
        topic=next((entry.topic for entry in entries if entry.topic), "feature"),
        question=next((entry.question for entry in entries if entry.question), f"Which {name}?"),
        exclusive=any(entry.exclusive for entry in entries),
        minor=any(entry.minor for entry in entries),
        ancestors={label: [label] for label, _ in values},
        similar_values={label: [] for label, _ in values},
        document_phrases={label: [] for label, _ in values},
        column_values={},
        name=name if locale is ENGLISH else next((column for entry in entries for column in entry.columns), name),
    )
    for label, value in values:
        if unknown := {value.parent, *value.similar_values} - {None, *attribute.ancestors}:
            raise CatalogError(f"lexicon: {label!r} refers to {unknown.pop()!r}, which is not a value of {name!r}")
        ancestors = attribute.ancestors[label]
        while (parent := parents.get(ancestors[-1])) and parent not in ancestors:
            ancestors.append(parent)
        for other in value.similar_values:
            attribute.similar_values[label].append(other)
            attribute.similar_values[other].append(label)
        attribute.document_phrases[label] += _normalize_phrases(locale, value.document_phrases)
        for phrase in _normalize_phrases(locale, [*value.document_phrases, *value.column_values, label]):
            attribute.column_values.setdefault(phrase, label)
        names = [label] if locale is ENGLISH else [*value.document_phrases, *value.column_values, label]
        attribute.value_names.setdefault(label, names[0])
        if value.document_phrases:
            attribute.phrases.setdefault(label, value.document_phrases[0])
    return attribute
