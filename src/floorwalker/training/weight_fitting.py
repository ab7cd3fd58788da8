"""Fits the linear model and the answer model."""

from collections.abc import Iterator, Sequence
from math import log
from statistics import fmean
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy import optimize

from floorwalker.errors import CatalogError
from floorwalker.extraction import term_ids
from floorwalker.policy.user_model import get_topic_state
from floorwalker.ranking import RankedCandidates, Weights
from floorwalker.ranking.posterior import compute_tail_mass
from floorwalker.ranking.weights import Associations
from floorwalker.shop import Shop
from floorwalker.training.answer_model import Outcome, fit_answer_model
from floorwalker.training.associations import Contrasts, mine_associations
from floorwalker.training.conditional_logit import fit_logit
from floorwalker.training.dialogues import Dialogue, Step, replay_dialogue
from floorwalker.training.examples import build_examples

type TrainingSet = tuple[Shop, Sequence[Dialogue]]  # its targets are sampled in one way

_ROUNDS = 2  # candidates depend on the weights, so they are retrieved again
_SNAPSHOT_COUNT = 3  # of each conversation
_MIN_INFORMATIVE_RANK = 3
_FOLDS = 3


class TrainingSnapshot(NamedTuple):
    ranking: RankedCandidates
    rank: int | None  # of the target; None when it was not retrieved

    def compute_log_loss(self) -> float:
        ranking = self.ranking
        probability = (
            ranking.unretrieved_probability / max(ranking.candidates.unretrieved_count, 1)
            if self.rank is None
            else ranking.probabilities[self.rank]
        )
        return -log(max(probability, 1e-12))


def take_snapshot(shop: Shop, step: Step, target: str) -> TrainingSnapshot:
    """Return the ranking of `shop` after `step`, and the rank in it of the product with the id `target`."""
    ranking = shop.manager.ranker.compute_posterior(step.after.constraints, {})
    ranks = (ranking.product_keys == term_ids.get_product_key(target)).nonzero()[0]
    return TrainingSnapshot(ranking, int(ranks[0]) if len(ranks) else None)


def fit_weights(training_sets: Sequence[TrainingSet], start: Weights, *, fit_prior: bool = True) -> Weights:
    """Return weights fitted to `training_sets` and regularized to `start`. The first set gives the prior."""
    weights, generator = start, np.random.default_rng(0)
    conversations = [
        _Conversation(number, dialogue, list(replay_dialogue(shop, dialogue)))
        for number, (shop, dialogues) in enumerate(training_sets)
        for dialogue in dialogues
    ]
    associations = _mine_associations(conversations, [shop.with_weights(start) for shop, _ in training_sets])
    for _ in range(_ROUNDS):
        examples = []
        for fold in range(_FOLDS):
            # Associations are weighted on conversations that they were not mined from.
            shops = [
                shop.with_weights(replace(weights, associations=associations[fold] | start.associations))
                for shop, _ in training_sets
            ]
            for conversation in conversations[fold::_FOLDS]:
                steps = conversation.get_informative_steps()
                for index in generator.permutation(len(steps))[:_SNAPSHOT_COUNT]:
                    ranking, rank = take_snapshot(
                        shops[conversation.set_index], steps[index], conversation.dialogue.target
                    )
                    examples += (
                        [] if rank is None else [build_examples(ranking, rank, conversation.set_index, generator)]
                    )
        if not examples:
            raise CatalogError("There is nothing to fit: no conversation's product was found in its catalog.")
        retrieval = fit_logit([pair[0] for pair in examples], start.retrieval)
        likelihood = fit_logit([pair[1] for pair in examples], start.likelihood)
        prior = replace(start.prior, popularity=round(likelihood.popularity[0], 3)) if fit_prior else start.prior
        weights = replace(start, retrieval=retrieval.scorer, likelihood=likelihood.scorer, prior=prior)

    shops = [
        shop.with_weights(replace(weights, associations=associations[0] | start.associations))
        for shop, _ in training_sets
    ]
    weights = _calibrate_weights(shops, conversations[::_FOLDS], weights)
    return replace(weights, associations=associations[-1] | start.associations)


def calibrate_weights(shop: Shop, dialogues: Sequence[Dialogue]) -> Weights:
    """Return the weights of `shop`, with the unretrieved mass and the answer model refitted to `dialogues`."""
    conversations = [_Conversation(0, dialogue, list(replay_dialogue(shop, dialogue))) for dialogue in dialogues]
    return _calibrate_weights([shop], conversations, shop.manager.weights)


