"""UCP negotiation, with platform profiles from an HTTPS server on loopback."""

import asyncio
import json
import ssl
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
from mcp import Client, MCPError

from floorwalker.server import Service, Settings
from floorwalker.server.mcp.negotiation import is_allowed_address
from floorwalker.server.mcp.server import create_server

VERSION, SEARCH = "2026-08-25", "dev.ucp.shopping.catalog.search"


def make_profile(version=VERSION, capability=SEARCH, capability_version=VERSION):
    return json.dumps({"ucp": {"version": version, "capabilities": {capability: [{"version": capability_version}]}}})


class ProfileHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.request_count += 1
        self.send_response(self.server.status)
        self.send_header("Location", "/other")
        self.end_headers()
        self.wfile.write(self.server.body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def platform(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with ThreadingHTTPServer(("127.0.0.1", 0), ProfileHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.status, server.body, server.request_count = 200, make_profile(), 0
        server.url = f"https://localhost:{server.server_port}/profile.json"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


@pytest.fixture
def search_twice(catalog, open_shop, tmp_path):
    """Searches twice with a profile URL, and returns the second result or error."""

    async def call_server(server, url):
        arguments = {"meta": {"ucp-agent": {"profile": url}}, "catalog": {"filters": {"categories": ["Hats"]}}}
        async with Client(server) as client:
            for _ in range(2):
                try:
                    result = (await client.call_tool("search_catalog", arguments)).structured_content
                except MCPError as error:
                    result = error
        return result

    def run_searches(url, **settings):
        with closing(Service(open_shop(catalog, "USD"), Settings(data=str(tmp_path), **settings))) as service:
            return asyncio.run(call_server(create_server(service, asyncio.to_thread), url))

    return run_searches


def get_warning_codes(result):
    assert [product["id"] for product in result["products"]] == ["cap#1"]
    return [message["code"] for message in result.get("messages", []) if message["type"] == "warning"]


def test_a_compatible_profile_is_fetched_once(platform, search_twice):
    assert get_warning_codes(search_twice(platform.url)) == []
    assert platform.request_count == 1


@pytest.mark.parametrize("version", ["2026-04-08", "2099-01-01"])
def test_another_protocol_version_is_a_protocol_error(platform, search_twice, version):
    platform.body = make_profile(version)
    error = search_twice(platform.url)
    assert (error.code, error.data["code"]) == (-32001, "version_unsupported")


@pytest.mark.parametrize("fields", [{"capability": "dev.ucp.shopping.cart"}, {"capability_version": "2026-04-08"}])
def test_a_missing_capability_is_an_error_result(platform, search_twice, fields):
    platform.body = make_profile(**fields)
    result = search_twice(platform.url)
    assert result["ucp"] == {"version": VERSION, "status": "error", "capabilities": {}}
    assert [message["code"] for message in result["messages"]] == ["capabilities_incompatible"]


@pytest.mark.parametrize(
    ("status", "body", "expected_code"),
    [
        (404, "", "profile_unreachable"),
        (302, make_profile(), "profile_unreachable"),
        (200, "<html>", "profile_malformed"),
        (200, "{}", "profile_malformed"),
        (200, make_profile() + " " * 140_000, "profile_malformed"),
    ],
    ids=["missing", "redirect", "not JSON", "not a profile", "too large"],
)
def test_an_unusable_profile_gives_results_with_a_warning(platform, search_twice, status, body, expected_code):
    platform.status, platform.body = status, body
    assert get_warning_codes(search_twice(platform.url)) == [expected_code]
    assert platform.request_count == 1


def test_only_https_urls_with_a_valid_certificate_are_fetched(platform, search_twice):
    for url in (platform.url.replace("https", "http"), platform.url.replace("//", "//user@"), "not a URL", "https://"):
        assert get_warning_codes(search_twice(url)) == ["invalid_profile_url"]
    assert get_warning_codes(search_twice(platform.url.replace("localhost", "127.0.0.1"))) == ["profile_unreachable"]
    assert platform.request_count == 0


@pytest.mark.parametrize("settings", [{"host": "0.0.0.0"}, {"proxies": ("127.0.0.1",)}])
def test_a_public_server_does_not_fetch_from_loopback(platform, search_twice, settings):
    assert get_warning_codes(search_twice(platform.url, **settings)) == ["invalid_profile_url"]
    assert platform.request_count == 0


@pytest.mark.parametrize(
    "address", ["10.1.2.3", "169.254.1.1", "100.64.0.1", "224.0.0.1", "::ffff:10.1.2.3", "fd00::1"]
)
def test_special_use_addresses_are_never_allowed(address):
    assert not is_allowed_address(address, allows_loopback=True)
