from argparse import ArgumentParser, Namespace
from pathlib import Path

from floorwalker.cli.catalog_arguments import show_progress_bar
from floorwalker.techjam.download import OFFICIAL_SHA256, OFFICIAL_URL, download_catalog


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("what", choices=["techjam"])
    parser.add_argument(
        "--to", type=Path, default=Path("catalog.jsonl.gz"), metavar="FILE", help="default: %(default)s"
    )
    parser.add_argument("--url", default=OFFICIAL_URL, help="a mirror to get it from")
    parser.add_argument("--sha256", default=OFFICIAL_SHA256, help="the checksum to expect")


def run_command(options: Namespace) -> None:
    with show_progress_bar("Downloading") as progress:
        print(
            f"{download_catalog(options.to, options.url, options.sha256, progress)} is ready, with the right checksum."
        )
