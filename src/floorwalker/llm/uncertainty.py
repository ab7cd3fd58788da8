"""Decides whether the offline parse is uncertain enough to call the language model."""

from floorwalker.constraints import TermConstraint
from floorwalker.dialogue.fallback_parser import OfflineResult
from floorwalker.linking import LinkingContext
from floorwalker.nlu.protocol import Intent

_MIN_INTENT_PROBABILITY, _MIN_SPAN_CONFIDENCE = 0.9, 0.7


def is_uncertain(offline: OfflineResult, context: LinkingContext, *, expands_needs: bool) -> bool:
    """Return True if `offline` has a low confidence, an unknown word or an unnamed correction.

    Args:
        expands_needs: Whether a need is a reason too.
    """
    parse, utterance = offline.parse, offline.utterance
    return (
        min(parse.intents.values()) < _MIN_INTENT_PROBABILITY
        or any(span.confidence < _MIN_SPAN_CONFIDENCE for span in parse.spans)
        or any(isinstance(c, TermConstraint) and c.label and context.is_unknown(c) for c in utterance.constraints)
        or (utterance.has_intent(Intent.CORRECT, Intent.RETRACT) and not utterance.retracted)
        or (expands_needs and bool(utterance.need))
    )
