"""The arguments that name a catalog and say how to read it."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from msgspec import structs

from floorwalker.catalog import ReadOptions
from floorwalker.catalog.shop_details import Contact, ShopDetails
from floorwalker.index.protocol import Progress
from floorwalker.shop import Shop

if TYPE_CHECKING:
    import rich.progress


def parse_pair(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not (name and sign):
        raise ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name, value


def add_catalog_arguments(
    parser: ArgumentParser, catalog_help: str = "a shop's export, or an index directory", *, is_optional: bool = False
) -> None:
    """Add CATALOG, described by `catalog_help` and required unless `is_optional`, and its options to `parser`."""
    parser.add_argument("catalog", nargs="?" if is_optional else None, metavar="CATALOG", help=catalog_help)
    group = parser.add_argument_group("reading the catalog")
    group.add_argument(
        "--map", action="append", type=parse_pair, default=[], metavar="NAME=COLUMN", help="name a column"
    )
    group.add_argument("--shop-url", metavar="URL", help="the shop's address, to make links from handles")
    group.add_argument("--sales", metavar="FILE", help="a table of units sold, for popularity")
    group.add_argument(
        "--tag", dest="tags", action="append", default=[], help="a tag that shoppers may see; * matches any text"
    )
    group.add_argument("--inventory", metavar="FILE", help="Shopify's inventory CSV, for stock quantities")
    group.add_argument("--enrichment", metavar="FILE", help="the file of `floorwalker enrich`, which only ranks")
    group.add_argument("--date-order", choices=("dmy", "mdy"), help="the order in ambiguous dates")
    group.add_argument("--encoding", help="the file's text encoding, such as cp1252")
    group.add_argument("--decimal", choices=".,", help="the decimal separator of ambiguous prices")
    group.add_argument("--currency", metavar="CODE", help="the currency of prices that name none")
    group.add_argument("--language", metavar="CODE", help="the language of the listings; by default it is detected")
    group.add_argument("--sheet", help="the sheet of a workbook")
    group.add_argument("--config", metavar="FILE", help="by default, floorwalker.toml beside the catalog")
    group.add_argument("--lexicon", metavar="FILE", help="the shop's own words")
    group.add_argument("--weights", metavar="FILE", help="weights from `floorwalker fit`")
    add = parser.add_argument_group("answering questions about the shop").add_argument
    add("--pages", metavar="DIRECTORY", help="the shop's delivery, returns and other pages: Markdown, HTML or text")
    add("--pages-url", metavar="URL", help="where those pages are published, for links")
    for name in Contact.__struct_fields__:
        add(f"--contact-{name}", metavar=name.upper(), help="for shoppers who need a person")
    parser.add_argument("--semantic", action="store_true", help="add evidence from local embeddings")
    parser.add_argument(
        "--semantic-model", metavar="NAME", help="the same, with another model: a hub name or a directory"
    )


def read_options(options: Namespace) -> ReadOptions:
    given = {name: getattr(options, name) for name in ReadOptions.__struct_fields__ if name not in ("columns", "types")}
    given["tags"] = tuple(options.tags)  # an empty list would differ from the default
    return ReadOptions(columns=dict(options.map), **given)


def read_details(options: Namespace) -> ShopDetails:
    contact = Contact(*(getattr(options, f"contact_{name}") for name in Contact.__struct_fields__))
    return ShopDetails(options.pages, options.pages_url, contact)


def open_shop(options: Namespace) -> Shop:
    with show_progress_bar("Indexing") as progress:
        return Shop.open(
            options.catalog,
            read_options(options),
            lexicon=options.lexicon,
            weights=options.weights,
            semantic=options.semantic_model or options.semantic,
            progress=progress,
            **structs.asdict(read_details(options)),
        )


@contextmanager
def show_progress_bar(title: str) -> Iterator[Progress | None]:
    """A bar that appears, on a terminal, once there is progress to report."""
    if not sys.stderr.isatty():
        yield None
        return
    with ExitStack() as stack:

        @cache
        def start_bar() -> rich.progress.Progress:
            from rich import console, progress

            display = stack.enter_context(
                progress.Progress(console=console.Console(stderr=True), transient=True, auto_refresh=False)
            )
            display.add_task(title)
            return display

        yield lambda done, total: start_bar().update(
            start_bar().task_ids[0], completed=done, total=total or None, refresh=True
        )
