"""The weights that `floorwalker fit` adapts to a shop, and their JSON file. docs/ranking.md describes the format."""

import re
from functools import cache
from itertools import product
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from floorwalker.errors import CatalogError
from floorwalker.paths import write_atomically
from floorwalker.ranking.schema import CANDIDATE_COVARIATES, COLUMNS, COVARIATES, DOC_FEATURE_NAMES, FEATURE_NAMES
from floorwalker.text.stemmers import expand_v1_stem

VERSION = 2
SHIPPED_WEIGHTS_PATH = Path(__file__).with_name("weights.json")
_STEM_FEATURES = ("word", "synonym", "related", "avoided_word", "avoided_synonym", "avoided_related")

type Table = dict[str, dict[str, list[float]]]  # feature name -> column -> a weight for each covariate
type Associations = dict[str, list[tuple[str, float]]]  # a shopper's stem -> listings' stems, with their strengths


class Scorer(Struct, forbid_unknown_fields=True):
    """A feature's value is its covariates times the rows of `table` that apply, plus its offsets in `names`."""

    table: Table = field(default_factory=dict, name="table")
    names: dict[str, float] = field(default_factory=dict, name="names")  # by "feature name:word or attribute"
    facts: dict[str, float] = field(default_factory=dict, name="facts")  # by DOC_FEATURE_NAMES

    def __post_init__(self) -> None:
        rows = [row for columns in self.table.values() for row in columns.items()]
        for kind, names, expected in (
            ("feature", [*self.table, *(name.partition(":")[0] for name in self.names)], FEATURE_NAMES),
            ("column", [column for column, _ in rows], COLUMNS),
            ("fact", self.facts, DOC_FEATURE_NAMES),
        ):
            if unknown := sorted(set(names).difference(expected)):
                raise ValueError(f"unknown {kind} name {unknown[0]!r}; expected one of {', '.join(expected)}")
        if any(len(row) > len(COVARIATES) + len(CANDIDATE_COVARIATES) for _, row in rows):
            raise ValueError(f"a row has more than {len(COVARIATES) + len(CANDIDATE_COVARIATES)} weights")


class Prior(Struct, forbid_unknown_fields=True):
    popularity: float = field(default=0.15, name="popularity")  # on log(1 + sales or ratings)
    rating: float = field(default=0.05, name="rating")  # on each star above four
    in_stock: float = field(default=2.0, name="in_stock")


class AnswerModelParameters(Struct, forbid_unknown_fields=True):
    """How shoppers respond to a question on a topic."""

    # By topic: the probability of an answer when it is new, already mentioned, answered once, answered more often.
    probabilities: dict[str, list[float]] = field(default_factory=dict, name="chances")
    decay: tuple[float, ...] = field(default=(1.0,), name="fatigue")  # the factor on those, by the answers so far
    information_gains: dict[str, float] = field(default_factory=dict, name="nats")  # of a typed answer, by topic

    def get_answer_probabilities(self, topic: str) -> list[float]:
        return self.probabilities.get(topic, [0.5, 0.3, 0.2, 0.05])

    def get_information_gain(self, topic: str) -> float:
        return self.information_gains.get(topic, 1.0)


class Weights(Struct, forbid_unknown_fields=True):
    version: int = field(default=VERSION, name="version")
    retrieval: Scorer = field(default_factory=Scorer, name="retrieval")
    likelihood: Scorer = field(default_factory=Scorer, name="likelihood")
    prior: Prior = field(default_factory=Prior, name="prior")
    # The intercept and slope of the log odds of "not retrieved", in the log share of the last third of the candidates.
    outside: tuple[float, float] = field(default=(0.0, 1.0), name="outside")
    answering: AnswerModelParameters = field(default_factory=AnswerModelParameters, name="answering")
    associations: Associations = field(default_factory=dict, name="associations")
    uses_reranker: bool = field(default=True, name="reranker")

    def save(self, path: Path) -> None:
        """Write the weights to `path`, atomically."""
        with write_atomically(path) as file:
            file.write(msgspec.json.encode(self, order="sorted").replace(b'},"', b'},\n"') + b"\n")


class _Header(Struct):
    version: int = 1


def load_weights(path: Path) -> Weights:
    """Return the weights in the file at `path`.

    Raises:
        CatalogError: The file is unreadable, is from a newer release, or has an unknown name.
    """
    try:
        text = path.read_text("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Header).version) > VERSION:
            raise CatalogError(f"{path} has version {version}, from a newer Floorwalker; expected {VERSION}")
        weights = msgspec.json.decode(text, type=Weights)
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        raise CatalogError(f"{path} is not a weights file: {error}") from error
    return _migrate_version_1(weights) if version < 2 else weights


def _migrate_version_1(weights: Weights) -> Weights:
    """Version 1 has the stems of an earlier stemmer. Each is replaced by all the stems that its words have now."""

    def expand_stems(key: str) -> list[str]:
        parts = re.split(r"([ >])", key)
        return ["".join(each) for each in product(*(expand_v1_stem(p) if p.isalnum() else [p] for p in parts))]

    def migrate_scorer(scorer: Scorer) -> Scorer:
        names: dict[str, float] = {}
        for name, weight in scorer.names.items():
            feature, _, key = name.partition(":")
            names |= {
                f"{feature}:{each}": weight for each in (expand_stems(key) if feature in _STEM_FEATURES else [key])
            }
        return replace(scorer, names=names)

    associations = {
        source: [(target, strength) for stem, strength in targets for target in expand_stems(stem)]
        for key, targets in weights.associations.items()
        for source in expand_stems(key)
    }
    retrieval, likelihood = migrate_scorer(weights.retrieval), migrate_scorer(weights.likelihood)
    return replace(weights, version=VERSION, retrieval=retrieval, likelihood=likelihood, associations=associations)


@cache
def load_shipped_weights() -> Weights:
    return load_weights(SHIPPED_WEIGHTS_PATH)
