import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

quality = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "quality.py")))
COMMAND = "`floorwalker evaluate $DATA/catalog.jsonl --shoppers uniform --count 8 --agent oracle`"


@pytest.fixture
def bench(catalog, tmp_path):
    def run_bench(value, *options, figure="score"):
        page = tmp_path / "page.md"
        page.write_text(f"{quality.HEADER}\n|---|\n| Oracle | {figure} | {value} | 0.01 | {COMMAND} |\n\n| Other |\n")
        return quality.main([str(catalog.parent), "--page", str(page), *options])

    return run_bench


@pytest.mark.parametrize(("value", "status"), [("1.000", 0), ("0.99", 0), ("0.98", 1), ("1.02", 1), ("?", 1)])
def test_drift_in_either_direction_fails(bench, value, status):
    assert bench(value) == status


def test_table_option_prints_rows_with_measured_values(bench, capsys):
    assert bench("?", "--table") == 0
    assert capsys.readouterr().out.splitlines()[2] == f"| Oracle | score | 1.000 | 0.01 | {COMMAND} |"


def test_unknown_figure_is_an_error(bench):
    with pytest.raises(SystemExit, match="cannot be measured"):
        bench("1.0", figure="charm")


def test_the_projects_page_can_be_read():
    assert {"score", "by_turn_3", "ndcg", "pass_rate"} <= {row.figure for row in quality.read_rows(quality.PAGE)}


def test_pass_rates_are_measured_in_every_table(catalog, write_jsonl, tmp_path):
    turns = [{"skill": "query", "say": "scarf", "exact": True}, {"skill": "other", "say": "red", "accepted": "P1"}]
    directory = write_jsonl("scenarios.jsonl", [{"id": "a", "turns": turns}]).parent
    command = f"`floorwalker evaluate $DATA/catalog.jsonl --scenarios {directory}`"
    page = tmp_path / "page.md"
    for query_rate, expected_status in ((1, 0), (0.5, 1)):
        rows = [
            f"| All | pass_rate | 0.5 | 0 | {command} |",
            f"| One | pass_rate:query | {query_rate} | 0 | {command} |",
        ]
        page.write_text("".join(f"{quality.HEADER}\n|---|\n{row}\n\n" for row in rows))
        assert quality.main([str(catalog.parent), "--page", str(page)]) == expected_status
