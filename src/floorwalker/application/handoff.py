"""Passes a conversation to the shop's help desk by a signed webhook. The queue survives restarts."""

import base64
import hmac
import logging
import threading
import time
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from urllib.error import HTTPError

from msgspec import Struct, json

from floorwalker.application.conversation_record import ConversationRecord
from floorwalker.application.schemas import Exchange
from floorwalker.errors import UnavailableError
from floorwalker.storage import RecordCollection, Store

logger = logging.getLogger("floorwalker")
RETRY_DELAYS_SECONDS: tuple[float, ...] = (5, 30, 120, 600, 1800, 7200, 21600, 43200)
POLL_INTERVAL_SECONDS = 1.0
_TIMEOUT_SECONDS, _LEASE_SECONDS = 10, 60  # if a worker dies during a delivery, another takes it after the lease
_MAX_PENDING_COUNT, _OUTBOX_TTL_SECONDS, _OUTBOX_KEY = 1000, 7 * 24 * 3600, "pending"


class Delivery(Struct, forbid_unknown_fields=True):
    due_time: float
    failure_count: int = 0


class Outbox(Struct, forbid_unknown_fields=True):
    """It holds ids alone, so deleting a conversation deletes its personal data and cancels its delivery."""

    version: int = 1
    deliveries: dict[str, Delivery] = {}  # by conversation id


class HandoffPayload(Struct, tag="handoff"):
    id: str
    time: float  # Unix time of the shopper's consent
    name: str | None
    email: str | None
    note: str | None
    wishes: list[str]
    history: list[Exchange]


class _RedirectRefuser(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *arguments: object, **keywords: object) -> None:
        """The transcript goes to the configured URL alone."""


def sign_payload(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    """Return the `webhook-signature` header of Standard Webhooks. A `secret` that starts with "whsec_" is base64."""
    key = base64.b64decode(secret.removeprefix("whsec_")) if secret.startswith("whsec_") else secret.encode()
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


class HandoffSender:
    """Delivers in a thread of its own, at least once. Workers that share `store` share the queue.

    Args:
        get_conversation: Returns the record of a conversation id, or None if it was deleted.
    """

    def __init__(
        self, url: str, secret: str, store: Store, get_conversation: Callable[[str], ConversationRecord | None]
    ) -> None:
        self._url, self._secret, self._get_conversation = url, secret, get_conversation
        self._outbox = RecordCollection(store, "handoff", Outbox, ttl=_OUTBOX_TTL_SECONDS)
        self._is_closed = threading.Event()
        self._thread = threading.Thread(target=self._deliver_until_closed, daemon=True)
        self._thread.start()

    def enqueue_conversation(self, conversation_id: str) -> None:
        """Queue the conversation, whose record has a `handoff`. Raise UnavailableError if the queue is full."""

        def add_delivery(outbox: Outbox | None) -> Outbox:
            outbox = outbox or Outbox()
            if len(outbox.deliveries) >= _MAX_PENDING_COUNT:
                raise UnavailableError("The help desk cannot be reached now. Please contact the shop directly.")
            outbox.deliveries.setdefault(conversation_id, Delivery(time.time()))
            return outbox

        self._outbox.update_record(_OUTBOX_KEY, add_delivery)

    def close(self) -> None:
        self._is_closed.set()
        self._thread.join(_TIMEOUT_SECONDS)

    def _deliver_until_closed(self) -> None:
        while not self._is_closed.wait(POLL_INTERVAL_SECONDS):
            try:
                while not self._is_closed.is_set() and (conversation_id := self._claim_delivery()):
                    self._finish_delivery(conversation_id, self._send_conversation(conversation_id))
            except UnavailableError as error:
                logger.debug("The hand-over queue cannot be read. %s", error)

    def _claim_delivery(self) -> str | None:
        claimed: str | None = None

        def lease_delivery(outbox: Outbox | None) -> Outbox | None:
            nonlocal claimed
            due = (
                (id_ for id_, each in outbox.deliveries.items() if each.due_time <= time.time()) if outbox else iter(())
            )
            claimed = next(due, None)
            if outbox and claimed:
                outbox.deliveries[claimed].due_time = time.time() + _LEASE_SECONDS
            return outbox if claimed else None

        if lease_delivery(self._outbox.get_record(_OUTBOX_KEY)):  # an idle poll takes no write lock
            self._outbox.update_record(_OUTBOX_KEY, lease_delivery)
        return claimed

    def _send_conversation(self, conversation_id: str) -> str | None:
        """Return why the delivery failed, or None if it needs no retry."""
        record = self._get_conversation(conversation_id)
        if record is None or (handoff := record.handoff) is None:
            return None
        wishes, history = [wish.label for wish in record.get_constraint_labels()], record.history[: handoff.turn_count]
        payload = HandoffPayload(handoff.id, handoff.time, handoff.name, handoff.email, handoff.note, wishes, history)
        body, timestamp = json.encode(payload), int(time.time())
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "Floorwalker",
            "webhook-id": handoff.id,
            "webhook-timestamp": str(timestamp),
            "webhook-signature": sign_payload(self._secret, handoff.id, timestamp, body),
        }
        try:
            request = urllib.request.Request(self._url, body, headers)
            urllib.request.build_opener(_RedirectRefuser).open(request, timeout=_TIMEOUT_SECONDS).close()
        except HTTPError as error:
            error.close()
            return f"HTTP status {error.code}"
        except (OSError, HTTPException) as error:  # its text may have the URL, which may hold a token
            return type(getattr(error, "reason", error)).__name__
        return None

    def _finish_delivery(self, conversation_id: str, failure: str | None) -> None:
        def reschedule_delivery(outbox: Outbox | None) -> Outbox | None:
            delivery = outbox.deliveries.pop(conversation_id, None) if outbox else None
            if outbox and delivery and failure and delivery.failure_count < len(RETRY_DELAYS_SECONDS):
                due_time = time.time() + RETRY_DELAYS_SECONDS[delivery.failure_count]
                outbox.deliveries[conversation_id] = Delivery(due_time, delivery.failure_count + 1)
            return outbox

        outbox = self._outbox.update_record(_OUTBOX_KEY, reschedule_delivery)
        if failure:
            is_pending = outbox and conversation_id in outbox.deliveries
            logger.warning(
                "A hand-over failed (%s). %s", failure, "It will be retried." if is_pending else "It is dropped."
            )
