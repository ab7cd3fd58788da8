"""Serves a catalog on loopback, replays user scripts against it, and replaces the catalog halfway.

    python benchmarks/load.py CATALOG CARDS

CATALOG is JSON Lines, gzipped or not; the new export is the same without its last line. Turns are scheduled at a fixed
rate, and each is timed from its scheduled time, so a stall counts against every turn that it delays. The exit status
is 1 if a target is missed.
"""

import argparse
import asyncio
import gzip
import json
import os
import secrets
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from typing import Any

import psutil

MIN_TURNS_PER_SECOND, MAX_P99_MS, MAX_MEMORY_GROWTH = 300, 100, 1.1
WARM_UP_SECONDS, SWAP_TIMEOUT_SECONDS = 5, 180
TOKEN = secrets.token_hex()
Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


async def send_request(connection: Connection, method: str, path: str, body: object = None, header: str = "") -> bytes:
    """Write HTTP directly, because a client library would use a large share of the cores that are being measured."""
    reader, writer = connection
    data = json.dumps(body).encode() if body else b""
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\n{header}Content-Length: {len(data)}\r\n\r\n"
    writer.write(head.encode() + data)
    async with asyncio.timeout(30):
        response_head = (await reader.readuntil(b"\r\n\r\n")).lower()
        content = await reader.readexactly(int(response_head.split(b"content-length:")[1].split()[0]))
    if response_head[9:12] != b"200":
        raise ConnectionError(f"status {response_head[9:12].decode()}")
    return content


class LoadGenerator:
    def __init__(self, port: int, scripts: Iterator[list[str]], turns_per_second: float) -> None:
        self.port, self.scripts, self.turns_per_second = port, scripts, turns_per_second
        self.start_time, self.turn_numbers, self.is_stopped = time.perf_counter(), count(), False
        self.phase, self.errors = "warm-up", Counter[str]()
        self.latencies_ms: dict[str, list[float]] = {}  # by phase

    async def run_client(self) -> None:
        while not self.is_stopped:
            try:
                await self.run_conversation(next(self.scripts))
            except (OSError, asyncio.IncompleteReadError) as error:
                self.errors[repr(error)] += 1
                await asyncio.sleep(0.01)

    async def run_conversation(self, messages: list[str]) -> None:
        connection, rate = await asyncio.open_connection("127.0.0.1", self.port), self.turns_per_second
        try:
            id_ = json.loads(await send_request(connection, "POST", "/v1/conversations"))["id"]
            path = f"/v1/conversations/{id_}/messages"
            for index, text in enumerate(messages):
                due_time = self.start_time + next(self.turn_numbers) / rate if rate else time.perf_counter()
                await asyncio.sleep(due_time - time.perf_counter())
                await send_request(connection, "POST", path, {"text": text}, f"Idempotency-Key: {index}\r\n")
                self.latencies_ms.setdefault(self.phase, []).append((time.perf_counter() - due_time) * 1000)
        finally:
            connection[1].close()


async def fetch_index_name(port: int) -> str:
    connection = await asyncio.open_connection("127.0.0.1", port)
    try:
        status = await send_request(connection, "GET", "/v1/admin/status", header=f"Authorization: Bearer {TOKEN}\r\n")
        return str(json.loads(status)["catalog"])
    finally:
        connection[1].close()


def find_workers(server: psutil.Process) -> list[psutil.Process]:
    return [child for child in server.children() if "spawn_main" in " ".join(child.cmdline())] or [server]


def get_cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


async def measure_phase(
    load: LoadGenerator, workers: list[psutil.Process], seconds: float, replaced_index_name: str | None
) -> dict[str, float]:
    """Measure `load.phase` for `seconds`, or until the index called `replaced_index_name` is no longer served."""
    start_time, start_cpu_seconds = time.perf_counter(), get_cpu_seconds(workers)
    while time.perf_counter() < start_time + seconds:
        index_name = await fetch_index_name(load.port)  # polled in every phase, as a monitor would
        if replaced_index_name not in (None, index_name):
            await asyncio.sleep(2)
            break
        await asyncio.sleep(0.5)
    latencies, elapsed_seconds = load.latencies_ms[load.phase], time.perf_counter() - start_time
    percentiles, memory_usages = quantiles(latencies, n=100), [worker.memory_info() for worker in workers]
    return {
        "seconds": elapsed_seconds,
        "turns_per_second": len(latencies) / elapsed_seconds,
        "p50_ms": percentiles[49],
        "p99_ms": percentiles[98],
        "max_ms": max(latencies),
        "cpu_ms_per_turn": (get_cpu_seconds(workers) - start_cpu_seconds) * 1000 / len(latencies),
        "worker_resident_mb": max(usage.rss for usage in memory_usages) / 2**20,
        # Without the pages of mapped files, such as the index, which all workers share.
        "worker_own_mb": max(usage.rss - getattr(usage, "shared", 0) for usage in memory_usages) / 2**20,
    }


