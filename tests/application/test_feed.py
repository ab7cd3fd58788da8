"""Fetches feeds from local servers that page as Shopify and WooCommerce do."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from floorwalker.application.catalog_sync.feed import fetch_feed
from floorwalker.application.catalog_sync.http_client import MAX_ATTEMPT_COUNT, REQUEST_INTERVAL_SECONDS, FeedClient
from floorwalker.catalog import read_catalog
from floorwalker.errors import CatalogError

HOME_PAGE = 200, {}, b"<!DOCTYPE html><html>Welcome</html>"
NOT_FOUND = 404, {}, b""
STORE_API = "/wp-json/wc/store/v1/products"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        self.server.requests.append((url.path, query))
        status, headers, body = self.server.handle_get(url.path, query)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class ShopServer(HTTPServer):
    def __init__(self, output_path):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.output_path = f"http://127.0.0.1:{self.server_port}", output_path
        self.requests, self.delays = [], []

    def fetch_products(self, path, handle_get):
        self.handle_get = handle_get
        fetch_feed(self.url + path, self.output_path, FeedClient(sleep=self.delays.append))
        return read_catalog(self.output_path).products


@pytest.fixture
def shop(tmp_path):
    with ShopServer(tmp_path / "feed") as server:
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


def get_page(items, query, size_parameter, default_size):
    size = int(query.get(size_parameter, default_size))
    start = (int(query.get("page", 1)) - 1) * size
    return items[start : start + size]


def make_shopify_products(count):
    return [
        {"id": n, "handle": f"hat-{n}", "title": f"Hat {n}",
         "variants": [{"id": 1000 + n, "option1": "Default Title", "price": "5.00", "available": True}]}
        for n in range(1, count + 1)
    ]  # fmt: skip


def make_shopify_handler(count):
    def handle_get(path, query):
        if path == "/products.json":
            return 200, {}, {"products": get_page(make_shopify_products(count), query, "limit", 30)}
        return HOME_PAGE

    return handle_get


def make_woocommerce_response(items, query):
    page_count = -(-len(items) // int(query.get("per_page", 10)))
    return 200, {"X-WP-Total": len(items), "X-WP-TotalPages": page_count}, get_page(items, query, "per_page", 10)


def make_store_product(id_, price=500, **fields):
    prices = {"price": str(price), "currency_minor_unit": 2}
    return {"id": id_, "name": f"Item {id_}", "type": "simple", "prices": prices, "is_in_stock": True} | fields


def handle_store_api(path, query):
    if path == "/":
        return HOME_PAGE
    if path != STORE_API:
        return NOT_FOUND
    if query.get("type") == "variation":
        variations = [
            make_store_product(n, n, type="variation", parent=1, is_in_stock=n % 2 == 0) for n in range(200, 310)
        ]
        return make_woocommerce_response(variations, query)
    references = [{"id": n, "attributes": [{"name": "Length", "value": f"L{n}"}]} for n in range(200, 310)]
    products = [make_store_product(1, type="variable", attributes=[{"name": "Length"}], variations=references)]
    products += [make_store_product(n) for n in range(2, 121)]
    if query.get("catalog_visibility") != "search":
        products.append(make_store_product(999, name="Hidden"))
    return make_woocommerce_response(products, query)


@pytest.mark.parametrize("path", ["/products.json", "/products.json?limit=50&page=2", "", "/"])
def test_shopify_pages_are_followed(shop, path):
    products = shop.fetch_products(path, make_shopify_handler(260))
    assert len(products) == 260
    assert products[-1].variants[0].url == f"{shop.url}/products/hat-260?variant=1260"
    assert shop.delays and max(shop.delays) <= REQUEST_INTERVAL_SECONDS


def test_shopify_link_headers_are_followed_on_the_same_host_only(shop):
    def handle_get(path, query):
        first, second = make_shopify_products(2)
        if "page_info" in query:
            return 200, {"Link": f'<{path}>; rel="previous"'}, {"products": [second]}
        return 200, {"Link": f'<{origin}{path}?page_info=x>; rel="next"'}, {"products": [first]}

    origin = shop.url
    assert len(shop.fetch_products("/admin/products.json", handle_get)) == 2
    origin = shop.url.replace("127.0.0.1", "localhost")
    with pytest.raises(CatalogError, match="another host"):
        shop.fetch_products("/admin/products.json", handle_get)


def test_static_products_json_is_read_as_a_file(shop):
    products = shop.fetch_products("/products.json", lambda *_: (200, {}, {"products": make_shopify_products(40)}))
    assert (len(products), products[0].url) == (40, None)


def test_signed_url_gets_no_paging_parameters(shop):
    shop.fetch_products("/products.json?signature=x", lambda *_: (200, {}, {"products": make_shopify_products(40)}))
    assert shop.requests == [("/products.json", {"signature": "x"})]


def test_server_that_repeats_its_first_page_is_refused(shop):
    with pytest.raises(CatalogError, match="repeats"):
        shop.fetch_products("/products.json", lambda *_: (200, {}, {"products": make_shopify_products(30)}))


@pytest.mark.parametrize("path", [STORE_API, "/"])
def test_store_api_pages_and_variations_are_followed(shop, path):
    products = shop.fetch_products(path, handle_store_api)
    assert [product.id for product in products] == [str(n) for n in range(1, 121)]
    variants = [(variant.id, variant.price, variant.in_stock) for variant in products[0].variants]
    assert variants == [(str(n), n / 100, n % 2 == 0) for n in range(200, 310)]


@pytest.mark.parametrize("path", ["/wp-json/wc/v3/products?", "/?rest_route=/wc/v3/products&"])
def test_rest_api_variations_are_fetched_with_the_credentials(shop, path):
    def handle_get(path, query):
        if query.get("consumer_key") != "k":
            return 401, {}, b""
        if query.get("rest_route", path).endswith("/products/1/variations"):
            variation = {"id": 2, "regular_price": "7", "attributes": [{"name": "Size", "option": "M"}]}
            return make_woocommerce_response([variation], query)
        product = {"id": 1, "name": "Tee", "type": "variable", "regular_price": "", "catalog_visibility": "visible",
                   "attributes": [{"name": "Size", "options": ["M"], "variation": True}],
                   "variations": [2]}  # fmt: skip
        return make_woocommerce_response([product], query)

    (product,) = shop.fetch_products(f"{path}consumer_key=k", handle_get)
    assert [(variant.id, variant.price, variant.options) for variant in product.variants] == [("2", 7, {"Size": "M"})]


def test_product_count_that_changes_between_pages_is_refused(shop):
    def handle_get(path, query):
        return make_woocommerce_response([make_store_product(n) for n in range(int(query["page"]), 150)], query)

    with pytest.raises(CatalogError, match="changed between two pages"):
        shop.fetch_products(STORE_API, handle_get)


def test_throttled_and_truncated_pages_are_retried(shop):
    failures = [(429, {"Retry-After": "7.0"}, b""), (503, {}, b""), (200, {"Content-Length": 99}, b"{")]

    def handle_get(path, query):
        return failures.pop(0) if query.get("page") == "2" and failures else make_shopify_handler(260)(path, query)

    assert len(shop.fetch_products("/products.json", handle_get)) == 260
    assert [delay for delay in shop.delays if delay > REQUEST_INTERVAL_SECONDS] == [7, 2, 4]


@pytest.mark.parametrize(
    ("response", "message", "attempt_count"),
    [((500, {}, b""), "status 500", MAX_ATTEMPT_COUNT), ((403, {}, b""), "status 403", 1),
     (HOME_PAGE, "not a JSON list", 1), ((429, {"Retry-After": 86400}, b""), "within 1800 seconds", 1)],
)  # fmt: skip
def test_failed_page_keeps_the_previous_feed(shop, response, message, attempt_count):
    def handle_get(path, query):
        return response if query.get("page") == "2" else make_shopify_handler(260)(path, query)

    shop.output_path.write_text("previous")
    with pytest.raises(CatalogError, match=message) as error:
        shop.fetch_products("/products.json?key=hunter2", handle_get)
    assert "hunter2" not in str(error.value)
    assert sum(query.get("page") == "2" for _, query in shop.requests) == attempt_count
    assert [path.read_text() for path in shop.output_path.parent.glob("feed*")] == ["previous"]


@pytest.mark.parametrize(("path", "message"), [("/", "neither Shopify"), ("/export.csv", "login form")])
def test_web_page_without_an_api_is_refused(shop, path, message):
    with pytest.raises(CatalogError, match=message):
        shop.fetch_products(path, lambda *_: HOME_PAGE)


def test_unchanged_feed_does_not_replace_the_file(shop):
    shop.fetch_products("/products.json", make_shopify_handler(3))
    inode = shop.output_path.stat().st_ino
    shop.fetch_products("/products.json", make_shopify_handler(3))
    assert shop.output_path.stat().st_ino == inode
