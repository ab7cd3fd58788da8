"""The agent contract of TechJam 2026, Track 4."""

from collections import OrderedDict
from collections.abc import Mapping
from math import log
from typing import Any

from msgspec.structs import replace

from floorwalker.dialogue.conversation import MAX_MESSAGE_LENGTH
from floorwalker.locales import ENGLISH
from floorwalker.nlg import messages
from floorwalker.policy import OBJECTIVES
from floorwalker.policy.user_model import UserModel
from floorwalker.shop import Shop, StrPath
from floorwalker.techjam.attribute_table import AttributeTable, load_attribute_arrays
from floorwalker.techjam.fuzzy_tracker import build_filler_words
from floorwalker.techjam.rules import MAX_LIST_LENGTH
from floorwalker.techjam.session import Session, SessionContext, SessionTurn
from floorwalker.techjam.simulator_model import TargetPrior

MAX_SESSION_COUNT = 1024  # the least recently used session is evicted
# Where few listings have a price, it indicates those that are still on sale, as most targets are.
_SPARSE_PRICE_FRACTION, _SPARSE_PRICE_LOG_ODDS = 1 / 3, log(3)
_SWITCHES: dict[str | bool, bool] = {"on": True, "off": False, True: True, False: False}


class Agent:
    """A TechJam agent. Each switch is "on", "off" or a bool.

    Args:
        catalog_path: A catalog file, an index directory or an open `Shop`.
        objective: "score" maximizes the benchmark's expected score, and "page" always fills the list.
        semantic: A switch for transformer embeddings, or the name of a model.
        open_questions: A switch for the question on the topic "other".
        shopper_model: A switch for the model of the benchmark's simulator. If off, every user is modeled as a person.
        popularity: A switch for popularity in the prior.
        weights: A file from `floorwalker fit`.

    Raises:
        ValueError: If a setting is invalid.
    """

    def __init__(
        self,
        catalog_path: StrPath | Shop,
        *,
        objective: str = "score",
        semantic: str | bool = "off",
        open_questions: str | bool = "on",
        shopper_model: str | bool = "on",
        popularity: str | bool = "on",
        weights: StrPath | None = None,
    ) -> None:
        parsed_objective = _parse_setting("objective", objective, OBJECTIVES)
        user_model = UserModel(False, open_questions=_parse_setting("open_questions", open_questions, _SWITCHES))
        has_simulator_model = _parse_setting("shopper_model", shopper_model, _SWITCHES)
        has_popularity = _parse_setting("popularity", popularity, _SWITCHES)
        semantic = _SWITCHES.get(semantic, semantic)
        if not isinstance(catalog_path, Shop):
            build_hook = load_attribute_arrays if has_simulator_model else None
            shop = Shop.open(catalog_path, weights=weights, semantic=semantic, build_hook=build_hook)
        elif weights or semantic:
            raise ValueError("if catalog_path is a Shop, pass weights and semantic to Shop.open")
        else:
            shop = catalog_path
        statistics, shop_weights = shop.index.statistics, shop.manager.weights
        has_sparse_prices = statistics.priced_count < statistics.product_count * _SPARSE_PRICE_FRACTION
        prior = TargetPrior(price_log_odds=_SPARSE_PRICE_LOG_ODDS if has_sparse_prices else 0)
        if not has_popularity:
            prior = TargetPrior(exponent=0)
            shop = shop.with_weights(replace(shop_weights, prior=replace(shop_weights.prior, popularity=0)))
        table = AttributeTable(shop.index) if has_simulator_model else None
        filler_words = build_filler_words(shop.manager.lexicon.filler | ENGLISH.stop_words)
        self.shop = shop
        self._context = SessionContext(shop.manager, parsed_objective, user_model, table, prior, filler_words, {})
        self._sessions: OrderedDict[str, Session] = OrderedDict()

    def reset(self, session_id: str, user_profile: object = None) -> None:
        """Start the session `session_id` again. `user_profile` is unused: it has no information about the target."""
        self._sessions.pop(session_id, None)

    def respond(
        self, session_id: str, user_message: str | None, turn: int, top_k: int = MAX_LIST_LENGTH
    ) -> dict[str, Any]:
        """Return the keys `message`, `ask_attribute`, `recommendations` and `usage`.

        Args:
            session_id: An unknown id starts a session.
            user_message: Only the first `MAX_MESSAGE_LENGTH` characters are read.
            turn: Counted from 1.
            top_k: The maximum number of recommendations, capped at `MAX_LIST_LENGTH`.
        """
        message, page_size = str(user_message or "")[:MAX_MESSAGE_LENGTH], max(0, min(int(top_k), MAX_LIST_LENGTH))
        result = self.get_session(session_id).respond(message, max(int(turn), 1), page_size)
        product_ids = self.shop.index.get_product_ids(result.shown)
        return {
            "message": self._format_message(result),
            "ask_attribute": result.question.topic if result.question else None,
            "recommendations": [{"parent_asin": product_id} for product_id in product_ids],
            "usage": result.usage._asdict(),
        }

    def get_session(self, session_id: str) -> Session:
        """Return the session `session_id`, which is created if it is unknown."""
        session = self._sessions.setdefault(session_id, Session(self._context))
        self._sessions.move_to_end(session_id)
        if len(self._sessions) > MAX_SESSION_COUNT:
            self._sessions.popitem(last=False)
        return session

    def _format_message(self, turn: SessionTurn) -> str:
        count, question = len(turn.shown), turn.question
        text = (
            "" if not count else "This is my best guess so far." if count == 1 else f"Here are {count} that may suit."
        )
        if question:
            text += " " + messages.format_question(question.topic, question.attribute, self.shop.manager.lexicon)
        return text.strip()


def _parse_setting[Value](name: str, value: str | bool, choices: Mapping[Any, Value]) -> Value:
    if value not in choices:
        expected = " or ".join(choice for choice in choices if isinstance(choice, str))
        raise ValueError(f"{name} must be {expected}, not {value!r}")
    return choices[value]
