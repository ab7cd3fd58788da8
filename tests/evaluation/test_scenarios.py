import json
from pathlib import Path
from random import Random
from types import SimpleNamespace

import msgspec
import pytest

from floorwalker.cli import main
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.evaluation.scenarios import ScenarioTurn, check_reply, read_scenarios

CATALOG = "id,title,price,color\nred-hat,Rain Hat,12,Red\nblue-hat,Sun Hat,15,Blue\nmug,Coffee Mug,8,White\n"
PASSING = {"skill": "query", "say": "a hat", "relevant": ["red-hat", "blue-hat"], "exact": True, "complete": True}
FAILING = {"skill": "constraint", "say": "in blue", "relevant": ["red-hat"]}


@pytest.fixture
def write_suite(tmp_path):
    def write_suite(*turns, name="shop", shop_file='{"catalog": "products.csv"}'):
        (tmp_path / "products.csv").write_text(CATALOG)
        (directory := tmp_path / "suites" / name).mkdir(parents=True)
        (directory / "scenarios.jsonl").write_text(json.dumps({"id": name, "turns": turns}))
        if shop_file:
            (directory / "shop.json").write_text(shop_file)
        return directory

    return write_suite


def make_reply(products="", message="", wishes=(), accepted=None):
    """Each letter of `products` is a product's id, in upper case if it is an exact match."""
    matches = [SimpleNamespace(id=letter.lower(), exact=letter.isupper()) for letter in products]
    labels = [SimpleNamespace(label=label) for label in wishes]
    return SimpleNamespace(products=matches, message=message, wishes=labels, accepted=accepted)


@pytest.mark.parametrize(
    ("checks", "passing", "failing"),
    [
        ({"relevant": ["a"]}, {"products": "axy"}, {"products": "xa"}),
        ({"relevant": list("abcd")}, {"products": "axy"}, {"products": ""}),
        ({"relevant": list("abcde")}, {"products": "axb"}, {"products": "axyb"}),
        ({"exact": True}, {"products": "Ab"}, {"products": "aB"}),
        ({"exact": True}, {"products": "A"}, {"products": ""}),
        ({"exact": False}, {"products": "abcd"}, {"products": "abcD"}),
        ({"complete": True, "relevant": ["a"]}, {"products": "AxyZ"}, {"products": "AxY"}),
        ({"answer": [["30 days", "a month"], ["free"]]}, {"message": "FREE for a Month"}, {"message": "30 days"}),
        ({"answer": [["x"]]}, {"message": "x" * 700}, {"message": "x" * 701}),
        ({"forbidden": [r"\bsorry\b"]}, {"message": "sorrya"}, {"message": "Sorry!"}),
        ({"keeps_wishes": True}, {"wishes": ["red", "hat"]}, {"wishes": ["hat"]}),
        ({"accepted": "a"}, {"accepted": "a"}, {"accepted": None}),
    ],
)
def test_each_check_passes_and_fails(checks, passing, failing):
    turn = msgspec.convert({"say": "hi"} | checks, ScenarioTurn)
    assert turn.is_scored
    assert check_reply(turn, make_reply(**passing), ["hat", "red"]) == []
    (error,) = check_reply(turn, make_reply(**failing), ["hat", "red"])
    assert error.startswith(f"{next(iter(checks))}: ")


def test_failure_is_reported_with_its_conversation(write_suite, capsys):
    assert main(["evaluate", "--scenarios", str(write_suite(PASSING, FAILING | {"say": "in blue\x1b[2J"}))]) == 1
    output = capsys.readouterr()
    assert output.out.startswith("FAILED shop, turn 2 (constraint)\n  Shopper:  a hat\n  Shopper:  in blue [2J\n")
    assert "relevant: the first product, blue-hat, is not listed" in output.out
    assert output.err == "floorwalker: 1 of 2 turns passed, which is below --min-pass-rate 1.\n"


def test_exit_status_follows_min_pass_rate(write_suite):
    arguments = ["evaluate", "--scenarios", str(write_suite(PASSING, FAILING)), "--min-pass-rate"]
    assert [main([*arguments, rate]) for rate in ("0.5", "0.51")] == [0, 1]
    with pytest.raises(SystemExit, match="2"):
        main([*arguments, "90"])


def test_json_sums_subdirectories_and_omits_unscored_turns(write_suite, run_cli_json):
    write_suite(PASSING, name="first")
    directory = write_suite(PASSING | {"skill": "setup"}, {"say": "thanks"}, FAILING, name="second").parent
    result = run_cli_json("evaluate", "--scenarios", directory, "--min-pass-rate", 0)
    assert (result["overall"]["turns"], result["overall"]["pass_rate"]["value"]) == (2, 0.5)
    assert {skill: rate["passed"] for skill, rate in result["skills"].items()} == {"constraint": 0, "query": 1}
    (failure,) = result["failures"]
    assert (failure["scenario"], failure["turn"], failure["products"][0]) == ("second", 3, "blue-hat")


