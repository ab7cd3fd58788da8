"""Retrieves candidates, and gives each the probability that it is the product that the shopper wants."""

from floorwalker.ranking.posterior import Posterior
from floorwalker.ranking.ranker import RankedCandidates, Ranker
from floorwalker.ranking.weights import Weights, load_shipped_weights, load_weights

__all__ = ["Posterior", "RankedCandidates", "Ranker", "Weights", "load_shipped_weights", "load_weights"]
