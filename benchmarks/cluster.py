"""Compares two OpenSearch nodes on loopback with the embedded index, then kills one node, and then the other.

    python benchmarks/cluster.py CATALOG CARDS

It starts and stops its own nodes, with .ci/opensearch. It exits with 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, median

import msgspec
import psutil

from floorwalker import Agent, Shop
from floorwalker.errors import UnavailableError
from floorwalker.evaluation.agent_runner import run_episode
from floorwalker.evaluation.simulators import Card, read_cards
from floorwalker.index.opensearch import OpenSearchIndex, publish_index

SCRIPT, PORT = Path(__file__).parents[1] / ".ci" / "opensearch", 19400
MAX_SCORE_GAP, MAX_MEDIAN_MS = 0.01, 50
CHAT_COUNT = 40
type Page = list[str]


def run_node_script(*arguments: str) -> str:
    environment = os.environ | {"OPENSEARCH_PORT": str(PORT)}
    return subprocess.check_output([SCRIPT, *arguments], env=environment, text=True).strip()


def get_node_cpu_seconds() -> float:
    """Return the nodes' CPU time so far, without the JVM's compiler threads, which are busy only at first."""
    nodes = [p for p in psutil.process_iter(["cmdline"]) if f"cluster-{PORT}/" in " ".join(p.info["cmdline"] or ())]
    total = sum(sum(process.cpu_times()[:2]) for process in nodes)
    for process in nodes:
        for thread in process.threads():
            name = Path(f"/proc/{process.pid}/task/{thread.id}/comm")
            total -= thread.user_time + thread.system_time if name.exists() and "Compiler" in name.read_text() else 0
    return total


def load_products(url: str, source: Shop, product_count: int) -> Shop:
    """Index the first `product_count` products of `source` at `url`, print the cost, and open that index."""
    products = list(source.index.scan_products())[:product_count]
    start, node_start, own_start = time.perf_counter(), get_node_cpu_seconds(), time.process_time()
    publish_index(url, products, source.manager.lexicon, msgspec.msgpack.encode(source.manager.weights))
    seconds, own_seconds = time.perf_counter() - start, time.process_time() - own_start
    node_seconds, shop = get_node_cpu_seconds() - node_start, Shop.open(url)
    assert isinstance(shop.index, OpenSearchIndex)
    store = shop.index.client.send_request("GET", f"{shop.index.name}*/_stats/store")["_all"]["primaries"]["store"]
    print(
        f"Loaded {product_count:,} products in {seconds:.0f} s, with {own_seconds:.0f} s of CPU here and "
        f"{node_seconds:.0f} on the nodes; one copy takes {store['size_in_bytes'] / 1e6:.0f} MB"
    )
    return shop


def get_request_count(shop: Shop) -> int:
    return shop.index.client.request_count if isinstance(shop.index, OpenSearchIndex) else 0


def measure_turns(title: str, shop: Shop, run_turns: Callable[[Shop], list[float]]) -> float:
    """Print the cost of a turn, and return the median of the latencies that `run_turns(shop)` returns."""
    node_start, own_start, first_request = get_node_cpu_seconds(), time.process_time(), get_request_count(shop)
    latencies = sorted(run_turns(shop))
    request_count, turn_count = get_request_count(shop) - first_request, len(latencies)
    own_ms = 1000 * (time.process_time() - own_start) / turn_count
    node_ms = 1000 * (get_node_cpu_seconds() - node_start) / turn_count
    print(
        f"{title}: median {median(latencies):.1f} ms, p95 {latencies[turn_count * 95 // 100]:.1f} ms; a turn makes "
        f"{request_count / turn_count:.1f} requests and takes {own_ms:.1f} ms of CPU here, {node_ms:.1f} on the nodes"
    )
    return median(latencies)


def run_chats(shop: Shop, cards: Sequence[Card]) -> list[tuple[Page | None, float]]:
    """Return each turn's page, or None where it failed, and its latency in milliseconds."""
    turns: list[tuple[Page | None, float]] = []
    for card in cards:
        conversation = shop.conversation()
        for text in (card.opening, *(answer for _, answer in card.answers)):
            start = time.perf_counter()
            try:
                page = [match.id for match in conversation.say(text).products]
            except UnavailableError:
                page = None
            turns.append((page, 1000 * (time.perf_counter() - start)))
    return turns


