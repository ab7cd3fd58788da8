"""Headless Chromium, a real `floorwalker serve`, and a shop's site on another origin, all on loopback."""

import csv
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from html import escape
from itertools import product
from uuid import uuid4

import httpx
import jwt
import pytest
from playwright.sync_api import expect, sync_playwright

from .shop_site import ShopSite

TOKEN, SECRET = "an-admin-token-for-tests", "a-shopper-secret-that-is-long-enough"
RETURNS_PAGE = "# Returns\n\nYou can return any unworn item within 30 days of delivery for a full refund.\n"
DOUBLE_CLICK_MS = 400
MARKUP = "Lantern <img src=x onerror=alert(1)> <b>bold</b> <a href=javascript:alert(2)>link</a>"


def generate_catalog_rows(site):
    """36 products such as black-wool-boots, in three sizes, and some lanterns with unusual data."""
    sizes_by_type = {"Boots": ["8", "9", "10"], "Dress": ["S", "M", "L"], "Sweater": ["S", "M", "L"]}
    combinations = product(sizes_by_type, ["Leather", "Wool", "Cotton"], ["Black", "Red", "Blue", "Green"])
    for number, (product_type, material, color) in enumerate(combinations):
        title = f"{color} {material} {product_type}"
        for index, size in enumerate(sizes_by_type[product_type]):
            yield {
                "Handle": title.lower().replace(" ", "-"),
                "Title": title,
                "Type": product_type,
                "Vendor": ["Alder", "Birch"][number % 2],
                "Option1 Name": "Size",
                "Option1 Value": size,
                "Option2 Name": "Color",
                "Option2 Value": color,
                "Variant ID": 1000 + 10 * number + index,
                "Variant Price": 50 + 5 * number,
                "Variant Inventory Tracker": "shopify",
                "Variant Inventory Qty": int((title, size) != ("Blue Wool Boots", "8")),
                "Body (HTML)": f"<p>Made of {material.lower()}.</p>",
                "Image Src": f"{site}/images/{number}.svg" if color == "Blue" else "",
                "Variant Image": f"{site}/images/{number}-{size}.svg" if color == "Blue" and size == "10" else "",
            }
    yield {"Handle": "socks", "Title": "Trail Socks", "Type": "Socks", "Variant ID": 2000, "Variant Price": 9.9}
    yield {"Handle": "andie", "Title": "The Andie", "Type": "Sandals", "Variant Price": 40}
    lantern = {"Type": "Lantern", "Variant Price": 19.5}
    yield lantern | {"Handle": "brass", "Title": "Brass Lantern", "Image Src": f"{site}/images/brass.svg"}
    yield lantern | {"Handle": "storm", "Title": "Storm Lantern", "Image Src": f"{site}/missing.png"}
    yield lantern | {"Handle": "paper", "Title": "Paper Lantern", "Variant Compare At Price": 30}
    tracked = {"Variant Inventory Tracker": "shopify", "Variant Price": 7, "Type": "Candle"}
    yield tracked | {"Handle": "unknown", "Title": "Beeswax Candle"}
    yield tracked | {"Handle": "sold-out", "Title": "Soy Candle", "Variant Inventory Qty": 0}
    yield lantern | {"Handle": "markup", "Title": MARKUP, "Image Src": "javascript:alert(3)"}


@pytest.fixture(scope="package")
def find_program():
    def find_on_path(*names):
        if not (program := next(filter(None, map(shutil.which, names)), None)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH")
        return program

    return find_on_path


@pytest.fixture(scope="package")
def playwright():
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="package")
def browser(find_program, playwright):
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    return playwright.chromium.launch(
        executable_path=find_program("chromium", "chromium-browser"),
        args=[only_loopback, "--no-proxy-server", "--disable-gpu"],
        ignore_default_args=["--disable-back-forward-cache"],
    )


@pytest.fixture(scope="package")
def site():
    with ShopSite() as site:
        threading.Thread(target=site.serve_forever, args=[0.05], daemon=True).start()
        yield site
        site.shutdown()


@pytest.fixture(scope="package")
def start_server(browser, site, tmp_path_factory):
    """Starts a server, and returns a client of it that has the admin's token."""
    home, rows = tmp_path_factory.mktemp("home"), list(generate_catalog_rows(site.url))
    with (home / "products.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(column for row in rows for column in row)))
        writer.writeheader()
        writer.writerows(rows)
    secrets = {"FLOORWALKER_ADMIN_TOKEN": TOKEN, "FLOORWALKER_SHOPPER_SECRET": SECRET, "FLOORWALKER_STORE": ""}
    secrets["FLOORWALKER_HANDOFF_SECRET"] = SECRET

    def start_process(*arguments):
        command = [sys.executable, "-m", "floorwalker", "serve", home / "products.csv", "--port", "0"]
        command += ["--data", tmp_path_factory.mktemp("data"), "--rate-limit", "0", "--allow-origin", site.url]
        environment = os.environ | secrets | {"FLOORWALKER_HOME": str(home)}
        process = stack.enter_context(
            subprocess.Popen([*command, *arguments], env=environment, stdout=subprocess.PIPE, text=True)
        )
        stack.callback(process.terminate)
        url, headers = process.stdout.readline().split()[-1], {"Authorization": f"Bearer {TOKEN}"}
        return stack.enter_context(httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=30))

    with ExitStack() as stack:
        yield start_process


