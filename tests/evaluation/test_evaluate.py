import gzip
import json
import sys

import pytest

from floorwalker.evaluation.episodes import read_log, write_log
from floorwalker.evaluation.simulators import sample_users

EXTERNAL_AGENT = """
import json

class Agent:
    def __init__(self, catalog_path, reply="{}"):
        with open(catalog_path) as lines:
            self.ids, self.changes = [json.loads(line)["parent_asin"] for line in lines], json.loads(reply)

    def reset(self, session_id, user_profile):
        self.profile = user_profile

    def respond(self, session_id, user_message, turn, top_k):
        page = [{"parent_asin": each, "score": 1} for each in self.ids[top_k * (turn - 1) : top_k * turn]]
        return {"message": self.profile["summary"], "ask_attribute": None, "recommendations": page} | self.changes
"""


@pytest.fixture
def external_agent_arguments(tmp_path, monkeypatch):
    (tmp_path / "external_agent.py").write_text(EXTERNAL_AGENT)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return "--shoppers", "uniform", "--count", 20, "--agent", "external_agent:Agent"


def get_metric(result, metric="score"):
    return result["overall"]["metrics"][metric]["value"]


def test_the_oracle_scores_the_maximum_and_the_broken_agent_nothing(catalog, evaluation_catalog, run_cli_json):
    def evaluate_agent(agent):
        return run_cli_json("evaluate", catalog, "--shoppers", "popular", "--count", 40, "--agent", agent)

    unscored_turn_count = sum(
        user.first_scored_turn - 1 for user in sample_users("popular", evaluation_catalog.products, 40)
    )
    assert unscored_turn_count >= 12
    assert get_metric(evaluate_agent("oracle")) == pytest.approx(1 - 0.02 * unscored_turn_count / 40)
    broken = evaluate_agent("broken")
    assert (get_metric(broken), get_metric(broken, "turns"), broken["misses"]) == (0, 11, {"unexplained": 40})
    assert broken["overall"]["list_length"] == 10
    assert (
        0
        < get_metric(evaluate_agent("starter"))
        < get_metric(evaluate_agent("floorwalker"))
        < get_metric(evaluate_agent("oracle"))
    )


def test_two_logs_are_compared_case_by_case(catalog, cards, tmp_path, run_cli_json, run_cli, run_failing_cli):
    logs = [tmp_path / f"{name}.jsonl" for name in "abc"]
    arguments = ("evaluate", catalog, "--shoppers", cards, "--count")
    starter = run_cli_json(*arguments, 15, "--agent", "starter", "--log", logs[0])
    floorwalker = run_cli_json(*arguments, 15, "--log", logs[1])
    change = run_cli_json("compare", *logs[:2])["change"]["score"]
    assert change["value"] == pytest.approx(get_metric(floorwalker) - get_metric(starter))
    assert change["low"] > 0
    assert f"{change['value']:+.3f}" in run_cli("compare", *logs[:2])
    assert all(turn.target_rank for episode in read_log(logs[1]) for turn in episode.turns)
    table = run_cli(*arguments, 5, "--log", logs[2])
    assert "buying" in table
    assert "not of the same shoppers" in run_failing_cli("compare", logs[0], logs[2])


def test_external_agent_receives_catalog_in_techjam_format(
    catalog, external_agent_arguments, tmp_path, evaluation_catalog, run_cli_json
):
    reachable = sum(int(user.target[1:]) < 100 for user in sample_users("uniform", evaluation_catalog.products, 20))
    (tmp_path / "packed.jsonl.gz").write_bytes(gzip.compress(catalog.read_bytes()))
    assert (
        0 < get_metric(run_cli_json("evaluate", "packed.jsonl.gz", *external_agent_arguments), "hit") <= reachable / 20
    )
    (tmp_path / "shop.csv").write_text("id,title,price\nh1,Red hat,5\nh2,Blue hat,6\n")
    assert get_metric(run_cli_json("evaluate", "shop.csv", *external_agent_arguments), "turns") == 1


@pytest.mark.parametrize(
    "reply",
    [{"ask_attribute": "mood"}, {"recommendations": [{"parent_asin": "ghost"}]}, {"extra": 1}, {"message": None}],
)
def test_contract_violation_stops_the_run(catalog, external_agent_arguments, run_failing_cli, reply):
    assert "violates the contract" in run_failing_cli(
        "evaluate", catalog, *external_agent_arguments, "--set", f"reply={json.dumps(reply)}"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--shoppers everyone", "there is no file everyone"),
        ("--drift cut", "--drift needs TechJam shoppers"),
        ("--agent starter", "no options to tap"),
        ("--set questions=random", "questions=planned|fixed|entropy"),
        ("--shoppers uniform --agent clever", "module:Class"),
        ("--shoppers uniform --agent no_such_module:Agent", "cannot be loaded"),
        ("--shoppers uniform --set speed=fast", "speed"),
        ("--shoppers uniform --set objective=fame", "objective must be"),
        ("--set prior.fame=1", "no number called prior.fame"),
        ("--set prior.popularity=nan", "must be a number"),
    ],
)
def test_bad_arguments_are_refused_in_one_line(catalog, run_failing_cli, arguments, cause):
    assert cause in run_failing_cli("evaluate", catalog, *arguments.split())


def test_an_output_never_replaces_an_input(catalog, cards, run_failing_cli):
    before = cards.read_bytes()
    assert "already uses" in run_failing_cli("evaluate", catalog, "--shoppers", cards, "--log", cards)
    assert cards.read_bytes() == before


def test_judged_queries_are_measured_on_a_full_page(catalog, listings, write_jsonl, run_cli_json):
    scarves = {listing["parent_asin"]: 1 for listing in listings if "Scarf" in listing["title"]}
    queries = write_jsonl("queries.jsonl", [{"query": "scarf", "gains": scarves}, {"query": "hat", "gains": {"P1": 0}}])
    result = run_cli_json("evaluate", catalog, "--queries", queries)
    assert (result["queries"], result["ndcg"]["value"]) == (1, pytest.approx(1))


def test_released_log_round_trips(tmp_path):
    line = (
        '{"target":"P1","kind":"buying","turn":1,"rank":1,"log":[{"said":"a hat","message":"Here.","asked":"color",'
        '"shown":["P1"],"ms":0.5,"standing":{"rank":1,"chance":0.5,"leader":0.5,"outside":0.1},"options":["Red"]}],'
        '"settles_on":1}\n'
    )
    (path := tmp_path / "log.jsonl").write_text(line)
    write_log(path, read_log(path))
    assert path.read_text() == line


def test_json_output_keeps_its_keys(catalog, run_cli_json):
    result = run_cli_json("evaluate", catalog, "--count", 3)
    assert " ".join(result) == "run overall scenarios misses late calibration calibration_error median_ms p95_ms"
    assert " ".join(result["overall"]) == "conversations metrics found_by_turn list_length"
    assert " ".join(result["calibration"][0]) == "turns claimed observed"
