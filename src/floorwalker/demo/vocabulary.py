"""The words that the demo shop is made of. `vocabulary.toml` explains each table."""

from importlib.resources import files

import msgspec
from msgspec import Struct


class Audience(Struct, forbid_unknown_fields=True):
    possessive: str
    gender: str
    age: str
    price: float = 1


class Department(Struct, forbid_unknown_fields=True):
    brands: dict[str, float]
    children_brands: dict[str, float]


class Material(Struct, forbid_unknown_fields=True):
    pitch: str
    care: str
    palette: str = "cloth"
    price: float = 1


class ProductType(Struct, forbid_unknown_fields=True):
    department: str
    audiences: list[str]
    price: float
    materials: list[str]
    traits: dict[str, list[str]]
    uses: list[str]
    extras: list[str]
    always: list[str] = []
    sizes: str | None = None
    palette: str | None = None


class Vocabulary(Struct, forbid_unknown_fields=True):
    names: list[str]
    openings: list[str]
    audiences: dict[str, Audience]
    departments: dict[str, Department]
    palettes: dict[str, list[str]]
    sizes: dict[str, dict[str, list[str]]]
    bullets: dict[str, str]
    materials: dict[str, Material]
    kinds: dict[str, ProductType]


def load_vocabulary() -> Vocabulary:
    """Return the contents of vocabulary.toml."""
    return msgspec.toml.decode(files("floorwalker.demo").joinpath("vocabulary.toml").read_bytes(), type=Vocabulary)