def compare_backends(embedded: Shop, url: str, cards: Sequence[Card], product_ids: set[str]) -> bool:
    """Return True if the index at `url` meets the targets for score and latency."""
    scores = []

    def run_episodes(shop: Shop) -> list[float]:
        agent = Agent(shop, shopper_model="off")
        episodes = [run_episode(agent, card, str(index), product_ids) for index, card in enumerate(cards)]
        scores.append(fmean(episode.score for episode in episodes))
        return [turn.latency_ms for episode in episodes for turn in episode.turns]

    measure_turns("Agent, embedded", embedded, run_episodes)
    median_ms = measure_turns("Agent, OpenSearch", Shop.open(url), run_episodes)
    print(f"Score on {len(cards)} cards: embedded {scores[0]:.4f}, OpenSearch {scores[1]:.4f}")
    return abs(scores[0] - scores[1]) <= MAX_SCORE_GAP and median_ms < MAX_MEDIAN_MS


def check_failover(url: str, cards: Sequence[Card]) -> bool:
    """Kill node 0 first. It is the cluster manager and the other cannot elect itself, so that is the worse case."""
    start = time.perf_counter()
    expected = [page for page, _ in run_chats(Shop.open(url), cards)]
    with ThreadPoolExecutor() as executor:
        future = executor.submit(run_chats, Shop.open(url), cards)
        time.sleep((time.perf_counter() - start) / 4)
        run_node_script("kill", "0")
        was_running = not future.done()
    turns = future.result() + run_chats(Shop.open(url), cards)  # a server that starts afterwards must work too
    equal_count = sum(page is not None and page == other for (page, _), other in zip(turns, expected * 2, strict=True))
    max_ms = max(ms for _, ms in turns)
    print(f"One node killed: {equal_count} of {len(turns)} pages as before; slowest turn {max_ms:.0f} ms")

    shop = Shop.open(url)
    run_node_script("kill", "1")
    turns = run_chats(shop, cards[:5])
    refused_count = sum(page is None for page, _ in turns)
    print(f"Both killed: {refused_count} of {len(turns)} turns refused; slowest {max(ms for _, ms in turns):.0f} ms")
    return was_running and equal_count == 2 * len(expected) and refused_count == len(turns)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalog", type=Path)
    parser.add_argument("cards", type=Path)
    parser.add_argument("--count", type=int, default=200, help="the maximum number of cards")
    options = parser.parse_args()
    embedded = Shop.open(options.catalog)
    product_ids = {product.id for product in embedded.index.scan_products()}
    cards = read_cards(options.cards, product_ids)[: options.count]
    try:
        address = run_node_script("start", "2")
        load_products(url := f"{address}/whole", embedded, len(product_ids))
        tenth = load_products(f"{address}/tenth", embedded, -(-len(product_ids) // 10))
        run_chats(Shop.open(url), cards[-CHAT_COUNT:])  # warms up the JVMs
        meets_targets = compare_backends(embedded, url, cards, product_ids)
        for title, shop in (("Chat, OpenSearch", Shop.open(url)), ("Chat, a tenth of the catalog", tenth)):
            measure_turns(title, shop, lambda shop: [ms for _, ms in run_chats(shop, cards[:CHAT_COUNT])])
        fails_over = check_failover(url, cards[:CHAT_COUNT])
    finally:
        run_node_script("stop")
    print(f"Load average: {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")
    return 0 if meets_targets and fails_over else 1


if __name__ == "__main__":
    sys.exit(main())
