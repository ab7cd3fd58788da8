import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

import msgspec

from floorwalker.catalog import get_shop_files, read_catalog
from floorwalker.cli.catalog_arguments import add_catalog_arguments, open_shop, read_options, show_progress_bar
from floorwalker.errors import CatalogError
from floorwalker.gc_control import disable_gc
from floorwalker.index import CatalogStatistics
from floorwalker.lexicon import load_lexicon
from floorwalker.lexicon.language_detection import select_catalog_language
from floorwalker.ranking import load_shipped_weights, load_weights

_MAX_SHARD_COUNT = 1024


def add_arguments(parser: ArgumentParser) -> None:
    add_catalog_arguments(parser)
    parser.add_argument(
        "--to",
        metavar="DIRECTORY|URL",
        help="an index directory, or an OpenSearch URL like https://host:9200/shop, to open without the catalog",
    )
    parser.add_argument(
        "--shards", type=_parse_shard_count, metavar="N", help="on OpenSearch; by default, from the catalog's size"
    )


def run_command(options: Namespace) -> None:
    start = time.perf_counter()
    statistics = _publish_to_opensearch(options) if "://" in (options.to or "") else _build_embedded_index(options)
    seconds = time.perf_counter() - start
    print(f"Indexed {statistics.product_count:,} products ({statistics.variant_count:,} variants) in {seconds:.1f} s.")


def _build_embedded_index(options: Namespace) -> CatalogStatistics:
    if options.shards:
        raise CatalogError("--shards needs --to with an OpenSearch URL.")
    shop = open_shop(options)
    if options.to:
        shop.save(options.to)
    return shop.index.statistics


def _publish_to_opensearch(options: Namespace) -> CatalogStatistics:
    """Builds no embedded index, which a catalog of this size may not fit."""
    from floorwalker.index.opensearch import publish_index

    path, catalog_options = Path(options.catalog), read_options(options)
    if options.semantic or options.semantic_model:
        raise CatalogError("Embeddings are not stored on OpenSearch. Leave out --semantic.")
    if path.is_dir() or "://" in options.catalog:
        raise CatalogError("An index on OpenSearch is built from a catalog file, not from another index.")
    files = get_shop_files(path, catalog_options)
    lexicon_path = Path(options.lexicon) if options.lexicon else files.get("lexicon")
    english = load_lexicon(lexicon_path)
    weights_path = options.weights or files.get("weights")
    weights = msgspec.msgpack.encode(load_weights(Path(weights_path)) if weights_path else load_shipped_weights())
    with disable_gc():
        products = read_catalog(path, catalog_options).products
    lexicon = load_lexicon(lexicon_path, select_catalog_language(path, catalog_options, products, english))
    with show_progress_bar("Indexing") as progress:
        return publish_index(options.to, products, lexicon, weights, shards=options.shards, progress=progress)


def _parse_shard_count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= _MAX_SHARD_COUNT):
        raise ArgumentTypeError(f"expected an integer from 1 to {_MAX_SHARD_COUNT:,}")
    return int(text)
