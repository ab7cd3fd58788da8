"""The results page, and the real instantsearch.js with our search client."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

LIBRARY = Path(__file__).with_name("node_modules") / "instantsearch.js/dist/instantsearch.production.min.js"
PAGE = """<!doctype html><meta charset="utf-8"><script src="instantsearch.js"></script>
<script type="module">
import { createSearchClient } from "SERVER/static/instantsearch.js";
const search = instantsearch({ indexName: "products", searchClient: createSearchClient(), insights: false });
const add = (name, options) => {
  const container = document.body.appendChild(Object.assign(document.createElement("div"), { id: options.id ?? name }));
  search.addWidgets([instantsearch.widgets[name]({ container, ...options })]);
};
search.addWidgets([instantsearch.widgets.configure({ hitsPerPage: 5 })]);
add("searchBox", {});
add("stats", {});
add("refinementList", { id: "brand", attribute: "brand" });
add("refinementList", { id: "size", attribute: "size" });
add("refinementList", { id: "color", attribute: "color", searchable: true });
add("menu", { attribute: "category" });
add("toggleRefinement", { attribute: "on_sale" });
add("rangeInput", { attribute: "price" });
add("sortBy", { items: [{ label: "Best", value: "products" }, { label: "Highest", value: "products_price_desc" }] });
add("pagination", {});
const item = (hit, { html, components }) => html`${components.Highlight({ hit, attribute: "title" })} ${hit.price}`;
add("hits", { templates: { item } });
search.start();
</script>"""


@pytest.fixture
def page(shopper):
    return shopper.page


@pytest.fixture
def instantsearch_page(page, server, site):
    if not LIBRARY.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `make tests/web/node_modules`")
    site.pages["/instantsearch.js"] = LIBRARY.read_text("utf-8")
    site.pages["/results.html"] = PAGE.replace("SERVER", str(server.base_url).rstrip("/"))
    page.goto(f"{site.url}/results.html")
    total = server.post("/v1/products/search", json={}).json()["total"]
    expect(page.locator("#stats")).to_contain_text(f"{total} results")
    return page


def test_instantsearch_widgets_refine_sort_and_page(instantsearch_page):
    page = instantsearch_page
    stats, hits = page.locator("#stats"), page.locator(".ais-Hits-item")
    page.locator("#searchBox input").fill("swea")
    expect(stats).to_contain_text("12 results")
    expect(hits.locator("mark")).to_have_text(["Sweater"] * 5)
    page.locator("#brand").get_by_text("Alder").click()
    expect(stats).to_contain_text("6 results")
    expect(page.locator("#brand li")).to_have_text([re.compile(r"Alder\s*6"), re.compile(r"Birch\s*6")])
    page.locator("#brand").get_by_text("Birch").click()
    expect(stats).to_contain_text("12 results")
    expect(page.locator(".ais-RangeInput-input--max")).to_have_attribute("placeholder", "225")
    page.locator(".ais-RangeInput-input--max").fill("200")
    page.locator(".ais-RangeInput-submit").click()
    expect(stats).to_contain_text("7 results")
    page.locator("#sortBy select").select_option(label="Highest")
    expect(hits).to_contain_text(["200", "195", "190", "185", "180"])
    page.locator("#pagination").get_by_text("2", exact=True).click()
    expect(hits).to_contain_text(["175", "170"])
    page.locator("#color input[type=search]").fill("bl")
    expect(page.locator("#color li mark")).to_have_text(["Black", "Blue"])


def test_instantsearch_menu_and_toggle_work_and_titles_stay_text(instantsearch_page, markup):
    page = instantsearch_page
    page.locator("#menu").get_by_text("Lantern").click()
    expect(page.locator(".ais-Hits-item").filter(has_text=markup[:36])).to_have_count(1)
    expect(page.locator("#menu")).to_contain_text(re.compile(r"Sweater\s*12"))
    assert page.locator("#hits :is(img, b, a)").count() == 0
    page.locator("#toggleRefinement input").click()
    expect(page.locator(".ais-Hits-item")).to_contain_text(["Paper Lantern"])
    expect(page.locator("#stats")).to_contain_text("1 result")


def test_results_page_suggests_refines_and_hands_over_to_the_chat(shopper, page, server):
    page.goto(str(server.base_url.join("/search")))
    box, status = page.get_by_role("combobox", name="Search"), page.get_by_role("status")
    box.fill("swe")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text(
        re.compile("sweater", re.IGNORECASE)
    )
    box.press("ArrowDown")
    box.press("Enter")
    expect(status).to_contain_text("12 products")
    page.get_by_role("checkbox", name="Red").check()
    expect(status).to_contain_text("3 products")
    expect(page.get_by_role("checkbox", name="Red")).to_be_focused()
    page.go_back()
    expect(status).to_contain_text("12 products")
    box.fill("wool boots")
    page.get_by_role("option", name="Ask the assistant").click()
    expect(shopper.titles.first).to_contain_text("Wool Boots")


def test_results_page_says_when_it_dropped_a_word(page, server):
    page.goto(str(server.base_url.join("/search?q=brass+boots")))
    expect(page.get_by_role("status")).to_have_text("No exact match for “brass boots”. 12 products come close.")
    expect(page.locator(".wishes s")).to_have_text("brass")


def test_results_page_shows_markup_as_text(page, server, markup):
    page.goto(str(server.base_url.join("/search").copy_with(params={"q": markup})))
    expect(page.get_by_role("status")).to_contain_text(markup)
    page.goto(str(server.base_url.join("/search?q=lantern")))
    expect(page.get_by_role("heading", name=markup[:36])).to_be_visible()
