"""What `insights` and `fit` make of an event log."""

import time
from contextlib import closing

import msgspec

from floorwalker.analytics.insights import Abandonment, ZeroResultRequest, compute_insights
from floorwalker.analytics.sessions import group_sessions
from floorwalker.events import Click, EventLog, Purchase, Turn, log_path
from floorwalker.training import Dialogue, Exchange
from floorwalker.training.training_data import read_source


def make_turn(conversation, number, *wishes, **changes):
    defaults = {"action": "say", "value": "", "question": None, "options": [], "shown": ["P1", "P2"], "exact": True}
    fields = {"time": 0, "unknown_words": []} | defaults | changes
    return Turn(conversation=conversation, turn=number, wishes=list(wishes), **fields)


def make_click(conversation, product, number=1):
    return Click(time=0, conversation=conversation, product=product, turn=number, position=1)


def make_purchase(conversation, product):
    return Purchase(time=0, conversation=conversation, order="1", product=product)


EVENTS = [
    make_turn("a", 1, "boots", question="color"),
    make_turn("b", 1, "hat", question="color"),
    make_turn("a", 2, "boots", "purple", exact=False, question="size"),
    make_turn("b", 2, "hat", "Purple", exact=False, unknown_words=["Zorp", "zorp"]),
    make_turn("a", 3, "boots", "purple", "size 9", exact=False, question="price"),
    make_click("b", "P1"),
    make_turn("c", 1, "scarf", question="color"),
    make_turn(None, 1, "kayak\x1b[2J", exact=False, unknown_words=["zorp"]),
    make_turn("d", 1, "scarf", question="color", time=time.time()),
    make_purchase(None, "P9"),
]


def test_insights_identify_zero_result_constraint_and_count_sessions_once():
    result = compute_insights(group_sessions(EVENTS), time.time())
    assert (result.search_count, result.conversation_count, result.converted_count, result.active_count) == (1, 4, 1, 1)
    assert (result.abandoned_count, result.abandoned_without_match_count) == (2, 1)
    assert result.zero_result_requests == [
        ZeroResultRequest("purple", 2, "hat, Purple"),
        ZeroResultRequest("kayak\x1b[2j", 1, "kayak\x1b[2J"),
    ]
    assert result.unknown_words == {"zorp": 2}
    assert result.by_turn == [Abandonment("1", 3, 1), Abandonment("3", 1, 1)]
    assert result.by_question == [Abandonment("price", 1, 1), Abandonment("color", 3, 1)]


def test_the_command_finds_a_served_catalogs_log_and_prints_it_as_text(
    tmp_path, run_cli, run_cli_json, run_failing_cli
):
    catalog = tmp_path / "shop.csv"
    assert "has no event log" in run_failing_cli("insights", catalog)
    with closing(EventLog(log_path(catalog))) as log:
        for event in EVENTS:
            log.append_event(event)
    text = run_cli("insights", catalog)
    assert "kayak" in text
    assert "\x1b" not in text
    assert run_cli_json("insights", log_path(catalog).parent)["conversations"] == 4
    assert run_cli_json("insights", catalog, "--days", 1)["conversations"] == 1


def test_chosen_product_is_the_shown_one_with_strongest_signal():
    def find_choice(*final_events):
        result = group_sessions([make_turn("a", 1), make_turn("a", 2), make_turn("a", 3), *final_events])[
            0
        ].find_chosen_product()
        return result and (result[0], len(result[1]))

    assert find_choice() is None
    assert find_choice(make_click("a", "P1"), make_click("a", "P2", 2)) == ("P2", 2)
    assert find_choice(make_click("a", "P1"), make_click("a", "P2", 2), make_purchase("a", "P1")) == ("P1", 1)
    assert find_choice(make_purchase("a", "P2"), make_purchase("a", "socks")) == ("P2", 3)


def test_a_logged_conversation_becomes_a_dialogue(evaluation_catalog, write_jsonl):
    events = [
        make_turn("a", 1, "red", "jacket", value="a red jacket", question="material"),
        make_turn("a", 2, "red", "jacket", "wool", action="choose", value="Wool"),
        make_turn("a", 3, "red", "jacket", "wool", action="more"),
        make_turn("a", 4, "jacket", "wool", action="remove", value="w1", question="price"),
        make_turn("a", 5, "jacket", "wool", value="no idea"),
        make_purchase("a", "P2"),
        make_turn("no click", 1),
        make_turn("no longer sold", 1, shown=["gone"]),
        make_click("no longer sold", "gone"),
    ]
    exchanges = [(None, "a red jacket"), ("material", "wool"), (None, "forget about red"), ("budget", "no idea")]
    source = read_source(evaluation_catalog, write_jsonl("events.jsonl", msgspec.to_builtins(events)))
    assert source.dialogues == [Dialogue("P2", [Exchange(*pair) for pair in exchanges], settles_on=3)]
    conversation = evaluation_catalog.shop.conversation()
    *_, reply = (conversation.say(text) for _, text in exchanges)
    assert [wish.label for wish in reply.wishes] == ["jacket", "wool"]
