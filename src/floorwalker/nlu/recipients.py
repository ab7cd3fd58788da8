"""Parses a span that says whom a product is for: "my 6 year old daughter", "men's", "our cat"."""

from typing import NamedTuple

from floorwalker.locales import Locale
from floorwalker.nlu.amounts import replace_number_words
from floorwalker.text import normalize_text, split_words

_CHILDREN = ("Girls", "Boys")


_MAX_BABY_AGE, _MAX_CHILD_AGE, _MAX_TEEN_AGE = 1, 12, 17


class Recipient(NamedTuple):
    audiences: tuple[str, ...] = ()  # the likelier first: a daughter may be a woman or a girl
    person: str | None = None  # "wife"; None for a department such as "men's", and for the shopper
    pet: str | None = None
    is_shopper: bool = False
    is_pronoun: bool = False


def parse_recipient(text: str, locale: Locale, facts: str = "") -> Recipient:
    """Return the recipient that `text` names. `facts` about them may give their age."""
    tokens = split_words(locale.expand_elisions(text))
    departments, persons = locale.tables["departments"], locale.tables["persons"]
    names = [token if token in departments or token in persons else token.removesuffix("s") for token in tokens]
    if pet := next(filter(None, map(locale.tables["pets"].get, names)), None):
        return Recipient(pet=pet)
    age = _parse_age(text, locale)
    if age is None:
        age = next(map(float, filter(None, map(locale.tables["ages"].get, tokens))), _parse_age(facts, locale))
    if person := next((name for name in reversed(names) if name in persons), None):
        return Recipient(_narrow_by_age(tuple(persons[person].split()), age), person)
    if audiences := [audience for name in names for audience in departments.get(name, "").split()]:
        return Recipient(tuple(dict.fromkeys(audiences)))
    if pronoun := next(filter(None, map(locale.tables["personal_pronouns"].get, tokens)), None):
        return Recipient(tuple(pronoun.split()), is_pronoun=True)
    if not locale.words["shopper"].isdisjoint(tokens):
        return Recipient(is_shopper=True)
    if age is not None and age <= _MAX_CHILD_AGE:
        return Recipient(_narrow_by_age(_CHILDREN, age), locale.format_label("child"))
    return Recipient()


def list_recipient_names(recipient: Recipient, locale: Locale) -> list[str]:
    """Return what a label calls `recipient`: the person, or each of the audiences."""
    if recipient.person:
        return [recipient.person]
    keys = ["children"] if recipient.audiences == _CHILDREN else recipient.audiences
    return [locale.format_label(key) for key in keys]


def is_department(text: str, locale: Locale) -> bool:
    """Return True for a word such as "men's" or "kids"."""
    return normalize_text(text) in locale.tables["departments"]


def _parse_age(text: str, locale: Locale) -> float | None:
    if not (match := locale.patterns["age"].search(replace_number_words(text.lower(), locale))):
        return None
    return int(match[1] or match[3]) / (12 if match[2] else 1)


def _narrow_by_age(audiences: tuple[str, ...], age: float | None) -> tuple[str, ...]:
    if age is None or audiences in (("Women",), ("Men",)) or _MAX_CHILD_AGE < age <= _MAX_TEEN_AGE:
        return audiences
    if age < _MAX_BABY_AGE + 1:
        return ("Baby",)
    return tuple(each for each in audiences if (each in _CHILDREN) == (age <= _MAX_CHILD_AGE)) or audiences
