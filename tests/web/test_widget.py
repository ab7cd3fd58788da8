import re

import pytest
from playwright.sync_api import expect

HOSTILE_STYLES = """
html { font-size: 4px; direction: rtl }
body { transform: scale(.5); height: 10px; overflow: hidden }
* { color: red !important; font: italic 40px/3 cursive !important; letter-spacing: 9px !important;
    text-transform: uppercase !important; visibility: hidden !important; --background: red; --text-color: red }
button, input, dialog, div, li, floorwalker-widget { display: none !important; opacity: .1 !important }
"""


def test_the_pages_styles_change_nothing(shopper, embed_widget):
    def get_computed_styles(shopper):
        page = shopper.click_button("Help me choose").wait_until_idle().send_message("red wool boots").page
        parts = page.locator(".launcher, dialog, .title, .said, .input, .product, .name")
        return parts.evaluate_all("""parts => parts.map(part => {
          const {color, backgroundColor, font, letterSpacing, textTransform, direction} = getComputedStyle(part);
          return [color, backgroundColor, font, letterSpacing, textTransform, direction,
                  part.checkVisibility({opacityProperty: true, visibilityProperty: true}),
                  JSON.stringify(part.getBoundingClientRect())];
        })""")

    plain = get_computed_styles(embed_widget(shopper))
    expect(shopper.page.get_by_role("heading", name="Our shop")).to_have_css("font-size", "32px")
    shopper.page.evaluate("localStorage.clear()")
    assert get_computed_styles(embed_widget(shopper, f"<style>{HOSTILE_STYLES}</style>")) == plain


def test_by_keyboard(shopper, embed_widget):
    embed_widget(shopper, "<script>keys = []; addEventListener('keydown', (event) => keys.push(event.key))</script>")
    page, launcher = shopper.page, shopper.find_button("Help me choose")
    launcher.press("Enter")
    expect(shopper.field).to_be_focused()
    page.keyboard.type("s/")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(launcher).to_be_focused()
    assert page.evaluate("keys") == ["Enter"]


def test_the_shops_own_button_theme_and_filters(shopper, embed_widget):
    accent = "<style>:root { --floorwalker-accent: rgb(1, 2, 3) }</style>"
    embed_widget(shopper, accent, launcher="none", theme="dark", filters='{"brand": "Birch"}')
    page = shopper.page
    expect(page.get_by_role("button")).to_have_count(0)
    page.evaluate("document.dispatchEvent(new Event('floorwalker:open'))")
    shopper.wait_until_idle().send_message("boots")
    assert set(page.locator(".brand").all_inner_texts()) == {"Birch"}
    expect(shopper.find_button("Send")).to_have_css("background-color", "rgb(1, 2, 3)")
    expect(page.get_by_role("dialog")).to_have_css("color-scheme", "dark")


def test_a_conversation_belongs_to_the_shopper_who_is_signed_in(shopper, embed_widget, sign_token):
    def open_chat(token):
        return embed_widget(shopper, shopper_token=token).click_button("Help me choose")

    open_chat(sign_token("ann")).send_message("boots, no wool")
    open_chat(sign_token("ann", seconds=90))
    expect(shopper.messages).to_have_count(1)
    expect(shopper.click_button("Start over").wishes).to_have_text([re.compile("no wool")])
    shopper.send_message("a dress")

    for token in (sign_token("bob"), sign_token("cy", seconds=-600)):
        expect(open_chat(token).messages).to_have_count(0)
        expect(shopper.wishes).to_have_count(0)
    expect(shopper.send_message("boots").wishes).to_have_text(["boots"])  # an expired token is ignored


def test_the_launcher_has_a_position_and_is_not_printed(shopper, embed_widget):
    embed_widget(shopper, "<style>:root { --floorwalker-offset-y: 90px }</style>", position="bottom-left")
    launcher = shopper.find_button("Help me choose")
    box = launcher.bounding_box()
    assert (box["x"], box["y"] + box["height"]) == (20, shopper.page.viewport_size["height"] - 90)
    shopper.page.emulate_media(media="print")
    expect(launcher).to_be_hidden()


def test_the_ready_event_can_open_the_chat_with_a_message(shopper, embed_widget):
    script = """<script>document.addEventListener("floorwalker:ready", () => document.dispatchEvent(
      new CustomEvent("floorwalker:open", { detail: { message: "wool boots" } })))</script>"""
    expect(embed_widget(shopper, script).wishes).to_have_text(["wool", "boots"])


@pytest.mark.parametrize("filters", [" ", "{}"])
def test_empty_filters_mean_none(shopper, embed_widget, filters):
    embed_widget(shopper, filters=filters).click_button("Help me choose").send_message("boots")
    assert set(shopper.page.locator(".brand").all_inner_texts()) == {"Alder", "Birch"}
    assert not shopper.console_errors


def test_wrong_filters_are_reported_to_the_owner_and_never_widen_the_results(shopper, embed_widget):
    expected_errors = {
        "{brand: Birch}": "Expected JSON",
        '["Birch"]': "not an object",
        '{"brand": 7}': "Expected `str | array`",
        '{"maker": "Birch"}': "for 'maker'",
        '{"brand": "Acme"}': "'Acme' for 'brand'",
    }
    for filters, expected_error in expected_errors.items():
        embed_widget(shopper, filters=filters).find_button("Help me choose").click()
        expect(shopper.notice).to_contain_text("isn't available on this page")
        expect(shopper.field).to_be_hidden()
        assert expected_error in shopper.console_errors.pop()
