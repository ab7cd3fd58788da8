"""The event log: turns, clicks and purchases, which the server writes and analytics and training read."""

from floorwalker.events.log import EventLog, log_path, read_events
from floorwalker.events.model import VERSION, Action, Click, Event, Purchase, Turn
from floorwalker.events.redaction import redact_pii

__all__ = [
    "VERSION",
    "Action",
    "Click",
    "Event",
    "EventLog",
    "Purchase",
    "Turn",
    "log_path",
    "read_events",
    "redact_pii",
]
