import json

import msgspec
import pytest

from floorwalker.events import Click, Turn
from floorwalker.ranking import Weights, load_shipped_weights, load_weights
from floorwalker.training import training_run


def test_fitting_improves_poor_weights_on_held_out_cards(catalog, cards, tmp_path, run_cli_json):
    Weights().save(poor := tmp_path / "poor.json")
    out = tmp_path / "fitted.json"
    result = run_cli_json(
        "fit", f"{catalog}={cards}", "--weights", poor, "--out", out, "--held-out", 40, "--keep-prior"
    )
    assert result["is_better"]
    assert result["fitted_on"] + result["held_out"] == 70
    assert result["figures"]["log_loss"]["change"]["high"] < 0 < result["figures"]["score"]["change"]["low"]
    assert load_weights(out).likelihood.table
    assert load_weights(out).prior == Weights().prior


def test_fitting_learns_from_clicks(catalog, listings, write_jsonl, tmp_path, run_cli_json):
    events = []
    for each in listings[:50]:
        product, who = each["parent_asin"], {"time": 0, "conversation": each["parent_asin"]}
        page = {"wishes": [], "question": None, "options": [], "shown": [product], "exact": True, "unknown_words": []}
        events += [Turn(turn=1, action="say", value=each["title"], **page, **who)]
        events += [Click(product=product, turn=1, position=1, **who)]
    Weights().save(out := tmp_path / "weights.json")
    result = run_cli_json(
        "fit", catalog, write_jsonl("events.jsonl", msgspec.to_builtins(events)), "--out", out, "--held-out", 40
    )
    assert result["is_better"]
    assert list(result["figures"]) == ["log_loss"]
    assert load_weights(out) != Weights()


def test_a_worse_fit_leaves_the_old_weights_alone(catalog, cards, tmp_path, monkeypatch, run_cli):
    monkeypatch.setattr(training_run, "fit_weights", lambda *_, **__: Weights())
    load_shipped_weights().save(out := tmp_path / "weights.json")
    before = out.read_bytes()
    assert "the old ones stay" in run_cli("fit", catalog, cards, "--out", out, "--held-out", 30)
    assert out.read_bytes() == before


@pytest.mark.parametrize(("count", "cause"), [(0, "is empty"), (8, "too little to learn from")])
def test_too_few_cards_are_refused(catalog, cards, write_jsonl, tmp_path, run_failing_cli, count, cause):
    few = write_jsonl("few.jsonl", map(json.loads, cards.read_text().splitlines()[:count]))
    assert cause in run_failing_cli("fit", catalog, few, "--out", tmp_path / "weights.json")


def test_it_writes_over_nothing_but_weights(catalog, cards, tmp_path, run_failing_cli):
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert "not a weights file" in run_failing_cli("fit", catalog, cards, "--out", notes)
    assert "already uses" in run_failing_cli("fit", catalog, cards, "--out", cards)
    assert "no event log" in run_failing_cli("fit", catalog, "--out", tmp_path / "weights.json")
    assert notes.read_text() == "mine"
