"""An optional language model, which parses messages and enriches listings."""

from collections.abc import Mapping
from functools import partial

from floorwalker.answering import ShopInformation
from floorwalker.dialogue.fallback_parser import FallbackParserFactory
from floorwalker.llm.client import Client
from floorwalker.llm.gateway import Gateway
from floorwalker.llm.parser import LlmParser
from floorwalker.llm.settings import load_settings

__all__ = ["create_parser_factory"]


def create_parser_factory(settings: Mapping[str, object] | None, information: ShopInformation) -> FallbackParserFactory:
    """Return a factory of parsers that share one gateway. If `settings` is None, they come from the environment."""
    return partial(LlmParser, Gateway(Client(load_settings(settings))), information)
