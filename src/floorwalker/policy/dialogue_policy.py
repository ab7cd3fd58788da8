"""The policy for one shop: from a ranking to scored questions and the candidates to show."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from floorwalker.constraints import PRICE
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME, SIZE_NAME
from floorwalker.extraction.term_ids import PRODUCT_TYPE
from floorwalker.index import Facets, Index
from floorwalker.lexicon import Lexicon
from floorwalker.policy.planner import AnswerPrediction, plan_action
from floorwalker.policy.rewards import Objective
from floorwalker.policy.user_model import AttributeSchema, QuestionCandidate, QuestionHistory, UserModel
from floorwalker.ranking import RankedCandidates
from floorwalker.ranking.weights import AnswerModelParameters

_MINOR_ATTRIBUTE_INTEREST = 0.3  # the factor on the answer probability of a minor attribute
_TOPICS = {CATEGORY_NAME: "category", BRAND_NAME: "brand", SIZE_NAME: "size", PRICE: "budget"}
_TOPIC_KEYWORDS = {
    "material": ("fabric", "material"),
    "color": ("color", "colour", "shade"),
    "size": ("size", "length", "width", "height"),
    "style": ("style", "styling", "pattern", "shape", "neck", "fit", "sleeve", "type", "design"),
}


class PolicyDecision(NamedTuple):
    questions: list[tuple[QuestionCandidate, float]]  # with their expected gains, best first
    ranks: list[int]  # the candidates to show
    get_facets: Callable[[], Facets]  # of the likeliest candidates, fetched on first use


class DialoguePolicy:
    """Chooses questions about the attributes of `index`, with topics from `lexicon` and the fitted `answer_model`."""

    def __init__(self, index: Index, lexicon: Lexicon, answer_model: AnswerModelParameters) -> None:
        self._index, self._lexicon, self._answer_model = index, lexicon, answer_model
        names = list(index.statistics.attributes)
        interests = [
            _MINOR_ATTRIBUTE_INTEREST if (known := lexicon.attributes.get(n)) and known.minor else 1.0 for n in names
        ]
        interests = [0 if name == PRODUCT_TYPE else interest for name, interest in zip(names, interests, strict=True)]
        self.schema = AttributeSchema(names, list(map(self.get_topic, names)), interests)

    def decide_action(
        self,
        ranking: RankedCandidates,
        history: QuestionHistory,
        user_model: UserModel,
        objective: Objective,
        turn: int,
        page_size: int,
    ) -> PolicyDecision:
        """Score the possible questions and select the candidates to show.

        Args:
            ranking: The candidates, most probable first.
            history: What has been asked and answered.
            user_model: Predicts the answers.
            objective: The rewards and costs.
            turn: The current turn, counted from 1.
            page_size: The maximum number of candidates to show.
        """
        count = user_model.config.candidate_count
        get_facets = cache(lambda: self._index.get_facets(ranking.product_keys[:count]))
        questions, prediction = user_model.predict_answers(
            ranking, get_facets, self.schema, history, self._answer_model
        )
        action = plan_action(ranking.probabilities[:count], prediction, objective, turn, page_size)
        gains = self.score_questions(questions, prediction, ranking, action.gains.tolist())
        return PolicyDecision(
            sorted(zip(questions, gains, strict=True), key=lambda pair: -pair[1]), action.shown, get_facets
        )

    def score_questions(
        self,
        questions: list[QuestionCandidate],
        prediction: AnswerPrediction,
        ranking: RankedCandidates,
        gains: list[float],
    ) -> list[float]:
        """Return the scores of `questions`: the planner's `gains`. Baselines use `prediction` and `ranking` instead."""
        return gains

    def get_topic(self, attribute: str) -> str:
        """Return the topic of `attribute`, from `TOPICS`."""
        if known := self._lexicon.attributes.get(attribute):
            return known.topic
        matching = (topic for topic, keywords in _TOPIC_KEYWORDS.items() if any(word in attribute for word in keywords))
        return _TOPICS.get(attribute) or next(matching, "feature")
