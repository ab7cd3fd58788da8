"""Merchant rules: what they say, and which of them apply to a request."""

from floorwalker.merchandising.placement import Placement
from floorwalker.merchandising.rule import Rule, RuleAction
from floorwalker.merchandising.rule_set import RuleSet

__all__ = ["Placement", "Rule", "RuleAction", "RuleSet"]
