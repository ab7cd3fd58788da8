"""A merchant uses the console in a browser, and a shopper sees the result in the chat."""

import pytest
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def console_server(start_server):
    return start_server("--currency", "USD")


@pytest.fixture
def merchant(browser, console_server):
    """A logged-in page. A dialog, a policy violation or a request to another host fails the test."""
    page, errors, base_url = browser.new_page(), [], str(console_server.base_url)
    page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    page.on("request", lambda request: request.url.startswith(base_url) or errors.append(request.url))
    page.goto(f"{base_url}/admin")
    page.get_by_label("Admin token").fill(console_server.headers["Authorization"].split()[1])
    page.get_by_role("button", name="Log in").click()
    yield page
    page.close()
    assert not errors


def open_section(page, name):
    page.get_by_role("navigation", name="Console").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def test_merchant_repairs_a_failed_search_and_an_unanswered_question(merchant, shopper, console_server):
    question, answer = "Do you offer gift wrapping?", "Yes, wrapping is free."
    shopper.open_page(console_server.base_url).send_message("snorkel").send_message(question)
    open_section(merchant, "To fix")
    merchant.get_by_label("Your word for snorkel").fill("sweater")
    merchant.get_by_role("button", name="Add synonym").click()
    expect(merchant.get_by_text("Finds results now")).to_be_visible()
    merchant.get_by_label(f"Your answer to {question}").fill(answer)
    merchant.get_by_role("button", name="Add to FAQ").click()
    expect(merchant.get_by_text("Answered now")).to_be_visible()

    shopper.send_message("snorkel")
    expect(shopper.titles.first).to_contain_text("Sweater")
    shopper.send_message(question)
    expect(shopper.page.get_by_text(answer).first).to_be_visible()


def test_merchant_previews_saves_and_undoes_a_pin(merchant, console_server):
    def list_titles():
        return [each["title"] for each in console_server.post("/v1/search", json={"text": "dress"}).json()["products"]]

    titles = list_titles()
    open_section(merchant, "Rules")
    merchant.get_by_role("link", name="+ Pin").click()
    merchant.get_by_label("When the request has these words").fill("dress")
    merchant.get_by_role("button", name="Find products").click()
    merchant.get_by_label(titles[5]).check()
    merchant.get_by_role("button", name="Preview").click()
    first = merchant.get_by_role("region", name="With this rule").get_by_role("listitem").first
    for text in (titles[5], "up 5", "pin rule", "✓ dress"):
        expect(first).to_contain_text(text)
    assert list_titles() == titles
    merchant.get_by_role("button", name="Save").click()
    expect(merchant.get_by_role("status")).to_be_visible()
    assert list_titles()[0] == titles[5]
    merchant.get_by_role("button", name="Undo").first.click()
    expect(merchant.get_by_text("Pin deleted")).to_be_visible()
    assert list_titles() == titles


def test_text_of_shoppers_and_catalogs_stays_text_and_is_redacted(merchant, console_server, markup):
    id_ = console_server.post("/v1/conversations", json={}).json()["id"]
    for text in (markup, f"Do you ship to {markup}?", "boots, and mail me at ann@example.com"):
        console_server.post(f"/v1/conversations/{id_}/messages", json={"text": text}).raise_for_status()
    purchase = {"order": "1", "product": "markup", "price": 19.5, "conversation": id_}
    console_server.post("/v1/admin/purchases", json=purchase).raise_for_status()
    rule = {"action": "bury", "query": markup, "products": ["markup"]}
    console_server.put("/v1/admin/rules/markup", json=rule).raise_for_status()
    pages = ["overview", "problems", "conversations", f"transcript?id={id_}", "rules", "rule?id=markup", "catalog"]
    for page in [*pages, f"preview?text={markup}"]:
        assert merchant.goto(f"{console_server.base_url}/admin/{page}").ok
        expect(merchant.locator("main :is(img, b, script, a[href^=javascript])")).to_have_count(0)
        assert "ann@example.com" not in merchant.content()
        if page not in ("problems", "catalog"):
            expect(merchant.locator("main")).to_contain_text("<img src=x")
    open_section(merchant, "Overview")
    revenue = merchant.get_by_role("region", name="Revenue from conversations")
    expect(revenue.locator(".figure")).to_have_text("$19.50")
    expect(revenue.get_by_role("img")).to_be_visible()
