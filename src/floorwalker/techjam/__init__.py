"""The TechJam 2026 benchmark: its agent contract, its message templates and a model of its user simulator."""

from floorwalker.techjam.agent import Agent

__all__ = ["Agent"]
