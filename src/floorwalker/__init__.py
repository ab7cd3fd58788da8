"""Floorwalker finds the one product that a shopper wants, in as few turns as possible."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from floorwalker.catalog import ReadOptions
    from floorwalker.catalog.shop_details import Contact
    from floorwalker.dialogue import Conversation, Reply, State
    from floorwalker.errors import FloorwalkerError
    from floorwalker.shop import Shop
    from floorwalker.techjam import Agent

__all__ = ["Agent", "Contact", "Conversation", "FloorwalkerError", "ReadOptions", "Reply", "Shop", "State"]
_HOMES = {
    "Agent": "techjam",
    "Contact": "catalog.shop_details",
    "FloorwalkerError": "errors",
    "ReadOptions": "catalog",
    "Shop": "shop",
}


def __getattr__(name: str) -> object:
    """Names load on first use, so that a command pays only for what it needs."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'dialogue')}"), name)
