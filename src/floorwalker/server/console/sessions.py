"""Console logins. They are in the shared store, so that every worker honors a login and a logout."""

import hmac
import secrets

from msgspec import Struct

from floorwalker.storage import RecordCollection, Store

SESSION_TTL_SECONDS = 12 * 3600
SESSION_PREFIX = "console-session"


class SessionRecord(Struct):
    version: int = 1


class SessionStore:
    """A session's key is signed with the admin token, so changing the token ends every session."""

    def __init__(self, store: Store, admin_token: str | None) -> None:
        self._records = RecordCollection(store, SESSION_PREFIX, SessionRecord, ttl=SESSION_TTL_SECONDS)
        self._admin_token = admin_token or ""

    def create_session(self, token: str) -> str | None:
        """Return the id of a new session, or None if `token` is not the admin token."""
        if not (self._admin_token and secrets.compare_digest(token.strip().encode(), self._admin_token.encode())):
            return None
        session_id = secrets.token_urlsafe(32)
        self._records.update_record(self._sign_value("key", session_id), lambda _: SessionRecord())
        return session_id

    def is_valid(self, session_id: str) -> bool:
        return bool(
            self._admin_token and session_id and self._records.get_revision(self._sign_value("key", session_id))
        )

    def delete_session(self, session_id: str) -> None:
        self._records.delete_records(self._sign_value("key", session_id))

    def get_csrf_token(self, session_id: str) -> str:
        """Return the value that each form of the session `session_id` must post."""
        return self._sign_value("csrf", session_id)

    def _sign_value(self, purpose: str, value: str) -> str:
        return hmac.new(self._admin_token.encode(), f"{purpose}:{value}".encode(errors="replace"), "sha256").hexdigest()
