"""The interface of a second parser, such as a language model, whose parse replaces the first one's."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from floorwalker.dialogue.reference_resolution import ReferenceResolver
from floorwalker.dialogue.state import State
from floorwalker.linking import LinkingContext, Utterance
from floorwalker.nlu.protocol import Parse
from floorwalker.ranking import Ranker


class OfflineResult(NamedTuple):
    """What the first parser made of a message."""

    parse: Parse
    utterance: Utterance
    link_parse: Callable[[str, Parse], Utterance]  # links another text and parse in the same dialogue context


class FallbackParser(Protocol):
    def revise_utterance(self, offline: OfflineResult, state: State, context: LinkingContext) -> Utterance:
        """Return a revision of `offline.utterance`, or that itself if it is certain enough or the parser fails."""


type FallbackParserFactory = Callable[[Ranker, ReferenceResolver], FallbackParser]
