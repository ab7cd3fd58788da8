"""Loading, alias switches and failures. Failures are injected by a proxy in front of the real node."""

import json
import socket
import ssl
import threading
from base64 import b64encode
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

import pytest
import trustme
import urllib3
from msgspec.structs import replace

from floorwalker import Shop
from floorwalker.cli import main
from floorwalker.errors import CatalogError, UnavailableError
from floorwalker.extraction import term_ids
from floorwalker.index.opensearch import OpenSearchIndex, backend, bulk_loader, mappings, open_index
from floorwalker.index.opensearch.client import ClusterClient

SECRET = "hunter2-ü"
MESSAGES = ["a waterprof jacket", "wool, not red", "under $130", "the cheapest", "actually, leather boots in size M"]


class InterceptingProxy(ThreadingHTTPServer):
    """`meddle(path, body, send)` returns a status and a response; `send(body)` gets the real node's."""

    def __init__(self, node):
        super().__init__(("127.0.0.1", 0), InterceptingProxyHandler)
        self.node, self.requests, self.host = node, [], f"127.0.0.1:{self.server_port}"
        self.intercept = lambda path, body, send: send(body)

    def rewrite_url(self, url, scheme="http"):
        return f"{scheme}://{self.host}/{url.rpartition('/')[2]}"


class InterceptingProxyHandler(BaseHTTPRequestHandler):
    def forward_request(self):
        def send(body):
            address, headers = self.server.node + self.path, {"content-type": "application/json"}
            response = urllib3.request(self.command, address, body=body, headers=headers, timeout=60)
            return response.status, response.json()

        self.server.requests.append((self.path, self.headers["authorization"]))
        status, response = self.server.intercept(
            self.path, self.rfile.read(int(self.headers["content-length"] or 0)), send
        )
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(json.dumps(response).encode())

    do_GET = do_POST = do_PUT = do_DELETE = forward_request


@pytest.fixture
def proxy(opensearch):
    with InterceptingProxy(opensearch.split(",")[0]) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def configure_client(monkeypatch):
    for name in ("USER", "PASSWORD", "CA"):
        monkeypatch.delenv(f"FLOORWALKER_OPENSEARCH_{name}", raising=False)
    monkeypatch.setenv("FLOORWALKER_OPENSEARCH_TIMEOUT", "30")
    monkeypatch.setattr(bulk_loader, "RETRY_DELAYS_SECONDS", (0.01,) * 4)
    monkeypatch.setattr(backend, "_ALIAS_POLL_SECONDS", 0)


@pytest.fixture
def make_dead_host():
    """Makes addresses that refuse connections, or take them and never respond."""
    with ExitStack() as stack:

        def make_host(listens=False):
            server_socket = stack.enter_context(socket.socket())
            server_socket.bind(("127.0.0.1", 0))
            if listens:
                server_socket.listen()
            return f"127.0.0.1:{server_socket.getsockname()[1]}"

        yield make_host


def list_indexes(url):
    client = ClusterClient(url)
    return sorted(client.send_request("GET", f"{client.alias}*/_alias"))


def get_pages(shop):
    chat = shop.conversation()
    return [[(match.id, match.exact) for match in chat.say(text).products] for text in MESSAGES]


def test_shards_batches_and_the_order_of_the_file_change_nothing(
    index_url, make_url, load_index, products, monkeypatch
):
    monkeypatch.setattr(bulk_loader, "BATCH_SIZE", 150)
    monkeypatch.setattr(bulk_loader, "_MAX_BULK_BYTES", 100_000)
    steps = []
    load_index(url := make_url(), Random(1).sample(products, 400), progress=lambda *step: steps.append(step))
    assert steps == [(150, 400), (300, 400), (400, 400)]
    assert get_pages(Shop.open(url)) == get_pages(Shop.open(index_url))


def test_a_turn_makes_few_requests(proxy, index_url):
    shop = Shop.open(proxy.rewrite_url(index_url))
    get_pages(shop)
    proxy.requests.clear()
    decision = shop.manager.ranker.compute_posterior([], {})
    shop.index.get_facets(decision.product_keys)
    shop.index.get_product_ids(decision.product_keys.tolist())
    assert len(proxy.requests) == 1
    proxy.requests.clear()
    get_pages(shop)
    assert len(proxy.requests) <= 5 * len(MESSAGES)


