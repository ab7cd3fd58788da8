import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from floorwalker.answering.pages.reader import SUFFIXES
from floorwalker.application.backup.archive import Counts, write_backup
from floorwalker.application.settings import STORE_VARIABLE, Settings
from floorwalker.catalog import ReadOptions
from floorwalker.catalog.options import find_config_path, get_shop_files, resolve_details, resolve_options
from floorwalker.catalog.shop_details import ShopDetails
from floorwalker.errors import strip_control_characters
from floorwalker.events.paths import get_shop_directory, is_url


def add_arguments(parser: ArgumentParser) -> None:
    add_location_arguments(parser, "the archive to write")
    for name in ("config", "lexicon", "weights", "pages"):
        parser.add_argument(f"--{name}", metavar="PATH", help="if it is given to `serve`")


def add_location_arguments(parser: ArgumentParser, archive_help: str) -> None:
    """Add the arguments that say where a shop's data is, and ARCHIVE with `archive_help`, to `parser`."""
    add = parser.add_argument
    add("catalog", metavar="CATALOG", help="as given to `serve`")
    add("archive", metavar="ARCHIVE", type=Path, help=archive_help)
    add("--data", metavar="DIRECTORY", help="if it is given to `serve`")
    add("--store", metavar="URL", default=os.environ.get(STORE_VARIABLE), help="if it is given to `serve`")


def run_command(options: Namespace) -> None:
    counts = write_backup(options.archive, build_settings(options), _list_files(options))
    print_counts(f"Wrote {options.archive}:", counts)


def build_settings(options: Namespace) -> Settings:
    """Return the data directory and the store that the parsed `options` name."""
    return Settings(data=options.data or str(get_shop_directory(options.catalog)), store=options.store or None)


def get_catalog_directory(options: Namespace) -> Path:
    """Return the directory to which the archive's file names are relative."""
    return (Path() if is_url(options.catalog) else Path(options.catalog).parent).absolute()


def print_counts(heading: str, counts: Counts) -> None:
    """Print `heading`, and then `counts` with one line for each file."""
    summary = f"{heading} {counts.record_count:,} records, {counts.event_count:,} events, {len(counts.files):,} files"
    print(*map(strip_control_characters, [summary, *(f"  {name}" for name in counts.files)]), sep="\n")


def _list_files(options: Namespace) -> dict[str, Path]:
    """Return the config file, lexicon, weights, enrichment file and pages by their names in the archive."""
    catalog, read_options = Path(options.catalog), ReadOptions(config=options.config)
    configured = get_shop_files(catalog, read_options)
    paths: list[Path | str | None] = [find_config_path(catalog, read_options)]
    paths += [getattr(options, name) or configured.get(name) for name in ("lexicon", "weights")]
    paths += [resolve_options(catalog, read_options).enrichment]
    paths += [resolve_details(catalog, read_options, ShopDetails(options.pages)).pages]
    directory, files = get_catalog_directory(options), dict[str, Path]()
    for path in (Path(os.path.normpath(Path(each).absolute())) for each in paths if each):
        root = directory if path.is_relative_to(directory) else path.parent
        members = path.rglob("*") if path.is_dir() else ()
        pages = [each for each in members if each.suffix.lower() in SUFFIXES and each.is_file()]
        files |= {each.relative_to(root).as_posix(): each for each in (sorted(pages) if path.is_dir() else [path])}
    return files
