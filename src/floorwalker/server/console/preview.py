"""One request's results with and without rules, and the reasons for each product's position."""

from typing import NamedTuple

from floorwalker.dialogue import Reply, State
from floorwalker.dialogue.reply import Match
from floorwalker.extraction import term_ids
from floorwalker.index.filters import Filter, ProductKeys
from floorwalker.merchandising import RuleAction
from floorwalker.nlg.labels import explain_match
from floorwalker.shop import Shop


class Explanation(NamedTuple):
    product_id: str
    reasons: list[str]  # the constraints that it satisfies
    misses: list[str]
    actions: list[RuleAction]  # of the rules that select it for this request
    probability: float  # the posterior, before rules
    prior_ratio: float  # its probability before any request, over the mean of the explained products


class PreviewRow(NamedTuple):
    product: Match
    previous_position: int | None  # on the page without rules, from 1
    explanation: Explanation | None


class Preview(NamedTuple):
    before: Reply
    after: Reply
    rows: list[PreviewRow]
    absent: list[Explanation]  # the requested products that are not on the page


def build_preview(before: Shop, after: Shop, text: str, product_ids: list[str], subject: str | None = None) -> Preview:
    """Compare the replies of the shops `before` and `after` to the message `text`.

    `product_ids` are explained even if they are not on the page. `subject` is the product that `text` asks about.
    """
    chat = after.conversation(product=subject)
    old, new = before.conversation(product=subject).say(text), chat.say(text)
    positions, shown = {each.id: n for n, each in enumerate(old.products, 1)}, [each.id for each in new.products]
    explanations = _explain_products(after, chat.state, list(dict.fromkeys([*shown, *product_ids])))
    rows = [PreviewRow(each, positions.get(each.id), explanations.get(each.id)) for each in new.products]
    return Preview(old, new, rows, [each for id_, each in explanations.items() if id_ not in shown])


def _explain_products(shop: Shop, state: State, product_ids: list[str]) -> dict[str, Explanation]:
    keys = tuple(map(term_ids.get_product_key, product_ids))
    request = shop.manager.build_request(state, keys)
    result = shop.with_rules({}).manager.searcher.search(request)
    prior = shop.manager.ranker.compute_posterior([], {}, [Filter(ProductKeys(keys))])
    prior_ratios = dict(zip(prior.product_keys.tolist(), prior.probabilities * len(prior.product_keys), strict=True))
    rules = shop.manager.searcher.rules.select_placement(request.constraints, request.filters).rules
    ranks = [rank for rank, key in enumerate(result.product_keys) if key in keys]
    explanations = {}
    for hit in result.load_hits(ranks):
        targets = [Filter(each.target) for each in rules]
        counts = shop.index.count_products([Filter(ProductKeys((hit.product_key,)))], targets) if rules else []
        actions = list(dict.fromkeys(each.rule.action for each, count in zip(rules, counts, strict=True) if count))
        reasons, misses = explain_match(hit.match, result.matchers, state.language or shop.index.statistics.language)
        id_, prior_ratio = hit.match.product.id, float(prior_ratios.get(hit.product_key, 1))
        explanations[id_] = Explanation(id_, reasons, misses, actions, hit.probability, prior_ratio)
    return explanations