@pytest.fixture(scope="package")
def server(start_server, site, tmp_path_factory):
    pages = tmp_path_factory.mktemp("pages")
    (pages / "returns.md").write_text(RETURNS_PAGE)
    return start_server(
        *("--name", "Test Shop", "--example", "wool boots", "--panel", "--shop-url", site.url, "--currency", "USD"),
        *("--pages", pages, "--pages-url", f"{site.url}/pages/", "--contact-email", "help@shop.example"),
        *("--handoff-url", f"{site.url}/handoff"),
    )


@pytest.fixture(scope="package")
def bare_server(start_server):
    """No panel, no links and no currency, and conversations of two turns."""
    return start_server("--max-turns", "2")


@pytest.fixture
def sign_token():
    key = jwt.Key.from_secret(SECRET)
    return lambda shopper, seconds=60: jwt.encode({"sub": shopper, "exp": time.time() + seconds}, key)


@pytest.fixture
def markup():
    return MARKUP


WAIT_FOR_SEPARATE_CLICK = """async (control, interval) => {
  control.scrollIntoView({ block: "nearest" });
  const { x, y, width, height } = control.getBoundingClientRect();
  const center = { x: x + width / 2, y: y + height / 2 };
  const isNear = window.lastClick && Math.hypot(center.x - lastClick.x, center.y - lastClick.y) < 60;
  if (isNear) await new Promise((resolve) => setTimeout(resolve, lastClick.timeStamp + interval - performance.now()));
  addEventListener("click", (event) => (window.lastClick = event), { capture: true, once: true });
}"""


class ChatPage:
    """A page object for the chat or the widget."""

    def __init__(self, page):
        self.page = page
        self.field = page.get_by_role("textbox", name="Your message")
        self.products, self.titles = page.locator(".product"), page.locator(".product h3")
        self.wishes, self.messages = page.locator(".wish"), page.locator(".said")
        self.notice, self.selections = page.get_by_role("alert"), page.locator(".selection")
        self.dialog, self.details = page.locator(".widget > dialog"), page.locator(".details")
        self.console_errors = []

    def open_page(self, url):
        self.page.goto(str(url))
        return self.wait_until_idle()

    def wait_until_idle(self):
        self.page.locator(".results[aria-busy=false]").wait_for(state="attached")
        return self

    def send_message(self, text):
        self.field.fill(text)
        self.field.press("Enter")
        return self.wait_until_idle()

    def find_button(self, name):
        return self.page.get_by_role("button", name=name).first

    def click_button(self, name):
        return self.click_control(self.find_button(name))

    def click_control(self, control):
        """Waits if need be, so that the chat does not take this for the second half of a double-click."""
        control.evaluate(WAIT_FOR_SEPARATE_CLICK, DOUBLE_CLICK_MS)
        control.click()
        return self.wait_until_idle()

    def choose_variant(self, title, size, quantity=1):
        self.click_control(self.find_product(title).locator(".name"))
        self.details.get_by_role("radio", name=size, exact=True).check()
        self.details.get_by_label("Quantity").select_option(str(quantity))
        return self.click_control(self.details.locator("form button"))

    def find_product(self, title):
        return self.products.filter(has=self.page.get_by_role("heading", name=title))


@pytest.fixture
def open_tab():
    """Opens a tab of a context. An uncaught error, an alert or a violation of the security policy fails the test."""
    errors = []

    def create_chat_page(context):
        context.set_default_timeout(15_000)
        shopper = ChatPage(page := context.new_page())
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        page.on(
            "console", lambda line: line.text.startswith("Floorwalker:") and shopper.console_errors.append(line.text)
        )
        return shopper

    yield create_chat_page
    assert not errors


@pytest.fixture(scope="package")
def desktop_context(browser):
    return browser.new_context(locale="en-US", reduced_motion="reduce")


@pytest.fixture
def shopper(desktop_context, open_tab, server, site):
    """On a desktop. The context is shared for its cache, and its storage is cleared."""
    shopper = open_tab(desktop_context)
    session = desktop_context.new_cdp_session(shopper.page)
    for origin in (str(server.base_url).rstrip("/"), site.url):
        session.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "local_storage"})
    yield shopper
    for page in desktop_context.pages:
        page.close()


@pytest.fixture
def phone_shopper(browser, open_tab):
    device = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    with browser.new_context(locale="en-US", reduced_motion="reduce", **device) as context:
        yield open_tab(context)


@pytest.fixture
def embed_widget(server, site):
    """Takes `shopper` to a new page of the shop, which has `head` and the script tag with these data attributes."""
    site.cart_items.clear()

    def open_shop_page(shopper, head="", **data):
        path, source = f"/{uuid4()}.html", server.base_url.join("/widget.js")
        attributes = " ".join(f'data-{key.replace("_", "-")}="{escape(value)}"' for key, value in data.items())
        tag = f'<script src="{source}" {attributes} async></script>'
        metadata = '<html lang="en"><meta name="viewport" content="width=device-width"><title>Shop</title>'
        site.pages[path] = f"<!doctype html>{metadata}{head}{tag}<main><h1>Our shop</h1></main>"
        shopper.page.goto(site.url + path)
        shopper.page.locator("floorwalker-widget[ready]").wait_for(state="attached")
        return shopper

    return open_shop_page
