import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from floorwalker.errors import FloorwalkerError
from floorwalker.optional_dependencies import require_extra
from floorwalker.server import Settings
from floorwalker.server.authentication import Access
from floorwalker.server.rate_limiter import RateLimiter
from floorwalker.server.routes import ROUTES
from floorwalker.server.work_queue import WorkQueue

SHOP = "https://shop.example"


@pytest.mark.parametrize("overrides", [{}, {"admin_token": None}])
def test_every_admin_route_needs_the_token(start_server, overrides):
    client = start_server(**overrides)
    assert {route.path for route in ROUTES if "/admin" in route.path and route.access is not Access.ADMIN} == set()
    for route in (route for route in ROUTES if route.access is Access.ADMIN):
        for header in (b"", b"Bearer", b"Bearer None", b"Bearer wrong", "Bearer é".encode()):
            response = client.request(route.method, route.path, headers={"Authorization": header})
            assert response.status_code == 401
    assert client.request_as_admin("GET", "status").status_code == (401 if overrides else 200)


def test_only_listed_origins_may_call(start_server):
    client = start_server(origins=(SHOP,))
    preflight = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "content-type,idempotency-key",
    }
    assert (
        client.options("/v1/search", headers=preflight | {"Origin": SHOP}).headers["access-control-allow-origin"]
        == SHOP
    )
    for origin, status in ((SHOP, 200), (str(client.base_url), 200), (f"{SHOP}.example", 403), ("null", 403)):
        response = client.post("/v1/conversations", headers={"Origin": origin})
        assert response.status_code == status
        assert response.headers.get("access-control-allow-origin") == (SHOP if origin == SHOP else None)
    assert client.get("/nowhere").headers["content-security-policy"].endswith(f"frame-ancestors 'self' {SHOP}")


def test_by_default_no_other_origin_may_call_and_the_policy_is_strict(client):
    response = client.post("/v1/conversations", headers={"Origin": SHOP})
    assert response.status_code == 403
    policy = response.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert response.headers["x-content-type-options"] == "nosniff"


def test_the_rate_is_limited_whatever_a_client_says_its_address_is(start_server):
    client = start_server(rate_limit=3)
    responses = [client.get("/v1/shop", headers={"X-Forwarded-For": f"192.0.2.{n}"}) for n in range(4)]
    assert [item.status_code for item in responses] == [200, 200, 200, 429]
    assert 0 < int(responses[-1].headers["retry-after"]) <= 20
    assert client.get("/healthz").is_success and client.get("/readyz").is_success
    assert client.request_as_admin("GET", "status").is_success


def test_metrics_need_a_token_even_from_loopback(start_server):
    client = start_server(metrics_token="a-metrics-token-for-tests")
    headers = {"Authorization": "Bearer a-metrics-token-for-tests"}
    assert client.get("/metrics").status_code == 401
    assert "floorwalker_products 36.0" in client.get("/metrics", headers=headers).text
    assert client.get("/v1/admin/status", headers=headers).status_code == 401


@pytest.mark.parametrize(
    ("overrides", "host", "expected_status"),
    [
        ({}, "other.example:8000", 403),
        ({}, "localhost.other.example", 403),
        ({}, "localhost:8000", 200),
        ({}, "[::1]:8000", 200),
        ({"origins": (SHOP,)}, "shop.example", 200),
        ({"proxies": ("127.0.0.1",)}, "other.example", 200),
        ({"public_url": "https://other.example"}, "other.example", 200),
    ],
)
def test_a_local_server_refuses_a_foreign_host(start_server, overrides, host, expected_status):
    client = start_server(**overrides)
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert client.post("/mcp", json=ping, headers={"Host": host}).status_code == expected_status
    from_page = client.post("/v1/conversations", headers={"Host": host, "Origin": f"http://{host}"})
    through_proxy = client.post("/v1/conversations", headers={"Host": host, "Origin": f"https://{host}"})
    assert (from_page.status_code, through_proxy.status_code) == (expected_status, 200)


def test_readiness_fails_while_the_sqlite_store_is_full(client):
    assert client.get("/readyz").status_code == 200
    database = client.service.store._database
    database.execute_sql("PRAGMA max_page_count = 1")  # SQLite raises it to the current size
    while (response := client.post("/v1/conversations")).is_success:
        pass
    assert (response.status_code, client.get("/readyz").status_code) == (503, 503)
    database.execute_sql("PRAGMA max_page_count = 1000000")
    assert client.get("/readyz").status_code == 200


def test_readiness_fails_while_the_valkey_store_is_full(start_server, valkey):
    client = start_server(store=valkey.url)
    assert client.get("/readyz").status_code == 200
    for max_memory, expected_status in ((1, 503), (0, 200)):
        client.service.store._client.config_set("maxmemory", max_memory)
        assert (client.post("/v1/conversations").status_code, client.get("/readyz").status_code) == (
            expected_status,
        ) * 2


def test_a_bucket_refills_and_covers_a_whole_ipv6_network():
    limit = RateLimiter(600)
    while not limit.acquire_token("2001:db8::1"):
        pass
    assert limit.acquire_token("2001:db8::2") and not limit.acquire_token("2001:db8:1::1")
    time.sleep(0.11)
    assert not limit.acquire_token("2001:db8::1")


def test_overload_is_refused_quickly_and_applies_nothing(start_server, wait_until):
    client, release = start_server(max_pending_requests=2), threading.Event()
    id_, has_started = client.start_conversation(), threading.Event()
    client.service.get_shop_info = lambda: has_started.set() or release.wait(20)  # a call that takes too long
    with ThreadPoolExecutor(3) as pool:
        pool.submit(client.get, "/v1/shop")
        has_started.wait(10)
        refused = list(
            pool.map(client.send_message, [id_] * 2, ["boots"] * 2)
        )  # the queue is full for one, and the other times out
        assert client.get("/healthz").is_success
        release.set()
    assert [item.status_code for item in refused] == [503, 503]
    assert client.send_message(id_, "boots").json()["turn"] == 1


def test_a_burst_of_turns_is_refused_once_it_would_wait_too_long():
    async def submit_burst():
        queue = WorkQueue(1, max_pending_count=3)
        calls = [queue.run_call(lambda: time.sleep(0.6), is_short=True) for _ in range(4)]
        return await asyncio.gather(*calls, return_exceptions=True)

    with ThreadPoolExecutor(1) as pool:  # other tests may have left an event loop running in this thread
        *served, late, shed = pool.submit(asyncio.run, submit_burst()).result()
    assert served == [None, None]
    assert ("too long" in str(late), "Too many" in str(shed)) == (True, True)


def test_a_bug_gives_500_and_keeps_the_message_out_of_the_log(client, caplog):
    client.service.search = lambda text, *_: int(text)
    response = client.post("/v1/search", json={"text": "something private"})
    assert (response.status_code, response.json()["error"]["code"]) == (500, "internal")
    assert "ValueError" in caplog.text and "something private" not in caplog.text + response.text


@pytest.mark.parametrize(
    "overrides",
    [{"admin_token": "short"}, {"shopper_secret": "short"}, {"origins": ("*",)}, {"origins": (f"{SHOP}; img-src *",)}],
)
def test_unsafe_settings_are_refused(overrides):
    with pytest.raises(FloorwalkerError):
        Settings(data="", **overrides)


def test_a_missing_extra_says_how_to_install_it():
    require_extra("server", "json")
    with pytest.raises(FloorwalkerError, match=r'pip install "\.\[server\]"'):
        require_extra("server", "json", "no_such_module")
