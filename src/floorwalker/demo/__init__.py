"""A fictional shop to try Floorwalker on."""

from pathlib import Path

from floorwalker.demo.generate import write_demo

__all__ = ["EXAMPLES", "NAME", "PAGES_DIRECTORY", "write_demo"]

PAGES_DIRECTORY = Path(__file__).with_name("pages")
NAME = "Figment & Fable (a fictional shop)"
EXAMPLES = (
    "I need a warm waterproof parka for my husband, under $250",
    "looking for a midi dress to wear to a wedding, nothing black",
    "women's running shoes in a size 8",
    "rain boots for my kid, yellow if you have them",
    "silver earrings as a gift, around 50 dollars",
)
