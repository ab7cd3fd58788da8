"""The real command, in processes of its own."""

import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from floorwalker.cli import parse_arguments
from floorwalker.errors import FloorwalkerError
from floorwalker.server import supervisor


@pytest.fixture
def catalog(write_catalog, tmp_path):
    return write_catalog(tmp_path / "products.csv")


def test_two_servers_share_a_conversation_and_lose_no_turn(launch_server, catalog, valkey, tmp_path):
    with ThreadPoolExecutor(8) as pool:
        one, other = pool.map(lambda n: launch_server(catalog, "--store", valkey.url, "--data", tmp_path / n), "ab")
        id_ = one.start_conversation()
        other.send_message(id_, "boots")
        texts = ["red", "under 200", "size 9", "no leather", "Birch", "warm"]
        replies = list(pool.map(lambda client, text: client.send_message(id_, text).json(), [one, other] * 3, texts))
    assert sorted(reply["turn"] for reply in replies) == [2, 3, 4, 5, 6, 7]
    transcript = one.get(f"/v1/conversations/{id_}").json()
    assert {item["said"] for item in transcript["history"]} == {"boots", *texts}
    assert len(transcript["wishes"]) == 7


def test_a_store_that_hangs_or_dies_gives_503_and_then_recovers(start_server, valkey, wait_until):
    client = start_server(store=valkey.url)
    id_ = client.start_conversation()
    client.send_message(id_, "boots")
    for fail in (lambda: valkey.process.send_signal(signal.SIGSTOP), valkey.kill_process):
        fail()
        with ThreadPoolExecutor(6) as pool:
            responses = list(pool.map(client.send_message, [id_] * 6, ["red"] * 6))
        assert {item.status_code for item in responses} == {503}
        assert str(valkey.port) not in responses[0].text
        assert (client.get("/readyz").status_code, client.get("/healthz").status_code) == (503, 200)
    valkey.start_process()
    wait_until(lambda: client.get("/readyz").is_success)
    assert client.send_message(id_, "red").json()["turn"] == 2


def test_what_was_acknowledged_survives_kill_9(launch_server, catalog, wait_until):
    client = launch_server(catalog, "--workers", 2, "--proxy", "127.0.0.1", "--rate-limit", 5)
    assert client.base_url.host == "127.0.0.1"
    id_ = client.start_conversation()
    reply = client.send_message(id_, "confidential boots").json()
    client.request_as_admin("POST", "changes", json={"changes": [{"product": "red-wool-dress", "price": 3}]})

    # Behind a named proxy, the address that counts is the one that the proxy added.
    statuses = [client.get("/v1/shop", headers={"X-Forwarded-For": f"192.0.2.{n}, 192.0.2.99"}) for n in range(6)]
    assert statuses[-1].status_code == 429
    assert client.get("/v1/shop", headers={"X-Forwarded-For": "192.0.2.98"}).is_success
    admin_headers = client.request_as_admin("GET", "status").request.headers
    assert 'route="send_message",status="200"} 1.0' in client.get("/metrics", headers=admin_headers).text

    victim, survivor = [p for p in psutil.Process(client.process.pid).children() if "spawn_main" in str(p.cmdline())]
    client.process.kill()
    victim.kill()
    wait_until(lambda: not survivor.is_running() or survivor.status() == psutil.STATUS_ZOMBIE)
    assert "confidential" not in client.log.read_text() and id_ not in client.log.read_text()

    client = launch_server(catalog)
    with pytest.raises(httpx.TransportError):
        client.get("/healthz", headers={"Cookie": "x" * 2_000_000})
    transcript = client.get(f"/v1/conversations/{id_}").json()
    assert (transcript["history"][0]["message"], transcript["wishes"]) == (reply["message"], reply["wishes"])
    assert client.post("/v1/search", json={"text": "red wool dress"}).json()["products"][0]["price"] == 3
    client.process.terminate()
    assert client.process.wait(10) == 0


def test_exports_are_swapped_or_refused_without_a_failed_request(launch_server, catalog, write_catalog, wait_until):
    client, statuses, done = launch_server(catalog, "--rate-limit", 0), [], threading.Event()
    id_ = client.start_conversation()
    client.send_message(id_, "red boots")

    def send_messages_until_done():
        while not done.wait(0.05):
            statuses.append(client.send_message(client.start_conversation(), "a dress").status_code)

    with ThreadPoolExecutor(1) as pool:
        shopping = pool.submit(send_messages_until_done)
        try:
            write_catalog(catalog, lambda rows: rows[:9])
            wait_until(lambda: client.get("/readyz").json() == {"status": "stale"})
            status = client.request_as_admin("GET", "status").json()
            assert status["products"] == 36 and "3 products" in status["problem"]
            write_catalog(catalog, lambda rows: [[*row[:-1], 1] for row in rows[3:]])
            wait_until(lambda: client.request_as_admin("GET", "status").json()["products"] == 35)
            wait_until(lambda: client.get("/readyz").json() == {"status": "ok"})
        finally:
            done.set()
    shopping.result()
    assert set(statuses) == {200}
    reply = client.send_message(id_, "in wool").json()
    assert (reply["turn"], reply["products"][0]["id"], reply["products"][0]["price"]) == (2, "red-wool-boots", 1)
    assert "refused" in client.log.read_text()


@pytest.mark.parametrize("arguments", [["absent.csv"], ["products.csv", "--allow-origin", "*"]])
def test_a_startup_error_is_one_line(catalog, tmp_path, arguments):
    command = [sys.executable, "-m", "floorwalker", "serve", "--port", "0", *arguments]
    environment = os.environ | {"FLOORWALKER_HOME": str(tmp_path)}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr


def test_a_renamed_catalog_does_not_start_without_its_overrides(launch_server, catalog, tmp_path):
    client = launch_server(catalog)
    data_directory = client.process.stdout.readline().split()[-1]
    client.request_as_admin("POST", "changes", json={"changes": [{"product": "red-wool-dress", "hidden": True}]})
    client.process.terminate()
    renamed = catalog.rename(tmp_path / "renamed.csv")
    for _ in range(2):
        with pytest.raises(AssertionError, match=f"'red-wool-dress'.* pass --data {data_directory}"):
            launch_server(renamed)
    products = launch_server(renamed, "--data", data_directory).post("/v1/search", json={"text": "red wool dress"})
    assert "red-wool-dress" not in [product["id"] for product in products.json()["products"]]

    other_shop = tmp_path / "other.csv"
    other_shop.write_text("id,title,price\nred-wool-dress,Garden Hose,5\n")
    client = launch_server(other_shop)
    assert client.post("/v1/search", json={"text": "hose"}).json()["products"][0]["id"] == "red-wool-dress"
    assert "unknown" in client.log.read_text()


def test_the_demo_is_served_with_its_panel(launch_server):
    client = launch_server(command="demo")
    info = client.get("/v1/shop").json()
    reply = client.send_message(client.start_conversation(), info["examples"][0]).json()
    assert info["panel"] and reply["reasoning"]["candidates"] and reply["products"]


def test_only_the_demo_selects_another_port_when_the_default_is_in_use(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(supervisor, "DEFAULT_PORT", port := taken.getsockname()[1])
        with supervisor.bind_socket("127.0.0.1", parse_arguments(["demo"]).port) as listener:
            assert listener.getsockname()[1] != port
        with pytest.raises(FloorwalkerError, match="--port"):
            supervisor.bind_socket("127.0.0.1", port)
    assert parse_arguments(["serve", "products.csv"]).port == 8000
