"""The learned parser: a BiLSTM that tags spans and classifies intents, run with numpy."""

from floorwalker.nlu.learned.parser import LearnedParser, load_parser

__all__ = ["LearnedParser", "load_parser"]
