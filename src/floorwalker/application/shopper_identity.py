"""Shoppers whom the shop has identified: their tokens and their stored record."""

import hashlib

from msgspec import Struct, field, json

from floorwalker.application.errors import TokenError
from floorwalker.application.preferences import Preference
from floorwalker.application.settings import SHOPPER_SECRET_VARIABLE
from floorwalker.constraints.migration import ConstraintV1


class ShopperRecord(Struct, forbid_unknown_fields=True):
    version: int = 2
    preferences: list[Preference] = []
    conversation_ids: list[str] = field(default_factory=list, name="conversations")  # deleted with the shopper


class _PreferenceV1(Struct, forbid_unknown_fields=True):
    wish: ConstraintV1
    person: str | None = None
    kind: str | None = None
    origin: str = ""


class _ShopperV1(Struct, forbid_unknown_fields=True):
    version: int = 1
    preferences: list[_PreferenceV1] = []
    conversations: list[str] = []


def migrate_shopper_v1(data: bytes) -> ShopperRecord:
    """Return the record that `data`, the JSON of version 1, holds."""
    old = json.decode(data, type=_ShopperV1)
    preferences = [Preference(p.wish.migrate_constraint(), p.person, p.kind, p.origin) for p in old.preferences]
    return ShopperRecord(preferences=preferences, conversation_ids=old.conversations)


def hash_shopper_id(shopper_id: str) -> str:
    """Return the hash that is stored in place of `shopper_id`, the shop's own id for a shopper."""
    return hashlib.sha256(shopper_id.encode(errors="replace")).hexdigest()[:32]


def verify_shopper_token(token: str, secret: str | None) -> str:
    """Return the `sub` claim of the JSON Web Token `token`. Raises TokenError unless `secret` signed it."""
    import jwt

    if secret is None:
        raise TokenError(f"shopper_token cannot be verified, because {SHOPPER_SECRET_VARIABLE} is not set.")
    try:
        claims = jwt.decode(token, jwt.Key.from_secret(secret), options={"require": ["sub", "exp"]}, leeway=30)
    except jwt.InvalidTokenError as error:
        raise TokenError(f"shopper_token is not valid: {error}") from error
    if not claims["sub"]:
        raise TokenError("The `sub` claim of shopper_token is empty.")
    return str(claims["sub"])
