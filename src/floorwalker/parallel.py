"""Runs tasks in forked processes, where forking is safe."""

import multiprocessing
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from floorwalker.errors import FloorwalkerError

_MAX_WORKER_COUNT = 8
_inherited_tasks: list[Callable[[int], Any]] = []


def map_in_parallel[T](task: Callable[[int], T], count: int) -> Iterator[T]:
    """Yield `task(index)` for each index below `count`. Workers are forked, so `task` need not be picklable."""
    worker_count = min(_count_usable_cores(), count, _MAX_WORKER_COUNT)
    if worker_count < 2:
        yield from map(task, range(count))
        return
    context = multiprocessing.get_context("fork")
    with (
        TemporaryDirectory() as directory,
        ProcessPoolExecutor(worker_count, context, _initialize_worker, (task,)) as pool,
    ):
        for path in pool.map(_run_task, (Path(directory, str(index)) for index in range(count))):
            with path.open("rb") as file:
                result = pickle.load(file)
            path.unlink()
            yield result


@contextmanager
def run_in_background(task: Callable[[], object]) -> Iterator[None]:
    """Run `task` in a forked process during the block, if a core is free. It may fail or never run."""
    if _count_usable_cores() < 2:
        yield
        return

    def run_ignoring_errors() -> None:
        _initialize_worker(lambda _: None)
        with suppress(FloorwalkerError, KeyboardInterrupt):
            task()

    process = multiprocessing.get_context("fork").Process(target=run_ignoring_errors, daemon=True)
    process.start()
    try:
        yield
        process.join()
    finally:
        process.kill()


def _count_usable_cores() -> int:
    is_safe = sys.platform == "linux" and threading.active_count() == 1 and not multiprocessing.current_process().daemon
    return len(os.sched_getaffinity(0)) if is_safe else 1


def _initialize_worker(task: Callable[[int], Any]) -> None:
    _inherited_tasks.append(task)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A worker whose parent is killed would otherwise wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_task(path: Path) -> Path:
    """Large arrays pass through a file several times faster than through the pool's pipe."""
    with path.open("wb") as file:
        pickle.dump(_inherited_tasks[-1](int(path.name)), file, pickle.HIGHEST_PROTOCOL)
    return path
