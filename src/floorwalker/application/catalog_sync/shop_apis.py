"""Fetches every page of Shopify's and WooCommerce's product lists."""

import itertools
import re
from typing import Any, cast
from urllib.parse import parse_qsl, quote, urlencode, urljoin, urlsplit

from floorwalker.application.catalog_sync.http_client import FeedClient, FeedError, JsonResponse

type JsonObject = dict[str, Any]

_SHOPIFY_DEFAULT_PAGE_SIZE, _SHOPIFY_MAX_PAGE_SIZE = 30, 250
_WOOCOMMERCE_MAX_PAGE_SIZE = 100
_WOOCOMMERCE_ROUTE = re.compile(r"/wc/(store(?:/v\d+)?|v\d+)/products/?$")
_WOOCOMMERCE_SHARED_PARAMETERS = ("rest_route", "consumer_key", "consumer_secret", "lang", "currency")
_API_PATHS = ("products.json", "wp-json/wc/store/v1/products", "?rest_route=/wc/store/v1/products")
_NEXT_LINK = re.compile(r"""<([^>]+)>\s*;\s*rel=["']?next\b""")


def fetch_api_products(url: str, client: FeedClient) -> object | None:
    """Return all products at `url` as one JSON document, or None if `url` is a file and not a paged API."""
    if urlsplit(url).path.endswith("/products.json"):
        return _fetch_shopify_products(url, client)
    if match := _WOOCOMMERCE_ROUTE.search(_get_parameters(url).get("rest_route") or urlsplit(url).path):
        return _fetch_woocommerce_products(url, client, is_store_api=match[1].startswith("store"))
    return None


def find_api_url(shop_url: str, client: FeedClient) -> str:
    """Return the URL of the public product API of the shop whose home page is `shop_url`."""
    base_url = urlsplit(shop_url)._replace(query="", fragment="").geturl().rstrip("/")
    for path in _API_PATHS:
        url = f"{base_url}/{path}"
        try:
            body = client.get_json(url).body
        except FeedError as error:
            if error.retry_delay is not None:
                raise
            continue
        if _get_objects(body, "products" if path == "products.json" else None) is not None:
            return url
    raise FeedError("The feed's URL is a web page, with neither Shopify's /products.json nor WooCommerce's Store API.")


def _fetch_shopify_products(url: str, client: FeedClient) -> object | None:
    response = client.get_json(url)
    first_page = _get_objects(response.body, "products")
    if not first_page or not {"handle", "variants"} <= first_page[0].keys():
        return None
    if _get_next_url(response):
        return {"products": _follow_links(response, client)}
    parameters = _get_parameters(url)
    is_page_full = str(len(first_page)) == parameters.get("limit", str(_SHOPIFY_DEFAULT_PAGE_SIZE))
    if parameters.keys() - {"limit", "page"} and not is_page_full:
        return cast(object, response.body)  # more parameters would invalidate a signed URL
    products: dict[object, JsonObject] = {}
    for page_number in itertools.count(1):
        response = client.get_json(_set_parameters(url, limit=_SHOPIFY_MAX_PAGE_SIZE, page=page_number))
        if not (page := _require_objects(response, "products")):
            break
        if not _add_objects(products, page):  # the server ignores `page`
            if page_number == 2 and len(page) not in (_SHOPIFY_DEFAULT_PAGE_SIZE, _SHOPIFY_MAX_PAGE_SIZE):
                return None
            raise FeedError(f"Page {page_number} of the feed repeats an earlier page, so products may be missing.")
    base_url = urljoin(
        response.url, re.sub(r"(?:collections/[^/]+/)?products\.json$", "products/", urlsplit(response.url).path)
    )
    return {
        "products": [p | {"storefront_url": base_url + quote(str(p.get("handle")), safe="")} for p in products.values()]
    }


