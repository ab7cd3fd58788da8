import base64
import hmac
import json
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from floorwalker import FloorwalkerError, demo
from floorwalker.analytics.insights import UnansweredQuestion, compute_insights
from floorwalker.analytics.sessions import group_sessions
from floorwalker.application import handoff
from floorwalker.application.schemas import NewHandoff
from floorwalker.application.settings import Settings
from floorwalker.events import read_events

SECRET = "s" * 32


@pytest.fixture
def help_desk(exit_stack, monkeypatch):
    """A local webhook. It answers with its `statuses` in turn and then 200, while `is_open` is set."""
    monkeypatch.setattr(handoff, "POLL_INTERVAL_SECONDS", 0.02)
    monkeypatch.setattr(handoff, "RETRY_DELAYS_SECONDS", (0, 0))
    desk = SimpleNamespace(requests=[], statuses=[], is_open=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            desk.requests.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0))))
            desk.is_open.wait(30)
            self.send_response(desk.statuses.pop(0) if desk.statuses else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        do_GET = do_POST

    server = exit_stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=server.serve_forever, args=[0.02]).start()
    exit_stack.callback(server.shutdown)
    desk.is_open.set()
    desk.settings = {"handoff_url": f"http://127.0.0.1:{server.server_port}/hook", "handoff_secret": SECRET}
    return desk


def test_transcript_is_signed_and_sent_only_with_consent(start_server, help_desk, wait_until):
    client = start_server(**help_desk.settings)
    id_ = client.start_conversation()
    assert client.send_message(id_, "I want to talk to a person").json()["handoff"]["can_send_transcript"]
    url = f"/v1/conversations/{id_}/handoff"
    for body in ({}, {"consent": False}, {"consent": True, "email": "no address"}):
        assert client.post(url, json=body).is_client_error
    assert client.post(url, json={"consent": True, "email": "ann@mail.example"}).status_code == 204
    ((_, headers, body),) = wait_until(lambda: help_desk.requests)
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert (
        headers["webhook-signature"]
        == "v1," + base64.b64encode(hmac.digest(SECRET.encode(), signed, "sha256")).decode()
    )
    payload = json.loads(body)
    assert (payload["email"], payload["history"][0]["said"]) == ("ann@mail.example", "I want to talk to a person")
    assert id_.encode() not in body


def test_signature_matches_the_standard_webhooks_example():
    secret, body = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", b'{"test": 2432232314}'
    signature = handoff.sign_payload(secret, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, body)
    assert signature == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_failures_are_retried_with_one_id_and_redirects_are_not_followed(make_service, help_desk, wait_until, caplog):
    help_desk.statuses += [503, 302, 500]
    service = make_service(**help_desk.settings)
    service.send_handoff(service.start().id, NewHandoff(True))
    wait_until(lambda: "It is dropped" in caplog.text)
    assert [path for path, _, _ in help_desk.requests] == ["/hook"] * 3
    assert len({headers["webhook-id"] for _, headers, _ in help_desk.requests}) == 1


def test_turns_go_on_while_the_help_desk_hangs(make_service, help_desk, wait_until):
    help_desk.is_open.clear()
    service = make_service(**help_desk.settings)
    service.send_handoff(id_ := service.start().id, NewHandoff(True))
    wait_until(lambda: help_desk.requests)
    assert service.turn(id_, "say", "boots").products
    help_desk.is_open.set()


def test_queue_survives_a_restart_and_skips_deleted_conversations(make_service, help_desk, wait_until, monkeypatch):
    monkeypatch.setattr(handoff, "POLL_INTERVAL_SECONDS", 1000)
    service = make_service(**help_desk.settings)
    deleted, retained = service.start().id, service.start().id
    service.send_handoff(deleted, NewHandoff(True, note="deleted"))
    service.send_handoff(retained, NewHandoff(True, note="retained"))
    service.turn(retained, "say", "typed after the consent")
    service.delete_conversation(deleted)
    monkeypatch.setattr(handoff, "POLL_INTERVAL_SECONDS", 0.02)
    make_service(**help_desk.settings)
    payload = json.loads(wait_until(lambda: help_desk.requests)[0][2])
    assert (payload["note"], payload["history"]) == ("retained", [])


def test_there_is_no_route_without_a_webhook(client):
    url = f"/v1/conversations/{client.start_conversation()}/handoff"
    assert client.post(url, json={"consent": True}).status_code == 404


@pytest.mark.parametrize(
    ("url", "secret", "expected"),
    [
        ("http://desk.example/hook", SECRET, "https://"),
        ("https://desk.example/hook", None, "FLOORWALKER_HANDOFF_SECRET"),
        ("https://desk.example/hook", "whsec_" + "!" * 32, "base64"),
    ],
)
def test_unsafe_webhook_settings_are_refused(url, secret, expected):
    with pytest.raises(FloorwalkerError, match=expected):
        Settings(data="", handoff_url=url, handoff_secret=secret)


def test_unreadable_page_does_not_hold_back_an_export(launch_server, write_catalog, wait_until, tmp_path):
    catalog, pages = write_catalog(tmp_path / "products.csv"), shutil.copytree(demo.PAGES_DIRECTORY, tmp_path / "pages")
    (tmp_path / "floorwalker.toml").write_text('pages = "pages"')
    client = launch_server(catalog, "--data", tmp_path / "data")
    client.get("/readyz")
    (pages / "broken.md").write_bytes(bytes(range(256)) * 9)
    write_catalog(catalog, lambda rows: [[*row[:-1], 7] for row in rows])
    wait_until(lambda: client.post("/v1/search", json={"text": "boots"}).json()["products"][0]["price"] == 7)
    assert "$6" in client.post("/v1/search", json={"text": "how much is shipping?"}).json()["message"]


def test_served_pages_answer_and_unanswered_questions_reach_insights(launch_server, write_catalog, tmp_path):
    catalog, data = write_catalog(tmp_path / "products.csv"), tmp_path / "data"
    client = launch_server(catalog, "--pages", demo.PAGES_DIRECTORY, "--data", data)
    for text in ("Do you price match?", "do you price match", "how much is shipping?"):
        reply = client.send_message(client.start_conversation(), text).json()
    assert "$6" in reply["message"] and reply["answers"][0]["source"] == "shipping.md"
    insights = compute_insights(group_sessions(read_events(data)), time.time())
    assert insights.unanswered_questions == [UnansweredQuestion("Do you price match?", None, 2)]
