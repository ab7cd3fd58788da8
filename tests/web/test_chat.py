import re
import time

from playwright.sync_api import expect


def test_a_whole_conversation(shopper, server, site):
    page, requested = shopper.page, []
    page.on("request", lambda request: requested.append(request.url))
    shopper.open_page(server.base_url)
    expect(page).to_have_title("Test Shop")

    shopper.click_button("wool boots")
    expect(shopper.wishes).to_have_text(["wool", "boots"])
    expect(shopper.titles.first).to_contain_text("Wool Boots")

    shopper.click_button("Remove wool")
    expect(shopper.wishes).to_have_text(["boots"])
    first_page = shopper.titles.all_inner_texts()
    shopper.click_button("Show more")
    assert shopper.titles.all_inner_texts() != first_page

    option = page.locator(".option").first
    label = re.fullmatch(r"(.+) \d+ products?", option.get_attribute("aria-label"))[1]
    shopper.click_control(option)
    expect(shopper.wishes.last).to_contain_text(label, ignore_case=True)

    rejected = shopper.titles.first.inner_text()
    shopper.click_button(f"Not this: {rejected}")
    expect(shopper.titles.first).not_to_have_text(rejected)
    liked = shopper.titles.first.inner_text()
    shopper.click_button("More like this")
    expect(shopper.messages.last).to_contain_text(f"More like this: {liked}")
    expect(shopper.messages).to_have_count(6)
    expect(shopper.notice).to_be_empty()

    shopper.click_button("Start over").send_message("red wool boots in size 9")
    expect(shopper.messages).to_have_count(1)
    assert all(url.startswith((str(server.base_url), site.url)) for url in requested)


def test_a_product_says_what_it_meets_and_misses(shopper, server):
    shopper.open_page(server.base_url).send_message("red wool boots")
    exact, near = shopper.products.first, shopper.products.nth(1)
    expect(exact).not_to_contain_text("Near miss")
    expect(near).to_contain_text("Near miss")
    expect(near.get_by_role("list", name="What it misses")).to_contain_text(re.compile("red|wool|boots"))

    reasons = exact.get_by_role("list", name="What it meets").get_by_role("listitem")
    expect(reasons).to_have_count(0)
    shopper.click_button("Why this?")
    expect(reasons).to_have_text(["Red", "Wool", "Boots"])
    expect(exact.locator(".drawing")).to_have_attribute("data-kind", "boot")
    expect(exact.locator(".drawn-body")).to_have_css("fill", "rgb(192, 58, 54)")


def test_images_and_sale_prices(shopper, server):
    shopper.open_page(server.base_url).send_message("a lantern")
    expect(shopper.find_product("Brass Lantern").locator("img")).to_have_js_property("naturalWidth", 40)
    expect(shopper.find_product("Storm Lantern").locator(".drawing")).to_be_visible()  # its image is missing
    expect(shopper.find_product("Paper Lantern").locator(".price")).to_have_text("$19.50")
    expect(shopper.find_product("Paper Lantern").locator("s")).to_have_text("$30")
    expect(shopper.find_product("Brass Lantern").locator("s")).to_have_count(0)


def test_unknown_stock_is_neither_in_stock_nor_sold_out(shopper, server):
    shopper.open_page(server.base_url).send_message("a candle")
    expect(shopper.find_product("Soy Candle")).to_contain_text("Sold out")
    expect(shopper.find_product("Beeswax Candle")).not_to_contain_text(re.compile("sold out|in stock", re.IGNORECASE))


def test_prices_are_never_rounded(shopper, server):
    script = "async (prices) => { const { formatMoney } = await import('/static/format.js');"
    script += " return prices.map((price) => formatMoney(...price)); }"
    prices = [[1.234, "KWD"], [1.5, "KWD"], [19.5, "USD"], [30, "USD"], [0.125, None]]
    expected = ["KWD\xa01.234", "KWD\xa01.500", "$19.50", "$30", "0.125"]
    assert shopper.open_page(server.base_url).page.evaluate(script, prices) == expected


