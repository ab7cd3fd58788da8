import re
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from floorwalker.cli.catalog_arguments import add_catalog_arguments, open_shop
from floorwalker.cli.terminal import print_reply
from floorwalker.dialogue import Reply
from floorwalker.errors import MessageError
from floorwalker.shop import Shop


def add_arguments(parser: ArgumentParser) -> None:
    add_catalog_arguments(parser)


def run_command(options: Namespace) -> None:
    run_chat_loop(open_shop(options))


def run_chat_loop(shop: Shop) -> None:
    """Hold one conversation with `shop` on stdin and stdout."""
    with suppress(ImportError):  # line editing, where the platform has it
        import readline  # noqa: F401
    product_count = shop.index.statistics.product_count
    print(f"{product_count:,} products. What are you looking for? (“help” for tips, “quit” to leave)")
    conversation, reply = shop.conversation(), None
    with suppress(EOFError):
        while (text := input("\n> ").strip()).lower() not in ("quit", "exit", "bye"):
            try:
                if text:
                    previous_reply, product_id = reply, _parse_product_number(text, reply)
                    reply = conversation.accept(product_id) if product_id else conversation.say(text)
                    print_reply(reply, previous_reply)
            except MessageError as error:
                print(error)


def _parse_product_number(text: str, reply: Reply | None) -> str | None:
    """Return the id of the product of `reply` that `text` numbers, unless a bare number answers its question."""
    match = re.fullmatch(r"(#|number |no\. ?)?(\d\d?)", text.lower())
    if not (match and reply and 0 < int(match[2]) <= len(reply.products)):
        return None
    question = reply.question
    is_answer = question and (question.attribute == "size" or any(text == option.label for option in question.options))
    return None if is_answer and not match[1] else reply.products[int(match[2]) - 1].id
