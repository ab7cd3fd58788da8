"""Which passage or attribute answers this question, if any?"""

from floorwalker.answering.answerer import Answerer, ShopInformation
from floorwalker.answering.model import Answer, Comparison, ComparisonRow, Handoff, Question

__all__ = ["Answer", "Answerer", "Comparison", "ComparisonRow", "Handoff", "Question", "ShopInformation"]
