"""The merchant console at /admin: server-rendered pages without scripts."""

from floorwalker.server.console.app import add_console

__all__ = ["add_console"]
