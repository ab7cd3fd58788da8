"""Everything that a served shop does, without a transport."""

import logging
import re
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress

import xxhash
from msgspec import Raw, ValidationError, json, structs

from floorwalker.answering.scoring.scorer import load_scorer
from floorwalker.application.conversation_record import ConversationRecord, HandoffRecord
from floorwalker.application.errors import ConflictError, NotFoundError
from floorwalker.application.filter_report import check_filters
from floorwalker.application.handoff import HandoffSender
from floorwalker.application.inventory_overrides import OverrideRepository, ShopWithOverrides
from floorwalker.application.merchant_rules import RuleRepository
from floorwalker.application.preferences import select_preferences
from floorwalker.application.product_details import ProductDetails, build_product_details
from floorwalker.application.retention import SECONDS_PER_DAY, TombstoneStore, load_retention_policy
from floorwalker.application.schemas import (
    Change,
    Exchange,
    NewHandoff,
    NewPurchase,
    ServedReply,
    ShopInfo,
    Status,
    Transcript,
    TurnArguments,
)
from floorwalker.application.settings import Settings
from floorwalker.application.shopper_identity import hash_shopper_id, verify_shopper_token
from floorwalker.application.shopper_repository import ShopperRepository
from floorwalker.application.turn_events import build_search_event, build_turn_event, find_private_labels
from floorwalker.dialogue import Conversation, Reply, State
from floorwalker.errors import MessageError, UnavailableError
from floorwalker.events import Action, Click, EventLog, Purchase, Turn
from floorwalker.events.log import LOG_FILE
from floorwalker.extraction import term_ids
from floorwalker.shop import Filters, Shop
from floorwalker.storage import RecordCollection, open_store
from floorwalker.storefront import ProductPage, ProductRequest

logger = logging.getLogger("floorwalker")
_WARM_UP_QUERY = "black"
_CONVERSATION_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
_PROBE_BYTES = 32 * 1024  # about the size of a long conversation
_EXPIRY_INTERVAL_SECONDS = 3600
_NO_ARGUMENTS = TurnArguments()


