"""User simulators. Each has one target product, and is deterministic given the questions that it is asked."""

from floorwalker.evaluation.simulators.option_user import OptionUser
from floorwalker.evaluation.simulators.sampling import SAMPLED_SOURCES, sample_users
from floorwalker.evaluation.simulators.scripted_user import Card, read_cards
from floorwalker.evaluation.simulators.techjam_user import TechJamUser
from floorwalker.evaluation.simulators.utterance_templates import PERTURBATIONS

type TextUser = TechJamUser | Card  # these use the TechJam contract, so any agent can serve them
type SimulatedUser = TextUser | OptionUser

__all__ = [
    "PERTURBATIONS",
    "SAMPLED_SOURCES",
    "Card",
    "OptionUser",
    "SimulatedUser",
    "TechJamUser",
    "TextUser",
    "read_cards",
    "sample_users",
]
