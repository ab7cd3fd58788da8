"""The examples and commands in the docs run and print what they should, and the links resolve."""

import gzip
import io
import json
import re
import shlex
import time
from contextlib import closing
from pathlib import Path

import pytest

from floorwalker import cli
from floorwalker.demo import write_demo
from floorwalker.events import EventLog, Turn, log_path

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "cards/README.md"])
RELEASED_PAGES = sorted(ROOT.glob("tests/fixtures/released_docs/*.md"))
# What the Python examples of a page print on the demo shop, now and in the release.
EXAMPLE_OUTPUTS = {
    "console.md": r"I found \d+ matches for boots",
    "README.md": r"I found \d+ match.* Boots\n",
    "catalogs.md": r"^2060 \[\] .*2,060 of 2,060 products have no link",
    "languages.md": r"^es [1-9]\d* \[.*botas.*negras",
    "library.md": r"I found \d+ match.*\n.* Hiking Boots \d\d?\d?\.\d+ True \[\]\n",
    "search.md": r"^\d+ [\d.]+ FacetValue\(label=",
    "techjam.md": r"\? \w+ \[\{'parent_asin': '[\w-]+-parka'\}",
}
# The commands that are run, with a pattern for their output. The others need a network, a server or a long time.
COMMAND_OUTPUTS = {
    "ask": r"\$\d",
    "chat": r"(?s)I found \d+ match.* Parka",
    "compare": r"Score +[+-]0\.\d{3}",
    "evaluate": r"\d\.\d%",
    "index": r"Indexed [\d,]+ products",
    "insights": r"(?s)Conversations: 1,.*kayak",
    "inspect": r"2,\d{3} published products",
    "sweep": r"held out",
}
NEEDS_EXTERNAL_RESOURCE = re.compile(r"\$DATA|--to https?:|--semantic|FLOORWALKER_LLM_URL")


def parametrize_pages(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def find_code_blocks(page, *languages):
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def find_commands(page):
    for line in "".join(find_code_blocks(page, "sh", "console")).replace("\\\n", " ").splitlines():
        if match := re.match(r"(?:\$ )?(?:\w+=\S+ +)*floorwalker (.*)", line):
            yield line, shlex.split(match[1], comments=True)


@pytest.fixture(scope="module")
def example_directory(tmp_path_factory, kit_rows, write_rows):
    """Has every file that the docs name."""
    directory = tmp_path_factory.mktemp("docs")
    write_demo(directory / "products_export.csv")
    for name, target in {"products.csv": "products_export.csv", "scenarios": ROOT / "scenarios", "data": "."}.items():
        (directory / name).symlink_to(target)
    (directory / "orders_export.csv").write_text("Lineitem sku,Lineitem quantity\nFF-100101,3\n")
    (directory / "policies").mkdir()
    (directory / "policies/returns.md").write_text("# Returns\n\nYou can return any item within 30 days.\n")
    catalog = write_rows(kit_rows, directory / "catalog.jsonl")
    (directory / "catalog.jsonl.gz").write_bytes(gzip.compress(catalog.read_bytes()))
    cards = [{"target": row["parent_asin"], "opening": row["title"], "answers": []} for row in kit_rows[:10]]
    write_rows(cards, directory / "cards.jsonl")
    case = {"sample_id": "1", "scenario_type": "buying", "ground_truth": {"parent_asin": "P0001"}}
    (directory / "public_set.jsonl").write_text(json.dumps(case))
    page = {"wishes": ["kayak"], "question": None, "options": [], "shown": [], "exact": False, "unknown_words": []}
    with closing(EventLog(log_path(directory / "products.csv"))) as log:
        log.append_event(Turn(time=time.time(), conversation="a", turn=1, action="say", value="kayak", **page))
    return directory


@parametrize_pages([page for page in PAGES + RELEASED_PAGES if find_code_blocks(page, "python")])
def test_python_examples_print_expected_output(page, example_directory, monkeypatch, capsys):
    monkeypatch.chdir(example_directory)
    namespace = {}
    for example in find_code_blocks(page, "python"):
        exec(example, namespace)
    assert re.search(EXAMPLE_OUTPUTS.get(page.name, ""), capsys.readouterr().out)
    if page.name == "http.md":
        assert namespace["token"].count(".") == 2
        assert "Boots" in namespace["reply"].products[0].title
        assert namespace["event"].value == "warm boots"
    elif page.name == "library.md":
        assert namespace["State"].from_bytes(namespace["saved"]).to_bytes() == namespace["saved"]
        assert namespace["reply"].products
    else:
        assert page.name in EXAMPLE_OUTPUTS, "add the page's expected output"


@parametrize_pages([page for page in PAGES if any(find_commands(page))])
def test_commands_parse_and_print_expected_output(page, example_directory, monkeypatch, capsys):
    monkeypatch.chdir(example_directory)
    for line, arguments in find_commands(page):
        options = cli.parse_arguments(arguments)
        assert options.run.__module__ == f"floorwalker.cli.{arguments[0]}"
        if arguments[0] not in COMMAND_OUTPUTS or NEEDS_EXTERNAL_RESOURCE.search(line):
            continue
        simulates_shoppers = hasattr(options, "count") and not getattr(options, "scenarios", None)
        monkeypatch.setattr("sys.stdin", io.StringIO("a parka\n"))
        status = cli.main([*arguments, *["--count", "10"] * simulates_shoppers])
        output = capsys.readouterr()
        assert status == 0, f"{line}\n{output.out}{output.err}"
        assert re.search(COMMAND_OUTPUTS[arguments[0]], output.out), f"{line}\n{output.out}"


@parametrize_pages(PAGES)
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