def test_a_message_of_maximum_length_is_answered(index_url, products):
    random, chat = Random(2), Shop.open(index_url).conversation()
    words = " ".join(f"{p.title} {' '.join(p.features)} not, under {n} litres," for n, p in enumerate(products)).split()
    for _ in range(3):
        assert chat.say(" ".join(random.choices(words, k=400))[:2000]).products


def test_an_alias_switch_is_detected_and_keeps_the_previous_generation(make_url, load_index, products):
    load_index(url := make_url(), products[:10])
    first = open_index(url)[0]
    assert not first.is_replaced()
    load_index(url, products[10:30])
    second = open_index(url)[0]
    assert first.is_replaced() and not second.is_replaced()
    assert (len(list(first.scan_products())), len(list(second.scan_products()))) == (10, 20)

    ClusterClient(url).send_request("PUT", (unrelated_name := f"{url.rpartition('/')[2]}.floorwalker.0-notes"))
    load_index(url, products[:5])
    third = open_index(url)[0]
    assert list_indexes(url) == [unrelated_name, second.name, f"{second.name}.words", third.name, f"{third.name}.words"]
    for request in (
        lambda: first.get_frequencies([(5, 5)]),
        lambda: first.get_products([5]),
        lambda: first.suggest_spellings("jakcet"),
    ):
        with pytest.raises(UnavailableError, match="Open it again"):
            request()


def test_of_two_loads_at_once_the_later_wins(make_url, load_index, products):
    url = make_url()
    with pytest.raises(CatalogError):
        load_index(url, products[:10], progress=lambda *_: load_index(url, products[:3]))
    assert len(list(open_index(url)[0].scan_products())) == 3
    assert len(list_indexes(url)) == 2


