import json
from collections import Counter
from random import Random

import pytest

from floorwalker.catalog import Product, Variant
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.evaluation.simulators import Card, TechJamUser, sample_users

COAT = Product(
    "coat",
    "Red coat",
    [Variant()],
    categories=["Women", "Coats"],
    features=["Warm wool blend", "Two deep pockets for hands and gloves"],
)
ANSWERS = [("color", "red"), ("feature", "pockets"), ("feature", "a hood"), ("budget", "under 90")]


def get_messages(user, *questions):
    messages = user.generate_messages()
    return [next(messages), *map(messages.send, questions)]


def test_buying_user_discloses_each_attribute_once_and_two_per_turn():
    assert get_messages(TechJamUser("a", "buying", COAT), "other", "size", None, "other", "other") == [
        "I'm looking for Women Coats. A key requirement is: wool.",
        "For that, what matters is: color: red; Warm wool blend.",
        "I don't have an additional preference for size.",
        "Those options are not quite right yet. Ask me about one specific attribute.",
        "For that, what matters is: Two deep pockets for hands and gloves.",
        "I don't have an additional preference for other.",
    ]


def test_boundary_user_declines_only_the_first_question():
    assert get_messages(TechJamUser("a", "boundary", COAT), None, "color", "color")[2:] == [
        "I don't have a preference for color; please use your judgment.",
        "For that, what matters is: color: red.",
    ]


def test_an_override_comes_on_the_turn_that_the_kit_draws():
    users = [TechJamUser(f"public_{number:04}", "intent_override", COAT) for number in range(12)]
    assert {user.first_scored_turn for user in users} == {3, 4}
    for user in users:
        assert user.first_scored_turn == Random(user.case_id + "\0intent_override").choice([3, 4])
        messages = get_messages(user, "size", "size", "size")
        assert messages[0] == "I'm looking for Women Coats. Two deep pockets for hands and gloves"
        assert messages[user.first_scored_turn - 1] == "Actually, ignore my earlier preference. What I need is: wool."


def test_perturbation_changes_wording_but_not_attributes():
    assert get_messages(TechJamUser("a", "buying", COAT, "case")) == [
        "im looking for women coats a key requirement is wool"
    ]
    assert (
        get_messages(TechJamUser("a", "buying", COAT, "cut"), "feature")[1]
        == "For that, what matters is: Two deep pockets."
    )
    answers = {get_messages(TechJamUser(str(number), "buying", COAT, "reword"), "color")[1] for number in range(40)}
    assert len(answers) > 3
    assert all("color: red" in answer and "what matters is" not in answer for answer in answers)


def test_a_card_volunteers_two_answers_and_keeps_the_rest_for_their_topics():
    card = Card("coat", "a coat", ANSWERS, declines=("dunno",), exhausted_replies=("that's all",), rejections=("no",))
    messages = get_messages(card, "feature", "other", "size", "other", "other", None, "budget", "budget")
    assert messages == ["a coat", "pockets", "red", "dunno", "a hood", "that's all", "no", "under 90", "dunno"]
    assert get_messages(card, "feature") == ["a coat", "pockets"]  # playing it has not used it up


def test_override_defers_an_answer():
    card = Card("coat", "a blue coat", ANSWERS, change="not blue after all")
    messages = get_messages(card, "feature", "feature", "feature")
    assert messages.pop(card.first_scored_turn - 1) == "not blue after all"
    assert messages == ["a blue coat", "pockets", "a hood"]


def test_sampling_follows_seed_scenario_mix_and_popularity(evaluation_catalog):
    def sample_from(source, seed=1):
        return sample_users(source, evaluation_catalog.products, 60, seed)

    def get_median_popularity(source):
        return sorted(user.product.popularity for user in sample_from(source))[30]

    assert sample_from("popular") == sample_from("popular") != sample_from("popular", 2)
    assert len({user.target for user in sample_from("popular")}) == 60
    scenario_counts = Counter(user.scenario for user in sample_from("uniform"))
    assert scenario_counts == {"buying": 24, "browsing": 24, "intent_override": 9, "boundary": 3}
    assert get_median_popularity("popular") > 2 * get_median_popularity("uniform")


def test_the_public_set_is_read_and_must_fit_the_catalog(evaluation_catalog, write_jsonl):
    def make_case(target):
        truth, profile = {"parent_asin": target}, {"summary": "likes hats"}
        return {"sample_id": "s1", "scenario_type": "boundary", "ground_truth": truth, "user_profile": profile}

    (user,) = sample_users(str(write_jsonl("set.jsonl", [make_case("P7")])), evaluation_catalog.products)
    assert user == TechJamUser("s1", "boundary", evaluation_catalog.products["P7"], None, {"summary": "likes hats"})
    with pytest.raises(EvaluationError, match=r"1 of the 2 targets .* are not in the catalog \(the first is B9\)"):
        sample_users(str(write_jsonl("set.jsonl", [make_case("P7"), make_case("B9")])), evaluation_catalog.products)


def test_a_damaged_card_file_is_read_or_refused_in_one_line(evaluation_catalog, tmp_path):
    valid_line = json.dumps({"target": "P1", "opening": "hi", "answers": [["color", "red"]], "nudges": ["no"]}).encode()
    random, path, results = Random(0), tmp_path / "cards.jsonl", Counter()
    for _ in range(300):
        offset = random.randrange(len(valid_line))
        path.write_bytes(
            valid_line[:offset] + random.randbytes(random.randrange(2)) + valid_line[offset + random.randrange(5) :]
        )
        try:
            results[len(get_messages(sample_users(str(path), evaluation_catalog.products)[0], None, "color"))] += 1
        except EvaluationError as error:
            results[str(path) in str(error)] += 1
    assert set(results) == {3, True}
