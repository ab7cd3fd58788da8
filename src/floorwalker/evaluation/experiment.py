"""One configuration under test, and the catalog that it runs on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from floorwalker.catalog import Product, ReadOptions, read_catalog
from floorwalker.evaluation import agent_loader, baselines
from floorwalker.evaluation.agent_runner import BLANK_PROFILE, AgentProtocol, get_session_id, run_episode
from floorwalker.evaluation.episodes import Episode
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.evaluation.option_runner import QUESTION_STRATEGIES, run_option_episode
from floorwalker.evaluation.simulators import OptionUser, SimulatedUser
from floorwalker.gc_control import disable_gc
from floorwalker.index.protocol import Progress
from floorwalker.ranking import Weights
from floorwalker.shop import Shop, StrPath
from floorwalker.techjam import Agent


class EvaluationCatalog:
    """The catalog at `path`, read with `options` on first use. `open_shop` replaces `Shop.open`."""

    def __init__(self, path: StrPath, options: ReadOptions | None = None, open_shop: Callable[[], Shop] | None = None):
        self.path, self._options = Path(path), options or ReadOptions()
        self._open_shop = open_shop or (lambda: Shop.open(path, options))

    @cached_property
    def shop(self) -> Shop:
        return self._open_shop()

    @cached_property
    def products(self) -> dict[str, Product]:
        """By id, in the order of the file, on which seeded sampling depends."""
        with disable_gc():
            if self.path.is_file():
                return {product.id: product for product in read_catalog(self.path, self._options).products}
            return {product.id: product for product in self.shop.index.scan_products()}


@dataclass(frozen=True)
class Experiment:
    """An agent and its settings on one catalog.

    Attributes:
        catalog: The products and their shop.
        agent: One of `BUILT_IN_AGENTS`, or module:Class.
        settings: The agent's keyword arguments. A dotted name, such as prior.popularity, replaces that weight.
        shop_override: Used in place of the catalog's shop.
        blank_profile: Whether every user's profile is blank.
    """

    catalog: EvaluationCatalog
    agent: str = agent_loader.DEFAULT_AGENT
    settings: Mapping[str, str] = field(default_factory=dict)
    shop_override: Shop | None = None
    blank_profile: bool = False

    @property
    def is_floorwalker(self) -> bool:
        return self.agent in (agent_loader.DEFAULT_AGENT, "floorwalker:Agent")

    @property
    def shop(self) -> Shop:
        return self.shop_override or self.catalog.shop

    def with_settings(self, settings: Mapping[str, str]) -> Experiment:
        """Return a copy with `settings` added."""
        return replace(self, settings={**self.settings, **settings})

    def with_weights(self, weights: Weights) -> Experiment:
        """Return a copy whose shop has `weights`."""
        return replace(self, shop_override=self.shop.with_weights(weights))

    def resolve_settings(self) -> Experiment:
        """Return a copy in which the weight and embedding settings are applied to the shop, and removed."""
        if not self.is_floorwalker:
            return self
        settings, shop = dict(self.settings), self.shop
        if overrides := {name: settings.pop(name) for name in self.settings if "." in name}:
            shop = shop.with_weights(_override_weights(shop.manager.weights, overrides))
        if "semantic" in settings:
            shop = _replace_embeddings(shop, settings.pop("semantic"))
        return replace(self, settings=settings, shop_override=shop)

    def run_episodes(self, users: Sequence[SimulatedUser], progress: Progress | None = None) -> list[Episode]:
        """Return an episode for each of `users`, all of one type. `progress` receives the counts done and in all."""
        resolved, episodes = self.resolve_settings(), []
        agent = None if isinstance(users[0], OptionUser) else resolved.create_agent([user.target for user in users])
        profile = BLANK_PROFILE if self.blank_profile else None
        for index, user in enumerate(users):
            if isinstance(user, OptionUser):
                episodes.append(run_option_episode(resolved.shop, user, resolved._get_question_strategy()))
            elif agent is not None:
                episodes.append(run_episode(agent, user, get_session_id(index), self.catalog.products, profile))
            if progress:
                progress(index + 1, len(users))
        return episodes

    def create_agent(self, targets: Sequence[str] = ()) -> AgentProtocol:
        """Return the agent. Only the oracle and the broken agent receive `targets`, the product id of each session."""
        products = self.catalog.products
        if self.is_floorwalker:
            resolved = self.resolve_settings()
            if "weights" in resolved.settings:
                raise EvaluationError("Pass the weights with --weights, not as a setting.")
            return agent_loader.create_agent(Agent, resolved.shop, resolved.settings)
        if self.agent not in agent_loader.BUILT_IN_AGENTS:
            directory = Path(self._temporary_directory.name)
            path = agent_loader.write_techjam_catalog(self.catalog.path, products.values(), directory)
            return agent_loader.create_agent(agent_loader.import_agent_class(self.agent), str(path), self.settings)
        if self.settings:
            raise EvaluationError(f"The {self.agent} agent has no settings.")
        if self.agent == "starter":
            return baselines.StarterAgent(products.values())
        if not targets:
            raise EvaluationError(f"The {self.agent} agent needs simulated shoppers, which have targets.")
        by_session = {get_session_id(index): target for index, target in enumerate(targets)}
        if self.agent == "oracle":
            return baselines.OracleAgent(by_session)
        return baselines.BrokenAgent(by_session, list(products))

    @cached_property
    def _temporary_directory(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="floorwalker-")

    def _get_question_strategy(self) -> str:
        if not self.is_floorwalker:
            raise EvaluationError(f"{self.agent} offers no options to tap. Pass --shoppers popular, uniform or a file.")
        strategy = self.settings.get("questions", QUESTION_STRATEGIES[0])
        if strategy not in QUESTION_STRATEGIES or self.settings.keys() - {"questions"}:
            raise EvaluationError(
                f"With taps, set only questions={'|'.join(QUESTION_STRATEGIES)}, semantic or a weight. "
                "For other settings, pass --shoppers popular, uniform or a file."
            )
        return strategy


def _replace_embeddings(shop: Shop, model: str) -> Shop:
    manager, scorer = shop.manager, None
    if model != "off":
        from floorwalker.embeddings.transformer import open_similarity_scorer

        scorer = open_similarity_scorer(shop.index, manager.lexicon, None if model == "on" else model, None)
    return Shop(shop.index, manager.lexicon, manager.weights, manager.components._replace(auxiliary_scorer=scorer))


def _override_weights(weights: Weights, overrides: Mapping[str, str]) -> Weights:
    tree = msgspec.to_builtins(weights)
    for path, text in overrides.items():
        *parents, leaf = path.split(".")
        node = tree
        for key in parents:
            node = node.get(key) if isinstance(node, dict) else None
        if not (isinstance(node, dict) and isinstance(node.get(leaf), int | float)):
            raise EvaluationError(f"The weights have no number called {path}")
        try:
            node[leaf] = msgspec.json.decode(text, type=float)
        except msgspec.DecodeError as error:
            raise EvaluationError(f"{path} must be a number such as 0.5, not {text!r}") from error
    return msgspec.convert(tree, Weights)
