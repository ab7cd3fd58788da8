"""The model of a human user: the probability and the predicted content of an answer to each question."""

from collections.abc import Callable, Mapping, Sequence, Set
from math import exp
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from floorwalker.arrays import Array
from floorwalker.constraints import PRICE
from floorwalker.index import Facets, PriceRange
from floorwalker.policy.attribute_partitions import compute_price_bands, partition_by_attributes
from floorwalker.policy.planner import AnswerPrediction
from floorwalker.ranking import RankedCandidates
from floorwalker.ranking.weights import AnswerModelParameters

OPEN = "other"
TOPICS = ("category", "material", "color", "size", "style", "brand", "budget", "feature", "use_case", OPEN)
_FREE_TEXT_TOPICS = ("category", "material", "color", "size", "style", "feature", "use_case")
_MAX_TOPIC_STATE = 3


class UserModelConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """The parameters of `UserModel` that are set by hand. The fitted ones are `AnswerModelParameters`.

    Attributes:
        candidate_count: The number of top candidates on which a question is evaluated.
        min_answer_noise: The least fraction of differing candidates that survive an answer, since listings and users
            do not always agree on a value.
        attribute_given_topic: Without options, the probability that an answer on a topic is about a given attribute.
        decline_factor_with_options: The factor by which options reduce the probability of "no preference".
        free_text_factor_with_options: The factor on the information gain of an open question where options exist.
        answer_rate_before_type: The answer probability of other topics while the product type is unknown.
        min_rate_relative_to_open: Attributes with a lower answer rate, relative to an open question, are skipped.
        decay_by_decline_count: The factor on answer probabilities, by the number of consecutive declined questions.
        declined_topic_factor: The factor for the other attributes of a declined topic.
    """

    candidate_count: int = 64
    min_answer_noise: float = 0.05
    attribute_given_topic: float = 0.4
    decline_factor_with_options: float = 0.5
    free_text_factor_with_options: float = 0.1
    answer_rate_before_type: float = 0.02
    min_rate_relative_to_open: float = 0.65
    decay_by_decline_count: tuple[float, ...] = (1, 0.8, 0.5, 0)
    declined_topic_factor: float = 0.5


class QuestionCandidate(NamedTuple):
    """A question about one attribute, or an open question on a topic."""

    topic: str
    attribute: str | None = None
    options: tuple[int, ...] | tuple[PriceRange, ...] = ()  # facet values or price bands, most probable first


class QuestionHistory(NamedTuple):
    """What the conversation has covered."""

    answer_counts: Mapping[str, int]  # by topic
    mentioned_topics: Set[str]
    declined_topics: Set[str]
    resolved_attributes: Set[str]  # not to be asked about
    decline_count: int  # consecutive

    @property
    def needs_product_type(self) -> bool:
        return "category" not in self.mentioned_topics and "category" not in self.declined_topics


class AttributeSchema:
    """The attributes of an index, in its order.

    Args:
        names: The attributes' names.
        topics: The topic of each attribute, from `TOPICS`.
        interests: The factor on each attribute's answer probability. An attribute with 0 is never asked about.
    """

    def __init__(self, names: Sequence[str], topics: Sequence[str], interests: Sequence[float]) -> None:
        self.names, self.indices = names, {name: index for index, name in enumerate(names)}
        self.topics, self.interests = np.array([TOPICS.index(topic) for topic in topics], np.intp), np.array(interests)
        self.is_topic = np.array([name == topic for name, topic in zip(names, topics, strict=True)], bool)


class _PredictedQuestion(NamedTuple):
    question: QuestionCandidate
    answers: Array  # for each candidate; -1 for none
    noise: float
    answer_rate: float