def test_back_pressure_and_lost_responses_are_retried(proxy, make_url, load_index, products):
    def accept_first_half(body, send):
        lines = body.splitlines(keepends=True)
        status, response = send(b"".join(lines[:20]))
        return status, {"items": response["items"] + [{"create": {"status": 429}}] * (len(lines) // 2 - 10)}

    handlers = [lambda body, send: (429, {}), accept_first_half, lambda body, send: send(body) and (504, {})]
    proxy.intercept = lambda path, body, send: (
        handlers.pop(0)(body, send) if "_bulk" in path and handlers else send(body)
    )
    load_index(proxy.rewrite_url(url := make_url()), products[:30])
    assert not handlers
    assert {product.id for product in open_index(url)[0].scan_products()} == {product.id for product in products[:30]}


def test_a_load_that_fails_keeps_the_live_index(proxy, make_url, load_index, products):
    load_index(url := make_url(), products[:10])
    before = list_indexes(url)
    handlers = {
        "refused a document": lambda body, send: send(body.replace(b'"in_stock":true', b'"in_stock":7', 1)),
        "overloaded or unavailable": lambda body, send: (429, {}),
        "on every retry": lambda body, send: (200, {"items": [{"create": {"status": 429}}] * 20}),
        "holds 0 of the 20": lambda body, send: (200, {"items": [{"create": {"status": 201}}] * 20}),
    }
    for message, handler in handlers.items():
        proxy.intercept = lambda path, body, send, handler=handler: (
            handler(body, send) if "_bulk" in path else send(body)
        )
        with pytest.raises((CatalogError, UnavailableError), match=message):
            load_index(proxy.rewrite_url(url), products[:20])
        assert list_indexes(url) == before
    assert open_index(url)[0].statistics.product_count == 10


def test_a_zone_balanced_cluster_gets_a_copy_for_each_zone(opensearch, make_url, load_index, products):
    client = ClusterClient(url := make_url())
    prefix = "cluster.routing.allocation.awareness"
    balanced = {
        f"{prefix}.attributes": "zone",
        f"{prefix}.force.zone.values": "zone-0,zone-1,zone-2",
        f"{prefix}.balance": True,
    }
    client.send_request("PUT", "_cluster/settings", {"transient": balanced})
    try:
        with pytest.raises(CatalogError, match="awareness"):
            client.send_request("PUT", f"{client.alias}-unbalanced", {"settings": {"number_of_replicas": 0}})
        load_index(url, products[:10])
        index = open_index(url)[0]
        settings = client.send_request("GET", f"{index.name}/_settings")[index.name]["settings"]["index"]
        assert (settings["auto_expand_replicas"], len(list(index.scan_products()))) == ("0-2", 10)
    finally:
        client.send_request("PUT", "_cluster/settings", {"transient": dict.fromkeys(balanced)})


def test_a_name_that_is_in_other_use_is_refused(make_url, load_index, products):
    one, other = ClusterClient(one_url := make_url()), ClusterClient(other_url := make_url())
    one.send_request("PUT", one.alias, {"aliases": {other.alias: {}}})
    for url in (one_url, other_url):
        with pytest.raises(CatalogError, match="something else named"):
            load_index(url, products[:3])
        with pytest.raises(CatalogError, match="has no catalog named"):
            open_index(url)


def test_an_index_of_another_format_is_refused(index_url, monkeypatch):
    monkeypatch.setattr(backend, "get_format_key", lambda: "other")
    with pytest.raises(CatalogError, match="another version"):
        open_index(index_url)


def test_a_missing_shard_raises_an_error(make_url, remote_index):
    client = ClusterClient(make_url())
    shards = client.send_request("GET", "_cluster/health")["number_of_data_nodes"] + 1
    settings = {"number_of_shards": shards, "number_of_replicas": 0, "routing.allocation.total_shards_per_node": 1}
    client.send_request(
        "PUT", f"{client.alias}?timeout=1s", {"settings": settings, "mappings": mappings.PRODUCT_MAPPINGS}
    )
    manifest = mappings.Manifest(remote_index.statistics, b"", b"", [str(route) for route in range(20)])
    index = OpenSearchIndex(client, client.alias, manifest)
    for request in (
        lambda: index.get_frequencies([(5, 5)]),
        lambda: index.get_frequencies([(5, 9)]),
        lambda: list(index.scan_products()),
    ):
        with pytest.raises(UnavailableError):
            request()


@pytest.mark.parametrize("failure", [{"timed_out": True}, {"_shards": {"total": 3, "successful": 2, "failed": 1}}])
def test_a_partial_response_fails_the_turn_and_not_the_next(proxy, index_url, failure):
    def add_failure(path, body, send):
        status, response = send(body)
        for each in response.get("responses", []):
            each.update(failure)
        return status, response

    shop, forward = Shop.open(proxy.rewrite_url(index_url)), proxy.intercept
    proxy.intercept = add_failure
    with pytest.raises(UnavailableError, match="partial result"):
        shop.search("a red jacket")
    proxy.intercept = forward
    assert shop.search("a red jacket").products[0].exact


@pytest.mark.parametrize(("listens", "message"), [(False, "is down"), (True, "timed out")])
def test_an_unreachable_cluster_is_reported(make_dead_host, monkeypatch, listens, message):
    monkeypatch.setenv("FLOORWALKER_OPENSEARCH_TIMEOUT", "0.2")
    client = ClusterClient(f"http://{make_dead_host(listens)},{make_dead_host(listens)}/shop")
    with pytest.raises(UnavailableError, match=message):
        client.run_searches("shop", [{}])


def test_requests_fail_over_to_other_nodes(proxy, make_dead_host, index_url):
    proxy.intercept = lambda path, body, send: (503, {})
    url = index_url.replace("://", f"://{proxy.host},{make_dead_host()},")
    assert get_pages(Shop.open(url)) == get_pages(Shop.open(index_url))
    assert len(proxy.requests) == 1


def test_tls_is_verified_and_credentials_come_from_the_environment(opensearch, index_url, monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("FLOORWALKER_OPENSEARCH_USER", "clerk")
    monkeypatch.setenv("FLOORWALKER_OPENSEARCH_PASSWORD", SECRET)
    with InterceptingProxy(opensearch.split(",")[0]) as proxy, ExitStack() as stack:
        proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(proxy.shutdown)
        url = proxy.rewrite_url(index_url, "https")
        with pytest.raises(UnavailableError, match="certificate verify failed"):
            open_index(url)
        monkeypatch.setenv("FLOORWALKER_OPENSEARCH_CA", str(tmp_path / "ca.pem"))
        with pytest.raises(UnavailableError, match="mismatch"):
            open_index(url.replace("127.0.0.1", "localhost"))
        assert not proxy.requests

        assert open_index(url)[0].statistics.product_count == 400
        assert {header for _, header in proxy.requests} == {"Basic " + b64encode(f"clerk:{SECRET}".encode()).decode()}
        proxy.intercept = lambda path, body, send: (403, {"error": {"reason": f"no permissions for clerk {SECRET}"}})
        with pytest.raises(UnavailableError, match="denied access") as caught:
            open_index(url)
        assert "clerk" not in str(caught.value) and SECRET not in str(caught.value)


def test_credentials_are_not_sent_in_the_clear(monkeypatch):
    monkeypatch.setenv("FLOORWALKER_OPENSEARCH_USER", "clerk")
    with pytest.raises(CatalogError, match="only over https"):
        ClusterClient("http://localhost:9200,search.invalid:9200/shop")  # makes no connection


@pytest.mark.parametrize(
    "rest", [f"clerk:{SECRET}@host/shop", f"host/shop?key={SECRET}", f"clerk:{SECRET}/shop", "host", "host/*", "host/A"]
)
def test_a_bad_url_is_refused_and_not_repeated(rest):
    with pytest.raises(CatalogError) as caught:
        ClusterClient(f"https://{rest}")
    assert SECRET not in str(caught.value)


def test_any_url_gives_a_plain_alias_or_a_clear_error():
    random, pieces = Random(0), ["a", "9200", ":", "/", ",", ".", "*", "_", "-", "[::1]", "%2F", "\n", "é", "/shop"]
    aliases = set()
    for _ in range(3000):
        try:
            aliases.add(ClusterClient("http://" + "".join(random.choices(pieces, k=random.randint(1, 6)))).alias)
        except CatalogError as error:
            assert "\n" not in str(error)
    assert "shop" in aliases
    assert all(alias[0].isalnum() and set(alias) <= set("a920_-shop") for alias in aliases)


@pytest.mark.parametrize(("name", "given"), [("TIMEOUT", "soon"), ("TIMEOUT", "0"), ("CA", "no-such-file.pem")])
def test_a_bad_setting_is_named(monkeypatch, name, given):
    monkeypatch.setenv(f"FLOORWALKER_OPENSEARCH_{name}", given)
    with pytest.raises(CatalogError, match=f"FLOORWALKER_OPENSEARCH_{name}"):
        ClusterClient("https://localhost/shop")


def test_edge_case_products_round_trip(make_url, load_index, products):
    edge_cases = [
        replace(products[0], id='"\n{}', title="", features=[], categories=[], popularity=1e30),
        replace(products[1], description=[" ".join(f"word{number}" for number in range(20_000))]),
        replace(products[2], variants=[replace(products[2].variants[0], price=1e15)]),
    ]
    load_index(url := make_url(), edge_cases, shards=4)
    shop = Shop.open(url)
    assert shop.index.get_products([term_ids.get_product_key(product.id) for product in edge_cases]) == edge_cases
    assert len(shop.search("the cheapest").products) == 3


def test_the_command_line_loads_a_cluster_or_a_directory(make_url, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("FLOORWALKER_HOME", str(tmp_path / "home"))
    (catalog := tmp_path / "shop.csv").write_text("id,title,price\nmug,Enamel Mug,9\nlamp,Storm Lantern,30\n")
    for target in (make_url(), str(tmp_path / "index")):
        assert main(["index", str(catalog), "--to", target]) == 0
        assert "Indexed 2 products" in capsys.readouterr().out
        assert main(["ask", target, "a lanturn", "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["products"][0]["id"] == "lamp"
    assert main(["index", str(tmp_path / "index"), "--to", make_url()]) == 1
    assert "from a catalog file" in capsys.readouterr().err
