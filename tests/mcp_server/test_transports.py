"""The SDK's client against real `floorwalker serve` and `floorwalker mcp` processes."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from mcp import Client, MCPError, StdioServerParameters

TOKEN = "a-token-for-these-tests"
ADMIN = {"Authorization": f"Bearer {TOKEN}"}
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@contextmanager
def run_server(catalog, *arguments):
    command = [sys.executable, "-m", "floorwalker", "serve", catalog, "--currency", "USD", "--port", "0", *arguments]
    environment = os.environ | {"FLOORWALKER_ADMIN_TOKEN": TOKEN}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def url(catalog):
    with run_server(catalog) as address:
        yield address


async def call_tool(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def use_every_tool(client):
    listed = (await client.list_tools()).tools
    assert [tool.name for tool in listed] == ["ask_shop", "search_catalog", "lookup_catalog", "get_product"]
    assert "$ref" not in json.dumps([tool.input_schema for tool in listed])

    first = await call_tool(client, "ask_shop", message="brown hiking boots")
    second = await call_tool(client, "ask_shop", message="size 10", conversation=first["conversation"])
    assert (second["turn"], second["products"][0]["variant"]["sku"]) == (2, "RB-BR-10")
    last = await call_tool(client, "ask_shop", action="accept", value="ridge-boot", conversation=first["conversation"])
    assert last["accepted"] == "ridge-boot"

    found = await call_tool(client, "search_catalog", catalog={"query": "cap", "signals": {}})
    variant = found["products"][0]["variants"][0]
    assert variant["price"] == {"amount": 1999, "currency": "USD"}
    looked_up = await call_tool(client, "lookup_catalog", catalog={"ids": [variant["id"]]})
    assert looked_up["products"][0]["variants"][0]["inputs"] == [{"id": variant["id"], "match": "exact"}]
    assert (await call_tool(client, "get_product", catalog={"id": variant["id"]}))["product"]["id"] == "cap#1"
    assert (await call_tool(client, "get_product", catalog={"id": "nothing"}))["ucp"]["status"] == "error"

    for tool, catalog in ("lookup_catalog", {"ids": ["a"] * 101}), ("search_catalog", {}), ("checkout", {}):
        with pytest.raises(MCPError) as caught:
            await client.call_tool(tool, {"catalog": catalog})
        assert caught.value.code == -32602
    late_filter = {"message": "hats", "conversation": first["conversation"], "filters": {"brand": "Alder"}}
    for invalid in (
        {},
        {"message": "a" * 2001},
        {"action": "more"},
        {"message": "hi", "conversation": "gone"},
        late_filter,
    ):
        assert (await client.call_tool("ask_shop", invalid)).is_error


def run_with_client(server, run_steps, **options):
    async def run_session():
        async with Client(server, read_timeout_seconds=30, **options) as client:
            return await run_steps(client)

    return asyncio.run(run_session())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http(url, mode):
    run_with_client(f"{url}/mcp", use_every_tool, mode=mode)


def test_the_reply_is_that_of_the_http_api_and_a_retry_is_no_new_turn(url):
    reply = run_with_client(f"{url}/mcp", lambda client: call_tool(client, "ask_shop", message="boots under $120"))
    id_ = reply.pop("conversation")
    other = httpx.post(f"{url}/v1/conversations").json()["id"]
    assert reply == httpx.post(f"{url}/v1/conversations/{other}/messages", json={"text": "boots under $120"}).json()

    async def send_twice(client):
        return [
            await call_tool(client, "ask_shop", message="brown", conversation=id_, idempotency_key="k") for _ in "12"
        ]

    assert [reply["turn"] for reply in run_with_client(f"{url}/mcp", send_twice)] == [2, 2]


def test_over_stdio_beside_a_server(url, catalog):
    async def run_steps(client):
        await use_every_tool(client)
        id_ = (await call_tool(client, "ask_shop", message="boots"))["conversation"]
        changes = [{"product": "old-boot", "hidden": True}, {"product": "mug-7", "price": 3.25}]
        httpx.post(f"{url}/v1/admin/changes", json={"changes": changes}, headers=ADMIN).raise_for_status()
        (mug,) = (await call_tool(client, "lookup_catalog", catalog={"ids": ["old-boot", "mug-7"]}))["products"]
        assert mug["variants"][0]["price"]["amount"] == 325
        async with Client(f"{url}/mcp") as other_process:
            reply = await call_tool(other_process, "ask_shop", message="black", conversation=id_)
        assert reply["turn"] == 2
        assert "old-boot" not in [product["id"] for product in reply["products"]]

    arguments = ["-m", "floorwalker", "mcp", str(catalog), "--currency", "USD"]
    run_with_client(StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ)), run_steps)


def test_it_has_no_sessions_and_the_limits_of_the_api(catalog, tmp_path):
    with (
        run_server(catalog, "--data", tmp_path, "--rate-limit", "6") as url,
        httpx.Client(base_url=url, timeout=30) as http,
    ):
        answer = http.post("/mcp", json=PING)
        assert (answer.json()["result"], answer.headers.get("mcp-session-id")) == ({}, None)
        assert http.get("/mcp").status_code == 405
        assert http.post("/mcp", json=PING, headers={"Origin": "https://other.example"}).status_code == 403
        assert http.post("/mcp", json=PING | {"params": {"a": "a" * 40_000}}).status_code == 413
        assert http.post("/mcp", content="{", headers={"Content-Type": "application/json"}).status_code == 400
        assert 429 in [http.post("/mcp", json=PING).status_code for _ in range(6)]


def test_a_worker_does_not_load_the_sdk_until_it_is_called(catalog, tmp_path):
    script = (
        "import sys; from floorwalker import Shop; from floorwalker.server import Service, Settings, app;"
        "app.create_app(Service(Shop.open(sys.argv[1]), Settings(data=sys.argv[2]))); print('mcp' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, catalog, tmp_path], text=True) == "False\n"


def test_the_discovery_profile_names_the_endpoint_and_its_capabilities(url, catalog, tmp_path):
    response = httpx.get(f"{url}/.well-known/ucp")
    profile = response.json()["ucp"]
    (service,) = profile["services"]["dev.ucp.shopping"]
    assert response.headers["cache-control"] == "public, max-age=3600"
    assert (service["transport"], service["endpoint"], profile["version"]) == ("mcp", f"{url}/mcp", "2026-08-25")
    assert set(profile["capabilities"]) == {"dev.ucp.shopping.catalog.search", "dev.ucp.shopping.catalog.lookup"}
    with run_server(catalog, "--data", tmp_path, "--public-url", "https://shop.example/chat/") as other_url:
        services = httpx.get(f"{other_url}/.well-known/ucp").json()["ucp"]["services"]
    assert services["dev.ucp.shopping"][0]["endpoint"] == "https://shop.example/chat/mcp"
