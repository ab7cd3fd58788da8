"""Conversations, clicks, conversion and revenue for each day."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta

from floorwalker.events import Click, Event, Purchase, Turn


@dataclass
class Activity:
    conversation_count: int = 0  # by the day of their first turn in the period
    converted_count: int = 0  # those of them with a purchase
    search_count: int = 0  # outside a conversation
    click_count: int = 0
    revenue: float = 0  # of the order lines that name a conversation, by the day of the purchase
    other_revenue: float = 0

    @property
    def conversion_rate(self) -> float | None:
        return self.converted_count / self.conversation_count if self.conversation_count else None


@dataclass
class ActivityReport:
    days: dict[date, Activity]
    total: Activity = field(default_factory=Activity)
    product_revenue: Counter[str] = field(default_factory=Counter)  # the parts of `total.revenue`, by product id


def compute_activity(events: Iterable[Event], first_day: date, day_count: int) -> ActivityReport:
    """Summarize the `events` of `day_count` days from `first_day`, in the local time zone, in one pass."""
    report = ActivityReport({first_day + timedelta(offset): Activity() for offset in range(day_count)})
    start_days, converted = dict[str, Activity](), set[str]()
    for event in events:
        if (day := report.days.get(date.fromtimestamp(event.time))) is None:
            continue
        match event:
            case Turn(conversation=None):
                day.search_count += 1
            case Turn(conversation=str(id_)):
                start_days.setdefault(id_, day)
            case Click():
                day.click_count += 1
            case Purchase(conversation=str(id_)):
                converted.add(id_)
                day.revenue += _compute_line_total(event)
                report.product_revenue[event.product] += _compute_line_total(event)  # type: ignore[assignment]
            case Purchase():
                day.other_revenue += _compute_line_total(event)
    for id_, day in start_days.items():
        day.conversation_count += 1
        day.converted_count += id_ in converted
    report.total = Activity(*map(sum, zip(*(vars(day).values() for day in report.days.values()), strict=True)))
    return report


def _compute_line_total(purchase: Purchase) -> float:
    return (purchase.price or 0) * purchase.quantity