async def run_benchmark(
    options: argparse.Namespace, port: int, server: psutil.Process, catalog: Path
) -> dict[str, Any]:
    cards = [json.loads(line) for line in options.cards.read_text("utf-8").splitlines()]
    scripts = [[card["opening"], *(text for _, text in card["answers"]), card.get("change")] for card in cards]
    initial_index_name = await fetch_index_name(port)
    await asyncio.sleep(2)  # for the other workers to start
    load = LoadGenerator(port, cycle([list(filter(None, script)) for script in scripts]), options.rate)
    clients = [asyncio.create_task(load.run_client()) for _ in range(options.connections)]
    await asyncio.sleep(WARM_UP_SECONDS)
    phases, workers = {}, find_workers(server)
    for phase in ("steady", "swap", "after") if options.swap else ("steady",):
        load.phase = phase
        if phase == "swap":
            catalog.with_suffix(".next").replace(catalog)
            phases[phase] = await measure_phase(load, workers, SWAP_TIMEOUT_SECONDS, initial_index_name)
        else:
            phases[phase] = await measure_phase(load, workers, options.seconds, None)
    load.is_stopped = True
    await asyncio.gather(*clients)
    own_memory = [metrics["worker_own_mb"] for metrics in phases.values()]
    targets_met = {
        "rate": all(metrics["turns_per_second"] >= MIN_TURNS_PER_SECOND for metrics in phases.values()),
        "p99": all(metrics["p99_ms"] < MAX_P99_MS for metrics in phases.values()),
        "no errors": not load.errors,
        "flat memory": own_memory[-1] <= own_memory[0] * MAX_MEMORY_GROWTH,
    } | ({"swapped": await fetch_index_name(port) != initial_index_name} if options.swap else {})
    rounded = {phase: {name: round(value, 2) for name, value in metrics.items()} for phase, metrics in phases.items()}
    return rounded | {"errors": load.errors, "met": targets_met}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("catalog", type=Path)
    parser.add_argument("cards", type=Path)
    parser.add_argument("--rate", type=float, default=302, help="turns a second; 0 sends as fast as they are answered")
    parser.add_argument("--seconds", type=float, default=60, help="before the swap, and again after it")
    parser.add_argument("--workers", default="2")
    parser.add_argument("--connections", type=int, default=16)
    parser.add_argument("--store", default="", help="a Valkey or Redis URL")
    parser.add_argument("--no-swap", dest="swap", action="store_false")
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        catalog, data = Path(directory, "catalog.jsonl"), options.catalog.read_bytes()
        data = gzip.decompress(data) if options.catalog.suffix == ".gz" else data
        catalog.write_bytes(data)
        catalog.with_suffix(".next").write_bytes(data[: data.rstrip().rindex(b"\n") + 1])
        command = [sys.executable, "-m", "floorwalker", "serve", str(catalog), "--port", "0", "--store", options.store]
        command += ["--workers", options.workers, "--rate-limit", str(10**9)]
        environment = os.environ | {"FLOORWALKER_HOME": directory, "FLOORWALKER_ADMIN_TOKEN": TOKEN}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                if not (server.stdout and (announcement := server.stdout.readline())):
                    return 1
                port = int(announcement.rpartition(":")[2])
                result = asyncio.run(run_benchmark(options, port, psutil.Process(server.pid), catalog))
            finally:
                server.terminate()
    print(json.dumps(result, indent=2))
    return 0 if all(result["met"].values()) else 1


if __name__ == "__main__":
    sys.exit(main())
