"""Splits cases into a training set and a held-out set, by target."""

from collections.abc import Iterable
from typing import Protocol

from floorwalker.extraction import term_ids


class _HasTarget(Protocol):
    @property
    def target(self) -> str: ...


def split_by_target[Case: _HasTarget](cases: Iterable[Case], held_out_fraction: float) -> tuple[list[Case], list[Case]]:
    """Return the training and the held-out `cases`. A target is on the same side in every file and every run."""
    sides: tuple[list[Case], list[Case]] = [], []
    for case in cases:
        sides[term_ids.hash_text(f"split\0{case.target}") < held_out_fraction * 2**64].append(case)
    return sides
