"""nDCG@10 of the first page, on queries with relevance judgments."""

from collections.abc import Container, Iterable, Sequence
from math import log2
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from floorwalker.evaluation.agent_runner import DEFAULT_PROFILE, AgentProtocol, get_session_id, run_turn
from floorwalker.evaluation.inputs import EvaluationError, check_targets, read_json_lines
from floorwalker.evaluation.metrics import Estimate, estimate_mean
from floorwalker.techjam.rules import MAX_LIST_LENGTH


class JudgedQuery(Struct):
    query: str
    gains: dict[str, Annotated[float, Meta(ge=0)]]  # by product id; any other product is irrelevant


def read_queries(path: Path, product_ids: Container[str]) -> list[JudgedQuery]:
    """Return the queries in `path` that have a relevant product. All their judged ids must be in `product_ids`."""
    queries = [query for query in read_json_lines(path, JudgedQuery, "a judged query") if any(query.gains.values())]
    if not queries:
        raise EvaluationError(f"No query in {path} has a relevant product.")
    check_targets(path, (target for query in queries for target in query.gains), product_ids)
    return queries


def measure_ndcg(agent: AgentProtocol, queries: Sequence[JudgedQuery], product_ids: Container[str]) -> Estimate:
    """Return the mean nDCG@10 of the first response of `agent` to `queries`. It may recommend only `product_ids`."""
    scores = []
    for index, query in enumerate(queries):
        agent.reset(get_session_id(index), dict(DEFAULT_PROFILE))
        shown = run_turn(agent, get_session_id(index), query.query, 1, product_ids).shown
        ideal_gains = sorted(query.gains.values(), reverse=True)[:MAX_LIST_LENGTH]
        scores.append(_compute_dcg(query.gains.get(product_id, 0) for product_id in shown) / _compute_dcg(ideal_gains))
    return estimate_mean(np.array(scores))


def _compute_dcg(gains: Iterable[float]) -> float:
    return sum(gain / log2(rank + 1) for rank, gain in enumerate(gains, 1))
