"""The daily token budget, which worker processes and restarts share."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from floorwalker.paths import get_data_directory
from floorwalker.sqlite import Database

_SCHEMA = ("CREATE TABLE IF NOT EXISTS usage (day TEXT PRIMARY KEY, token_count INTEGER NOT NULL)",)

_open_database = cache(Database)


def get_today() -> str:
    return datetime.now(UTC).date().isoformat()


class TokenBudget:
    """At most `daily_token_count` tokens for each UTC day. Methods raise UnavailableError if the database fails."""

    def __init__(self, daily_token_count: int) -> None:
        self.daily_token_count = daily_token_count
        self._database = _open_database(Path(get_data_directory(), "llm-usage.sqlite"), _SCHEMA)

    def reserve_tokens(self, day: str, token_count: int) -> bool:
        """Add `token_count` to the usage of `day` and return True, unless that would exceed the budget."""
        self._database.execute_sql("INSERT OR IGNORE INTO usage VALUES (?, 0)", day)
        statement = "UPDATE usage SET token_count = token_count + ? WHERE day = ? AND token_count + ? <= ? RETURNING 1"
        return bool(self._database.execute_sql(statement, token_count, day, token_count, self.daily_token_count))

    def adjust_tokens(self, day: str, difference: int) -> None:
        """Correct the usage of `day` by `difference`, once the true count of a reservation is known."""
        self._database.execute_sql("UPDATE usage SET token_count = token_count + ? WHERE day = ?", difference, day)
