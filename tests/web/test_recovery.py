import json

from playwright.sync_api import expect


def drop_response(route):
    route.fetch()
    route.abort()


def test_a_lost_response_is_retried_and_the_turn_counts_once(shopper, server):
    shopper.open_page(server.base_url).page.route("**/messages", drop_response, times=1)
    shopper.send_message("wool boots")
    expect(shopper.wishes).to_have_text(["wool", "boots"])
    shopper.page.reload()
    expect(shopper.wait_until_idle().messages).to_have_count(1)


def test_an_outage_keeps_every_turn_and_the_draft(shopper, server):
    page = shopper.open_page(server.base_url).send_message("a dress").page
    option = page.locator(".option").first
    page.route("**/v1/**", lambda route: route.abort())
    shopper.send_message("size medium")
    expect(shopper.notice).to_contain_text("Your messages are saved")
    shopper.send_message("under $200").click_control(option)
    expected_messages = shopper.messages.all_text_contents()
    assert len(expected_messages) == 4
    shopper.field.fill("and no wo")

    page.reload()
    expect(shopper.wait_until_idle().messages).to_have_text(expected_messages[1:])
    expect(shopper.field).to_have_value("and no wo")
    page.unroute("**/v1/**")
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(shopper.notice).to_be_empty()
    expect(shopper.wait_until_idle().messages).to_have_text(expected_messages)
    expect(shopper.wishes).to_have_count(4)


def test_a_failure_is_visible_on_a_phone_in_landscape(shopper, server):
    shopper.page.set_viewport_size({"width": 844, "height": 390})
    shopper.open_page(server.base_url).send_message("boots").page.route("**/messages", drop_response)
    expect(shopper.send_message("red").find_button("Try again")).to_be_in_viewport(ratio=1)
    expect(shopper.notice).to_be_in_viewport(ratio=1)
    shopper.page.unroute("**/messages")
    shopper.page.evaluate("document.querySelector('.notice button')?.click()")  # it may have retried by itself
    expect(shopper.wishes).to_have_text(["boots", "red"])
    expect(shopper.messages).to_have_count(2)


def test_a_server_that_hangs_is_reported_before_the_timeout(shopper, server):
    page, held_routes = shopper.page, []
    page.clock.install()
    shopper.open_page(server.base_url).send_message("boots")
    page.route("**/messages", lambda route: held_routes.append(route))
    shopper.field.fill("red")
    with page.expect_request("**/messages"):
        shopper.field.press("Enter")
    page.clock.fast_forward(3000)
    expect(shopper.notice).to_contain_text("longer than usual")
    held_routes[0].continue_()
    expect(shopper.wishes).to_have_text(["boots", "red"])
    expect(shopper.notice).to_be_empty()


def test_the_launcher_reports_a_server_that_is_down(shopper, embed_widget, server):
    embed_widget(shopper).page.route(f"{server.base_url.join('/')}**", lambda route: route.abort())
    shopper.find_button("Help me choose").click()
    expect(shopper.notice).to_contain_text("can't reach the shop")
    shopper.page.unroute_all()
    shopper.click_button("Try again").send_message("boots")
    expect(shopper.page.locator(".products")).to_have_css("display", "grid")


def test_an_option_of_an_outdated_question_catches_up(shopper, server):
    with shopper.open_page(server.base_url).page.expect_request("**/messages") as request_info:
        shopper.send_message("boots")
    option = shopper.page.locator(".option").first
    label = option.get_attribute("aria-label").split()[0]
    server.post(request_info.value.url, json={"text": "no preference"}).raise_for_status()
    expect(shopper.click_control(option).messages).to_have_count(3)
    expect(shopper.wishes.last).to_contain_text(label, ignore_case=True)
    expect(shopper.notice).to_be_empty()


def test_a_message_that_fails_the_server_does_not_block_later_ones(shopper, server):
    failure = {"error": {"message": "The server had an internal error."}}
    shopper.open_page(server.base_url).page.route("**/messages", lambda route: route.fulfill(status=500, json=failure))
    expect(shopper.send_message("boots").field).to_have_value("boots")
    shopper.page.unroute_all()
    expect(shopper.send_message("a dress").messages).to_have_text(["You: a dress"])


def test_a_conversation_that_an_earlier_release_stored_opens(shopper, server):
    id_ = server.post("/v1/conversations").json()["id"]
    server.post(f"/v1/conversations/{id_}/messages", json={"text": "boots"}).raise_for_status()
    key = f'floorwalker ["{server.base_url.join("/")}",null,null]'
    shopper.page.add_init_script(f"sessionStorage.setItem({json.dumps(key)}, {json.dumps(id_)})")
    expect(shopper.open_page(server.base_url).messages).to_have_text(["You: boots"])


def test_the_chat_works_when_storage_is_blocked(shopper, server):
    blocker = "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('', 'SecurityError') } })"
    shopper.page.add_init_script(blocker)
    expect(shopper.open_page(server.base_url).send_message("boots").send_message("red").wishes).to_have_count(2)


def test_a_turn_taken_elsewhere_is_loaded(shopper, server):
    with shopper.open_page(server.base_url).page.expect_request("**/messages") as request_info:
        shopper.send_message("boots")
    server.post(request_info.value.url, json={"text": "wool"}).raise_for_status()
    expect(shopper.send_message("red").messages).to_have_text(["You: boots", "You: wool", "You: red"])


def test_an_expired_conversation_is_restarted(shopper, server, sign_token):
    # Deleting its shopper removes a conversation as expiry does, without waiting.
    page, body = shopper.page, json.dumps({"shopper_token": sign_token("dee")})
    page.route("**/v1/conversations", lambda route: route.continue_(post_data=body))
    shopper.open_page(server.base_url).send_message("wool boots")
    server.delete("/v1/admin/shoppers/dee").raise_for_status()
    shopper.send_message("a dress")
    expect(shopper.notice).to_contain_text("expired")
    expect(shopper.wishes).to_have_text(["dress"])

    server.delete("/v1/admin/shoppers/dee").raise_for_status()
    page.reload()
    expect(shopper.notice).to_contain_text("expired")
    expect(page.get_by_role("heading", name="What are you looking for?")).to_be_visible()
