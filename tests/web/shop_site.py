"""A stand-in for a shop's own site: pages, images, the carts of Shopify and WooCommerce, and a help desk webhook."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from urllib.parse import urlsplit

NONCE = "a-nonce"
STORE_API_CART = "/wp-json/wc/store/v1/cart"
SHOPIFY_HEAD = '<script>Shopify = {routes: {root: "/en-gb/"}}</script>'
WOOCOMMERCE_HEAD = '<link rel="https://api.w.org/" href="/wp-json/">'
WOOCOMMERCE_HEAD += '<script>wc_add_to_cart_params = {cart_url: "/basket/"}</script>'
IMAGE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle cx="20" cy="20" r="20"/></svg>'
LAST_PAIR_ID = 1052  # the carts refuse more than one
ANY_SIZE_ID = 1050  # in WooCommerce, a variation whose size is "Any"


class ShopSite(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), ShopSiteHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.cart_items, self.handoffs = {}, [], Queue()
        self.reports = Queue()  # what pages post to /report


class ShopSiteHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        if path == STORE_API_CART:
            self.send_body(200, "application/json", '{"items": []}', Nonce=NONCE)
        elif path.startswith("/images/"):
            self.send_body(200, "image/svg+xml", IMAGE)
        else:
            default_page = f'<!doctype html><html lang="en"><title>Shop</title><h1>{path}</h1>'
            self.send_body(
                404 if path.endswith(".png") else 200, "text/html", self.server.pages.get(path, default_page)
            )

    def do_POST(self):
        handlers = {
            "/en-gb/cart/add.js": self.add_shopify_items,
            f"{STORE_API_CART}/add-item": self.add_woocommerce_item,
            "/handoff": lambda body: (200, self.server.handoffs.put(body)),
            "/report": lambda body: (200, self.server.reports.put(body)),
        }
        status, content = handlers[self.path](json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_body(status, "application/json", json.dumps(content))

    def add_shopify_items(self, body):
        if any(item["id"] == LAST_PAIR_ID and item["quantity"] > 1 for item in body["items"]):
            description = "The maximum quantity of this item is already in your cart."
            return 422, {"status": 422, "message": "Cart Error", "description": description}
        self.server.cart_items += [(item["id"], item["quantity"]) for item in body["items"]]
        return 200, body

    def add_woocommerce_item(self, body):
        attributes = {each["attribute"] for each in body["variation"]}
        if self.headers["Nonce"] != NONCE:
            return 401, {"code": "woocommerce_rest_missing_nonce", "message": "Missing the Nonce header."}
        if body["id"] == ANY_SIZE_ID and "Size" not in attributes:
            return 400, {"code": "woocommerce_rest_missing_variation_data", "message": "Size is a required field"}
        if body["id"] == LAST_PAIR_ID and body["quantity"] > 1:
            message = "The maximum quantity of &quot;Boots&quot; is 1."
            return 400, {"code": "woocommerce_rest_product_partially_out_of_stock", "message": message}
        self.server.cart_items.append((body["id"], body["quantity"]))
        return 201, {"items": []}

    def send_body(self, status, content_type, text, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": f"{content_type}; charset=utf-8", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass
