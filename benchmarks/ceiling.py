"""An upper bound on any agent's expected TechJam score, beside Floorwalker's exact expected score.

    python benchmarks/ceiling.py CATALOG

The bound is for an agent that knows the target distribution, asks the best first question, and receives every remaining
attribute one turn later. What remains is to give each product a turn and a rank, which is an assignment problem.
"""

import sys
from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from floorwalker import Agent
from floorwalker.techjam.attribute_table import QUESTIONS
from floorwalker.techjam.rules import MAX_LIST_LENGTH, MAX_TURN_COUNT, compute_score
from floorwalker.techjam.simulator_attributes import classify_attribute, extract_attributes, get_category_label
from floorwalker.techjam.templates import ATTRIBUTE_SEPARATOR, TEMPLATES


class Scenario(NamedTuple):
    probability: float
    opening_act: str
    first_answer_turn: int
    first_scored_turn: int


TARGET_COUNT = 800
SCENARIOS = [
    Scenario(0.4, "buying", 2, 1),
    Scenario(0.4, "browsing", 2, 1),
    Scenario(0.05, "browsing", 3, 1),
    Scenario(0.075, "intent_override", 2, 3),
    Scenario(0.075, "intent_override", 2, 4),
]
TURNS, RANKS = range(1, MAX_TURN_COUNT + 1), range(1, MAX_LIST_LENGTH + 1)
SLOTS = sorted(((compute_score(turn, rank), turn, rank) for turn in TURNS for rank in RANKS), reverse=True)
get_topic = cache(classify_attribute)


def compute_target_probabilities(products):
    """Targets are drawn by popularity, without replacement."""
    weights = np.array([1 + product.popularity for product in products])
    rate = optimize.brentq(lambda rate: (1 - np.exp(-rate * weights)).sum() - TARGET_COUNT, 0, 1)
    return (1 - np.exp(-rate * weights)) / TARGET_COUNT


def get_answer(attributes, disclosed, topic):
    return tuple([text for text in attributes if text not in disclosed and topic in ("other", get_topic(text))][:2])


def get_opening_quote(attributes, act):
    return {"buying": attributes[0], "intent_override": attributes[-1]}.get(act, "")


def solve_assignment(members, disclosed, topic, scenario):
    """`members` are (probability, attributes). Products that are not yet distinguished compete for turns and ranks."""
    _, _, answer_turn, scored_turn = scenario
    columns, edges, duplicate_counts = {}, [], Counter()
    for row, (probability, attributes) in enumerate(members):
        duplicate_counts[attributes] += 1
        # A product needs no later slot than its more probable duplicates can force on it.
        count = duplicate_counts[attributes]
        late_slots = [slot for slot in SLOTS if slot[1] > answer_turn and slot[1] >= scored_turn][:count]
        min_reward = late_slots[-1][0] if len(late_slots) == count else 0
        early_slots = [slot for slot in SLOTS if scored_turn <= slot[1] <= answer_turn and slot[0] >= min_reward]
        answer = get_answer(attributes, disclosed, topic)
        for reward, turn, rank in late_slots + early_slots:
            observation = attributes if turn > answer_turn else answer if turn == answer_turn else None
            edges.append((row, columns.setdefault((observation, turn, rank), len(columns)), probability * reward))
        edges.append((row, columns.setdefault(row, len(columns)), 0))  # never shown
    rows, slots, rewards = map(np.array, zip(*edges, strict=True))
    matrix = sparse.csr_array((1 + rewards * TARGET_COUNT, (rows, slots)))
    return (matrix[sparse.csgraph.min_weight_full_bipartite_matching(matrix, maximize=True)] - 1).sum() / TARGET_COUNT


def compute_upper_bound(products, probabilities, scenario):
    by_opening = defaultdict(list)
    for probability, product in sorted(zip(probabilities, products, strict=True), key=lambda pair: -pair[0]):
        attributes = tuple(extract_attributes(product))
        quote = get_opening_quote(attributes, scenario.opening_act)
        by_opening[get_category_label(product), quote].append((probability, attributes))
    # Before an override, the first answer earns nothing.
    topics = QUESTIONS if scenario.first_scored_turn == 1 else QUESTIONS[:1]
    return sum(
        max(solve_assignment(members, {quote}, topic, scenario) for topic in topics)
        for (_, quote), members in by_opening.items()
    )


def score_episode(agent, product, scenario):
    attributes, act = extract_attributes(product), scenario.opening_act
    disclosed = {attributes[0]} if act == "buying" else set()
    message = TEMPLATES[act].format(category=get_category_label(product), quote=get_opening_quote(attributes, act))
    agent.reset("")
    for turn in TURNS:
        response = agent.respond("", message, turn)
        shown, topic = [entry["parent_asin"] for entry in response["recommendations"]], response["ask_attribute"]
        if turn >= scenario.first_scored_turn and product.id in shown:
            return compute_score(turn, shown.index(product.id) + 1)
        if turn + 1 == scenario.first_scored_turn:
            act, quotes = "override", attributes[:1]
        elif turn + 1 < scenario.first_answer_turn:
            act, quotes = "decline", ()
        else:
            quotes = get_answer(attributes, disclosed, topic)
            act = "answer" if quotes else "exhausted"
        disclosed.update(quotes)
        message = TEMPLATES[act].format(quote=ATTRIBUTE_SEPARATOR.join(quotes), topic=topic)
    return 0


def main():
    agent = Agent(sys.argv[1])
    products = list(agent.shop.index.scan_products())
    scores = sum(
        scenario.probability * np.array([score_episode(agent, product, scenario) for product in products])
        for scenario in SCENARIOS
    )
    distributions = {
        "popular": compute_target_probabilities(products),
        "uniform": np.full(len(products), 1 / len(products)),
    }
    for name, probabilities in distributions.items():
        bound = sum(
            scenario.probability * compute_upper_bound(products, probabilities, scenario) for scenario in SCENARIOS
        )
        print(f"{name}: expected score {scores @ probabilities:.5f}, and no agent can expect more than {bound:.5f}")


if __name__ == "__main__":
    main()
