"""The planner against brute force, on catalogs small enough to try every list and question."""

import random
from functools import cache
from itertools import permutations

import numpy as np
import pytest

from floorwalker.policy import OBJECTIVES, AnswerPrediction, plan_action

SCORE, PAGE = OBJECTIVES["score"], OBJECTIVES["page"]


class Game:
    """Each question has one true answer for each product. Values are expected scores."""

    def __init__(self, seed, products, questions):
        random_source = random.Random(seed)
        weights = sorted((random_source.paretovariate(1) for _ in range(products)), reverse=True)
        self.probabilities = np.array(weights) / sum(weights)
        self.answers = np.array([[random_source.randrange(2) for _ in weights] for _ in range(questions)], int).reshape(
            -1, products
        )
        self.get_optimal_value = cache(self._compute_optimal_value)

    def _compute_value(self, remaining, turn, shown, question, get_next_value):
        groups = {}
        for product in remaining:
            if product not in shown:
                groups.setdefault(None if question is None else self.answers[question, product], []).append(product)
        immediate_reward = sum(
            self.probabilities[p] * (0.5 + 0.3 / rank + 0.02 * (11 - turn)) for rank, p in enumerate(shown, 1)
        )
        return immediate_reward + sum(get_next_value(tuple(group), turn + 1) for group in groups.values() if turn < 10)

    def _compute_optimal_value(self, remaining, turn):
        lists = [shown for size in range(len(remaining) + 1) for shown in permutations(remaining, size)]
        questions = [None, *range(len(self.answers))]
        return max(
            self._compute_value(remaining, turn, shown, question, self.get_optimal_value)
            for shown in lists
            for question in questions
        )

    def compute_planned_value(self, remaining, turn):
        probabilities, answers = self.probabilities[list(remaining)], self.answers[:, list(remaining)]
        duplicate_keys = 2 ** np.arange(len(answers)) @ answers
        action = plan_action(
            probabilities / probabilities.sum(),
            AnswerPrediction(answers, 0.7 * bool(len(answers)), duplicate_keys=duplicate_keys),
            SCORE,
            turn,
        )
        return self._compute_value(
            remaining, turn, [remaining[index] for index in action.shown], action.question, self.compute_planned_value
        )


@pytest.mark.parametrize("turn", [1, 7, 8, 9, 10])
@pytest.mark.parametrize("seed", range(6))
def test_it_is_optimal_when_there_is_nothing_to_ask(seed, turn):
    game, all_products = Game(seed, 5, 0), tuple(range(5))
    assert game.compute_planned_value(all_products, turn) == pytest.approx(game.get_optimal_value(all_products, turn))


@pytest.mark.parametrize("turn", [1, 8, 9])
def test_it_is_near_optimal_with_questions(turn):
    games, all_products = [Game(seed, 5, 3) for seed in range(15)], tuple(range(5))
    regrets = [
        game.get_optimal_value(all_products, turn) - game.compute_planned_value(all_products, turn) for game in games
    ]
    assert min(regrets) > -1e-9
    assert np.mean(regrets) < 0.002
    assert max(regrets) < 0.02  # less than the cost of one turn


def test_planner_shows_product_that_no_answer_isolates():
    probabilities = np.array([0.3, 0.25, 0.25, 0.2])
    assert plan_action(probabilities, AnswerPrediction(np.array([[0, 1, 1, 1]]), 0), SCORE, 1).shown == [1]


def test_it_prefers_the_question_that_will_be_answered():
    answers, answered = np.tile(np.arange(20) % 4, (2, 1)), np.array([[0.2], [0.9]]).repeat(20, axis=1)
    assert (
        plan_action(np.full(20, 0.05), AnswerPrediction(answers, 1, answered, np.zeros((2, 1))), PAGE, 1).question == 1
    )


def test_a_page_is_full_and_varied_while_unsure():
    answers = (np.arange(40) // 10)[None]
    shown = plan_action(np.full(40, 1 / 40), AnswerPrediction(answers, 1), PAGE, 1).shown
    assert len(shown) == 10
    assert set(answers[0, shown]) == {0, 1, 2, 3}


def test_it_stops_asking_when_sure():
    probabilities = np.array([0.999, 0.0005, 0.0005])
    assert plan_action(probabilities, AnswerPrediction(np.array([[0, 1, 2]]), 1), PAGE, 3).question is None
