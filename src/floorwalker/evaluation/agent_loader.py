"""Builds an agent from its name and settings."""

import gzip
import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec

from floorwalker.catalog import Product
from floorwalker.evaluation.agent_runner import AgentProtocol
from floorwalker.evaluation.inputs import EvaluationError

DEFAULT_AGENT = "floorwalker"
BUILT_IN_AGENTS = (DEFAULT_AGENT, "starter", "oracle", "broken")


def import_agent_class(name: str) -> Callable[..., AgentProtocol]:
    """Import and return the object called `name`, which has the form module:Class."""
    if ":" not in name:
        raise EvaluationError(f"The agent must be {', '.join(BUILT_IN_AGENTS)} or module:Class, not {name!r}")
    try:
        agent_class: Callable[..., AgentProtocol] = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise EvaluationError(f"The agent {name} cannot be loaded: {error}") from error
    return agent_class


def create_agent(factory: Callable[..., AgentProtocol], catalog: object, settings: Mapping[str, str]) -> AgentProtocol:
    """Return `factory(catalog, **settings)`, or raise `EvaluationError` if that is invalid or is not an agent."""
    try:
        inspect.signature(factory).bind(catalog, **settings)
    except TypeError as error:
        raise EvaluationError(f"The agent cannot be built from a catalog and these settings: {error}") from error
    try:
        agent = factory(catalog, **settings)
    except ValueError as error:
        raise EvaluationError(f"The agent failed to start: {error}") from error
    if not (hasattr(agent, "reset") and hasattr(agent, "respond")):
        raise EvaluationError("An agent must have the methods reset and respond.")
    return agent


def write_techjam_catalog(source: Path, products: Iterable[Product], output_directory: Path) -> Path:
    """Write an uncompressed catalog in the TechJam format to `output_directory`, and return its path.

    It is a copy of `source` if that has the format already, and is otherwise made from `products`.
    """
    path = output_directory / "catalog.jsonl"
    if source.suffixes[-2:] == [".jsonl", ".gz"] or source.suffix == ".jsonl":
        data = gzip.decompress(source.read_bytes()) if source.suffix == ".gz" else source.read_bytes()
        if b'"parent_asin"' in data[: data.find(b"\n")]:
            path.write_bytes(data)
            return path
    path.write_bytes(msgspec.json.Encoder().encode_lines(map(_build_listing, products)))
    return path


def _build_listing(product: Product) -> dict[str, Any]:
    return {
        "parent_asin": product.id,
        "title": product.title,
        "features": product.features,
        "description": product.description,
        "price": min((variant.price for variant in product.variants if variant.price is not None), default=None),
        "categories": product.categories,
        "details": product.attributes,
        "average_rating": product.rating,
        "rating_number": int(product.popularity),
        "store": product.brand,
    }
