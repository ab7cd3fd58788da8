"""Runs the service's blocking calls, and sheds load when they would wait too long."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from floorwalker.errors import UnavailableError

_QUEUE_TIMEOUT_SECONDS = 1.0
_TIMEOUT_MESSAGE = "A request waited too long in the work queue."


class WorkQueue:
    def __init__(self, thread_count: int, max_pending_count: int) -> None:
        """Run calls on `thread_count` threads, with at most `max_pending_count` running or queued."""
        self._executor, self._free_slots = ThreadPoolExecutor(thread_count, "turn"), max_pending_count
        self._is_single_threaded, self._long_call_count = thread_count == 1, 0

    async def run_call[T](self, call: Callable[[], T], *, is_short: bool = False) -> T:
        """Return the result of `call`. Raises UnavailableError if the queue is full or the call does not start in time.

        If `is_short`, it runs on the event loop when possible. That saves two thread switches, and a busy worker then
        accepts no connections, which balances the load between workers.
        """
        if self._free_slots <= 0:
            raise UnavailableError("Too many requests are waiting.")
        self._free_slots -= 1
        self._long_call_count += not is_short
        try:
            if is_short and self._is_single_threaded and not self._long_call_count:
                return await self._run_on_event_loop(call)
            return await self._run_on_thread(call)
        finally:
            self._free_slots += 1
            self._long_call_count -= not is_short

    async def _run_on_event_loop[T](self, call: Callable[[], T]) -> T:
        queued_at = time.monotonic()
        await asyncio.sleep(0)  # lets the requests that arrived with this one take their slots first
        if time.monotonic() - queued_at > _QUEUE_TIMEOUT_SECONDS:
            raise UnavailableError(_TIMEOUT_MESSAGE)
        return call()

    async def _run_on_thread[T](self, call: Callable[[], T]) -> T:
        future = self._executor.submit(call)
        timer = asyncio.get_running_loop().call_later(_QUEUE_TIMEOUT_SECONDS, future.cancel)  # no effect once it runs
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise UnavailableError(_TIMEOUT_MESSAGE) from None
        finally:
            timer.cancel()
