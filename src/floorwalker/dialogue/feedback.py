"""What a message says of the products shown: rejections, "more like this" and critiques such as "cheaper"."""

from collections.abc import Sequence

from floorwalker.constraints import PRICE
from floorwalker.dialogue import critiquing
from floorwalker.dialogue.state import DisplayedProduct, FeedbackType, State
from floorwalker.extraction.attribute_extractor import SIZE_NAME
from floorwalker.lexicon import AUDIENCE
from floorwalker.linking import LinkingContext, Utterance
from floorwalker.nlu.protocol import Intent, SpanType

_CRITIQUES = {
    SpanType.CHEAPER: (PRICE, False), SpanType.PRICIER: (PRICE, True),
    SpanType.SMALLER: (SIZE_NAME, False), SpanType.BIGGER: (SIZE_NAME, True),
}  # fmt: skip


def apply_feedback(utterance: Utterance, state: State, subject_keys: list[int], context: LinkingContext) -> None:
    """Record in `state` the feedback on `subject_keys` or the page, and add its constraints to `utterance`."""
    if utterance.has_intent(Intent.MORE) and not (utterance.retracted or utterance.critiques):
        state.add_feedback(state.page_keys, FeedbackType.SKIPPED)
    if utterance.has_intent(Intent.REJECT):
        state.add_feedback(subject_keys, FeedbackType.REJECTED)
        state.selections = [each for each in state.selections if each.product_key not in subject_keys]
    if utterance.has_intent(Intent.LIKE) and subject_keys:
        # With "but in black", the product itself may still be the answer.
        state.add_feedback([] if utterance.constraints else subject_keys[:1], FeedbackType.SKIPPED)
        utterance.constraints += critiquing.build_similarity(DisplayedProduct(subject_keys[0]), context)
    if utterance.critiques:
        _apply_critiques(utterance, state, subject_keys, context)


def inherit_audience(
    utterance: Utterance, state: State, products: Sequence[DisplayedProduct], context: LinkingContext
) -> None:
    """Add the audience of `products` to `utterance`, unless it or `state` has one."""
    if all(each.attribute != AUDIENCE for each in (*state.constraints, *utterance.constraints)):
        utterance.constraints += critiquing.infer_audience(products, context)


def _apply_critiques(utterance: Utterance, state: State, subject_keys: list[int], context: LinkingContext) -> None:
    reference = next((each for each in state.page if each.product_key in subject_keys[:1]), None)
    focus = next((each for each in state.page if each.product_key == state.focus_key), None)
    base = reference or focus or next(iter(state.page), None)
    for dimension, is_more in map(_CRITIQUES.__getitem__, dict.fromkeys(utterance.critiques)):
        if any(each.attribute == dimension for each in utterance.constraints):
            continue  # "too pricey, 50 at most"
        state.add_feedback([base.product_key] if base and dimension == PRICE else [], FeedbackType.SKIPPED)
        utterance.constraints.append(critiquing.build_critique(dimension, is_more, base, context))
        if base:
            inherit_audience(utterance, state, [reference] if reference else state.page[:3], context)
