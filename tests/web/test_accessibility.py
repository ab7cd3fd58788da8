import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

# Preloading would insert inline styles, which the page's policy blocks.
AXE_OPTIONS = {"preload": False, "resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}
DOCUMENTED_ACCENT = "<style>:root { --floorwalker-accent: #7a1f3d; --floorwalker-on-accent: white }</style>"


def find_violations(page):
    violations = Axe().run(page, options=AXE_OPTIONS).response["violations"]
    return [(each["id"], node["target"], node["failureSummary"]) for each in violations for node in each["nodes"]]


@pytest.mark.parametrize("is_widget", [False, True], ids=["light page on a desktop", "dark widget on a phone"])
def test_axe_finds_no_violation(request, server, embed_widget, is_widget):
    if is_widget:
        shopper = request.getfixturevalue("phone_shopper")
        embed_widget(shopper, DOCUMENTED_ACCENT, theme="dark", product="socks").click_button("Help me choose")
    else:
        shopper = request.getfixturevalue("shopper").open_page(server.base_url)
    page = shopper.page
    violations = find_violations(page)
    shopper.send_message("blue boots").click_button("Choose Blue").send_message("compare the first two")
    expect(page.get_by_role("table")).to_be_visible()
    violations += find_violations(page)
    shopper.send_message("I want to talk to a person")
    if is_widget:
        shopper.click_button("Your choices")
    violations += find_violations(page)
    shopper.click_control(shopper.find_product("Blue Wool Boots").locator(".name"))
    expect(shopper.details).to_contain_text("sold out")
    assert violations + find_violations(page) == []


def test_the_focus_ring_does_not_depend_on_the_accent(shopper, embed_widget):
    embed_widget(shopper, DOCUMENTED_ACCENT, theme="dark").click_button("Help me choose")
    text_color = "rgb(238, 237, 232)"  # 15:1 on the dark background
    expect(shopper.page.locator(".composer")).to_have_css("outline-color", text_color)
    shopper.page.keyboard.press("Tab")
    expect(shopper.find_button("Send")).to_have_css("outline-color", text_color)
