"""State tracking for messages that match the simulator's templates exactly."""

import numpy as np

from floorwalker.arrays import Array
from floorwalker.techjam.attribute_table import HASH_BITS, AttributeTable, hash_attribute
from floorwalker.techjam.simulator_model import Hypotheses, TargetPrior, compute_quote_codes, create_hypotheses
from floorwalker.techjam.templates import ATTRIBUTE_SEPARATOR, match_template


def update_hypotheses(
    table: AttributeTable, hypotheses: Hypotheses | None, message: str, topic: str | None, prior: TargetPrior
) -> Hypotheses | None:
    """Return the hypotheses that produce exactly `message`, or None if there are none.

    Args:
        table: The products' attributes.
        hypotheses: Those of the previous turn, or None on the first.
        message: The user's message.
        topic: Of the question that `message` answers.
        prior: Used on the first turn.
    """
    match = match_template(message)
    if match is None or (hypotheses is None) != (match.category in table.categories):
        return None
    if hypotheses is None:
        rows = table.categories[match.category]
        hypotheses, masks = create_hypotheses(table, np.arange(rows.start, rows.stop), match.act, prior)
        if match.act == "browsing":
            return hypotheses
    elif match.act in ("decline", "rejection"):
        return hypotheses
    elif match.act == "override":
        hypotheses = hypotheses._replace(awaits_override=np.zeros_like(hypotheses.awaits_override))
        masks = np.ones_like(hypotheses.disclosed_masks)
    else:
        masks = hypotheses.predict_slots(table, topic)
    indices = _match_quote(table, hypotheses.rows, masks, match.quote).nonzero()[0]
    if not len(indices):
        return None
    hypotheses = hypotheses.select_subset(indices)
    # The simulator does not count the attribute in an override's opening as disclosed.
    return hypotheses if match.act == "intent_override" else hypotheses.disclose_slots(table, masks[indices])


def _match_quote(table: AttributeTable, rows: Array, masks: Array, quote: str) -> Array:
    codes = compute_quote_codes(table, rows, masks)
    is_match: Array = codes == (hash_attribute(quote) if quote else 0)
    parts = quote.split(ATTRIBUTE_SEPARATOR)  # an attribute may contain the separator, so every split is tried
    for index in range(1, len(parts)):
        first, second = ATTRIBUTE_SEPARATOR.join(parts[:index]), ATTRIBUTE_SEPARATOR.join(parts[index:])
        is_match |= codes == hash_attribute(first) + (hash_attribute(second) << HASH_BITS)
    return is_match
