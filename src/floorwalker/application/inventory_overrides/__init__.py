"""Prices, stock and hidden products that the shop sets through the API, between exports."""

from floorwalker.application.inventory_overrides.repository import OverrideRepository
from floorwalker.application.inventory_overrides.view import ShopWithOverrides

__all__ = ["OverrideRepository", "ShopWithOverrides"]
