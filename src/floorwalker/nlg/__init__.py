"""How is it worded? The templates are in each language's messages.toml. Nothing parses this package's output."""

from floorwalker.nlg.localizer import Localizer, capitalize_text, load_localizer

__all__ = ["Localizer", "capitalize_text", "load_localizer"]
