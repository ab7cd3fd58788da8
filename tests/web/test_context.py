"""The conversation across pages, tabs and the browser's history."""

from playwright.sync_api import expect


def test_a_product_page_is_what_the_conversation_is_about(shopper, embed_widget):
    answer = shopper.page.locator(".answer").last
    embed_widget(shopper, product="red-wool-boots").click_button("Help me choose")
    expect(shopper.find_button("Ask me about Red Wool Boots")).to_be_visible()
    shopper.send_message("how much is it?")
    expect(answer).to_contain_text("$75")

    embed_widget(shopper, product="socks").click_button("Help me choose").send_message("how much is it?")
    expect(answer).to_contain_text("$9.90")
    expect(shopper.messages).to_have_count(2)

    with shopper.page.expect_console_message(lambda line: "data-product is wrong" in line.text):
        embed_widget(shopper, product="no-such-product").click_button("Help me choose")
    expect(shopper.send_message("a dress").titles.first).to_contain_text("Dress")


def test_tabs_share_the_conversation(shopper, open_tab, server):
    shopper.open_page(server.base_url).send_message("boots")
    other_tab = open_tab(shopper.page.context).open_page(server.base_url).send_message("red")
    expect(other_tab.wishes).to_have_text(["boots", "red"])
    expect(shopper.messages).to_have_text(["You: boots", "You: red"])
    shopper.wait_until_idle().click_button("Start over")
    expect(other_tab.messages).to_have_count(0)


def test_the_chat_reopens_where_it_was(shopper, embed_widget):
    page, results = shopper.page, shopper.page.locator(".results")
    embed_widget(shopper).click_button("Help me choose").send_message("boots")
    results.evaluate("node => new Promise((resolve) => { node.onscroll = resolve; node.scrollTop = 200; })")
    page.reload()
    expect(results).to_have_js_property("scrollTop", 200)
    expect(embed_widget(shopper).dialog).to_be_hidden()  # it must not cover a page that the shopper has gone to
    shopper.click_button("Help me choose")
    expect(results).to_have_js_property("scrollTop", 200)


def test_back_closes_the_details_and_then_the_chat_on_a_phone(phone_shopper, embed_widget):
    shopper, page = phone_shopper, embed_widget(phone_shopper).page
    shop_url = page.url
    shopper.click_button("Help me choose").send_message("boots").click_control(page.locator(".name").first)
    page.evaluate("history.back()")
    expect(shopper.details).to_be_hidden()
    expect(shopper.dialog).to_be_visible()
    page.evaluate("history.back()")
    expect(shopper.dialog).to_be_hidden()
    assert page.url == shop_url

    shopper.click_button("Help me choose").click_button("Close")
    page.wait_for_function("!history.state?.floorwalker")  # so that Back now leaves the page


def test_a_page_from_the_back_forward_cache_catches_up(shopper, embed_widget, server, site):
    page = embed_widget(shopper).page
    with page.expect_request("**/messages") as request_info:
        shopper.click_button("Help me choose").send_message("boots")
    # Playwright cannot query a restored page, so the page reports to the site.
    page.evaluate("""addEventListener("pageshow", ({ persisted }) => {
      const root = document.querySelector("floorwalker-widget").shadowRoot;
      const report = () => root.querySelectorAll(".wish").length === 2 && navigator.sendBeacon(
        "/report", JSON.stringify({ persisted, isOpen: root.querySelector("dialog").open }));
      new MutationObserver(report).observe(root.querySelector(".wishes"), { childList: true });
    })""")
    shopper.click_control(page.locator(".name").first).details.get_by_role("link").click()
    expect(page.get_by_role("heading", name="/products/")).to_be_visible()
    server.post(request_info.value.url, json={"text": "red"}).raise_for_status()
    page.evaluate("history.back()")
    assert site.reports.get(timeout=15) == {"persisted": True, "isOpen": True}
