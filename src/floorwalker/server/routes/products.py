"""Routes for a shop's search box, results page and product page."""

from floorwalker.application.errors import NotFoundError
from floorwalker.application.service import Service
from floorwalker.server import schemas
from floorwalker.server.authentication import Access
from floorwalker.server.routing import Router
from floorwalker.shop import Shop
from floorwalker.storefront import ProductPage, RelatedProducts, Suggestions
from floorwalker.storefront.schemas import Prefix, RelatedCount, SuggestionCount

router = Router()


@router.add_route("POST", "/v1/products/search", Access.PUBLIC)
def find_products(service: Service, body: schemas.ProductSearch) -> ProductPage:
    """Search or browse, with an exact total, facet counts, sorting and paging."""
    return service.find_products(body, is_logged=body.log)


@router.add_route("GET", "/v1/suggestions", Access.PUBLIC)
def suggest_queries(service: Service, prefix: Prefix = "", limit: SuggestionCount = 8) -> Suggestions:
    """Complete what the shopper has typed so far. It is not logged."""
    return service.shop.suggest_queries(prefix, limit=limit)


@router.add_route("GET", "/v1/products/{id:path}/similar", Access.PUBLIC)
def find_similar_products(service: Service, id: str, limit: RelatedCount = 8) -> RelatedProducts:
    """List products that could replace this one."""
    return _require_product(service.shop, id).find_similar_products(id, limit=limit)


@router.add_route("GET", "/v1/products/{id:path}/complementary", Access.PUBLIC)
def find_complementary_products(service: Service, id: str, limit: RelatedCount = 8) -> RelatedProducts:
    """List products that go with this one."""
    return _require_product(service.shop, id).find_complementary_products(id, limit=limit)


def _require_product(shop: Shop, product_id: str) -> Shop:
    if shop.product(product_id) is None:
        raise NotFoundError(f"The catalog has no product {product_id[:80]!r}.")
    return shop
