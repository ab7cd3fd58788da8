"""The command line. Each command is a module with `add_arguments` and `run_command`, imported on demand."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from floorwalker.errors import FloorwalkerError, strip_control_characters

COMMANDS = {
    "demo": "try it on a built-in, fictional shop",
    "chat": "hold a conversation in the terminal",
    "ask": "play some messages as one conversation, and print the last reply",
    "serve": "serve the HTTP API, the web chat and the widget",
    "mcp": "serve AI agents by MCP, over stdin and stdout",
    "inspect": "show how a catalog file is read",
    "index": "build a catalog's index ahead of time",
    "enrich": "ask a language model for each product's type, attributes and needs",
    "evaluate": "measure how soon simulated shoppers find their product, or play scenarios",
    "compare": "compare two evaluations of the same shoppers",
    "ablate": "measure the contribution of each component",
    "sweep": "select settings on half of the shoppers, and report on the rest",
    "fit": "learn weights from cards, or from conversations that led to a product",
    "insights": "show what shoppers did not find, and where they gave up",
    "backup": "save a served shop's rules, conversations, events and settings to a file",
    "restore": "bring a backup back, also while the shop is being served",
    "download": "get the official TechJam catalog",
}


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """Return the options in `arguments`, whose `run` is the command's function."""
    parser = argparse.ArgumentParser(prog="floorwalker", description="A shop assistant that asks the right question.")
    parser.add_argument("--version", action="version", version=_get_version() if "--version" in arguments else "")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        if name in arguments[:1]:
            module = import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run_command)
    return parser.parse_args(arguments or ["--help"])


def _get_version() -> str:
    from importlib.metadata import version  # slow to load

    return f"floorwalker {version('floorwalker')}"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, by default those of the process, and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe's code page lacks "→" and many catalogs' letters
    options = parse_arguments(sys.argv[1:] if arguments is None else arguments)
    try:
        return options.run(options) or 0
    except (FloorwalkerError, OSError) as error:
        print(f"floorwalker: {strip_control_characters(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