def _follow_links(response: JsonResponse, client: FeedClient) -> list[JsonObject]:
    """Return the products of `response` and of the pages after it, which the Admin API links with cursors."""
    products: dict[object, JsonObject] = {}
    while True:
        has_new_products = _add_objects(products, _require_objects(response, "products"))
        if not (next_url := _get_next_url(response)):
            return list(products.values())
        if not has_new_products or urlsplit(next_url)[:2] != urlsplit(response.url)[:2]:
            raise FeedError("The feed's link to its next page leads to another host or to an earlier page.")
        response = client.get_json(next_url)


def _fetch_woocommerce_products(url: str, client: FeedClient, *, is_store_api: bool) -> list[JsonObject]:
    """Return the products followed by their variations."""
    # Without this filter the Store API also lists hidden products, and does not mark them.
    products = _fetch_woocommerce_pages(
        _set_parameters(url, catalog_visibility="search") if is_store_api else url, client
    )
    parent_ids = [product.get("id") for product in products if product.get("variations")]
    parameters = {name: value for name, value in _get_parameters(url).items() if name in _WOOCOMMERCE_SHARED_PARAMETERS}
    parts = urlsplit(url)._replace(query=urlencode(parameters))
    variations = []
    if is_store_api and parent_ids:
        listed = _fetch_woocommerce_pages(_set_parameters(parts.geturl(), type="variation"), client)
        variations = [variation for variation in listed if "variation" in str(variation.get("type"))]
    for parent_id in () if is_store_api else parent_ids:
        suffix = f"/{quote(str(parent_id), safe='')}/variations"
        if "rest_route" in parameters:
            variations_url = _set_parameters(parts.geturl(), rest_route=parameters["rest_route"].rstrip("/") + suffix)
        else:
            variations_url = parts._replace(path=parts.path.rstrip("/") + suffix).geturl()
        variations += [
            variation | {"type": "variation"} for variation in _fetch_woocommerce_pages(variations_url, client)
        ]
    return products + variations


def _fetch_woocommerce_pages(url: str, client: FeedClient) -> list[JsonObject]:
    objects: dict[object, JsonObject] = {}
    totals = set()
    for page_number in itertools.count(1):
        page_url = _set_parameters(
            url, per_page=_WOOCOMMERCE_MAX_PAGE_SIZE, page=page_number, orderby="id", order="asc"
        )
        response = client.get_json(page_url)
        page = _require_objects(response, None)
        if page and not _add_objects(objects, page):
            raise FeedError(f"Page {page_number} of the feed repeats an earlier page, so products may be missing.")
        totals.add(response.headers.get("X-WP-Total"))
        if len(totals) > 1:
            raise FeedError("The number of products changed between two pages of the feed, so some may be missing.")
        page_count = response.headers.get("X-WP-TotalPages", "")
        if page_number >= int(page_count) if page_count.isdecimal() else not page:
            break
    return list(objects.values())


def _add_objects(objects_by_id: dict[object, JsonObject], page: list[JsonObject]) -> bool:
    """Add the objects of `page` to `objects_by_id`, and return whether any was new."""
    previous_count = len(objects_by_id)
    objects_by_id.update((str(item.get("id") or item.get("handle")), item) for item in page)
    return len(objects_by_id) > previous_count


def _get_objects(body: object, key: str | None) -> list[JsonObject] | None:
    """Return the list of objects that is `body`, or `body[key]` if `key` is given. Return None if there is none."""
    items = body if key is None else body.get(key) if isinstance(body, dict) else None
    return items if isinstance(items, list) and all(isinstance(item, dict) for item in items) else None


def _require_objects(response: JsonResponse, key: str | None) -> list[JsonObject]:
    if (objects := _get_objects(response.body, key)) is None:
        raise FeedError("A page of the feed is not a JSON list of products.")
    return objects


def _get_next_url(response: JsonResponse) -> str | None:
    match = _NEXT_LINK.search(", ".join(response.headers.get_all("Link", [])))
    return urljoin(response.url, match[1]) if match else None


def _get_parameters(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query))


def _set_parameters(url: str, **parameters: str | int) -> str:
    parts = urlsplit(url)
    retained = [(name, value) for name, value in parse_qsl(parts.query) if name not in (*parameters, "offset")]
    return parts._replace(query=urlencode([*retained, *parameters.items()])).geturl()
