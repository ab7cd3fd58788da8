"""Every conversation, turn by turn, grouped by the cause of its miss."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

from floorwalker.catalog import Product
from floorwalker.evaluation.episodes import CAUSES, Episode, EpisodeTurn, TargetRank
from floorwalker.evaluation.metrics import EARLY_TURN
from floorwalker.evaluation.report.markup import make_description_list, make_tag
from floorwalker.evaluation.report.product_labels import build_labels, describe_product

_MISSED_GROUPS = {cause: f"Never found: {cause}" for cause in CAUSES}
_LATE_GROUPS = {cause: f"Found after turn {EARLY_TURN}: {cause}" for cause in CAUSES}
_FOUND_GROUP = "Found in time"


def render_replays(episodes: Sequence[Episode], products: Mapping[str, Product]) -> list[Element]:
    """Return a collapsible element for each group of `episodes`, worst first. `products` is the catalog, by id."""
    shown_ids = {product_id for episode in episodes for turn in episode.turns for product_id in turn.shown}
    labels = build_labels(products[product_id] for product_id in shown_ids | {episode.target for episode in episodes})
    groups: dict[str, list[Element]] = {
        name: [] for name in (*_MISSED_GROUPS.values(), *_LATE_GROUPS.values(), _FOUND_GROUP)
    }
    for index, episode in sorted(enumerate(episodes), key=lambda pair: pair[1].score):
        groups[_get_group_name(episode)].append(_render_replay(index, episode, products[episode.target], labels))
    return [_render_group(name, replays) for name, replays in groups.items() if replays]


def _get_group_name(episode: Episode) -> str:
    if cause := episode.classify_miss():
        return _MISSED_GROUPS[cause]
    return _LATE_GROUPS[cause] if (cause := episode.classify_miss(EARLY_TURN)) else _FOUND_GROUP


def _render_group(name: str, replays: Sequence[Element]) -> Element:
    summary = make_tag("summary", name, make_tag("span", f"{len(replays):,}", class_="count"))
    return make_tag("details", summary, *replays, class_="group")


def _render_replay(index: int, episode: Episode, target: Product, labels: Mapping[str, str]) -> Element:
    ranks = " → ".join(str(turn.target_rank.rank or "–") for turn in episode.turns if turn.target_rank)
    result = f"turn {episode.hit_turn}, rank {episode.rank}" if episode.rank else "missed"
    summary = make_tag(
        "summary",
        make_tag("span", result, class_="badge found" if episode.rank else "badge missed"),
        make_tag("bdi", labels[target.id], class_="name"),
        make_tag("span", ranks, class_="ranks", title="The target's rank after each turn"),
    )
    introduction = f"Case {index}, {episode.scenario}. The target is "
    return make_tag(
        "details",
        summary,
        make_tag("p", introduction, make_tag("code", target.id), ".", class_="note"),
        make_description_list(describe_product(target), class_="target"),
        *(_render_turn(number, turn, episode, labels) for number, turn in enumerate(episode.turns, 1)),
        class_="replay",
        id=f"case-{index}",
    )


def _render_turn(number: int, turn: EpisodeTurn, episode: Episode, labels: Mapping[str, str]) -> Element:
    items = [
        make_tag("li", make_tag("mark" if product_id == episode.target else "bdi", labels[product_id]))
        for product_id in turn.shown
    ]
    notes = [_format_target_rank(turn.target_rank)] if turn.target_rank else []
    notes += ["a hit does not count before the change of mind"] * (number < episode.first_scored_turn)
    options = [make_tag("bdi", label) for label in turn.options]
    messages = make_tag(
        "div",
        make_tag("p", turn.user_message, class_="user"),
        make_tag("p", turn.agent_message, make_tag("code", turn.asked) if turn.asked else None, class_="answer"),
        make_tag("p", *options, class_="options") if options else None,
        make_tag("p", "; ".join(notes), class_="note"),
    )
    return make_tag("div", make_tag("b", str(number)), messages, make_tag("ol", *items), class_="turn")


def _format_target_rank(target_rank: TargetRank) -> str:
    if target_rank.rank is None:
        return f"Target not among the candidates, which had a probability of {target_rank.unretrieved_probability:.1%}"
    return f"Target ranked {target_rank.rank}, with a probability of {target_rank.probability:.1%}"