def test_the_api_page_lists_the_routes(shopper, server):
    shopper.page.goto(str(server.base_url.join("/docs")))
    expect(shopper.page.get_by_text("/v1/admin/changes")).to_be_visible()


def test_an_mcp_client_on_an_allowed_origin_passes_cors(shopper, server, site):
    script = """async ([url, version]) => {
      const headers = {
        "Content-Type": "application/json", Accept: "application/json, text/event-stream",
        "MCP-Protocol-Version": version, "Mcp-Method": "tools/list", "UCP-Agent": "x",
      };
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
      const { result } = await (await fetch(url, { method: "POST", headers, body })).json();
      return [result.tools[0].name, (await fetch(url, { method: "DELETE" })).status];
    }"""
    shopper.page.goto(site.url)
    assert shopper.page.evaluate(script, [str(server.base_url.join("/mcp")), "2025-11-25"]) == ["ask_shop", 405]


def test_a_reload_keeps_the_conversation_and_its_panel(shopper, server):
    page = shopper.page
    shopper.open_page(server.base_url).send_message("boots").send_message("blue wool").click_button("How it decides")
    first, second = map(int, page.locator(".chart").first.locator("b").all_inner_texts())
    assert first > second >= 1
    expect(page.locator(".chart").nth(1).locator("li").first).to_contain_text(re.compile(r"Blue Wool Boots\d+%"))
    before = page.locator(".body").inner_text()

    page.reload()
    shopper.wait_until_idle().click_button("How it decides")
    assert page.locator(".body").inner_text() == before
    expect(shopper.send_message("size 9").wishes).to_have_text(["boots", "blue", "wool", "size 9"])


def test_without_panel_links_or_currency(shopper, bare_server):
    shopper.open_page(bare_server.base_url).send_message("red wool boots")
    expect(shopper.products.first.locator(".price")).to_have_text("75")
    expect(shopper.find_button("How it decides")).to_have_count(0)
    expect(shopper.page.get_by_role("link")).to_have_count(0)

    shopper.click_button("Choose Red Wool Boots")
    expect(shopper.products.first).to_contain_text("Your choice")

    shopper.send_message("a dress too")  # one turn more than this server allows
    expect(shopper.notice).to_contain_text("at most 2 turns")
    expect(shopper.field).to_have_value("a dress too")


def test_the_keyboard_focus_is_never_lost(shopper, server):
    page = shopper.page
    shopper.open_page(server.base_url)
    expect(shopper.field).to_be_focused()
    shopper.send_message("boots under $200")
    expect(shopper.field).to_be_focused()
    answer, question_text = page.locator(".answer").last, page.locator("#asked").inner_text()
    message = answer.text_content().removeprefix("Assistant: ")
    expect(page.get_by_role("status")).to_have_text(f"{message} {question_text}")

    page.locator(".option").first.press("Enter")
    shopper.wait_until_idle()
    expect(answer).to_be_focused()
    for controls in (shopper.wishes, page.get_by_role("button", name="Not this")):
        controls.nth(1).press("Enter")
        shopper.wait_until_idle()
        expect(controls.nth(1)).to_be_focused()


def test_a_small_phone_shows_the_new_reply_and_every_option(shopper, server):
    page = shopper.page
    page.set_viewport_size({"width": 320, "height": 600})
    shopper.open_page(server.base_url).send_message("x" * 300)
    assert page.locator(".body").evaluate("body => body.scrollWidth") <= 320
    shopper.send_message("a dress")
    expect(shopper.messages.first).to_be_hidden()
    expect(shopper.click_button("Earlier messages").messages.first).to_be_visible()
    shopper.send_message("under $200")
    answer, input_area = page.locator(".answer").last.bounding_box(), page.locator(".input-area").bounding_box()
    assert 0 < answer["y"] < answer["y"] + answer["height"] <= input_area["y"]
    shopper.products.nth(4).scroll_into_view_if_needed()
    expect(shopper.field).to_be_in_viewport(ratio=1)
    expect(shopper.find_button("No preference")).to_be_in_viewport(ratio=1)


