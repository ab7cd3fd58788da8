import hashlib
import random
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from floorwalker.errors import CatalogError
from floorwalker.techjam import download

BODY = random.Random(0).randbytes(300_000)
SHA256 = hashlib.sha256(BODY).hexdigest()
OK = b"HTTP/1.0 200 OK\r\n"
SIZED = OK + b"Content-Length: %d\r\n\r\n" % len(BODY)
RESPONSES = {
    "/catalog": SIZED + BODY,
    "/unsized": OK + b"\r\n" + BODY,
    "/moved": b"HTTP/1.0 302 Found\r\nLocation: /catalog\r\n\r\n",
    "/altered": SIZED + BODY[::-1],
    "/cut": SIZED + BODY[:1000],
    "/huge": OK + b"Content-Length: 999999999999\r\n\r\nx",
    "/missing": b"HTTP/1.0 404 Not Found\r\n\r\n",
    "/garbled": b"\x1b[31mhello\r\n",
    "/stalled": SIZED + BODY[:1000],
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        with suppress(ConnectionError):  # the client hangs up on what it refuses
            self.wfile.write(RESPONSES[self.path])
        if self.path == "/stalled":
            self.server.closing.wait()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.closing = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def destination(tmp_path):
    return tmp_path / "data" / "catalog.jsonl.gz"


@pytest.fixture
def download_route(server, destination):
    def download_route(route, progress=None):
        return download.download_catalog(destination, f"http://127.0.0.1:{server.server_port}{route}", SHA256, progress)

    return download_route


@pytest.mark.parametrize(("route", "total"), [("/catalog", len(BODY)), ("/moved", len(BODY)), ("/unsized", 0)])
def test_file_is_published_only_when_complete(download_route, destination, route, total):
    steps = []
    assert download_route(route, lambda *step: steps.append((*step, destination.exists()))) == destination
    assert destination.read_bytes() == BODY
    assert list(destination.parent.iterdir()) == [destination]
    assert len(steps) > 1
    assert steps[-1] == (len(BODY), total, False)


def test_valid_existing_file_skips_the_request(download_route, server, destination):
    download_route("/catalog")
    assert download_route("/altered").read_bytes() == BODY
    assert server.requests == ["/catalog"]


def test_another_file_is_never_overwritten(download_route, server, destination):
    destination.parent.mkdir()
    destination.write_text("my own catalog")
    with pytest.raises(CatalogError, match="move it or choose another path"):
        download_route("/catalog")
    assert destination.read_text() == "my own catalog"
    assert server.requests == []


@pytest.mark.parametrize(
    ("route", "limits", "cause"),
    [
        ("/altered", {}, "SHA-256"),
        ("/cut", {}, "broke off after 1,000 of 300,000"),
        ("/missing", {}, "status 404"),
        ("/garbled", {}, "not valid HTTP"),
        ("/huge", {}, "larger than"),
        ("/unsized", {"MAX_BYTES": 100_000}, "larger than 100,000"),
        ("/stalled", {"READ_TIMEOUT_SECONDS": 0.1}, "timed out"),
        ("/catalog", {"TOTAL_TIMEOUT_SECONDS": 0}, "took more than"),
    ],
)
def test_a_failure_is_one_line_and_leaves_nothing(download_route, destination, monkeypatch, route, limits, cause):
    for name, value in limits.items():
        monkeypatch.setattr(download, name, value)
    with pytest.raises(CatalogError, match=cause) as raised:
        download_route(route)
    assert str(raised.value).isprintable()
    assert list(destination.parent.iterdir()) == []


def test_an_interrupt_leaves_nothing(download_route, destination):
    def raise_interrupt(received, expected):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        download_route("/catalog", raise_interrupt)
    assert list(destination.parent.iterdir()) == []


@pytest.mark.parametrize("url", ["no address", "unknown:catalog"])
def test_a_bad_address_is_named(destination, url):
    with pytest.raises(CatalogError, match=f"cannot download '{url}'.*unknown url type"):
        download.download_catalog(destination, url, SHA256)


def test_error_names_uncreatable_directory(download_route, destination):
    destination.parent.write_text("a file where the folder should be")
    with pytest.raises(CatalogError, match="cannot save"):
        download_route("/catalog")
