"""Baseline agents: the TechJam kit's starter method, and two that validate the evaluation itself."""

import re
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from floorwalker.catalog import Product
from floorwalker.locales import ENGLISH

_COLUMN_WEIGHTS = {"title": 6, "categories": 4, "features": 2.5, "details": 2.5, "store": 1.5, "description": 1}
_QUERY_STOP_WORDS = ENGLISH.stop_words | {"but", "looking", "me", "on", "please", "some", "want", "would", "you"}
_MAX_QUERY_WORD_COUNT = 40


class _StatelessAgent:
    """An agent that keeps no state and asks no questions."""

    def reset(self, session_id: str, user_profile: object) -> None:
        """Do nothing: there is no state."""

    def _build_response(self, product_ids: Iterable[str]) -> dict[str, Any]:
        recommendations = [{"parent_asin": product_id} for product_id in product_ids]
        return {"message": "", "ask_attribute": None, "recommendations": recommendations}


class StarterAgent(_StatelessAgent):
    """Ranks `products` by BM25 on the words of the current message alone."""

    def __init__(self, products: Iterable[Product]) -> None:
        self._database = sqlite3.connect(":memory:")
        self._database.execute(f"create virtual table listings using fts5(id unindexed, {', '.join(_COLUMN_WEIGHTS)})")
        self._database.executemany("insert into listings values (?, ?, ?, ?, ?, ?, ?)", map(_build_row, products))

    def respond(self, session_id: str, user_message: str, turn: int, top_k: int) -> dict[str, Any]:
        words = dict.fromkeys(re.findall(r"[^\W_]{2,}", user_message.lower()))
        terms = [f'"{word}"' for word in words if word not in _QUERY_STOP_WORDS][:_MAX_QUERY_WORD_COUNT]
        rows = self._database.execute(
            "select id from listings where listings match ? order by bm25(listings, 0, ?, ?, ?, ?, ?, ?) limit ?",
            (" OR ".join(terms) or '""', *_COLUMN_WEIGHTS.values(), top_k),
        )
        return self._build_response(row[0] for row in rows)


def _build_row(product: Product) -> tuple[str, ...]:
    details = map(" ".join, product.attributes.items())
    texts = (product.categories, product.features, details, [product.brand or ""], product.description)
    return product.id, product.title, *map(" ".join, texts)


class OracleAgent(_StatelessAgent):
    """Shows the target first, and so gets the maximum score. `targets` maps session ids to product ids."""

    def __init__(self, targets: Mapping[str, str]) -> None:
        self._targets = targets

    def respond(self, session_id: str, user_message: str, turn: int, top_k: int) -> dict[str, Any]:
        return self._build_response([self._targets[session_id]])


class BrokenAgent(_StatelessAgent):
    """Lists the session's entry of `targets` after `top_k` other `product_ids`, and so scores 0."""

    def __init__(self, targets: Mapping[str, str], product_ids: Sequence[str]) -> None:
        self._targets, self._product_ids = targets, product_ids

    def respond(self, session_id: str, user_message: str, turn: int, top_k: int) -> dict[str, Any]:
        target = self._targets[session_id]
        others = [product_id for product_id in self._product_ids[: top_k + 1] if product_id != target][:top_k]
        return self._build_response(others + [target] * (len(others) == top_k))
