"""Column names: the standard aliases of each field, and names that indicate confidential data."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files

from floorwalker.catalog.money import is_currency_code

type Aliases = dict[str, list[str]]  # field -> the keys of its columns, in order of preference

_CONFIDENTIAL = re.compile(
    r"(?<![a-z])(?:(?:cost|margin|supplier|vendor|note|comment|secret|password)s?|cogs|profit|markup|wholesale|purchase"
    r"|private|confidential|staff|admin|commission|warehouse"
    r"|internal(?! (?:memory|storage|dimension|diameter|pocket)))(?![a-z])"
)
_PUBLIC_NOTES = re.compile(r"(?:tasting|flavou?r|fragrance|scent|top|heart|base) notes?")


@lru_cache(maxsize=8192)
def split_words(name: str) -> tuple[str, ...]:
    """Return the words of `name` in lower case: ("unit", "price") for "Unit Price", "unit_price" and "unitPrice"."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name)).casefold()
    return tuple(re.findall(r"[^\W_]+", name.removesuffix("[non editable]")))


@lru_cache(maxsize=8192)
def make_key(name: str) -> str:
    """Return the lookup key of the column `name`, which is equal for "Unit Price (EUR)" and "unitPrice"."""
    words = split_words(name)
    return "".join(word for word in words if len(words) == 1 or not is_currency_code(word))


def make_keys(name: str) -> tuple[str, str]:
    """Return the key of `name`, and its key without a redundant prefix: "Product Name" is also "name"."""
    return make_key(name), re.sub(r"^(?:product|item)", "", make_key(name.removeprefix("g:")))


@cache
def load_aliases() -> dict[str, Aliases]:
    """Return the sections of column_names.toml, with each name as its key."""
    sections = tomllib.loads(files(__package__).joinpath("column_names.toml").read_text("utf-8"))
    return {
        section: {field: [make_key(name) for name in names.split(",")] for field, names in fields.items()}
        for section, fields in sections.items()
    }


@cache
def _load_standard_keys() -> frozenset[str]:
    sections = (fields for section, fields in load_aliases().items() if section != "words")
    return frozenset(key for fields in sections for keys in fields.values() for key in keys)


def is_standard_name(name: str) -> bool:
    """Return whether `name` is an alias of any field."""
    return len(name) < 100 and not _load_standard_keys().isdisjoint(make_keys(name))


def has_any_column(columns: list[str], *names: str) -> bool:
    """Return whether any of `names` has the same key as one of `columns`."""
    return not {make_key(column) for column in columns}.isdisjoint(map(make_key, names))


def is_confidential(name: str) -> bool:
    """Return whether `name`, of an attribute or tag that would otherwise be public, indicates confidential data."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).casefold()
    return bool(_CONFIDENTIAL.search(name)) and not _PUBLIC_NOTES.fullmatch(name)
