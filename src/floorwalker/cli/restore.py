from argparse import ArgumentParser, Namespace

from floorwalker.application.backup.restore import restore_backup
from floorwalker.cli.backup import add_location_arguments, build_settings, get_catalog_directory, print_counts


def add_arguments(parser: ArgumentParser) -> None:
    add_location_arguments(parser, "a file that `floorwalker backup` wrote")
    parser.add_argument("--replace", action="store_true", help="replace rules, overrides and files that differ")


def run_command(options: Namespace) -> None:
    settings, directory = build_settings(options), get_catalog_directory(options)
    counts = restore_backup(options.archive, settings, directory, should_replace=options.replace)
    print_counts(f"Restored to {settings.data}:", counts)
