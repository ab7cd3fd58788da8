"""The cache, the circuit breaker and the token budget that a turn's call passes through."""

import logging
from collections import OrderedDict
from math import isfinite
from threading import Lock
from time import monotonic

from floorwalker.errors import UnavailableError
from floorwalker.linking.utterance import Usage
from floorwalker.llm.budget import TokenBudget, get_today
from floorwalker.llm.client import MAX_OUTPUT_TOKEN_COUNT, Client, Completion, Prompt, StatusError
from floorwalker.llm.transport import ModelError

logger = logging.getLogger("floorwalker.llm")

FAILURE_THRESHOLD, COOLDOWN_SECONDS = 3, 30.0  # consecutive failed calls, and the pause after them
MAX_CACHE_SIZE = 2000
_CHARACTERS_PER_TOKEN = 3  # low, so that a reservation exceeds the usage


class Gateway:
    """Calls `client`. Threads may share it."""

    def __init__(self, client: Client, cooldown_seconds: float = COOLDOWN_SECONDS) -> None:
        self.settings, self._client, self._cooldown_seconds = client.settings, client, cooldown_seconds
        self._budget = TokenBudget(limit) if (limit := client.settings.daily_tokens) else None
        self._cache, self._lock = OrderedDict[str, Completion](), Lock()
        self._failure_count, self._cooldown_end, self._exhausted_day = 0, 0.0, ""

    def complete_chat(self, prompt: Prompt) -> Completion | None:
        """Return the completion of `prompt`, or None during a cooldown or past the budget. Raise ModelError."""
        with self._lock:
            if prompt.user in self._cache:
                self._cache.move_to_end(prompt.user)
                return self._cache[prompt.user]
        if monotonic() < self._cooldown_end:
            return None
        try:
            return self._call_within_budget(prompt, self._budget) if self._budget else self._call_endpoint(prompt)
        except UnavailableError as error:
            raise ModelError(str(error)) from None

    def cache_completion(self, prompt: Prompt, completion: Completion) -> None:
        """Answer `prompt` with `completion` from now on, without usage."""
        with self._lock:
            self._cache[prompt.user] = completion._replace(usage=Usage())
            if len(self._cache) > MAX_CACHE_SIZE:
                self._cache.popitem(last=False)

    def _call_within_budget(self, prompt: Prompt, budget: TokenBudget) -> Completion | None:
        """The reservation stands if the endpoint reports no usage or does not reply, since it may have charged."""
        day = get_today()
        estimate = len(f"{prompt.system}{prompt.user}{prompt.schema}") // _CHARACTERS_PER_TOKEN + MAX_OUTPUT_TOKEN_COUNT
        if not budget.reserve_tokens(day, estimate):
            if day != self._exhausted_day:
                self._exhausted_day = day
                message = "The daily budget of %d tokens allows no further call, so the language model is off."
                logger.warning(message, budget.daily_token_count)
            return None
        try:
            completion = self._call_endpoint(prompt)
        except StatusError:
            budget.adjust_tokens(day, -estimate)
            raise
        budget.adjust_tokens(day, (sum(completion.usage) or estimate) - estimate)
        return completion

    def _call_endpoint(self, prompt: Prompt) -> Completion:
        """Only the endpoint's errors count as failures, because a shopper's message can provoke invalid output."""
        try:
            completion = self._client.complete_chat(prompt)
        except ModelError as error:
            self._failure_count += 1
            if self._failure_count >= FAILURE_THRESHOLD:
                self._cooldown_end = monotonic() + self._cooldown_seconds
                pause = f"for {self._cooldown_seconds:g} s" if isfinite(self._cooldown_seconds) else "again"
                error.args = (f"{error}; it will not be asked {pause}",)
            raise
        self._failure_count = 0
        return completion
