"""Samples users from a catalog, or reads them from a file."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from random import Random
from typing import Any, Literal

from msgspec import Struct

from floorwalker.catalog import Product
from floorwalker.evaluation.inputs import EvaluationError, check_targets, read_json_lines
from floorwalker.evaluation.simulators.option_user import OptionUser
from floorwalker.evaluation.simulators.scripted_user import Card, read_cards
from floorwalker.evaluation.simulators.techjam_user import SCENARIO_COUNTS, TechJamUser

SAMPLED_SOURCES = ("taps", "popular", "uniform")
_DEFAULT_COUNT = 800


class _GroundTruth(Struct):
    parent_asin: str


class _PublicCase(Struct):
    """A line of the TechJam kit's public_set.jsonl."""

    sample_id: str
    scenario_type: Literal["buying", "browsing", "intent_override", "boundary"]
    ground_truth: _GroundTruth
    user_profile: dict[str, Any] = {}


def sample_users(
    source: str,
    products: Mapping[str, Product],
    count: int | None = None,
    seed: int = 1,
    perturbation: str | None = None,
) -> Sequence[TechJamUser | Card | OptionUser]:
    """Return simulated users, all of one type.

    Args:
        source: One of `SAMPLED_SOURCES`, or the path of a card file or of the TechJam public set.
        products: The catalog, by id.
        count: The maximum number of users. By default 800, or the whole file.
        seed: For sampling the targets.
        perturbation: One of `PERTURBATIONS`, for TechJam users only.
    """
    users: Sequence[TechJamUser | Card | OptionUser]
    if source == "taps":
        users = _sample_option_users(list(products.values()), count or _DEFAULT_COUNT, Random(seed))
    elif source in SAMPLED_SOURCES:
        get_weight = (lambda product: 1 + max(product.popularity, 0)) if source == "popular" else (lambda _: 1)
        targets = _sample_products(list(products.values()), get_weight, count or _DEFAULT_COUNT, Random(seed))
        scenarios = cycle(name for name, repeats in SCENARIO_COUNTS.items() for _ in range(repeats))
        users = [
            TechJamUser(f"{seed}-{index}", next(scenarios), product, perturbation)
            for index, product in enumerate(targets)
        ]
    else:
        users = _read_users(Path(source), products, perturbation)[:count]
    if perturbation and not isinstance(users[0], TechJamUser):
        raise EvaluationError("--drift needs TechJam shoppers: popular, uniform, or the kit's public set.")
    return users


def _sample_products(
    products: list[Product], get_weight: Callable[[Product], float], count: int, random: Random
) -> list[Product]:
    """Weighted sampling without replacement, by sorting on exponential keys."""
    sample = sorted(products, key=lambda product: random.expovariate(get_weight(product)))[:count]
    random.shuffle(sample)
    return sample


def _sample_option_users(products: list[Product], count: int, random: Random) -> list[OptionUser]:
    available = [product for product in products if any(variant.in_stock for variant in product.variants)]
    if not available:
        raise EvaluationError("No product in the catalog is in stock, so there is no target to sample.")
    return [
        OptionUser(product, random.choice([variant for variant in product.variants if variant.in_stock]))
        for product in random.sample(available, min(count, len(available)))
    ]


def _read_users(path: Path, products: Mapping[str, Product], perturbation: str | None) -> Sequence[TechJamUser | Card]:
    if not path.is_file():
        raise EvaluationError(f"--shoppers must be {', '.join(SAMPLED_SOURCES)} or a file, and there is no file {path}")
    if "ground_truth" not in read_json_lines(path, dict, "a card or a case of the kit's public set")[0]:
        return read_cards(path, products)
    cases = read_json_lines(path, _PublicCase, "a case of the kit's public set")
    check_targets(path, (case.ground_truth.parent_asin for case in cases), products)
    return [
        TechJamUser(
            case.sample_id, case.scenario_type, products[case.ground_truth.parent_asin], perturbation, case.user_profile
        )
        for case in cases
    ]
