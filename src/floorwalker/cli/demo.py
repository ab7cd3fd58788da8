import secrets
from argparse import ArgumentParser, Namespace
from pathlib import Path

from floorwalker import demo
from floorwalker.application.catalog_sync.source import Source
from floorwalker.application.settings import DEFAULT_PORT
from floorwalker.catalog import ReadOptions
from floorwalker.catalog.shop_details import ShopDetails
from floorwalker.cli import serve
from floorwalker.cli.chat import run_chat_loop
from floorwalker.paths import get_cache_directory, hash_files


def add_arguments(parser: ArgumentParser) -> None:
    serve.add_address_arguments(parser, None, f"default {DEFAULT_PORT}, or any free one if that is taken")
    parser.add_argument("--terminal", action="store_true", help="chat here, in place of serving the web chat")


def run_command(options: Namespace) -> None:
    source = get_demo_source()
    if options.terminal:
        print(f"{demo.NAME}. Try: “{demo.EXAMPLES[0]}”")
        run_chat_loop(source.open_shop())
    else:
        serve.start_server(
            source, options, default_token=secrets.token_urlsafe(16), name=demo.NAME, examples=demo.EXAMPLES, panel=True
        )


def get_demo_source() -> Source:
    """Return the catalog and the options of the demo shop."""
    return Source(str(_get_demo_catalog()), ReadOptions(tags=("*",)), details=ShopDetails(str(demo.PAGES_DIRECTORY)))


def _get_demo_catalog() -> Path:
    """Return the path of the demo catalog, which is written once for each version of its generator."""
    source_files = sorted(path for path in Path(demo.__file__).parent.iterdir() if path.is_file())
    path = get_cache_directory() / "demo" / hash_files(source_files)[:12] / "products.csv"
    if not path.exists():
        demo.write_demo(path)
    return path
