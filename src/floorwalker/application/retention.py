"""How long shoppers' data is kept, and its deletion on expiry or on request."""

import time

import msgspec
from msgspec import Struct, field, structs

from floorwalker.application.settings import Settings
from floorwalker.errors import FloorwalkerError
from floorwalker.events import EventLog
from floorwalker.events.log import LOG_FILE
from floorwalker.paths import write_atomically
from floorwalker.storage import RecordCollection, Store, open_store

SECONDS_PER_DAY = 86_400
POLICY_FILE = "retention.json"
_MAX_CONVERSATION_TOMBSTONES = 5000  # anyone can add one, so their number is bounded


class RetentionPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    conversation_days: float = 1
    shopper_days: float = 365
    event_days: float = 90

    @property
    def event_cutoff_time(self) -> float:
        """The Unix time before which events have expired."""
        return time.time() - self.event_days * SECONDS_PER_DAY


def load_retention_policy(settings: Settings) -> RetentionPolicy:
    """Return the periods of `settings`, completed by those recorded in its data directory or else the defaults."""
    path = settings.data_directory / POLICY_FILE
    try:
        policy = msgspec.json.decode(path.read_bytes(), type=RetentionPolicy)
    except FileNotFoundError:
        policy = RetentionPolicy()
    except msgspec.DecodeError as error:
        raise FloorwalkerError(f"{path} cannot be decoded: {error}") from error
    periods = {name: getattr(settings, name) for name in RetentionPolicy.__struct_fields__}
    return structs.replace(policy, **{name: days for name, days in periods.items() if days is not None})


def save_retention_policy(settings: Settings) -> None:
    """Record the periods of `settings` in its data directory, for other processes that use that directory."""
    encoded = msgspec.json.encode(load_retention_policy(settings))
    with write_atomically(settings.data_directory / POLICY_FILE) as file:
        file.write(encoded)


class DeletionTombstones(Struct, forbid_unknown_fields=True):
    """Deletion requests. Each machine has its own event log, and applies them to it."""

    version: int = 1
    shopper_times: dict[str, float] = field(default_factory=dict, name="shoppers")  # Unix time by shopper hash


class ConversationTombstones(Struct, forbid_unknown_fields=True):
    version: int = 1
    conversation_ids: list[str] = []  # the newest last


class TombstoneStore:
    def __init__(self, store: Store) -> None:
        self.shoppers = RecordCollection(store, "erasures", DeletionTombstones)
        self.conversations = RecordCollection(store, "deleted-conversations", ConversationTombstones)

    def add_shopper(self, shopper_hash: str, cutoff_time: float) -> None:
        """Record the deletion of `shopper_hash`, and drop the tombstones older than `cutoff_time`."""

        def add_tombstone(record: DeletionTombstones | None) -> DeletionTombstones:
            times = record.shopper_times if record else {}
            recent = {shopper: deleted_at for shopper, deleted_at in times.items() if deleted_at > cutoff_time}
            return DeletionTombstones(shopper_times=recent | {shopper_hash: time.time()})

        self.shoppers.update_record("", add_tombstone)

    def add_conversation(self, conversation_id: str) -> None:
        """Record the deletion of the conversation with `conversation_id`."""

        def add_tombstone(record: ConversationTombstones | None) -> ConversationTombstones:
            ids = [*(record.conversation_ids if record else ()), conversation_id]
            return ConversationTombstones(conversation_ids=ids[-_MAX_CONVERSATION_TOMBSTONES:])

        self.conversations.update_record("", add_tombstone)


class RetentionJob:
    """Deletes expired data, and applies other machines' deletions to this machine's event log."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store = open_store(settings.store, settings.data_directory)
        self._events = EventLog(settings.data_directory / LOG_FILE)
        self._tombstones = TombstoneStore(self._store)
        self._revisions: tuple[bytes | None, bytes | None] = None, None
        self._applied_shoppers, self._applied_conversations = dict[str, float](), set[str]()

    def delete_expired(self) -> None:
        self._events.delete_before(load_retention_policy(self._settings).event_cutoff_time)
        self._store.purge_expired()
        revisions = self._tombstones.shoppers.get_revision(), self._tombstones.conversations.get_revision()
        if revisions != self._revisions:
            self._apply_tombstones()
            self._revisions = revisions

    def _apply_tombstones(self) -> None:
        shoppers = (self._tombstones.shoppers.get_record() or DeletionTombstones()).shopper_times
        conversations = set((self._tombstones.conversations.get_record() or ConversationTombstones()).conversation_ids)
        self._events.delete_by_shopper(dict(shoppers.items() - self._applied_shoppers.items()))
        self._events.delete_by_conversation(conversations - self._applied_conversations)
        self._applied_shoppers, self._applied_conversations = shoppers, conversations
