"""A stored conversation, and one turn's effect on it."""

from collections.abc import Callable
from functools import partial

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from floorwalker.application.preferences import (
    Preference,
    SearchContext,
    get_search_context,
    select_preferences,
    to_persistent_constraint,
)
from floorwalker.application.schemas import Exchange, TurnArguments
from floorwalker.application.turn_events import find_private_labels
from floorwalker.catalog.model import SIZE
from floorwalker.constraints import Constraint
from floorwalker.dialogue import Conversation, Reply, State
from floorwalker.dialogue.reply import UnderstoodWish
from floorwalker.dialogue.turn_update import TurnUpdate
from floorwalker.errors import MessageError
from floorwalker.events import Action
from floorwalker.extraction import term_ids
from floorwalker.shop import Shop

_TOP_RESULT_COUNT = 3


class HandoffRecord(Struct, forbid_unknown_fields=True):
    """The shopper's consent to send the first `turn_count` turns to the help desk."""

    id: str  # not the conversation's id, which gives access to it
    time: float
    turn_count: int
    name: str | None
    email: str | None
    note: str | None


class ConversationRecord(Struct, kw_only=True, forbid_unknown_fields=True):
    version: int = 1
    state: Raw  # from State.to_bytes
    reply: Raw = Raw(b"null")  # the last reply, as it was sent
    history: list[Exchange] = []
    request_digests: dict[str, str] = field(default_factory=dict, name="requests")  # by idempotency key
    shopper_hash: str | None = field(default=None, name="shopper")
    recalled_ids: list[str] = field(default_factory=list, name="recalled")  # of constraints from preferences
    private_labels: list[str] = field(default_factory=list, name="private")  # of constraints from personal data
    index_name: str = ""  # of the index that `reply` came from
    handoff: HandoffRecord | None = None

    def load_state(self) -> State:
        return State.from_bytes(bytes(self.state))

    def get_constraint_labels(self) -> list[UnderstoodWish]:
        """Return the id and label of each visible constraint."""
        return [UnderstoodWish(c.id, c.label) for c in self.load_state().constraints if c.label]

    def get_stated_constraints(self, state: State) -> list[Constraint]:
        """Return the constraints of `state` that the shopper stated in this conversation, except private ones."""
        return [c for c in state.constraints if c.id not in self.recalled_ids and c.label not in self.private_labels]

    def set_recalled_constraints(self, state: State, constraints: list[Constraint]) -> None:
        """Replace the constraints of `state` that came from preferences with `constraints`."""
        previous_ids = {c.id for c in state.constraints}
        recalled = [c for c in state.constraints if c.id in self.recalled_ids]
        stale = [c for c in recalled if to_persistent_constraint(c) not in constraints]
        state.update_constraints(stale, constraints)
        self.recalled_ids += [c.id for c in state.constraints if c.id not in previous_ids]

    def execute_turn(
        self, shop: Shop, action: Action, value: str, arguments: TurnArguments, preferences: list[Preference]
    ) -> tuple[Conversation, Reply]:
        """Run `action(value)` on `shop` with the `preferences` that apply, and store the new state."""
        state = self.load_state()
        product = arguments.product if arguments.product and shop.product(arguments.product) else None
        if product and state.page:  # the page keeps its order, so that "the second one" keeps its meaning
            state.focus_key, product = term_ids.get_product_key(product), None
        chat = shop.conversation(state, product=product)
        if preferences and action not in ("remove", "select", "deselect", "undo"):
            chat.before_search = partial(self._apply_preferences, shop, preferences, get_search_context(chat.state))
        reply, state = _run_action(chat, action, value, arguments), chat.state
        self.state = Raw(state.to_bytes())
        if action == "say":
            self.private_labels += find_private_labels(
                value, [c.label for c in state.constraints if c.turn == state.turn]
            )
        return chat, reply

    def describe_action(self, shop: Shop, action: Action, value: str) -> str:
        """Return the history's text for `action(value)`, which has not been run yet."""
        if action == "remove":
            return next((c.label for c in self.get_constraint_labels() if c.id == value), "")
        if action in ("reject", "like", "accept", "select", "deselect"):
            return product.title if (product := shop.product(value)) else ""
        return value

    def _apply_preferences(
        self, shop: Shop, preferences: list[Preference], previous_context: SearchContext, update: TurnUpdate
    ) -> None:
        state = update.state
        stated, offered_sizes = self.get_stated_constraints(state), None
        if state.constraints and get_search_context(state) != previous_context:
            offered_sizes = _get_offered_sizes(shop, replace(state, constraints=stated))
        else:  # within one search nothing is added, and only a stated constraint removes a preference
            recalled = (to_persistent_constraint(c) for c in reversed(state.constraints) if c.id in self.recalled_ids)
            preferences = [Preference(constraint, state.recipient) for constraint in recalled if constraint]
        selected = select_preferences(preferences, state, stated, offered_sizes)
        self.set_recalled_constraints(state, [c for c in selected if c.attribute not in update.declined_attributes])


def _run_action(chat: Conversation, action: Action, value: str, arguments: TurnArguments) -> Reply:
    methods: dict[str, Callable[[str], Reply]] = {
        "say": chat.say, "choose": chat.choose, "remove": chat.remove,
        "reject": chat.reject, "like": chat.like, "accept": chat.accept, "deselect": chat.deselect,
        "select": lambda product_id: chat.select(product_id, arguments.options, arguments.quantity),
        "more": lambda _: chat.more(), "undo": lambda _: chat.undo(),
    }  # fmt: skip
    if action not in methods:
        raise MessageError(f"action must be one of {', '.join(methods)}, not {action!r}.")
    return methods[action](value)


def _get_offered_sizes(shop: Shop, state: State) -> set[str]:
    result = shop.manager.searcher.search(shop.manager.build_request(state))
    hits = result.load_hits((result.match_ranks or range(len(result.product_keys)))[:_TOP_RESULT_COUNT])
    products = [hit.match.product for hit in hits]
    return set(filter(None, (v.options.get(SIZE) or p.attributes.get(SIZE) for p in products for v in p.variants)))
