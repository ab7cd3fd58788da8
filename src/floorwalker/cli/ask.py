import json
from argparse import ArgumentParser, Namespace

from floorwalker.cli.catalog_arguments import add_catalog_arguments, open_shop, parse_pair
from floorwalker.cli.terminal import print_reply
from floorwalker.errors import MessageError


def add_arguments(parser: ArgumentParser) -> None:
    add_catalog_arguments(parser)
    parser.add_argument("messages", nargs="+", metavar="MESSAGE")
    parser.add_argument("--json", action="store_true", help="print the reply as JSON")
    parser.add_argument(
        "--filter", action="append", type=parse_pair, default=[], metavar="NAME=VALUE", help="a hard filter"
    )


def run_command(options: Namespace) -> None:
    filters = {name: [value for other, value in options.filter if other == name] for name, _ in options.filter}
    conversation = open_shop(options).conversation(filters=filters)
    *_, reply = map(conversation.say, options.messages)
    if filters and not (reply.products or options.json):
        raise MessageError("No product passes the filters. Give each name and value as the shop writes it.")
    if options.json:
        print(json.dumps(reply.to_dict(), indent=2))
    else:
        print_reply(reply)
