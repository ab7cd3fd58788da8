"""Groups the events of a log by conversation."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from floorwalker.events import Click, Event, Purchase, Turn


@dataclass
class Session:
    """The events of one conversation, or of one stateless search."""

    turns: list[Turn] = field(default_factory=list)
    clicks: list[Click] = field(default_factory=list)
    purchases: list[Purchase] = field(default_factory=list)

    @property
    def is_search(self) -> bool:
        return self.turns[0].conversation is None

    @property
    def has_conversion(self) -> bool:
        return bool(self.clicks or self.purchases or any(turn.accepted for turn in self.turns))

    def find_chosen_product(self) -> tuple[str, list[Turn]] | None:
        """Return the id of the chosen product and the turns up to the choice, or None if there is no choice.

        A purchase outranks an acceptance, which outranks a click. An order may hold unrelated products, so only those
        that the session showed count.
        """
        selections = [(click.product, click.turn) for click in self.clicks]
        selections += [(turn.accepted, turn.turn) for turn in self.turns if turn.accepted]
        last_shown = {product: turn.turn for turn in self.turns for product in turn.shown}
        candidates = [product for product, _ in selections] + [purchase.product for purchase in self.purchases]
        chosen = next((product for product in reversed(candidates) if product in last_shown), None)
        if chosen is None:
            return None
        last_turn = min((turn for product, turn in selections if product == chosen), default=last_shown[chosen])
        return chosen, [turn for turn in self.turns if turn.turn <= last_turn]


def group_sessions(events: Iterable[Event]) -> list[Session]:
    """Return the sessions in `events` that have at least one turn, each with its turns in order."""
    sessions: dict[str | int, Session] = {}
    for index, event in enumerate(events):
        session = sessions.setdefault(event.conversation or index, Session())
        if isinstance(event, Turn):
            session.turns.append(event)
        elif isinstance(event, Click):
            session.clicks.append(event)
        elif isinstance(event, Purchase):
            session.purchases.append(event)
    for session in sessions.values():
        session.turns.sort(key=lambda turn: turn.turn)
    return [session for session in sessions.values() if session.turns]