class Service:
    """Calls block, and threads may share one service."""

    def __init__(self, shop: Shop, settings: Settings) -> None:
        """Serve `shop`, with the store, event log and limits that `settings` names."""
        self.settings = settings
        self.store = open_store(settings.store, settings.data_directory)
        self.events = EventLog(settings.data_directory / LOG_FILE)
        self.catalog_error: str | None = None  # why the served export is out of date
        self._backup_store = open_store(None, settings.data_directory) if settings.store else None
        self.catalog_view = self._create_view(shop)
        self.rules = RuleRepository(self.store, self._backup_store)
        retention = load_retention_policy(settings)
        self._conversations = RecordCollection(
            self.store, "conversation", ConversationRecord, ttl=retention.conversation_days * SECONDS_PER_DAY
        )
        self._shoppers = ShopperRepository(self.store, self._conversations, retention.shopper_days * SECONDS_PER_DAY)
        self._tombstones = TombstoneStore(self.store)
        self._next_expiry = time.monotonic() + _EXPIRY_INTERVAL_SECONDS
        url, secret = settings.handoff_url, settings.handoff_secret
        self._handoffs = (
            HandoffSender(url, secret, self.store, self._conversations.get_record) if url and secret else None
        )

    @property
    def shop(self) -> Shop:
        """The served export with its overrides and rules. Read it once for each request, as it may change."""
        return self.rules.apply_rules(self.catalog_view.get_current_shop())

    def replace_shop(self, shop: Shop) -> None:
        """Warm up `shop` and then serve it. Turns in progress finish on the previous one."""
        view = self._create_view(shop)
        view.get_current_shop().search(_WARM_UP_QUERY)
        self.catalog_view = view
        self.rules.apply_rules(view.get_current_shop())  # its cache would keep the previous index alive

    def warm_up(self) -> None:
        """Load what the first turn would otherwise wait for."""
        self.catalog_view.base.search(_WARM_UP_QUERY)
        load_scorer()

    def get_shop_info(self) -> ShopInfo:
        settings, index = self.settings, self.catalog_view.base.index
        platform = report.cart_platform if (report := index.report) else None
        currency, language = index.statistics.currency, index.statistics.language
        return ShopInfo(settings.name, list(settings.examples), currency, settings.panel, platform, language)

    def get_product_details(self, product_id: str, conversation_id: str | None = None) -> ProductDetails:
        """Return the details of `product_id`, with the filters and language of `conversation_id` if it exists."""
        record = self._conversations.get_record(conversation_id) if conversation_id else None
        return build_product_details(self.shop, product_id, record.load_state() if record else State())

    def get_status(self) -> Status:
        """Return the served export's counts, without contacting the store."""
        view = self.catalog_view
        name, summary = view.base.index.name, view.base.index.statistics
        return Status(
            name, summary.product_count, summary.variant_count, view.overridden_product_count, self.catalog_error
        )

    def check_store(self) -> None:
        """Raise UnavailableError unless the store can be read and has space for a conversation."""
        self.catalog_view.get_current_shop()
        self.store.check_writable(_PROBE_BYTES)

    def start(
        self, filters: Filters | None = None, shopper_token: str | None = None, product: str | None = None
    ) -> Transcript:
        """Start a conversation with the hard `filters`, and the preferences of the shopper of `shopper_token`.

        `product` is the id of the product whose page the shopper is on.
        """
        shop = self.catalog_view.base
        id_, state = secrets.token_urlsafe(18), shop.conversation(filters=filters, product=product).state
        record = ConversationRecord(state=Raw(state.to_bytes()))
        if shopper_token is not None:
            record.shopper_hash = hash_shopper_id(verify_shopper_token(shopper_token, self.settings.shopper_secret))
            shopper = self._shoppers.attach_conversation(record.shopper_hash, id_)
            record.set_recalled_constraints(state, select_preferences(shopper.preferences, state, [], None))
            record.state = Raw(state.to_bytes())
        self._conversations.update_record(id_, lambda _: record)
        filter_report = check_filters(shop.index, state.filters) if state.filters else None
        return Transcript(id_, record.get_constraint_labels(), [], None, filter_report)

    def get_transcript(self, id_: str) -> Transcript:
        """Return the history of conversation `id_`, and its last reply with current prices and stock."""
        record = _require_conversation(self._conversations.get_record(id_))
        reply = self._get_last_reply(record, self.shop) if record.history else None
        return Transcript(id_, reply.wishes if reply else record.get_constraint_labels(), record.history, reply)

    def turn(
        self,
        id_: str,
        action: Action,
        value: str = "",
        key: str | None = None,
        arguments: TurnArguments = _NO_ARGUMENTS,
    ) -> ServedReply:
        """Take one turn of conversation `id_`, store it and return the reply.

        Args:
            action: The name of a method of `Conversation`.
            value: That method's argument.
            key: An idempotency key. If the conversation has seen it, the last reply is returned and nothing changes.
            arguments: A selection's options and quantity, or the product that a message is about.
        """
        request = [action, value] if arguments == _NO_ARGUMENTS else [action, value, arguments]
        shop, request_digest = self.shop, xxhash.xxh3_64_hexdigest(json.encode(request))
        reply: ServedReply
        committed: tuple[ConversationRecord, State, Conversation, float] | None

        def advance_conversation(record: ConversationRecord | None) -> ConversationRecord | None:
            nonlocal reply, committed
            record, committed = _require_conversation(record), None
            if key in record.request_digests:
                if record.request_digests[key] != request_digest:
                    raise ConflictError("This idempotency key was used for a different request.")
                reply = self._get_last_reply(record, shop)
                return None
            previous_state = record.load_state()
            chat, reply = self._execute_turn(record, shop, action, value, arguments)
            record.request_digests |= {key: request_digest} if key else {}
            committed = record, previous_state, chat, time.time()
            return record

        self._conversations.update_record(id_, advance_conversation)
        if committed:
            record, previous_state, chat, turn_time = committed
            event = build_turn_event(shop.index.name, action, value, reply, chat, record.private_labels)
            self._log_turn(structs.replace(event, time=turn_time, conversation=id_, shopper=record.shopper_hash))
            self._shoppers.store_preferences(id_, record, previous_state, chat.state, is_removal=action == "remove")
        return reply

    def search(self, text: str, filters: Filters | None = None, limit: int = 10) -> ServedReply:
        """Answer the message `text` with at most `limit` products that pass `filters`. No conversation is stored."""
        shop = self.shop
        chat = shop.conversation(filters=filters, page_size=limit)
        reply = self._to_served_reply(chat.say(text))
        private_labels = find_private_labels(text, [constraint.label for constraint in reply.wishes])
        self._log_turn(build_turn_event(shop.index.name, "say", text, reply, chat, private_labels))
        return reply

    def send_handoff(self, id_: str, request: NewHandoff) -> None:
        """Queue conversation `id_` for the help desk. A repeated `request` keeps its webhook id."""
        if self._handoffs is None:
            raise NotFoundError("This shop has no help desk webhook.")
        if not request.consent:
            raise MessageError("consent must be true: a conversation is sent only if the shopper agrees.")

        def add_consent(record: ConversationRecord | None) -> ConversationRecord:
            record = _require_conversation(record)
            details = len(record.history), request.name, request.email, request.note
            if record.handoff is None or structs.astuple(record.handoff)[2:] != details:
                record.handoff = HandoffRecord(f"msg_{secrets.token_hex(12)}", time.time(), *details)
            return record

        self._conversations.update_record(id_, add_consent)
        self._handoffs.enqueue_conversation(id_)

    def find_products(self, request: ProductRequest, *, is_logged: bool = True) -> ProductPage:
        """Return the page for `request`. If `is_logged`, the first page of a query is logged as a turn."""
        shop = self.shop
        page = shop.product_search.find_products(request)
        if is_logged and request.query.strip() and not request.offset:
            self._log_turn(build_search_event(shop, request, page))
        return page

    def record_click(self, id_: str, product_id: str) -> None:
        """Log that the shopper of conversation `id_` opened `product_id`."""
        record = _require_conversation(self._conversations.get_record(id_))
        state, product_key = record.load_state(), term_ids.get_product_key(product_id)
        page = [displayed.product_key for displayed in state.page]
        if product_key not in page and not self.shop.product(product_id):
            raise NotFoundError(f"The catalog has no product {product_id!r}.")
        position = page.index(product_key) + 1 if product_key in page else None
        click = Click(time=time.time(), conversation=id_, product=product_id, turn=state.turn, position=position)
        self.events.append_event(structs.replace(click, shopper=record.shopper_hash))

    def record_purchase(self, purchase: NewPurchase) -> None:
        """Log `purchase`, whose conversation may have expired. Only the shop's server may report one."""
        record = self._conversations.get_record(purchase.conversation) if purchase.conversation else None
        shopper = hash_shopper_id(purchase.shopper) if purchase.shopper else record.shopper_hash if record else None
        event = Purchase(time=time.time(), **structs.asdict(purchase))
        self.events.append_event(structs.replace(event, shopper=shopper))

    def apply_changes(self, changes: Sequence[Change]) -> None:
        """Override prices, stock or visibility with all of `changes`, or none. Only the shop's server may do so."""
        self.catalog_view.apply_changes(changes)

    def delete_conversation(self, id_: str) -> None:
        """Delete conversation `id_` and its events, which outlive it. An unknown `id_` is not an error."""
        if not _CONVERSATION_ID.fullmatch(id_):
            return
        may_exist = self.settings.store or self._conversations.get_revision(id_) or self.events.read_conversation(id_)
        self._conversations.delete_records(id_)
        self.events.delete_by_conversation([id_])
        if may_exist:  # also in other machines' event logs, or in a backup
            self._tombstones.add_conversation(id_)

    def delete_shopper(self, shopper_id: str) -> None:
        """Delete the preferences, conversations and events of the shopper whom the shop calls `shopper_id`."""
        shopper_hash = hash_shopper_id(shopper_id)
        self._shoppers.delete_shopper(shopper_hash)
        self._tombstones.add_shopper(shopper_hash, load_retention_policy(self.settings).event_cutoff_time)
        self.events.delete_by_shopper({shopper_hash: time.time()})

    def close(self) -> None:
        if self._handoffs:
            self._handoffs.close()
        self.store.close()
        self.events.close()
        if self._backup_store:
            self._backup_store.close()

    def _create_view(self, shop: Shop) -> ShopWithOverrides:
        return ShopWithOverrides(shop, OverrideRepository(shop.index, self.store, self._backup_store))

    def _execute_turn(
        self, record: ConversationRecord, shop: Shop, action: Action, value: str, arguments: TurnArguments
    ) -> tuple[Conversation, ServedReply]:
        """Run the turn, and write its state, reply and history entry to `record`."""
        if len(record.history) >= self.settings.max_turns:
            raise ConflictError(f"A conversation has at most {self.settings.max_turns} turns. Start a new one.")
        preferences = self._shoppers.get_preferences(record.shopper_hash)
        input_text = record.describe_action(shop, action, value)
        chat, full_reply = record.execute_turn(shop, action, value, arguments, preferences)
        reply = self._to_served_reply(full_reply)
        question = reply.question.text if reply.question else None
        candidates = reply.reasoning.candidates if reply.reasoning else None
        record.history.append(Exchange(action, input_text, reply.message, question, candidates))
        record.reply, record.index_name = Raw(json.encode(reply)), shop.index.name
        return chat, reply

    def _get_last_reply(self, record: ConversationRecord, shop: Shop) -> ServedReply:
        if record.index_name == shop.index.name:
            with suppress(ValidationError):  # another version of Floorwalker may have stored it
                return json.decode(record.reply, type=ServedReply)
        return self._to_served_reply(shop.conversation(record.load_state()).get_current_reply())

    def _to_served_reply(self, reply: Reply) -> ServedReply:
        served = ServedReply(**structs.asdict(reply))
        if served.handoff and self._handoffs:
            served.handoff = structs.replace(served.handoff, can_send_transcript=True)
        return served if self.settings.panel else structs.replace(served, reasoning=None)

    def _log_turn(self, event: Turn) -> None:
        try:
            self.events.append_event(event)
            if time.monotonic() > self._next_expiry:  # a program that embeds the service has no RetentionJob
                self._next_expiry = time.monotonic() + _EXPIRY_INTERVAL_SECONDS
                self.events.delete_before(load_retention_policy(self.settings).event_cutoff_time)
                self.store.purge_expired()
        except UnavailableError as error:  # the turn is stored, so it must be acknowledged
            logger.warning("A turn was not logged. %s", error)


def _require_conversation(record: ConversationRecord | None) -> ConversationRecord:
    if record is None:
        raise NotFoundError("There is no such conversation. It may have expired.")
    return record
