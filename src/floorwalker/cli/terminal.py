"""Renders replies in a terminal."""

from typing import TYPE_CHECKING

from floorwalker.errors import strip_control_characters

if TYPE_CHECKING:
    from floorwalker.dialogue import Reply


def print_reply(reply: Reply, previous_reply: Reply | None = None) -> None:
    """Print the message, products, constraints and question of `reply`, without control characters.

    An answer that leaves the products of `previous_reply` unchanged is printed alone, so that it stays on the screen.
    """
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from floorwalker.nlg import load_localizer

    console = Console(highlight=False)
    console.print(Text(strip_control_characters(reply.message), "bold"))
    if reply.answers and previous_reply and reply.products == previous_reply.products:
        return
    localizer = load_localizer(reply.language)
    number, price = Column(justify="right", style="dim"), Column(justify="right", no_wrap=True)
    table = Table(number, Column(), price, box=None, show_header=False)
    for position, match in enumerate(reply.products[:1] if reply.accepted else reply.products, 1):
        entry = Text(strip_control_characters(match.title))
        entry.truncate(100, overflow="ellipsis")
        details = list(match.variant.options.values()) if match.variant and match.variant.options else match.colors[:1]
        entry.append(strip_control_characters(f"  {' / '.join(details)}").rstrip(), "dim")
        if match.misses:
            entry.append("\n" + strip_control_characters("; ".join(match.misses)), "yellow")
        table.add_row(
            str(position),
            entry,
            Text("" if match.price is None else localizer.format_money(match.price, match.currency)),
        )
    console.print(table)
    if reply.accepted and reply.products[0].url:
        console.print(Text(strip_control_characters(reply.products[0].url), "underline"))
    if reply.wishes:
        console.print(
            Text(strip_control_characters("Looking for: " + " · ".join(wish.label for wish in reply.wishes)), "dim")
        )
    if reply.question:
        options = ", ".join(f"{option.label} ({option.count:,})" for option in reply.question.options)
        console.print(
            Text.assemble(
                (strip_control_characters(reply.question.text), "bold cyan"),
                " ",
                (strip_control_characters(options), "cyan"),
            )
        )
