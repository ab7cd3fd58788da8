"""What a shop's own pages call: search and browse, type-ahead, and related products. Nothing here keeps state."""

from floorwalker.storefront.product_search import ProductSearch
from floorwalker.storefront.schemas import ProductPage, ProductRequest, RelatedProducts, Suggestions
from floorwalker.storefront.suggester import Suggester

__all__ = ["ProductPage", "ProductRequest", "ProductSearch", "RelatedProducts", "Suggester", "Suggestions"]
