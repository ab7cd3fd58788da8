"""The errors that a user can correct. Each message is one line that names the cause."""

import re

_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def strip_control_characters(text: str) -> str:
    """Return `text` with a space for each control character, so that printing it cannot send terminal commands."""
    return _CONTROL_CHARACTER.sub(" ", text)


class FloorwalkerError(Exception):
    """The base of every error that Floorwalker raises on purpose."""


class CatalogError(FloorwalkerError):
    """A catalog, or a file that goes with it, cannot be read."""


class WriteError(FloorwalkerError, OSError):
    """A file cannot be written. The file that it would have replaced is unchanged."""


class MessageError(FloorwalkerError):
    """A shopper's message or action is invalid."""


class UnavailableError(FloorwalkerError):
    """A service that the turn needs is down. Trying again later may work."""
