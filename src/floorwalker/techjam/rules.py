"""The benchmark's limits and its score."""

MAX_TURN_COUNT = 10
MAX_LIST_LENGTH = 10
OVERRIDE_TURNS = (3, 4)  # an intent override comes on one of these turns


def compute_score(turn: int, rank: int) -> float:
    """Return the score of a conversation that showed its target on `turn` at `rank`, both counted from 1."""
    return 0.5 + 0.3 / rank + 0.02 * (MAX_TURN_COUNT + 1 - turn)
