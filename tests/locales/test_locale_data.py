"""Every language's files are complete, and agree with the English ones."""

import ast
import tomllib
from pathlib import Path

import pytest

import floorwalker
from floorwalker.lexicon import KIND, load_lexicon
from floorwalker.locales import ENGLISH, LANGUAGES, load_locale
from floorwalker.locales.glossary import read_attribute_names, read_senses, read_type_names
from floorwalker.taxonomy import load_taxonomy

OTHER_LOCALES = [load_locale(language) for language in LANGUAGES if language != "en"]


def read_file(locale):
    return tomllib.loads((locale.directory / "locale.toml").read_text("utf-8"))


@pytest.mark.parametrize("locale", OTHER_LOCALES, ids=repr)
def test_names_are_those_of_english(locale):
    english, own = read_file(ENGLISH), read_file(locale)
    assert own["labels"].keys() == english["labels"].keys()
    for section in ("words", "tables", "patterns"):
        assert own[section].keys() <= english[section].keys()
    for name in own["patterns"]:
        assert locale.patterns[name].groupindex.keys() == ENGLISH.patterns[name].groupindex.keys()
    assert {*locale.tables["function_words"].values()} == {*ENGLISH.tables["function_words"].values()}


def test_every_name_that_the_engine_looks_up_exists():
    nodes = (
        node
        for path in Path(floorwalker.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant)
    )
    lookups = {
        (node.value.attr, node.slice.value)
        for node in nodes
        if getattr(node.value, "attr", "") in ("words", "stems", "tables", "patterns")
        and isinstance(node.slice.value, str)
    }
    assert len(lookups) > 80
    for section, name in lookups:
        getattr(ENGLISH, section)[name]
    with pytest.raises(KeyError, match="has no 'stop_wrods'"):
        ENGLISH.words["stop_wrods"]


@pytest.mark.parametrize("locale", OTHER_LOCALES, ids=repr)
def test_types_and_values_have_names(locale):
    assert {type_id for type_id, names, _ in read_type_names(locale) if names} == set(load_taxonomy())
    expected = {name: set(each.ancestors) for name, each in load_lexicon().attributes.items() if name != KIND}
    assert {name: set(each.values) for name, each in read_attribute_names(locale).items()} == expected
    assert len(read_senses(locale)) > 1000


@pytest.mark.parametrize("locale", OTHER_LOCALES, ids=repr)
def test_no_word_of_an_unsupported_language_is_a_supported_function_word(locale):
    words = locale.stop_words | load_lexicon(language=locale.language).filler | load_lexicon().filler
    assert words & ENGLISH.words["unsupported_languages"] == set()
