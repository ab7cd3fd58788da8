"""Measures each component's contribution by running the same users without it."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs

from floorwalker.catalog import Product
from floorwalker.evaluation import metrics
from floorwalker.evaluation.experiment import Experiment
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.evaluation.metrics import Difference, MetricSet
from floorwalker.evaluation.simulators import OptionUser, SimulatedUser
from floorwalker.index import EmbeddedIndex
from floorwalker.index.protocol import Progress
from floorwalker.index.writer import build_arrays, pack_products
from floorwalker.lexicon import Lexicon
from floorwalker.paths import hash_files
from floorwalker.ranking.schema import DOC_FEATURE_NAMES, FEATURE_NAMES
from floorwalker.ranking.weights import AnswerModelParameters, Scorer
from floorwalker.shop import Shop

type Change = Callable[[Experiment], Experiment]
_FEATURE_GROUPS = {  # by a word in their names; a feature that is in none of these groups is ablated alone
    "synonyms": ("synonym",),
    "related-words": ("related",),
    "word-pairs": ("pair",),
    "typed-values": ("value",),
    "kinds": ("kind",),
    "learned-associations": ("learned",),
    "quotes": ("quote",),
    "words": ("word",),
    "brands": ("brand",),
    "amounts": ("amount",),
    "codes": ("code",),
    "unsaid-audience": ("unsaid",),
    "exclusions": ("avoided", "absence", "choice"),
}


class Ablation(Struct):
    name: str
    figures: MetricSet
    change: dict[str, Difference]  # from the whole system


class _Variant(NamedTuple):
    change: Change
    applies_to_text_users: bool = True
    applies_to_option_users: bool = True


def run_ablations(
    experiment: Experiment, users: Sequence[SimulatedUser], only: Sequence[str] = (), progress: Progress | None = None
) -> list[Ablation]:
    """The whole system first, then each ablation that applies to these shoppers."""
    if not experiment.is_floorwalker:
        raise EvaluationError("Only Floorwalker's own agent can be taken apart.")
    experiment = experiment.resolve_settings()
    changes = list_ablations(experiment, uses_options=isinstance(users[0], OptionUser))
    if unknown := [name for name in only if name not in changes]:
        raise EvaluationError(f"There is no ablation {unknown[0]} for these shoppers. There are: {', '.join(changes)}")
    baseline = experiment.run_episodes(users)
    results = [Ablation("whole", metrics.compute_metrics(baseline), {})]
    for name in only or changes:
        if progress:
            progress(len(results), len(only or changes) + 1)
        episodes = changes[name](experiment).run_episodes(users)
        results.append(Ablation(name, metrics.compute_metrics(episodes), metrics.compare_runs(baseline, episodes)))
    return results


def list_ablations(experiment: Experiment, *, uses_options: bool) -> dict[str, Change]:
    has_embeddings = experiment.shop.manager.components.auxiliary_scorer is not None
    variants = {
        "no-shopper-model": _Variant(_change_settings(shopper_model="off"), applies_to_option_users=False),
        "no-open-questions": _Variant(_change_settings(open_questions="off"), applies_to_option_users=False),
        "no-popularity": _Variant(_change_prior(popularity=0) if uses_options else _change_settings(popularity="off")),
        "no-profile": _Variant(lambda each: replace(each, blank_profile=True), applies_to_option_users=False),
        "full-lists": _Variant(_change_settings(objective="page"), applies_to_option_users=False),
        "shuffled-catalog": _Variant(_shuffle_catalog),
        "fixed-questions": _Variant(_change_settings(questions="fixed"), applies_to_text_users=False),
        "entropy-questions": _Variant(_change_settings(questions="entropy"), applies_to_text_users=False),
        "no-embeddings": _Variant(_change_settings(semantic="off"), has_embeddings, has_embeddings),
        "no-reranker": _Variant(_change_weights(uses_reranker=False)),
        "no-lexicon": _Variant(_remove_lexicon),
        "no-spelling": _Variant(_remove_spelling),
        **{f"no-{name}": _Variant(_remove_features(features)) for name, features in _group_features().items()},
        "no-budget": _Variant(_remove_features(facts=[name for name in DOC_FEATURE_NAMES if name != "length"])),
        "no-listing-length": _Variant(_remove_features(facts=["length"])),
        "no-rating": _Variant(_change_prior(rating=0)),
        "no-stock": _Variant(_change_prior(in_stock=0)),
        "no-outside-mass": _Variant(_change_weights(outside=(-50.0, 0.0))),
        "no-fitted-answering": _Variant(_change_weights(answering=AnswerModelParameters())),
    }
    return {
        name: each.change
        for name, each in variants.items()
        if (each.applies_to_option_users if uses_options else each.applies_to_text_users)
    }


def _group_features() -> dict[str, list[str]]:
    names = FEATURE_NAMES
    groups = {
        group: [name for name in names if set(words) & set(name.split("_"))] for group, words in _FEATURE_GROUPS.items()
    }
    return groups | {name: [name] for name in names if not any(name in members for members in groups.values())}


def _change_settings(**settings: str) -> Change:
    return lambda experiment: experiment.with_settings(settings)


def _change_weights(**parts: object) -> Change:
    return lambda experiment: experiment.with_weights(structs.replace(experiment.shop.manager.weights, **parts))


def _change_prior(**numbers: float) -> Change:
    return lambda experiment: _change_weights(prior=structs.replace(experiment.shop.manager.weights.prior, **numbers))(
        experiment
    )


def _remove_features(features: Sequence[str] = (), facts: Sequence[str] = ()) -> Change:
    def filter_scorer(scorer: Scorer) -> Scorer:
        return structs.replace(
            scorer,
            table={feature: rows for feature, rows in scorer.table.items() if feature not in features},
            names={name: weight for name, weight in scorer.names.items() if name.partition(":")[0] not in features},
            facts={name: weight for name, weight in scorer.facts.items() if name not in facts},
        )

    def apply_change(experiment: Experiment) -> Experiment:
        weights = experiment.shop.manager.weights
        return _change_weights(
            retrieval=filter_scorer(weights.retrieval), likelihood=filter_scorer(weights.likelihood)
        )(experiment)

    return apply_change


def _remove_spelling(experiment: Experiment) -> Experiment:
    index, manager = copy(experiment.shop.index), experiment.shop.manager
    vars(index)["suggest_spellings"] = lambda word: []
    lexicon = structs.replace(manager.lexicon, spellings={})
    return replace(experiment, shop_override=Shop(index, lexicon, manager.weights, manager.components))


def _remove_lexicon(experiment: Experiment) -> Experiment:
    lexicon = experiment.shop.manager.lexicon
    empty = Lexicon(*(type(part)() for part in structs.astuple(lexicon)))
    empty.language, empty.stems = lexicon.language, lexicon.stems  # by which the language of a message is detected
    return _reindex_catalog(experiment, list(experiment.catalog.products.values()), empty, "without a lexicon")


def _shuffle_catalog(experiment: Experiment) -> Experiment:
    products = list(experiment.catalog.products.values())
    Random(0).shuffle(products)
    return _reindex_catalog(experiment, products, experiment.shop.manager.lexicon, "shuffled")


def _reindex_catalog(experiment: Experiment, products: list[Product], lexicon: Lexicon, label: str) -> Experiment:
    """Under a name of its own, so that nothing cached for the real index is reused."""
    name = np.frombuffer(hash_files([], f"{experiment.shop.index.name} {label}").encode(), np.uint8)
    index = EmbeddedIndex(build_arrays(pack_products(products), lexicon) | {"name": name})
    return replace(
        experiment,
        shop_override=Shop(index, lexicon, experiment.shop.manager.weights, experiment.shop.manager.components),
    )
