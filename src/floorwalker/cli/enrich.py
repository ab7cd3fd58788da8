"""`floorwalker enrich`: asks a language model about each listing, and writes the answers to a file."""

import math
from argparse import ArgumentParser, Namespace
from pathlib import Path

from msgspec.structs import replace

from floorwalker.catalog import read_catalog
from floorwalker.catalog.enrichment import write_entries
from floorwalker.catalog.options import resolve_options
from floorwalker.cli.catalog_arguments import add_catalog_arguments, read_options, show_progress_bar
from floorwalker.errors import FloorwalkerError
from floorwalker.llm.client import Client
from floorwalker.llm.enrichment import Enricher
from floorwalker.llm.gateway import Gateway
from floorwalker.llm.settings import MAX_DEADLINE_SECONDS, load_settings

_DEFAULT_FILE_NAME, _MAX_WORKER_COUNT = "enrichment.csv", 64


def add_arguments(parser: ArgumentParser) -> None:
    add_catalog_arguments(parser, "a shop's export")
    parser.add_argument("--workers", type=int, default=4, metavar="COUNT", help="concurrent requests (default: 4)")


def run_command(options: Namespace) -> int:
    if not 1 <= options.workers <= _MAX_WORKER_COUNT:
        raise FloorwalkerError(f"--workers must be from 1 to {_MAX_WORKER_COUNT}, not {options.workers}")
    catalog_path, catalog_options = Path(options.catalog), read_options(options)
    settings = replace(load_settings(), deadline=MAX_DEADLINE_SECONDS)
    configured_path = resolve_options(catalog_path, catalog_options).enrichment
    path = Path(configured_path or catalog_path.with_name(_DEFAULT_FILE_NAME))
    if path.suffix.lower() != ".csv":
        raise FloorwalkerError(f"The enrichment file is written as CSV, so its name must end in .csv, unlike {path}")
    if catalog_path.is_file() and not path.exists():
        write_entries(path, [])
    products = read_catalog(catalog_path, catalog_options).products
    enricher = Enricher(Gateway(Client(settings), cooldown_seconds=math.inf), path, options.workers)
    with show_progress_bar("Enriching") as progress:
        summary = enricher.enrich_products(products, progress)
    counts = f"{summary.written_count:,} rows written, {summary.retained_count:,} kept"
    print(f"{path}: {counts}. The model reported {summary.token_count:,} tokens.")
    if summary.failed_count:
        reason = summary.last_error or "the daily token budget is spent"
        raise FloorwalkerError(f"{summary.failed_count:,} products are left: {reason}. Run again to resume.")
    if not configured_path:
        print(f'To use it, pass --enrichment {path}, or put enrichment = "{path.name}" in floorwalker.toml.')
    return 0
