"""Checks that the libraries of an extra are installed."""

import json
from importlib.util import find_spec

from floorwalker.errors import FloorwalkerError


def require_extra(extra: str, *modules: str) -> None:
    """Raise FloorwalkerError, with the command that installs `extra`, if one of `modules` cannot be imported."""
    if missing := [module for module in modules if find_spec(module) is None]:
        command = _format_install_command(extra)
        raise FloorwalkerError(f"This needs the {extra} extra ({', '.join(missing)} not found). {command}")


def _format_install_command(extra: str) -> str:
    """pip records the git URL or the wheel that it installed from (PEP 610)."""
    from importlib.metadata import distributions

    records = (each.read_text("direct_url.json") for each in distributions(name="floorwalker"))
    origin = json.loads(next(records, None) or "{}")
    if not origin.keys() & {"vcs_info", "archive_info"}:
        return f'In the clone of Floorwalker, run: pip install ".[{extra}]"'
    url = f"git+{origin['url']}@{origin['vcs_info']['commit_id']}" if "vcs_info" in origin else origin["url"]
    return f'Run: pip install "floorwalker[{extra}] @ {url}"'
