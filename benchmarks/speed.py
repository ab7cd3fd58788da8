"""Times each feature through each interface, on catalogs of several sizes, and prints Markdown tables.

    python benchmarks/speed.py DATA [--sizes 100 50000 500000 1000000]

It needs the dev extra and a quiet machine. Messages are cards' and, for other people's words, WebShop's requests.
"""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import httpx
import psutil
from catalogs import read_rows, write_catalog
from mcp import Client, StdioServerParameters

from floorwalker import Agent, Shop
from floorwalker.catalog import read_catalog
from floorwalker.dialogue.conversation import MAX_MESSAGE_LENGTH
from floorwalker.training import build_quoting_dialogues

COMMAND = [sys.executable, "-m", "floorwalker"]
CARDS = Path(__file__).parents[1] / "cards" / "apparel-c.jsonl"
PORT = 18770


def measure_seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def format_percentiles(times: Iterable[float]) -> str:
    ordered = [1000 * entry for entry in times]
    return f"{median(ordered):.2f} / {quantiles(ordered, n=20)[-1]:.1f}"


def run_command(*arguments: object) -> None:
    subprocess.run([*COMMAND, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def measure_indexing(catalog: Path) -> tuple[float, float]:
    """Return the seconds, and the peak memory in MB of the process and its workers, with shared pages counted once."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([*COMMAND, "index", str(catalog)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_full_info().pss for p in (process, *process.children())))
            process.wait(0.05 + (time.perf_counter() - start) / 30)
        except psutil.NoSuchProcess, psutil.TimeoutExpired:
            continue
    return time.perf_counter() - start, peak / 2**20


def time_agent_turns(agent: Agent, scripts: list[list[str]]) -> Iterator[float]:
    for script in scripts:
        agent.reset("")
        yield from (measure_seconds(agent.respond, "", text, turn) for turn, text in enumerate(script, 1))


def time_library_turns(shop: Shop, scripts: list[list[str]]) -> Iterator[float]:
    for script in scripts:
        conversation = shop.conversation()
        yield from (measure_seconds(conversation.say, text) for text in script)


def time_http_turns(catalog: Path, scripts: list[list[str]]) -> tuple[list[float], float]:
    """Return the turns' times, and the memory in MB that belongs to one worker alone."""
    command = [*COMMAND, "serve", str(catalog), "--port", str(PORT), "--workers", "2", "--rate-limit", "0"]
    server = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        server.stdout.readline()
        with httpx.Client(base_url=f"http://127.0.0.1:{PORT}/v1/conversations", trust_env=False, timeout=60) as client:
            times = []
            for script in scripts:
                path = f"/{client.post(str(client.base_url).rstrip('/')).json()['id']}/messages"
                times += [
                    client.post(path, json={"text": t}).raise_for_status().elapsed.total_seconds() for t in script
                ]
        memories = (worker.memory_info() for worker in server.children())
        return times, max(memory.rss - memory.shared for memory in memories) / 2**20
    finally:
        server.terminate()
        server.wait()


async def time_mcp_turns(catalog: Path, scripts: list[list[str]]) -> list[float]:
    times = []
    parameters = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp", str(catalog)], env=dict(os.environ)
    )
    async with Client(parameters) as client:
        for script in scripts:
            arguments = {}
            for text in script:
                start = time.perf_counter()
                result = await client.call_tool("ask_shop", arguments | {"message": text})
                times.append(time.perf_counter() - start)
                arguments = {"conversation": result.structured_content["conversation"]}
    return times


def measure_catalog(catalog: Path, scripts: list[list[str]], requests: list[str]) -> Iterator[tuple[str, str]]:
    indexing_seconds, memory = measure_indexing(catalog)
    yield "`index`, s", f"{indexing_seconds:.1f}"
    yield "`index`, peak MB", f"{memory:,.0f}"
    yield (
        "`ask`, whole process, s",
        f"{median(measure_seconds(run_command, 'ask', catalog, s[0], '--json') for s in scripts[:9]):.2f}",
    )
    shop = Shop.open(catalog)
    agent = Agent(shop)
    quoting = [[exchange.text for exchange in entry.exchanges] for entry in build_quoting_dialogues(shop, 300)]
    yield (
        "`Agent`, TechJam opening, ms",
        format_percentiles(time_agent_turns(agent, [script[:1] for script in quoting])),
    )
    yield "`Agent`, own words, ms", format_percentiles(time_agent_turns(agent, scripts))
    yield "Library, own words, ms", format_percentiles(time_library_turns(Shop.open(catalog), scripts))
    yield (
        "Library, WebShop requests, ms",
        format_percentiles(measure_seconds(shop.search, text) for text in requests[:300]),
    )
    long_scripts = [[text for script in scripts[start:] for text in script][:50] for start in range(0, 150, 10)]
    turns = [list(time_library_turns(Shop.open(catalog), [script])) for script in long_scripts]
    yield "5th / 50th turn, ms", " / ".join(f"{1000 * median(t[index] for t in turns):.1f}" for index in (4, 49))
    max_length_messages = [
        ". ".join(requests[start : start + 40])[:MAX_MESSAGE_LENGTH] for start in range(300, 1100, 40)
    ]
    yield "Longest message, ms", format_percentiles(measure_seconds(shop.search, text) for text in max_length_messages)
    times, memory = time_http_turns(catalog, scripts[:100])
    yield "HTTP, ms", format_percentiles(times)
    yield "A worker's own memory, MB", f"{memory:.0f}"
    yield "MCP over stdio, ms", format_percentiles(asyncio.run(time_mcp_turns(catalog, scripts[:50])))
    yield (
        "`evaluate`, TechJam shoppers, s",
        f"{measure_seconds(run_command, 'evaluate', catalog, '--shoppers', 'popular'):.1f}",
    )


def print_table(header: list[str], rows: Iterable[Iterable[str]]) -> None:
    print("\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 50_000, 500_000, 1_000_000])
    options = parser.parse_args()
    apparel = options.data / "catalogs" / "apparel.jsonl.gz"
    scripts = [[card["opening"], *(text for _, text in card["answers"])] for card in read_rows(CARDS)[:200]]
    requests = json.loads((options.data / "language" / "webshop-requests.json").read_text("utf-8"))
    random.Random(0).shuffle(requests)
    with TemporaryDirectory() as directory:
        os.environ["FLOORWALKER_HOME"] = directory
        columns = []
        for size in options.sizes:
            write_catalog(read_rows(apparel), size, catalog := Path(directory, f"{size}.jsonl"))
            columns.append(dict(measure_catalog(catalog, scripts, requests)))
            catalog.unlink()
        rows = ([name, *(column[name] for column in columns)] for name in columns[0])
        print_table(["Products", *(f"{size:,}" for size in options.sizes)], rows)

        exports = [path for path in sorted((options.data / "exports").iterdir()) if path.suffix != ".LICENSE"]
        print_table(
            ["Export", "Reading, s", "File to first reply, s"],
            (
                [
                    p.name,
                    f"{measure_seconds(read_catalog, p):.2f}",
                    f"{measure_seconds(run_command, 'ask', p, 'a gift'):.2f}",
                ]
                for p in exports
            ),
        )
        fit_seconds = measure_seconds(run_command, "fit", apparel, CARDS, "--out", Path(directory, "fitted.json"))
        print(f"`fit` on {CARDS.name}: {fit_seconds:.0f} s")


if __name__ == "__main__":
    main()
