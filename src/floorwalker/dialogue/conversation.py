"""The public conversation."""

from collections.abc import Callable, Mapping

from floorwalker.dialogue.manager import DialogueManager, TurnOptions
from floorwalker.dialogue.reply import Reply
from floorwalker.dialogue.state import State
from floorwalker.dialogue.turn_update import TurnUpdate
from floorwalker.errors import MessageError
from floorwalker.extraction import term_ids
from floorwalker.nlu.protocol import Intent
from floorwalker.policy import OBJECTIVES
from floorwalker.policy.rewards import PAGE_SIZE

MAX_MESSAGE_LENGTH, MAX_PAGE_SIZE, MAX_QUANTITY = 2000, 50, 999


class Conversation:
    """Each method is one turn. `state` is all that it remembers; pass it to `Shop.conversation` to go on later."""

    # Called between state tracking and search. A service adds a returning shopper's preferences with it.
    before_search: Callable[[TurnUpdate], None] | None = None
    public_text = ""  # the last message without support matters and personal facts, for an event log

    def __init__(
        self, manager: DialogueManager, state: State, objective: str = "page", page_size: int = PAGE_SIZE
    ) -> None:
        if objective not in OBJECTIVES:
            raise MessageError(f"objective must be one of {', '.join(OBJECTIVES)}, not {objective!r}")
        if not 1 <= page_size <= MAX_PAGE_SIZE:
            raise MessageError(f"page_size must be from 1 to {MAX_PAGE_SIZE}, not {page_size}")
        self.state, self._manager, self._options = state, manager, TurnOptions(OBJECTIVES[objective], page_size)

    def say(self, text: str) -> Reply:
        """Reply to `text`, a message of at most MAX_MESSAGE_LENGTH characters."""
        if len(text) > MAX_MESSAGE_LENGTH:
            raise MessageError(f"A message may have at most {MAX_MESSAGE_LENGTH:,} characters; this has {len(text):,}.")
        text = text.encode(errors="replace").decode()  # a lone surrogate cannot be stored
        return self._commit_turn(self._manager.start_turn(self.state).apply_utterance(text))

    def choose(self, label: str) -> Reply:
        """Answer the pending question with the option whose label is `label`."""
        labels = self.state.pending_question.labels if self.state.pending_question else []
        if label not in labels:
            raise MessageError(
                f"label {label[:80]!r} is not an option of the pending question; expected one of {labels}"
            )
        return self._commit_turn(self._manager.start_turn(self.state).apply_option(label))

    def remove(self, wish_id: str) -> Reply:
        """Remove the constraint whose id in the last reply's `wishes` is `wish_id`."""
        if all(constraint.id != wish_id for constraint in self.state.constraints):
            raise MessageError(f"wish_id {wish_id[:80]!r} is not the id of an active wish")
        return self._commit_turn(self._manager.start_turn(self.state).apply_removal([wish_id]))

    def reject(self, product_id: str) -> Reply:
        """Rule out `product_id`, a product on the page."""
        return self._apply_action(Intent.REJECT, product_id)

    def like(self, product_id: str) -> Reply:
        """Ask for more like `product_id`, a product on the page."""
        return self._apply_action(Intent.LIKE, product_id)

    def accept(self, product_id: str) -> Reply:
        """Choose `product_id`, a product on the page."""
        return self._apply_action(Intent.ACCEPT, product_id)

    def more(self) -> Reply:
        """Show other products."""
        return self._apply_action(Intent.MORE)

    def select(self, product_id: str, options: Mapping[str, str] | None = None, quantity: int | None = None) -> Reply:
        """Add `product_id`, which need not be on the page, to the selections, or change its selection.

        Args:
            options: Of the variant, such as {"Size": "9"}. None keeps those of the current selection.
            quantity: From 1 to MAX_QUANTITY. None keeps the current quantity, or is 1.
        """
        if quantity is not None and not 1 <= quantity <= MAX_QUANTITY:
            raise MessageError(f"quantity must be from 1 to {MAX_QUANTITY}, not {quantity}")
        return self._commit_turn(self._manager.start_turn(self.state).apply_selection(product_id, options, quantity))

    def deselect(self, product_id: str) -> Reply:
        """Remove `product_id` from the selections, without rejecting it."""
        return self._commit_turn(self._manager.start_turn(self.state).apply_deselection(product_id))

    def undo(self) -> Reply:
        """Revert the last change of the constraints, the rejections or the selections."""
        return self._apply_action(Intent.UNDO)

    def get_current_reply(self) -> Reply:
        """Return the last page and question with the catalog's current data. This is not a turn."""
        return self._manager.rebuild_reply(self.state, self._options)

    def _apply_action(self, intent: Intent, product_id: str | None = None) -> Reply:
        key = None if product_id is None else term_ids.get_product_key(product_id)
        if product_id is not None and key not in self.state.page_keys:
            raise MessageError(f"product_id {product_id[:80]!r} is not on the page")
        return self._commit_turn(self._manager.start_turn(self.state).apply_action(intent, key))

    def _commit_turn(self, update: TurnUpdate) -> Reply:
        if self.before_search:
            self.before_search(update)
        self.state, reply = self._manager.finish_turn(update, self._options)
        self.public_text = update.utterance.public_text
        return reply
