"""A small shop, and real servers on loopback to serve it."""

import csv
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from itertools import product

import httpx
import jwt
import psutil
import pytest
import uvicorn

from floorwalker import Shop
from floorwalker.server import Service, Settings
from floorwalker.server.app import create_app

TOKEN, SECRET = "an-admin-token-for-tests", "a-shopper-secret-that-is-long-enough"
SIZES_BY_TYPE = {"Boots": ["8", "9", "10"], "Dress": ["S", "M", "L"], "Sweater": ["S", "M", "L"]}
COLUMNS = ["Handle", "Title", "Body (HTML)", "Vendor", "Type", "Published", "Option1 Name", "Option1 Value"]
COLUMNS += ["Option2 Name", "Option2 Value", "Variant SKU"]
COLUMNS += ["Variant Inventory Tracker", "Variant Inventory Qty", "Variant Price"]


def generate_catalog_rows():
    """36 products, such as black-wool-boots, in three sizes each. Prices run from 50 to 225."""
    listings = product(SIZES_BY_TYPE, ["Leather", "Wool", "Cotton"], ["Black", "Red", "Blue", "Green"])
    for number, (kind, material, color) in enumerate(listings):
        title, brand = f"{color} {material} {kind}", ["Alder", "Birch"][number % 2]
        handle = title.lower().replace(" ", "-")
        for size in SIZES_BY_TYPE[kind]:
            fields = [handle, title, f"<p>Made of {material}.</p>", brand, kind, "true"]
            yield [*fields, "Size", size, "Color", color, f"P{number:03}-{size}", "shopify", 3, 50 + 5 * number]


@pytest.fixture(scope="session")
def write_catalog():
    """Writes the catalog to `path`, with its rows transformed by `edit`."""

    def write_file(path, edit=list):
        part = path.with_suffix(".part")
        with part.open("w", newline="") as file:
            csv.writer(file).writerows([COLUMNS, *edit(list(generate_catalog_rows()))])
        return part.replace(path)

    return write_file


@pytest.fixture(scope="session")
def base_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="session")
def open_shop(write_catalog, base_directory, tmp_path_factory):
    def open_edited(edit=list):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("FLOORWALKER_HOME", str(base_directory))
            return Shop.open(write_catalog(tmp_path_factory.mktemp("catalog") / "products.csv", edit))

    return open_edited


@pytest.fixture(scope="session")
def shop(open_shop):
    return open_shop()


@pytest.fixture
def exit_stack():
    with ExitStack() as exit_stack:
        yield exit_stack


@pytest.fixture
def open_csv(base_directory, tmp_path_factory, monkeypatch):
    """Opens a shop from the text of a CSV file."""
    monkeypatch.setenv("FLOORWALKER_HOME", str(base_directory))

    def open_text(text):
        path = tmp_path_factory.mktemp("catalog") / "products.csv"
        path.write_text(text)
        return Shop.open(path)

    return open_text


@pytest.fixture
def make_service(shop, tmp_path, exit_stack):
    def create_service(shop=shop, **overrides):
        defaults = {"data": str(tmp_path / "data"), "admin_token": TOKEN, "shopper_secret": SECRET}
        service = Service(shop, Settings(**defaults | overrides))
        exit_stack.callback(service.close)
        return service

    return create_service


@pytest.fixture
def service(make_service):
    return make_service()


@pytest.fixture
def sign_token():
    def sign_claims(shopper="ann", secret=SECRET, **claims):
        return jwt.encode({"sub": shopper, "exp": time.time() + 60} | claims, jwt.Key.from_secret(secret))

    return sign_claims


@pytest.fixture(scope="session")
def wait_until():
    def poll_condition(condition, timeout_seconds=30):
        deadline = time.monotonic() + timeout_seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, f"the condition was still false after {timeout_seconds} seconds"
            time.sleep(0.02)
        return result

    return poll_condition


class Client(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, trust_env=False, timeout=30, verify=False)  # loading certificates is slow

    def start_conversation(self, **body):
        return self.post("/v1/conversations", json=body).raise_for_status().json()["id"]

    def send_message(self, id_, text, **headers):
        return self.post(f"/v1/conversations/{id_}/messages", json={"text": text}, headers=headers)

    def take_action(self, id_, action, value=""):
        return self.post(f"/v1/conversations/{id_}/actions", json={"action": action, "value": value})

    def request_as_admin(self, method, path, **arguments):
        return self.request(method, f"/v1/admin/{path}", headers={"Authorization": f"Bearer {TOKEN}"}, **arguments)


@pytest.fixture
def start_server(make_service, exit_stack):
    """A server in a thread of this process. The client that it returns has its `service`."""

    def start_thread(**overrides):
        service = make_service(**overrides)
        listener = exit_stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        server = uvicorn.Server(uvicorn.Config(create_app(service), log_config=None, proxy_headers=False, ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        exit_stack.callback(thread.join)
        exit_stack.callback(setattr, server, "should_exit", True)
        client = Client(f"http://127.0.0.1:{listener.getsockname()[1]}")
        client.service = service
        exit_stack.callback(client.close)
        return client

    return start_thread


@pytest.fixture
def client(start_server):
    return start_server()


@pytest.fixture
def launch_server(tmp_path, exit_stack):
    """The real command, in a process. The client that it returns has its `process`, and the `log` that it writes."""

    def start_process(*arguments, command="serve"):
        log = tmp_path / f"{time.monotonic_ns()}.log"
        secrets = {"FLOORWALKER_ADMIN_TOKEN": TOKEN, "FLOORWALKER_SHOPPER_SECRET": SECRET, "FLOORWALKER_STORE": ""}
        process = subprocess.Popen(
            [sys.executable, "-m", "floorwalker", command, "--port", "0", *map(str, arguments)],
            env=os.environ
            | secrets
            | {"FLOORWALKER_HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path), "no_proxy": "*"},
            stdout=subprocess.PIPE,
            stderr=exit_stack.enter_context(log.open("w")),
            text=True,
        )
        exit_stack.callback(kill_process_tree, process)
        announcement = process.stdout.readline()
        assert announcement, log.read_text()
        client = Client(announcement.split()[-1])
        client.process, client.log = process, log
        exit_stack.callback(client.close)
        return client

    return start_process


def kill_process_tree(process):
    children = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
    for item in [process, *children]:
        with suppress(psutil.NoSuchProcess):
            item.kill()
    process.wait()
    if process.stdout:
        process.stdout.close()


class Valkey:
    def __init__(self, program, directory, wait_until):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self._wait_until = f"valkey://127.0.0.1:{self.port}/0", wait_until
        self._command = [program, "--port", str(self.port), "--bind", "127.0.0.1", "--dir", directory, "--save", ""]

    def start_process(self, is_durable=True):
        persistence = ["--appendonly", "yes", "--appendfsync", "always"] if is_durable else []
        self.process = subprocess.Popen([*self._command, *persistence], stdout=subprocess.DEVNULL)
        self._wait_until(self._is_responding)

    def kill_process(self):
        kill_process_tree(self.process)

    def _is_responding(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(b"PING\r\n")
            return connection.recv(7) == b"+PONG\r\n"


@pytest.fixture
def valkey(tmp_path, exit_stack, wait_until):
    if not (program := shutil.which("valkey-server") or shutil.which("redis-server")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("neither valkey-server nor redis-server is on PATH")
    server = Valkey(program, tmp_path, wait_until)
    exit_stack.callback(server.kill_process)
    server.start_process()
    return server


@pytest.fixture(params=["sqlite", "valkey"])
def store_url(request):
    return request.getfixturevalue("valkey").url if request.param == "valkey" else None
