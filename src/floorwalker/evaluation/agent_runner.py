"""Runs a simulated user against any agent that implements the TechJam contract."""

from collections.abc import Container, Mapping
from time import perf_counter
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from floorwalker.evaluation.episodes import Episode, EpisodeTurn, TargetRank
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.evaluation.simulators import TextUser
from floorwalker.policy.user_model import TOPICS
from floorwalker.techjam import Agent
from floorwalker.techjam.rules import MAX_LIST_LENGTH, MAX_TURN_COUNT

DEFAULT_PROFILE = {
    "purchase_frequency": "a few prior purchases",
    "average_prior_rating": 4.0,
    "rating_style": "mixed",
    "preference_tags": ["comfort", "style"],
    "summary": "Has bought a few things, chosen for comfort and style.",
}
BLANK_PROFILE = {name: type(value)() for name, value in DEFAULT_PROFILE.items()}


class AgentProtocol(Protocol):
    def reset(self, session_id: str, user_profile: dict[str, Any], /) -> None: ...

    def respond(self, session_id: str, user_message: str, turn: int, top_k: int, /) -> dict[str, Any]: ...


class _Recommendation(Struct):
    parent_asin: str


class _Response(Struct, forbid_unknown_fields=True):
    message: str
    ask_attribute: str | None
    recommendations: list[_Recommendation]
    usage: Any = None


def get_session_id(index: int) -> str:
    """Return the session id of the case at `index`. It discloses nothing about the target."""
    return f"case-{index}"


def run_episode(
    agent: AgentProtocol,
    user: TextUser,
    session_id: str,
    product_ids: Container[str],
    profile: Mapping[str, Any] | None = None,
) -> Episode:
    """Run `user` against `agent` until a hit or the turn limit.

    Args:
        agent: The agent under test.
        user: Supplies the messages and the target.
        session_id: Passed to the agent.
        product_ids: The ids that the agent may recommend.
        profile: Replaces the user's profile.
    """
    agent.reset(session_id, dict(profile or user.profile or DEFAULT_PROFILE))
    messages, first_scored_turn, turns = user.generate_messages(), user.first_scored_turn, list[EpisodeTurn]()
    for turn_number in range(1, MAX_TURN_COUNT + 1):
        message = messages.send(turns[-1].asked) if turns else next(messages)
        turn = run_turn(agent, session_id, message, turn_number, product_ids)
        if isinstance(agent, Agent) and (posterior := agent.get_session(session_id).posterior):
            turn.target_rank = TargetRank.from_posterior(user.target, posterior)
        turns.append(turn)
        if turn_number >= first_scored_turn and user.target in turn.shown:
            break
    return Episode.from_turns(user.target, user.scenario, turns, first_scored_turn)


def run_turn(
    agent: AgentProtocol, session_id: str, message: str, turn_number: int, product_ids: Container[str]
) -> EpisodeTurn:
    """Send `message` to `agent` as turn `turn_number` of `session_id`, and return the timed exchange.

    Raises:
        EvaluationError: If the response violates the contract or has an id outside `product_ids`. It is not a miss.
    """
    start_time = perf_counter()
    raw_response = agent.respond(session_id, message, turn_number, MAX_LIST_LENGTH)
    latency_ms = round(1000 * (perf_counter() - start_time), 3)
    error_prefix = f"The agent's response on turn {turn_number} of {session_id} violates the contract"
    try:
        response = msgspec.convert(raw_response, _Response)
    except msgspec.ValidationError as error:
        raise EvaluationError(f"{error_prefix}: {error}") from error
    shown = list(dict.fromkeys(entry.parent_asin for entry in response.recommendations))[:MAX_LIST_LENGTH]
    if response.ask_attribute not in (*TOPICS, None):
        raise EvaluationError(f"{error_prefix}: ask_attribute {response.ask_attribute!r} is not an allowed topic")
    if unknown_ids := [product_id for product_id in shown if product_id not in product_ids]:
        raise EvaluationError(f"{error_prefix}: {unknown_ids[0]!r} is not in the catalog")
    return EpisodeTurn(message, response.message, response.ask_attribute, shown, latency_ms)