class UserModel(NamedTuple):
    """Predicts a human user's answers.

    Attributes:
        sees_options: Whether questions are shown with options to choose from.
        open_questions: Whether the question on the topic `OPEN` may be asked.
        config: The parameters that are not fitted.
    """

    sees_options: bool = True
    open_questions: bool = True
    config: UserModelConfig = UserModelConfig()

    def predict_answers(
        self,
        ranking: RankedCandidates,
        get_facets: Callable[[], Facets],
        schema: AttributeSchema,
        history: QuestionHistory,
        parameters: AnswerModelParameters,
    ) -> tuple[list[QuestionCandidate], AnswerPrediction]:
        """Return the questions to consider, and their predicted answers for the top candidates of `ranking`.

        Args:
            ranking: The candidates, most probable first.
            get_facets: Returns the attribute values of the top candidates. It is called only if they are needed.
            schema: The attributes that `get_facets` refers to.
            history: What has been asked and answered.
            parameters: The fitted answer probabilities and information gains.
        """
        count = self.config.candidate_count
        doc_values = ranking.candidates.doc_values.take(ranking.candidate_rows[:count])
        base_rates = {topic: compute_answer_probability(topic, history, parameters) for topic in TOPICS}
        topic_rates = self._adjust_for_options(base_rates, history) if self.sees_options else base_rates
        attribute_rates = self._compute_attribute_rates(topic_rates, schema, history)
        predicted = self._predict_attribute_answers(ranking.probabilities[:count], get_facets, schema, attribute_rates)
        if topic_rates["budget"] and PRICE not in history.resolved_attributes:
            predicted += self._predict_price_answers(doc_values["min_price"], topic_rates["budget"])
        gain_factor = self.config.free_text_factor_with_options if self.sees_options else 1
        for topic in self._get_free_text_topics(history):
            if base_rates[topic]:
                noise = exp(-parameters.get_information_gain(topic) * gain_factor)
                question = QuestionCandidate(topic)
                predicted.append(_PredictedQuestion(question, doc_values["content_hash"], noise, topic_rates[topic]))

        answers = np.array([entry.answers for entry in predicted], np.int64).reshape(len(predicted), len(doc_values))
        # The best question is asked now, so the next turn gets the second best.
        next_gain_nats = sorted(base_rates[topic] * parameters.get_information_gain(topic) for topic in TOPICS)[-2]
        return [entry.question for entry in predicted], AnswerPrediction(
            answers,
            next_gain_nats,
            answer_probabilities=np.array([entry.answer_rate for entry in predicted])[:, None] * (answers >= 0),
            noise=np.array([entry.noise for entry in predicted])[:, None],
        )

    def _adjust_for_options(self, base_rates: Mapping[str, float], history: QuestionHistory) -> dict[str, float]:
        config = self.config
        if history.needs_product_type:
            return {topic: 1 if topic == "category" else config.answer_rate_before_type for topic in base_rates}
        decay = config.decay_by_decline_count[min(history.decline_count, len(config.decay_by_decline_count) - 1)]
        decline_factor, declined_factor = config.decline_factor_with_options, config.declined_topic_factor
        return {
            topic: decay * (1 - (1 - rate) * decline_factor) * (1 if rate else declined_factor)
            for topic, rate in base_rates.items()
        }

    def _compute_attribute_rates(
        self, topic_rates: Mapping[str, float], schema: AttributeSchema, history: QuestionHistory
    ) -> Array:
        rates: Array = np.array(list(topic_rates.values()))[schema.topics] * schema.interests
        rates[[schema.indices[name] for name in history.resolved_attributes if name in schema.indices]] = 0
        if not self.sees_options:
            rates[~schema.is_topic] *= self.config.attribute_given_topic
            rates *= rates >= self.config.min_rate_relative_to_open * topic_rates[OPEN] * self.open_questions
        return rates

    def _predict_attribute_answers(
        self, probabilities: Array, get_facets: Callable[[], Facets], schema: AttributeSchema, rates: Array
    ) -> list[_PredictedQuestion]:
        if not rates.any():
            return []
        # Half of the weight is uniform, because the posterior may yet move to any of these candidates.
        weights = (probabilities / max(probabilities.sum(), 1e-30) + 1 / max(len(probabilities), 1)) / 2
        partitions = partition_by_attributes(get_facets(), weights, rates, only_offered=self.sees_options)
        questions = [
            QuestionCandidate(TOPICS[schema.topics[attribute]], schema.names[attribute], options)
            for attribute, options in zip(partitions.attributes.tolist(), partitions.options, strict=True)
        ]
        noise = np.maximum(partitions.overlaps, self.config.min_answer_noise).tolist()
        return list(
            map(
                _PredictedQuestion,
                questions,
                partitions.answers,
                noise,
                rates[partitions.attributes].tolist(),
                strict=True,
            )
        )

    def _predict_price_answers(self, prices: Array, rate: float) -> list[_PredictedQuestion]:
        if not (bands := compute_price_bands(prices)):
            return []
        band_indices = np.array([band.high for band in bands]).searchsorted(prices)
        answers = np.where(band_indices < len(bands), band_indices, -1)
        question = QuestionCandidate("budget", PRICE, bands)
        return [_PredictedQuestion(question, answers, self.config.min_answer_noise, rate)]

    def _get_free_text_topics(self, history: QuestionHistory) -> tuple[str, ...]:
        topics = ("category",) * history.needs_product_type if self.sees_options else _FREE_TEXT_TOPICS
        return (*topics, OPEN) if self.open_questions else topics


def get_topic_state(topic: str, history: QuestionHistory) -> int:
    """Return 0 if `topic` is new in `history`, 1 if mentioned, 2 if answered once, and 3 if answered more often."""
    answer_count = history.answer_counts.get(topic, 0)
    return min(answer_count + 1, _MAX_TOPIC_STATE) if answer_count else int(topic in history.mentioned_topics)


def compute_answer_probability(topic: str, history: QuestionHistory, parameters: AnswerModelParameters) -> float:
    """Return the probability under `parameters` that a question on `topic`, without options, is answered."""
    if topic in history.declined_topics:
        return 0
    decay = parameters.decay[min(sum(history.answer_counts.values()), len(parameters.decay) - 1)]
    return min(1, parameters.get_answer_probabilities(topic)[get_topic_state(topic, history)] * decay)
