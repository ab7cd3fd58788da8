import time

import jwt
import pytest

from floorwalker.application.errors import NotFoundError, TokenError
from floorwalker.application.retention import RetentionJob
from floorwalker.application.schemas import NewPurchase
from floorwalker.events import read_events


@pytest.fixture
def run_conversation(service, sign_token):
    """Runs one conversation, and returns its last constraint labels in lower case."""

    def send_messages(*messages, shopper="ann"):
        last = start = service.start(shopper_token=sign_token(shopper))
        for message in messages:
            last = service.turn(start.id, "say", message)
        return {constraint.label.lower() for constraint in last.wishes}

    return send_messages


def has_labels(labels, *parts):
    return all(any(part in constraint for constraint in labels) for part in parts)


def test_sizes_and_exclusions_are_the_only_stored_preferences(run_conversation):
    run_conversation("red boots in size 9, no leather, under 100")
    assert len(run_conversation()) == 2 and has_labels(run_conversation(), "size 9", "leather")
    assert has_labels(run_conversation("boots"), "size 9", "leather")
    assert run_conversation(shopper="bob") == set()


def test_a_preference_filters_the_page_and_can_be_removed_permanently(service, sign_token, run_conversation):
    run_conversation("boots in size 10, no leather")
    start = service.start(shopper_token=sign_token())
    reply = service.turn(start.id, "say", "boots")
    exact = [match for match in reply.products if match.exact]
    assert exact and all(m.variant.options["Size"] == "10" and "leather" not in m.id for m in exact)
    service.turn(
        start.id, "remove", next(constraint.id for constraint in reply.wishes if "leather" in constraint.label.lower())
    )
    assert len(service.turn(start.id, "say", "actually, a dress").wishes) == 1
    assert run_conversation() == {"size 10"}


@pytest.mark.parametrize("message", ["leather boots, size 8", "size 8 boots with leather"])
def test_a_stated_constraint_overrides_a_preference(run_conversation, message):
    run_conversation("boots in size 9, no leather")
    assert run_conversation(message) == run_conversation(message, shopper="a stranger")
    assert run_conversation() == {"size 8"}


@pytest.mark.parametrize("messages", [["boots, any size"], ["a dress", "actually boots, size doesn't matter"]])
def test_a_size_is_not_applied_after_no_preference(run_conversation, messages):
    run_conversation("boots in size 9")
    assert run_conversation(*messages) == run_conversation(*messages, shopper="a stranger")


def test_preferences_are_separate_for_each_recipient(run_conversation):
    run_conversation("boots in size 10, no wool")
    first = run_conversation("boots for my wife")
    assert not has_labels(first, "size") and not has_labels(first, "wool")
    run_conversation("boots for my wife in size 8, not red")
    hers = run_conversation("boots for my wife")
    assert has_labels(hers, "size 8", "red") and not has_labels(hers, "size 10") and not has_labels(hers, "wool")
    assert len(run_conversation()) == 2 and has_labels(run_conversation(), "size 10", "wool")


def test_naming_the_recipient_later_reassigns_earlier_constraints(run_conversation):
    run_conversation("boots in size 10")
    run_conversation("boots in size 8", "they are for my wife")
    assert run_conversation() == {"size 10"}
    assert has_labels(run_conversation("boots for my wife"), "size 8")


def test_starting_over_forgets_nothing(run_conversation):
    run_conversation("boots in size 10, no wool")
    run_conversation("boots", "start over")
    assert has_labels(run_conversation(), "size 10", "wool")


def test_a_size_is_stored_with_its_product_type(run_conversation):
    run_conversation("boots in size 9")
    assert not has_labels(run_conversation("a dress"), "size")
    run_conversation("a dress in size M")
    assert has_labels(run_conversation("boots"), "size 9")
    assert has_labels(run_conversation("a sweater"), "size m")
    assert has_labels(run_conversation("a dress", "actually I need boots"), "size 9")


def test_only_a_current_token_from_the_shop_is_accepted(make_service, service, sign_token):
    for bad in (
        sign_token(secret="another secret that is long enough too"),
        sign_token(exp=time.time() - 3600),
        sign_token(""),
        jwt.encode({"sub": "ann"}, jwt.Key.from_secret(service.settings.shopper_secret)),
        jwt.encode({"sub": "ann", "exp": time.time() + 60}, None, "none"),
    ):
        with pytest.raises(TokenError):
            service.start(shopper_token=bad)
    with pytest.raises(TokenError):
        make_service(shopper_secret=None).start(shopper_token=sign_token())


@pytest.mark.parametrize("by_shop", [True, False])
def test_deletion_leaves_no_trace_in_the_files(client, sign_token, by_shop):
    hers, his = (client.start_conversation(shopper_token=sign_token(name)) for name in ("gid://shop/1", "bob"))
    client.send_message(hers, "xylophonic boots in size 9")
    client.send_message(his, "a dress")
    client.request_as_admin("POST", "purchases", json={"order": "order-77", "product": "p", "conversation": hers})
    if by_shop:
        assert client.request_as_admin("DELETE", "shoppers/gid%3A%2F%2Fshop%2F1").status_code == 204
    else:
        assert client.post("/v1/forget-me", json={"shopper_token": sign_token("gid://shop/1")}).status_code == 204

    directory = client.service.settings.data_directory
    assert [event.conversation for event in read_events(directory)] == [his]
    stored = b"".join(path.read_bytes() for path in directory.iterdir())
    assert not [trace for trace in (b"xylophonic", b"order-77", b"size 9", hers.encode()) if trace in stored]
    assert client.send_message(hers, "red").status_code == 404
    assert client.service.start(shopper_token=sign_token("gid://shop/1")).wishes == []


def test_deletion_reaches_the_log_of_another_machine(make_service, valkey, sign_token, tmp_path):
    here, there = (make_service(store=valkey.url, data=str(tmp_path / name)) for name in ("here", "there"))
    id_ = there.start(shopper_token=sign_token()).id
    there.turn(id_, "say", "boots")
    here.delete_shopper("ann")
    with pytest.raises(NotFoundError):
        there.get_transcript(id_)
    there.record_purchase(NewPurchase("later", "p", shopper="ann"))
    RetentionJob(there.settings).delete_expired()
    assert [event.order for event in read_events(there.settings.data)] == ["later"]