def test_only_language_selects_scenarios(write_suite, run_cli_json, run_failing_cli):
    directory = write_suite(PASSING)
    with (directory / "scenarios.jsonl").open("a") as file:
        file.write("\n" + json.dumps({"id": "de", "language": "de", "turns": [FAILING | {"say": "ein Hut"}]}))
    arguments = ("evaluate", "--scenarios", directory, "--min-pass-rate", 0)
    assert run_cli_json(*arguments)["overall"]["turns"] == 2
    assert list(run_cli_json(*arguments, "--only-language", "en")["skills"]) == ["query"]
    assert "in the languages fr" in run_failing_cli(*arguments, "--only-language", "fr")


def test_pages_directory_answers_policy_questions(write_suite):
    directory = write_suite({"say": "what is your return policy?", "answer": [["45 days"]]})
    assert main(["evaluate", "--scenarios", str(directory)]) == 1
    (directory / "pages").mkdir()
    (directory / "pages/returns.md").write_text("# Return policy\n\nYou can return any item within 45 days.\n")
    assert main(["evaluate", "--scenarios", str(directory)]) == 0


def test_catalog_argument_replaces_shop_file(write_suite, tmp_path, run_cli):
    assert "100.0%" in run_cli("evaluate", tmp_path / "products.csv", "--scenarios", write_suite(PASSING, shop_file=""))


def test_discontinued_products_are_named_as_the_cause(write_suite, run_cli):
    directory = write_suite({"say": "a hat", "relevant": ["old-hat"]})
    assert "none of the ids is in the catalog" in run_cli("evaluate", "--scenarios", directory, "--min-pass-rate", 0)


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ({"say": "hat", "relevent": ["a"]}, "unknown field `relevent`"),
        ({"say": "hat", "forbidden": ["("]}, "not a regular expression"),
        ({"say": "hat", "complete": True}, "`complete` needs `relevant`"),
        ({"say": "hat", "answer": ["30 days"]}, "Expected `array`"),
        ({"say": "hat"}, "no turn has a check"),
        ({"say": "hat " * 1000, "exact": True}, "Scenario 'shop', turn 1"),
    ],
)
def test_invalid_turn_is_refused(write_suite, run_failing_cli, turn, cause):
    assert cause in run_failing_cli("evaluate", "--scenarios", write_suite(turn))


@pytest.mark.parametrize(
    ("shop_file", "cause"),
    [("", "Pass a CATALOG"), ("{", "shop.json: expected"), ("{}", "either"), ('{"catalog": "x.csv"}', "x.csv is not")],
)
def test_invalid_shop_file_is_refused(write_suite, run_failing_cli, shop_file, cause):
    assert cause in run_failing_cli("evaluate", "--scenarios", write_suite(PASSING, shop_file=shop_file))


def test_invalid_arguments_are_refused(catalog, tmp_path, run_failing_cli):
    assert "Pass a CATALOG, or --scenarios" in run_failing_cli("evaluate")
    assert "needs --scenarios" in run_failing_cli("evaluate", catalog, "--min-pass-rate", 0)
    assert "scenarios.jsonl" in run_failing_cli("evaluate", "--scenarios", tmp_path / "missing")
    assert "combined with --count" in run_failing_cli("evaluate", "--scenarios", tmp_path, "--count", 3)


def test_duplicate_ids_are_refused(write_jsonl):
    with pytest.raises(EvaluationError, match="2 scenarios have the id 'a'"):
        read_scenarios(write_jsonl("scenarios.jsonl", [{"id": "a", "turns": [PASSING]}] * 2))


def test_corrupted_file_is_read_or_refused_by_name(tmp_path):
    valid_line = json.dumps({"id": "a", "turns": [PASSING | {"forbidden": ["no (match|hat)"]}]}).encode()
    random, path, results = Random(0), tmp_path / "scenarios.jsonl", set()
    for _ in range(300):
        offset = random.randrange(len(valid_line))
        path.write_bytes(valid_line[:offset] + random.randbytes(1) + valid_line[offset + random.randrange(3) :])
        try:
            results.add(len(read_scenarios(path)[0].turns))
        except EvaluationError as error:
            results.add("named" if str(path) in str(error) else str(error))
    assert results == {1, "named"}


def test_demo_scenarios_pass(run_cli_json):
    result = run_cli_json("evaluate", "--scenarios", Path(__file__).parents[2] / "scenarios/demo", "--min-pass-rate", 0)
    assert len(result["skills"]) == 12
    assert result["overall"]["pass_rate"]["value"] >= 0.8, result["failures"]
