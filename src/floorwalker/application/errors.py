"""Errors that the service raises, in addition to the engine's."""

from floorwalker.errors import FloorwalkerError


class NotFoundError(FloorwalkerError):
    """The conversation, product or variant does not exist."""


class ConflictError(FloorwalkerError):
    """The request is valid, but conflicts with stored data."""


class TokenError(FloorwalkerError):
    """A token is missing, invalid or expired."""
