import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

import msgspec

from floorwalker.catalog import Report, advice, format_warnings, read_catalog
from floorwalker.cli.catalog_arguments import add_catalog_arguments, open_shop, read_options
from floorwalker.errors import CatalogError, strip_control_characters
from floorwalker.extraction.term_ids import PRODUCT_TYPE
from floorwalker.taxonomy.report import TypeSummary, summarize_types

_MAX_LABEL_COUNT, _MAX_TYPE_COUNT = 8, 40


def add_arguments(parser: ArgumentParser) -> None:
    add_catalog_arguments(parser, "a shop's export")
    parser.add_argument("--json", action="store_true", help="print the report as JSON, with every row number")


def run_command(options: Namespace) -> None:
    if "://" in options.catalog or Path(options.catalog).is_dir():
        raise CatalogError(f"inspect expects an export file, but {options.catalog} is a directory or a URL.")
    catalog = read_catalog(Path(options.catalog), read_options(options))
    statistics = open_shop(options).index.statistics
    askable = {name: labels[:_MAX_LABEL_COUNT] for name, labels in statistics.attributes.items() if len(labels) > 1}
    askable.pop(PRODUCT_TYPE, None)
    types = summarize_types(catalog.products, statistics.language)
    if options.json:
        extra_keys = {
            "attributes": askable,
            "language": statistics.language,
            "types": msgspec.to_builtins(types),
            "advice": advice(catalog),
        }
        print(json.dumps(msgspec.to_builtins(catalog.report) | extra_keys, indent=2))
    else:
        lines = _format_report(catalog.report, statistics.locale.name, askable, types, advice(catalog))
        print("\n".join(map(strip_control_characters, lines)))


def _format_report(
    report: Report, language_name: str, askable: dict[str, list[str]], types: list[TypeSummary], suggestions: list[str]
) -> Iterator[str]:
    unknown = f", {report.unknown_stock_count:,} with unknown stock" if report.unknown_stock_count else ""
    stock = f"{report.in_stock:,} in stock{unknown}"
    yield f"Format: {report.format}"
    yield f"Analyzed as: {language_name} (change it with --language)"
    yield f"{report.products:,} published products ({stock}), {report.variants:,} variants"
    sections = {
        "Columns used": [f"{column} → {field}" for column, field in report.used.items()],
        "Columns ignored, which stay private unless you name them with --map": report.ignored,
        "Warnings": format_warnings(report),
        "Product types (correct them under [types] in floorwalker.toml)": list(_format_types(types)),
        "It can ask about": [f"{name}: {' · '.join(labels[:5])}" for name, labels in list(askable.items())[:25]],
        "What would most improve the catalog": suggestions,
    }
    for title, entries in sections.items():
        if entries:
            yield from ("", f"{title}:", *(f"  {entry}" for entry in entries))


def _format_types(types: list[TypeSummary]) -> Iterator[str]:
    for summary in types[:_MAX_TYPE_COUNT]:
        categories = f" in {' · '.join(summary.categories)}" if summary.categories else ""
        lead = "least sure" if summary.type else "such as"
        example = f"{lead}: {summary.least_sure_title[:60]} [{summary.least_sure_id}]"
        yield f"{summary.type or 'no type'}: {summary.listings:,}{categories}; {example}"
    if len(types) > _MAX_TYPE_COUNT:
        yield f"and {len(types) - _MAX_TYPE_COUNT:,} more, which --json lists"
