"""Times starts, turns and overrides beside a BM25 keyword index, in one run, and prints a Markdown table.

    python benchmarks/ratios.py CATALOG QUERIES

CATALOG is uncompressed, in the TechJam format, and QUERIES has one query on each line. It needs the bench extra.
CPU times include child processes. Turns on the two shops alternate, so that a change of load affects both.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import batched
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from catalogs import read_rows
from search import build_keyword_baseline

from floorwalker import Shop
from floorwalker.application.schemas import Change
from floorwalker.application.service import Service
from floorwalker.application.settings import Settings

OVERRIDE_COUNT, CHANGES_PER_CALL, EDITED_SHARE = 50_000, 5000, 0.01


def measure_call[T](name: str, function: Callable[[], T]) -> T:
    """Print the CPU and wall time of `function`, and return its result."""
    cpu_start, wall_start = sum(os.times()[:4]), time.perf_counter()
    result = function()
    print(
        f"| {name} | {sum(os.times()[:4]) - cpu_start:.2f} s | {time.perf_counter() - wall_start:.2f} s |", flush=True
    )
    return result


def open_in_new_process(catalog: Path) -> None:
    code = "import sys; from floorwalker import Shop; Shop.open(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, catalog], check=True)


def print_medians(searches: dict[str, Callable[[str], object]], queries: list[str]) -> None:
    times_ms: dict[str, list[float]] = {name: [] for name in searches}
    for batch in batched(queries, 20, strict=False):
        for name in random.sample(list(searches), len(searches)):
            for query in batch:
                start = time.process_time()
                searches[name](query)
                times_ms[name].append(1000 * (time.process_time() - start))
    for name, times in times_ms.items():
        print(f"| {name}, median | {median(times):.2f} ms | |", flush=True)


def apply_overrides(service: Service, rows: list[dict]) -> Shop:
    generator = random.Random(0)
    for batch in batched(rows[:OVERRIDE_COUNT], CHANGES_PER_CALL, strict=False):
        offers = ((row["parent_asin"], generator.randint(5, 500), generator.random() < 0.9) for row in batch)
        service.apply_changes([Change(id_, price=price, in_stock=in_stock) for id_, price, in_stock in offers])
    return service.shop


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Path)
    parser.add_argument("queries", type=Path)
    options = parser.parse_args()
    catalog, queries = options.catalog, options.queries.read_text("utf-8").splitlines()
    print("| | CPU | Wall |\n|---|---|---|")
    with TemporaryDirectory() as directory:
        os.environ["FLOORWALKER_HOME"] = directory
        search_keywords = measure_call("Keyword: start", lambda: build_keyword_baseline(read_rows(catalog)))
        measure_call("First start", partial(open_in_new_process, catalog))
        measure_call("Later start", partial(open_in_new_process, catalog))

        rows, edited = read_rows(catalog), Path(directory, "edited.jsonl")
        for row in random.Random(0).sample(rows, int(EDITED_SHARE * len(rows))):
            row["title"] += " New Season"
        edited.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        measure_call("Start after 1% of the titles change", partial(open_in_new_process, edited))

        service = Service(Shop.open(catalog), Settings(data=directory))
        measure_call(f"Overriding {len(rows[:OVERRIDE_COUNT]):,} products", partial(apply_overrides, service, rows))
        service.apply_changes([Change(rows[0]["parent_asin"], price=1)])
        overridden = measure_call("A worker's reload after one more change", lambda: service.shop)
        searches = {"Turn": Shop.open(catalog).search, "Turn with the overrides": overridden.search}
        print_medians({"Keyword: query": search_keywords, **searches}, queries)
        service.close()


if __name__ == "__main__":
    main()
