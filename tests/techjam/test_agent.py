import random
import re

import pytest

from floorwalker import Agent
from floorwalker.catalog import Product, Variant
from floorwalker.policy.user_model import TOPICS
from floorwalker.techjam.agent import MAX_SESSION_COUNT
from floorwalker.techjam.simulator_attributes import classify_attribute, extract_attributes, get_category_label
from floorwalker.techjam.templates import TEMPLATES, match_template

REWORDED_TEMPLATES = {
    "browsing": "could I have a look at your {category}",
    "buying": "{category}, please. It must be {quote}",
    "answer": "Well… {quote}, I guess",
    "exhausted": "nope, nothing on that",
}
PERTURBATIONS = {
    "none": (TEMPLATES, str),
    "capitals": (TEMPLATES, str.upper),
    "no punctuation": (TEMPLATES, lambda text: re.sub(r"[^\w\s%$]", " ", text.replace("'", ""))),
    "curly and spaced": (TEMPLATES, lambda text: " " + text.replace("'", "’").replace(" ", "  ")),
    "reworded": (REWORDED_TEMPLATES, str),
}


@pytest.fixture(scope="module")
def agent(kit_catalog):
    return Agent(str(kit_catalog))


def count_turns_to_hit(agent, product, act, perturbation="none"):
    templates, perturb = PERTURBATIONS[perturbation]
    attributes = extract_attributes(product)
    disclosed = {attributes[0]} if act == "buying" else set()
    message = templates[act].format(category=get_category_label(product), quote=attributes[0])
    agent.reset("s", {})
    for turn in range(1, 11):
        response = agent.respond("s", perturb(message), turn, 10)
        if {"parent_asin": product.id} in response["recommendations"]:
            return turn
        topic = response["ask_attribute"]
        quotes = [
            attribute
            for attribute in attributes
            if attribute not in disclosed and topic in ("other", classify_attribute(attribute))
        ][:2]
        disclosed.update(quotes)
        message = templates["answer" if quotes else "exhausted"].format(quote="; ".join(quotes), topic=topic)
    return 11


def compute_mean_turns(agent, perturbation="none"):
    products = list(agent.shop.index.scan_products())[:80]
    return (
        sum(count_turns_to_hit(agent, p, ("buying", "browsing")[n % 2], perturbation) for n, p in enumerate(products))
        / 80
    )


@pytest.mark.parametrize("perturbation", PERTURBATIONS)
def test_agent_finds_target_under_each_perturbation(agent, perturbation):
    assert compute_mean_turns(agent, perturbation) < min(2.6, compute_mean_turns(agent) + 0.3)


def test_agent_works_without_open_questions(kit_catalog):
    agent = Agent(kit_catalog, open_questions="off")
    assert compute_mean_turns(agent) < 3.2
    assert agent.respond("person", "something warm for my dad", 1, 10)["ask_attribute"] not in ("other", None)


def test_product_shown_before_override_is_not_eliminated(agent):
    product = next(
        p for p in agent.shop.index.scan_products() if len(set(extract_attributes(p))) == 4 and p.popularity > 20
    )
    attributes = extract_attributes(product)
    agent.reset("s", {})
    agent.respond(
        "s", TEMPLATES["intent_override"].format(category=get_category_label(product), quote=attributes[-1]), 1, 10
    )
    agent.respond("s", TEMPLATES["decline"].format(topic="other"), 2, 10)
    last = agent.respond("s", TEMPLATES["override"].format(quote=attributes[0]), 3, 10)
    assert last["recommendations"][0] == {"parent_asin": product.id}


@pytest.mark.parametrize("objective", ["score", "page"])
def test_every_response_meets_the_contract(kit_catalog, objective):
    agent, random_source = Agent(kit_catalog, objective=objective), random.Random(0)
    messages = [
        "", None, "\0\ud800", "x" * 50_000, "I'm looking for .", "green boots", "undo", "start over", "the third one",
        *(s.format(category="Men Boots", quote=q, topic="size") for s in TEMPLATES.values() for q in ("Imported", "")),
    ]  # fmt: skip
    for number in range(60):
        if number % 2:
            agent.reset(f"s{number}", random_source.choice([None, {}, {"preference_tags": 7}, "odd"]))
        for turn in range(1, 16 if number < 5 else 5):
            response = agent.respond(f"s{number}", random_source.choice(messages), turn, 10)
            shown = [entry["parent_asin"] for entry in response["recommendations"]]
            assert response.keys() == {"message", "ask_attribute", "recommendations", "usage"}
            assert response["ask_attribute"] in (*TOPICS, None)
            assert response["message"].endswith("?") == bool(response["ask_attribute"])
            assert all(map(agent.shop.product, shown))
            assert len(set(shown)) == len(shown) in ((10,) if objective == "page" else range(11))


def test_person_is_not_classified_as_simulator(agent):
    response = agent.respond("p", "women boots in olive with reflective bits, nothing over 50", 1, 10)
    best = agent.shop.product(response["recommendations"][0]["parent_asin"])
    assert "Olive" in best.title
    assert "Reflective trim" in best.features


def test_memory_is_bounded(agent):
    first = agent.get_session("first")
    for number in range(MAX_SESSION_COUNT):
        agent.get_session(f"later {number}")
    assert agent.get_session("first") is not first


def test_a_wrong_setting_is_named(kit_catalog):
    with pytest.raises(ValueError, match="objective must be score or page"):
        Agent(kit_catalog, objective="fast")


@pytest.mark.parametrize(
    ("fields", "attributes"),
    [
        ({"features": ["Pure silk.", "Red trim", "Boxed"]}, ["silk", "color: red", "Pure silk", "Red trim"]),
        (
            {"features": ["Boxed", "Blue"], "attributes": {"Fit": "Slim", "Gap": ""}},
            ["Boxed", "color: blue", "Blue", "Fit: Slim"],
        ),
        ({"features": ["Woolly"], "price_text": "9.5"}, ["Woolly", "budget around $9.5", "Woolly"]),
        ({}, ["Plain thing", "Plain thing"]),
    ],
)
def test_extract_attributes(fields, attributes):
    assert extract_attributes(Product("id", "Plain thing", [Variant()], **fields)) == attributes


@pytest.mark.parametrize("quote", ["Imported", "Care: hand wash; dry flat", "A. B, but c"])
def test_templates_round_trip(quote):
    for act, template in TEMPLATES.items():
        match = match_template(template.format(category="Men Boots", quote=quote, topic="use_case"))
        assert match == (act, "Men Boots" * ("{category}" in template), quote * ("{quote}" in template))