def _calibrate_weights(shops: Sequence[Shop], conversations: Sequence[_Conversation], start: Weights) -> Weights:
    tails, outcomes = [], list[Outcome]()
    for conversation in conversations:
        shop = shops[conversation.set_index]
        snapshots = {
            step.after.turn: take_snapshot(shop, step, conversation.dialogue.target)
            for step in conversation.get_informative_steps()
        }
        tails += [
            _measure_tail(snapshot) for snapshot in snapshots.values() if snapshot.ranking.candidates.unretrieved_count
        ]
        outcomes += _generate_outcomes(shop, conversation.steps, snapshots)
    outside = _fit_unretrieved_mass(np.array(tails), start.outside) if tails else start.outside
    answering = fit_answer_model(outcomes, start.answering)
    return replace(start, outside=outside, answering=answering)


def compute_log_loss(shop: Shop, dialogues: Sequence[Dialogue]) -> float:
    """Return the mean log loss, in nats, of the target after each informative message of `dialogues`."""
    conversations = (_Conversation(0, dialogue, list(replay_dialogue(shop, dialogue))) for dialogue in dialogues)
    return fmean(
        [
            take_snapshot(shop, s, conversation.dialogue.target).compute_log_loss()
            for conversation in conversations
            for s in conversation.get_informative_steps()
        ]
        or [0]
    )


class _Conversation(NamedTuple):
    set_index: int
    dialogue: Dialogue
    steps: list[Step]

    def get_informative_steps(self) -> list[Step]:
        return [step for step in self.steps[self.dialogue.settles_on - 1 :] if step.is_informative]


def _mine_associations(conversations: Sequence[_Conversation], shops: Sequence[Shop]) -> list[Associations]:
    """Return those mined without each fold, and then those mined from all."""
    contrasts, by_conversation = Contrasts(shops[0].manager.lexicon.stems), []
    for number, conversation in enumerate(conversations):
        if steps := conversation.get_informative_steps():
            shop, target = shops[conversation.set_index], conversation.dialogue.target
            ranking = take_snapshot(shop, steps[-1], target).ranking
            by_conversation.append(
                (number % _FOLDS, contrasts.build_contrast(ranking, term_ids.get_product_key(target), shop.index))
            )
    return [
        mine_associations(contrast for fold, contrast in by_conversation if fold != held_out)
        for held_out in range(_FOLDS + 1)
    ]


def _generate_outcomes(shop: Shop, steps: Sequence[Step], snapshots: dict[int, TrainingSnapshot]) -> Iterator[Outcome]:
    last = None
    for step in steps:
        now, topic, history = (
            snapshots.get(step.after.turn),
            step.exchange.asked,
            shop.manager.get_question_history(step.before),
        )
        if topic and last and topic not in history.declined_topics:
            # An answer is judged by how far it lifts a product that was not yet near the top.
            nats = (
                log(_get_depth(last) / _get_depth(now))
                if now and last.rank and last.rank >= _MIN_INFORMATIVE_RANK
                else None
            )
            yield Outcome(
                topic, get_topic_state(topic, history), sum(history.answer_counts.values()), now is not None, nats
            )
        last = now or last


def _get_depth(snapshot: TrainingSnapshot) -> float:
    return 2 * len(snapshot.ranking.product_keys) if snapshot.rank is None else snapshot.rank + 0.5


def _measure_tail(snapshot: TrainingSnapshot) -> tuple[float, bool]:
    ranking = snapshot.ranking
    logits = np.empty(len(ranking.probabilities))
    logits[ranking.candidate_rows] = np.log(ranking.probabilities + 1e-300)
    total, tail = compute_tail_mass(ranking.candidates, logits)
    return tail - total, snapshot.rank is None


def _fit_unretrieved_mass(tails: np.ndarray, start: tuple[float, float]) -> tuple[float, float]:
    def compute_loss(line: np.ndarray) -> float:
        odds = line[0] + line[1] * tails[:, 0]
        return float((np.logaddexp(0, odds) - odds * tails[:, 1]).sum() + ((line - start) ** 2).sum())

    intercept, slope = optimize.minimize(compute_loss, start).x.round(3).tolist()
    return intercept, slope
