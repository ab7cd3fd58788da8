"""Builds the reply from the outcome of a turn. It writes no state."""

from collections.abc import Sequence
from math import exp, log

import numpy as np

from floorwalker.catalog import Product, Variant
from floorwalker.catalog.model import COLOR
from floorwalker.dialogue.displayed_type import find_confident_type
from floorwalker.dialogue.reply import ChosenVariant, Match, Reasoning, Reply, UnderstoodWish
from floorwalker.dialogue.reply_message import TurnOutcome, build_message
from floorwalker.dialogue.selection import list_selections
from floorwalker.index import Index
from floorwalker.matching import ConstraintMatcher
from floorwalker.nlg import labels, load_localizer
from floorwalker.policy.dialogue_policy import PolicyDecision
from floorwalker.ranking import RankedCandidates
from floorwalker.search import Hit


def build_reply(outcome: TurnOutcome, index: Index) -> Reply:
    update, result, state = outcome.update, outcome.result, outcome.update.state
    accepted = [update.choice] if update.choice and update.is_accepted else []
    accepted += [group.hit.match for group in outcome.page.groups if group.hit.product_key == state.accepted_key]
    statistics = index.statistics
    language = state.language or statistics.language
    products = [
        build_match(group.hit, result.matchers, language, group.color_variants) for group in outcome.page.groups
    ]
    for product, group in zip(products, outcome.page.groups, strict=True):
        product_type = find_confident_type(result.ranking, group.hit.product_key, language)
        product.product_type = product_type.name if product_type else None
    return Reply(
        message=build_message(
            outcome, statistics.currency if statistics.priced_count else None, load_localizer(language)
        ),
        question=outcome.question,
        wishes=list(
            {each.label: UnderstoodWish(each.id, each.label) for each in state.constraints if each.label}.values()
        ),
        products=products,
        turn=state.turn,
        accepted=next((match.product.id for match in accepted if match.variant.in_stock), None),
        unknown_words=[] if update.is_digression else [constraint.label for constraint in outcome.unavailable],
        usage=update.utterance.usage._asdict(),
        reasoning=_build_reasoning(result.ranking, outcome.decision),
        total=result.total,
        answers=outcome.answers.answers,
        comparison=outcome.answers.comparison,
        handoff=outcome.answers.handoff,
        redirect=outcome.answers.redirect,
        selections=list_selections(state, index),
        can_undo=bool(state.undo_stack),
        language=language,
    )


def build_match(
    hit: Hit, matchers: Sequence[ConstraintMatcher], language: str, color_variants: Sequence[Product] = ()
) -> Match:
    """Return `hit` as a reply in `language` shows it. `color_variants` are other listings of the same product."""
    match = hit.match
    product, variant = match.product, match.variant
    reasons, misses = labels.explain_match(match, matchers, language)
    colors = (_get_color(each, v) for each in (product, *color_variants) for v in each.variants if v.in_stock)
    has_identity = variant.id or variant.sku or variant.options
    return Match(
        id=product.id,
        title=product.title,
        price=variant.price,
        exact=match.is_exact,
        reasons=reasons,
        misses=misses,
        variant=ChosenVariant(variant.id, variant.sku, variant.options) if has_identity else None,
        url=variant.url or product.url,
        image=variant.image or product.image,
        brand=product.brand,
        full_price=variant.full_price,
        currency=product.currency,
        rating=product.rating,
        in_stock=variant.in_stock if variant.is_stock_known else None,
        colors=list(dict.fromkeys(filter(None, (_get_color(product, variant), *colors)))),
        probability=round(hit.probability, 4),
    )


def _get_color(product: Product, variant: Variant) -> str | None:
    return variant.options.get(COLOR) or product.attributes.get(COLOR)


def _build_reasoning(ranking: RankedCandidates, decision: PolicyDecision) -> Reasoning:
    outside, outside_count = ranking.unretrieved_probability, ranking.candidates.unretrieved_count
    entropy = -float(ranking.probabilities @ np.log(ranking.probabilities + 1e-30))
    if outside and outside_count:
        entropy -= outside * log(outside / outside_count)
    gains = {question.attribute or question.topic: round(gain, 5) for question, gain in decision.questions}
    return Reasoning(round(exp(entropy)), round(outside, 4), gains)
