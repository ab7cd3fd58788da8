"""Times suggestions and faceted searches in one process, beside a BM25 keyword query, and prints a Markdown table.

    python benchmarks/search.py CATALOG QUERIES [--size 1000000] [--no-baseline]

CATALOG is in the TechJam format, and QUERIES has one query on each line. The baseline needs the bench extra.
Times are process CPU time. Each query runs once, and those of the warm-up are not timed.
"""

import argparse
import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import numpy as np
from catalogs import read_rows, write_catalog

from floorwalker import Shop

FACETS = ["category", "brand", "product_type", "color", "rating"]
WARM_UP_COUNT, QUERY_COUNT = 30, 500


def build_keyword_baseline(rows: list[dict]) -> Callable[[str], object]:
    """Return a search for the top 10 by BM25 on the name (title, brand, two categories) plus BM25 on the listing."""
    import bm25s
    import Stemmer

    tokenize = partial(bm25s.tokenize, stemmer=Stemmer.Stemmer("english"), return_ids=False, show_progress=False)
    names = [" ".join([row["title"], row["store"] or "", *row["categories"][-2:]]) for row in rows]
    listings = [
        " ".join([name, *row["features"], *row["description"], *map(str, row["details"].values())])
        for name, row in zip(names, rows, strict=True)
    ]
    indexes = [bm25s.BM25(), bm25s.BM25()]
    for index, texts in zip(indexes, (names, listings), strict=True):
        index.index(tokenize(texts), show_progress=False)

    def search_keywords(query: str) -> object:
        tokens = tokenize([query])[0] or ["none"]
        scores = sum(index.get_scores(tokens) for index in indexes)
        scores = scores / max(scores.max(), 1e-9)
        top = np.argpartition(-scores, 10)[:10]
        return top[np.argsort(-scores[top])]

    return search_keywords


def print_times(name: str, function: Callable[[str], object], texts: list[str]) -> None:
    times_ms = []
    for text in texts:
        start = time.process_time()
        function(text)
        times_ms.append(1000 * (time.process_time() - start))
    timed = times_ms[WARM_UP_COUNT:]
    print(f"| {name} | {len(timed)} | {median(timed):.2f} | {quantiles(timed, n=20)[-1]:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--size", type=int, help="recombine the catalog's listings into this many")
    parser.add_argument("--no-baseline", action="store_true")
    options = parser.parse_args()
    generator = random.Random(0)
    queries = list(dict.fromkeys(filter(None, options.queries.read_text("utf-8").splitlines())))
    queries = generator.sample(queries, min(len(queries), WARM_UP_COUNT + QUERY_COUNT))
    prefixes = list(dict.fromkeys(query[: generator.randint(1, 20)] for query in queries))
    with TemporaryDirectory() as directory:
        path = Path(directory, "catalog.jsonl") if options.size else options.catalog
        if options.size:
            write_catalog(read_rows(options.catalog), options.size, path)
        shop = Shop.open(path)
        print(f"| {shop.index.statistics.product_count:,} products | Calls | p50 (ms) | p95 (ms) |\n|---|---|---|---|")
        print_times("Suggestion", shop.suggest_queries, prefixes)
        print_times("Search with five facets", partial(shop.find_products, facets=FACETS), queries)
        if not options.no_baseline:
            print_times("BM25 keyword query", build_keyword_baseline(read_rows(path)), queries)


if __name__ == "__main__":
    main()
