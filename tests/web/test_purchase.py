"""Product details, selections and the cart."""

import re

import pytest
from playwright.sync_api import expect

from .shop_site import ANY_SIZE_ID, SHOPIFY_HEAD, WOOCOMMERCE_HEAD

CUSTOM_CART = """chosen = []; document.addEventListener("floorwalker:choose", (event) => {
  chosen.push(event.detail);
  event.preventDefault();
  document.querySelector("h1").tabIndex = 0;
  document.querySelector("h1").focus();
})"""


def test_a_picture_opens_the_details_and_chooses_nothing(shopper, server, site):
    page, details = shopper.page, shopper.details
    shopper.open_page(server.base_url).send_message("blue wool boots")
    box = shopper.find_product("Blue Wool Boots").locator(".picture").bounding_box()
    page.mouse.click(box["x"] + 50, box["y"] + 90)
    expect(details).to_contain_text(re.compile("Alder · Boots.*Made of wool"))
    image, choose_button = details.get_by_role("img", name="Blue Wool Boots"), details.locator("form button")
    expect(image).to_have_js_property("naturalWidth", 40)

    choose_button.click()  # the shopper has given no size, so none is preselected
    expect(details.get_by_role("radio", checked=True)).to_have_accessible_name("Blue")
    details.get_by_role("radio", name="8 sold out").check()
    expect(choose_button).to_be_disabled()
    details.get_by_role("radio", name="10").check()
    expect(image).to_have_attribute("src", f"{site.url}/images/6-10.svg")
    expect(details.get_by_role("link")).to_have_attribute("href", f"{site.url}/products/blue-wool-boots?variant=1062")
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="Blue Wool Boots")).to_be_focused()
    expect(shopper.messages).to_have_count(1)
    expect(shopper.selections).to_have_count(0)


def test_a_card_names_the_type_that_its_title_lacks(shopper, server):
    shopper.open_page(server.base_url).send_message("sandals")
    expect(shopper.find_product("The Andie").locator(".brand")).to_have_text("Sandals")


def test_a_middle_click_opens_the_product_page_and_is_reported(shopper, server):
    page = shopper.open_page(server.base_url).send_message("red wool boots in size 9").page
    link = page.get_by_role("link", name="Red Wool Boots")
    # Playwright may attach to a background tab too late to see it load, so only its creation is awaited.
    with page.context.expect_page(), page.expect_response("**/clicks") as response_info:
        link.click(button="middle")
    expect(link).to_have_attribute("href", re.compile(r"/products/red-wool-boots\?variant=1051$"))
    events = server.get("/v1/admin/events").json()["events"]
    clicks = [each for each in events if each["type"] == "click" and each["conversation"] in response_info.value.url]
    assert [(click["product"], click["position"]) for click in clicks] == [("red-wool-boots", 1)]
    expect(shopper.details).to_be_hidden()


def test_selections_stay_in_view_and_can_be_changed(shopper, server):
    page, total = shopper.page, shopper.page.locator(".total b")
    shopper.open_page(server.base_url).send_message("red wool boots").click_button("Choose Red Wool Boots")
    expect(shopper.selections).to_contain_text("Choose a size")
    shopper.click_button("Add to cart")  # which asks for the size first
    shopper.details.get_by_role("radio", name="9").check()
    shopper.click_button("Update choice")
    page.get_by_role("group", name="Goes well with").get_by_role("button", name="Socks").click()
    shopper.wait_until_idle().click_button("Choose Trail Socks")
    page.get_by_label("Quantity of Trail Socks").select_option("3")
    expect(total).to_have_text("$104.70")
    expect(shopper.selections).to_contain_text([re.compile("Red Wool Boots.*9"), re.compile(r"Trail Socks\$29.70")])

    shopper.click_button("Remove Red Wool Boots from your choices")
    expect(total).to_have_text("$29.70")
    shopper.click_button("Undo")
    page.reload()
    expect(total).to_have_text("$104.70")
    expect(shopper.wait_until_idle().click_button("Start over").notice).to_contain_text("clears your choices")
    expect(shopper.click_button("Clear and restart").selections).to_have_count(0)


@pytest.mark.parametrize(
    ("head", "attributes", "cart_path"),
    [(SHOPIFY_HEAD, {}, "/en-gb/cart"), (WOOCOMMERCE_HEAD, {"cart": "woocommerce"}, "/basket/")],
    ids=["shopify", "woocommerce"],
)
def test_add_to_cart_needs_no_code(shopper, embed_widget, site, head, attributes, cart_path):
    page, outcome = shopper.page, shopper.page.locator(".cart-outcome")
    embed_widget(shopper, head, **attributes).click_button("Help me choose").send_message("red wool boots")
    page.evaluate("added = []; document.addEventListener('floorwalker:added', (e) => added.push(e.detail.quantity))")
    shopper.choose_variant("Red Wool Boots", "10", 2).click_button("Add to cart")
    expect(outcome).to_contain_text("Red Wool Boots: The maximum quantity of ")
    expect(outcome).not_to_contain_text("&quot;")

    shopper.choose_variant("Red Wool Boots", "8", 2).click_button("Add to cart")
    expect(outcome).to_have_text("Added to your cart.")
    page.get_by_label("Quantity of Red Wool Boots").select_option("3")
    shopper.click_button("Add to cart")
    expect(outcome).to_have_text("Added to your cart.")
    assert site.cart_items == [(ANY_SIZE_ID, 2), (ANY_SIZE_ID, 1)]
    assert page.evaluate("added") == [2, 1]
    page.get_by_role("link", name="View cart").click()
    expect(page).to_have_url(site.url + cart_path)


def test_the_choose_event_hands_a_selection_to_the_shops_code(shopper, embed_widget, server, site):
    policy = f"default-src 'self' {server.base_url}"
    page = embed_widget(shopper, f'<meta http-equiv="Content-Security-Policy" content="{policy}">').page
    page.evaluate(CUSTOM_CART)
    shopper.click_button("Help me choose").send_message("red wool boots in size 9").click_button("Choose Red Wool")
    shopper.click_button("Add to cart")
    expect(shopper.dialog).to_be_hidden()
    expect(page.get_by_role("heading", name="Our shop")).to_be_focused()
    (chosen,) = page.evaluate("chosen")
    assert (chosen["product"]["variant"]["id"], chosen["product"]["price"], chosen["quantity"]) == ("1051", 75, 1)
    assert chosen["url"] == f"{site.url}/products/red-wool-boots?variant=1051"
    assert server.get(f"/v1/conversations/{chosen['conversation']}").json()["history"]


def test_the_cart_of_another_platform_is_not_given_the_catalogs_ids(shopper, embed_widget, site):
    embed_widget(shopper, WOOCOMMERCE_HEAD).click_button("Help me choose").send_message("red wool boots in size 9")
    shopper.click_button("Choose Red Wool Boots").find_button("Add to cart").click()
    expect(shopper.page).to_have_url(f"{site.url}/products/red-wool-boots?variant=1051")
    assert site.cart_items == []


def test_a_selection_without_a_variant_id_is_linked(shopper, embed_widget, site):
    embed_widget(shopper, SHOPIFY_HEAD).click_button("Help me choose").send_message("socks")
    shopper.click_button("Choose Trail Socks").send_message("sandals").click_button("Choose The Andie")
    link = shopper.click_button("Add to cart").page.locator(".cart-outcome a")
    expect(link).to_have_attribute("href", f"{site.url}/products/andie")
    assert site.cart_items == [(2000, 1)]
