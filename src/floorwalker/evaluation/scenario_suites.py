"""Finds the scenario files under a directory, each with the catalog and the pages of its shop."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from msgspec import DecodeError, Struct, json

from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.evaluation.scenarios import Scenario, read_scenarios

_SCENARIO_FILE, _SHOP_FILE, _PAGES_DIRECTORY = "scenarios.jsonl", "shop.json", "pages"


class _ShopFile(Struct, forbid_unknown_fields=True):
    catalog: str | None = None
    demo: bool = False


class ScenarioSuite(NamedTuple):
    scenarios: list[Scenario]
    catalog: str | None  # None for the built-in demo shop
    pages: Path | None


def read_suites(directory: Path, catalog: str | None = None, languages: Collection[str] = ()) -> list[ScenarioSuite]:
    """Return a suite for each scenario file in `directory` or below it.

    Args:
        directory: Searched recursively.
        catalog: Overrides every shop file.
        languages: If not empty, only scenarios in these languages are returned.
    """
    paths = sorted(directory.rglob(_SCENARIO_FILE))
    if not paths:
        raise EvaluationError(f"{directory} is not a directory with a {_SCENARIO_FILE} in it or below it.")
    suites = []
    for path in paths:
        scenarios = [scenario for scenario in read_scenarios(path) if not languages or scenario.language in languages]
        if any(turn.is_scored for scenario in scenarios for turn in scenario.turns):
            source, pages = (
                catalog or _read_catalog_source(path.with_name(_SHOP_FILE)),
                path.with_name(_PAGES_DIRECTORY),
            )
            suites.append(ScenarioSuite(scenarios, source, pages if pages.is_dir() else None))
    if not suites:
        raise EvaluationError(f"{directory} has no scenario with a check in the languages {', '.join(languages)}.")
    return suites


def _read_catalog_source(path: Path) -> str | None:
    if not path.is_file():
        raise EvaluationError(f"Pass a CATALOG, or name one in {path}")
    try:
        shop_file = json.decode(path.read_text("utf-8-sig"), type=_ShopFile)
    except (DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise EvaluationError(f'{path}: expected {{"catalog": PATH}} in UTF-8 ({error})') from error
    if shop_file.demo == bool(shop_file.catalog):
        raise EvaluationError(f'{path}: expected either "catalog": PATH or "demo": true')
    if not shop_file.catalog:
        return None
    for directory in path.resolve().parents:
        if (catalog := directory / shop_file.catalog).exists():
            return str(catalog)
    raise EvaluationError(f"{path}: the catalog {shop_file.catalog} is not in its directory or in any above it")
