from playwright.sync_api import expect


def test_an_answer_links_to_its_source(shopper, server, site):
    shopper.open_page(server.base_url).send_message("what is your return policy?")
    expect(shopper.page.locator(".answer")).to_contain_text("within 30 days")
    link = shopper.page.locator(".sources").get_by_role("link", name="Returns")
    assert link.get_attribute("href").startswith(f"{site.url}/pages/returns")


def test_a_redirect_rule_is_a_link(shopper, server, site):
    rule = {"action": "redirect", "query": "gift card", "url": f"{site.url}/gift-cards"}
    server.put("/v1/admin/rules/gift-card", json=rule).raise_for_status()
    shopper.open_page(server.base_url).send_message("gift card")
    server.delete("/v1/admin/rules/gift-card").raise_for_status()
    expect(shopper.page.get_by_role("link", name="Open the page")).to_have_attribute("href", rule["url"])


def test_a_comparison_is_a_table_that_fits_a_phone(phone_shopper, server):
    page = phone_shopper.open_page(server.base_url).send_message("boots").page
    titles, prices = phone_shopper.titles.all_inner_texts(), page.locator(".product .price").all_inner_texts()
    phone_shopper.send_message("compare the first two")
    table = page.get_by_role("table", name="Comparison")
    expect(table.get_by_role("columnheader")).to_contain_text(titles[:2])
    expect(table.get_by_role("row", name="Price").get_by_role("cell")).to_have_text(prices[:2])
    assert table.bounding_box()["width"] <= page.viewport_size["width"]


def test_the_transcript_goes_to_a_person_only_with_consent(shopper, server, site):
    page = shopper.open_page(server.base_url).send_message("I want to talk to a person").page
    expect(page.get_by_role("link", name="help@shop.example")).to_have_attribute("href", "mailto:help@shop.example")
    page.get_by_label("Your email").fill("ann@example.com")
    shopper.click_button("Send to the shop")
    expect(page.get_by_role("checkbox")).to_be_focused()
    assert site.handoffs.empty()
    page.get_by_role("checkbox").check()
    shopper.click_button("Send to the shop")
    expect(page.locator(".handoff")).to_contain_text("can reply to ann@example.com")
    assert "talk to a person" in str(site.handoffs.get(timeout=30))
