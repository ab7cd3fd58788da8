"""From (state, message) to (new state, reply). A turn that fails changes nothing."""

from floorwalker.dialogue.conversation import Conversation
from floorwalker.dialogue.reply import Reply
from floorwalker.dialogue.state import State

__all__ = ["Conversation", "Reply", "State"]
