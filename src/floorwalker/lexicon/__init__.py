"""Attribute values, synonyms and related words. The format of the data files is in data/README.md."""

from floorwalker.lexicon.loader import load_lexicon
from floorwalker.lexicon.model import AUDIENCE, COLOR, KIND, Attribute, Lexicon

__all__ = ["AUDIENCE", "COLOR", "KIND", "Attribute", "Lexicon", "load_lexicon"]
