"""The stored form of the dialogue state."""

import json
from pathlib import Path

import pytest

from floorwalker import FloorwalkerError, State
from floorwalker.errors import UnavailableError

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_version_1_opens_whole(small_shop):
    data = (FIXTURES / "state-1.json").read_bytes()
    old, state = json.loads(data), State.from_bytes(data)
    assert [(each.id, each.label) for each in state.constraints] == [
        (each["id"], each["label"]) for each in old["wishes"]
    ]
    assert [each.is_negated for each in state.constraints] == [each.get("negated", False) for each in old["wishes"]]
    assert [len(step.constraints) for step in state.undo_stack] == list(map(len, old["earlier"]))
    assert {str(key): penalty for key, penalty in state.get_feedback_penalties().items()} == old["passed"]
    assert (state.turn, state.recipient, state.filters) == (old["turn"], "wife", old["filters"])
    assert small_shop.conversation(state).say("I'll take the first one").accepted == "vegan-sandals"


def test_version_2_keeps_its_bytes():
    data = (FIXTURES / "state-2.json").read_bytes().strip()
    assert State.from_bytes(data).to_bytes() == data


@pytest.mark.parametrize("data", [b'{"version":1,"needs":[]}', b'{"version":2,"wishes":[]}', b'{"version":3}', b"[]"])
def test_unknown_keys_and_versions_are_refused(data):
    with pytest.raises(FloorwalkerError):
        State.from_bytes(data)


def test_a_failed_turn_changes_nothing(small_shop, monkeypatch):
    def raise_unavailable(query):
        raise UnavailableError("the index is down")

    chat = small_shop.conversation()
    chat.say("sandals")
    expected = chat.state.to_bytes()
    monkeypatch.setattr(small_shop.index, "search", raise_unavailable)
    with pytest.raises(UnavailableError):
        chat.say("black")
    assert chat.state.to_bytes() == expected
