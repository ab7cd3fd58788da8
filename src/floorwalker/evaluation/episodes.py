"""The record of a simulated conversation. The `name` of each field is its key in stored logs."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct, field

from floorwalker.evaluation.inputs import read_json_lines
from floorwalker.extraction import term_ids
from floorwalker.paths import write_atomically
from floorwalker.ranking import Posterior
from floorwalker.techjam.rules import MAX_LIST_LENGTH, MAX_TURN_COUNT, compute_score

NOT_RETRIEVED, OUTRANKED, NOT_SHOWN, UNEXPLAINED = CAUSES = ("not retrieved", "outranked", "not shown", "unexplained")


class TargetRank(Struct, forbid_unknown_fields=True):
    """The target's position in the agent's posterior after a turn."""

    rank: int | None  # None if it is not a candidate
    probability: float = field(name="chance")
    top_probability: float = field(name="leader")
    unretrieved_probability: float = field(name="outside")

    @classmethod
    def from_posterior(cls, target: str, posterior: Posterior) -> TargetRank:
        """Return the position of the product with the id `target` in `posterior`."""
        indices = (posterior.product_keys == term_ids.get_product_key(target)).nonzero()[0]
        return cls(
            int(indices[0]) + 1 if len(indices) else None,
            float(posterior.probabilities[indices].sum()),
            float(posterior.probabilities.max(initial=0)),
            float(posterior.unretrieved_probability),
        )


class EpisodeTurn(Struct, omit_defaults=True, forbid_unknown_fields=True):
    user_message: str = field(name="said")
    agent_message: str = field(name="message")
    asked: str | None  # a topic or an attribute
    shown: list[str]  # product ids
    latency_ms: float = field(name="ms")
    target_rank: TargetRank | None = field(name="standing", default=None)  # None if the posterior is not exposed
    options: list[str] = []


class Episode(Struct, forbid_unknown_fields=True):
    target: str
    scenario: str = field(name="kind")
    hit_turn: int = field(name="turn")  # `MAX_TURN_COUNT + 1` for a miss
    rank: int | None
    turns: list[EpisodeTurn] = field(name="log")
    first_scored_turn: int = field(name="settles_on", default=1)  # showing the target earlier is not a hit

    @classmethod
    def from_turns(cls, target: str, scenario: str, turns: list[EpisodeTurn], first_scored_turn: int = 1) -> Episode:
        """Return an episode that is a hit if the last of `turns` shows `target`, at or after `first_scored_turn`."""
        if len(turns) >= first_scored_turn and target in turns[-1].shown:
            return cls(target, scenario, len(turns), turns[-1].shown.index(target) + 1, turns, first_scored_turn)
        return cls(target, scenario, MAX_TURN_COUNT + 1, None, turns, first_scored_turn)

    @property
    def score(self) -> float:
        return compute_score(self.hit_turn, self.rank) if self.rank else 0.0

    def get_target_ranks(self, last_turn: int = MAX_TURN_COUNT) -> list[TargetRank]:
        """Return the target's known positions on the scored turns up to `last_turn`."""
        return [turn.target_rank for turn in self.turns[self.first_scored_turn - 1 : last_turn] if turn.target_rank]

    def classify_miss(self, last_turn: int = MAX_TURN_COUNT) -> str | None:
        """Return the cause, from `CAUSES`, of a miss up to `last_turn`. None for a hit, or if no turn was scored."""
        if self.hit_turn <= last_turn or self.first_scored_turn > last_turn:
            return None
        ranks = [target_rank.rank for target_rank in self.get_target_ranks(last_turn)]
        if not ranks:
            return UNEXPLAINED
        if any(rank and rank <= MAX_LIST_LENGTH for rank in ranks):
            return NOT_SHOWN
        return OUTRANKED if ranks[-1] else NOT_RETRIEVED


def write_log(path: Path, episodes: Sequence[Episode]) -> None:
    """Write `episodes` to `path` as JSON Lines."""
    with write_atomically(path) as file:
        file.write(msgspec.json.Encoder().encode_lines(episodes))


def read_log(path: Path) -> list[Episode]:
    """Return the episodes that `write_log` wrote to `path`."""
    return read_json_lines(path, Episode, "a conversation from `floorwalker evaluate --log`")