def test_a_double_click_acts_once(shopper, embed_widget):
    page = embed_widget(shopper).page
    shopper.find_button("Help me choose").dblclick()
    expect(shopper.wait_until_idle().field).to_be_focused()
    shopper.send_message("wool boots under $200")
    for count, selector in enumerate([".wish", ".option", ".reject", ".choose"], 2):
        page.locator(selector).first.hover()
        for click_count in (1, 2):  # the reply arrives between the two clicks
            page.mouse.down(click_count=click_count)
            page.mouse.up(click_count=click_count)
            shopper.wait_until_idle()
        expect(shopper.messages).to_have_count(count)
    page.locator(".name").first.dblclick()
    expect(shopper.details.get_by_role("radio").first).to_be_visible()


def test_a_double_tap_acts_once(phone_shopper, server):
    phone_shopper.open_page(server.base_url).send_message("red wool boots")
    box = phone_shopper.wishes.first.bounding_box()
    session = phone_shopper.page.context.new_cdp_session(phone_shopper.page)
    start_time = time.time()
    for offset in (0, 0.2):  # by their timestamps, however long the reply between them takes
        for type_, points in (("touchStart", [{"x": box["x"] + 9, "y": box["y"] + 9}]), ("touchEnd", [])):
            event = {"type": type_, "touchPoints": points, "timestamp": start_time + offset}
            session.send("Input.dispatchTouchEvent", event)
        expect(phone_shopper.messages).to_have_count(2)
        phone_shopper.wait_until_idle()
    expect(phone_shopper.wait_until_idle().wishes).to_have_text(["wool", "boots"])


def test_the_page_takes_a_first_message_once(shopper, server):
    expect(shopper.open_page(server.base_url.join("/?message=wool+boots")).wishes).to_have_text(["wool", "boots"])
    shopper.page.reload()
    expect(shopper.wait_until_idle().messages).to_have_count(1)


def test_markup_stays_text(shopper, server, markup):
    page = shopper.page
    shopper.open_page(server.base_url).send_message("a lantern")
    title = shopper.titles.filter(has_text="bold").text_content()
    shopper.find_product("bold").get_by_role("button", name="More like this").click()
    expect(shopper.wait_until_idle().messages.last).to_contain_text(title)
    expect(shopper.send_message(markup).messages.last).to_contain_text(markup)

    # The catalog's reader cleans titles and links, so this injects markup to test the page's own escaping.
    def inject_markup(route):
        transcript = route.fetch().json()
        reply = transcript["reply"]
        reply["question"] = {"attribute": "color", "text": markup, "options": [{"label": markup, "count": 1}]}
        reply["reasoning"]["questions"] = {markup: 1}
        transcript["wishes"][0]["label"] = transcript["history"][-1]["message"] = markup
        addresses = ["javascript:alert(4)", " JaVa\nScript:alert(5)", "data:text/html,x", "blob:x", "//[", "/relative"]
        for index, match in enumerate(reply["products"]):
            match |= dict.fromkeys(["url", "image"], addresses[index % len(addresses)])
            match |= dict.fromkeys(["title", "brand", "currency"], markup)
            match |= {name: [markup] for name in ("reasons", "misses", "colors")}
        reply["selections"] = [reply["products"][0] | {"quantity": 1, "options": {"Size": markup}, "is_complete": True}]
        reply["answers"] = [{"text": markup, "source": addresses[0], "product": None}]
        reply["handoff"] = {"url": addresses[0], "hours": markup, "can_send_transcript": True}
        reply["comparison"] = {"products": ["a"], "titles": [markup], "rows": [{"attribute": "x", "values": [markup]}]}
        route.fulfill(json=transcript)

    page.route("**/v1/conversations/*", inject_markup)
    page.reload()
    shopper.wait_until_idle()
    selectors = ".name .brand .misses .reasons .wish #asked .option .log .panel .selection .handoff .comparison"
    for selector in selectors.split():
        expect(page.locator(selector).first).to_contain_text(markup)
    expect(page.locator(".chat").locator("a, img, script, b:text('bold')")).to_have_count(0)
