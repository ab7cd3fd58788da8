"""The stored records of identified shoppers: their preferences and their conversations."""

import logging

from floorwalker.application.conversation_record import ConversationRecord
from floorwalker.application.preferences import Preference, update_preferences
from floorwalker.application.shopper_identity import ShopperRecord, migrate_shopper_v1
from floorwalker.dialogue import State
from floorwalker.errors import UnavailableError
from floorwalker.storage import RecordCollection, Store

logger = logging.getLogger("floorwalker")
_MAX_CONVERSATION_COUNT = 50  # of one shopper; starting another deletes the oldest


class ShopperRepository:
    """Keeps records in `store` by shopper hash, for `ttl` seconds. A shopper owns records of `conversations`."""

    def __init__(self, store: Store, conversations: RecordCollection[ConversationRecord], ttl: float) -> None:
        self._conversations = conversations
        self._records = RecordCollection(
            store,
            "shopper",
            ShopperRecord,
            version=ShopperRecord().version,
            ttl=ttl,
            migrations={1: migrate_shopper_v1},
        )

    def get_preferences(self, shopper_hash: str | None) -> list[Preference]:
        """Return the preferences of `shopper_hash`. An anonymous or deleted shopper has none."""
        shopper = self._records.get_record(shopper_hash) if shopper_hash else None
        return shopper.preferences if shopper else []

    def attach_conversation(self, shopper_hash: str, conversation_id: str) -> ShopperRecord:
        """Add `conversation_id` to the record of `shopper_hash`, which is created if needed, and return it."""

        def add_conversation(shopper: ShopperRecord | None) -> ShopperRecord:
            shopper = shopper or ShopperRecord()
            if len(shopper.conversation_ids) >= _MAX_CONVERSATION_COUNT:
                self._conversations.delete_records(shopper.conversation_ids.pop(0))
            shopper.conversation_ids.append(conversation_id)
            return shopper

        return self._records.update_record(shopper_hash, add_conversation) or ShopperRecord()

    def store_preferences(
        self, conversation_id: str, record: ConversationRecord, previous_state: State, state: State, *, is_removal: bool
    ) -> None:
        """Update the preferences of the shopper of `record`, if any, after a turn from `previous_state` to `state`.

        Args:
            is_removal: Whether the turn was the `remove` action.
        """

        def update_shopper(shopper: ShopperRecord | None) -> ShopperRecord | None:
            if shopper is None:  # deleted during the turn
                return None
            previous, stated = shopper.preferences, record.get_stated_constraints(state)
            shopper.preferences = update_preferences(
                previous, previous_state, state, stated, conversation_id, is_removal=is_removal
            )
            return shopper if shopper.preferences != previous else None

        try:
            if record.shopper_hash:
                self._records.update_record(record.shopper_hash, update_shopper)
        except UnavailableError as error:  # the turn is stored, so it must be acknowledged
            logger.warning("A shopper's preferences were not updated. %s", error)

    def delete_shopper(self, shopper_hash: str) -> None:
        """Delete the record and the conversations of `shopper_hash`."""
        shopper = self._records.get_record(shopper_hash)
        self._conversations.delete_records(*shopper.conversation_ids if shopper else ())
        self._records.delete_records(shopper_hash)
