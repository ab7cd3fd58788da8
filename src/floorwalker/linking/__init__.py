"""What do the spans of a message mean in this catalog? Entity linking, from phrases to constraints."""

from floorwalker.linking.context import LinkingConfig, LinkingContext
from floorwalker.linking.linker import link_utterance
from floorwalker.linking.span_linker import DialogueContext
from floorwalker.linking.utterance import Utterance

__all__ = ["DialogueContext", "LinkingConfig", "LinkingContext", "Utterance", "link_utterance"]
