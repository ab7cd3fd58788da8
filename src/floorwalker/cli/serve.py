import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from ipaddress import ip_network
from typing import Any

from floorwalker.application import settings as variables
from floorwalker.application.catalog_sync.source import Source
from floorwalker.application.retention import RetentionPolicy
from floorwalker.application.settings import DEFAULT_HOST, DEFAULT_PORT, Settings
from floorwalker.cli.catalog_arguments import add_catalog_arguments, read_details, read_options
from floorwalker.errors import strip_control_characters
from floorwalker.events.paths import get_shop_directory
from floorwalker.optional_dependencies import require_extra

_DEFAULT_SETTINGS, _DEFAULT_SOURCE = Settings(data=""), Source("")
_LIMIT_OPTIONS = {  # the minimum, the maximum and the help text, by field of Settings
    "rate_limit": (0, 10**9, "requests a minute from one address to one worker; 0 for no limit"),
    "max_turns": (1, 1000, "in one conversation"),
    "threads": (1, 64, "in each worker"),
}
RETENTION_OPTIONS = {
    "conversation_days": "how long an idle conversation is kept",
    "shopper_days": "how long an absent shopper's preferences are kept",
    "event_days": "how long events are kept",
}


def add_arguments(parser: ArgumentParser) -> None:
    add_catalog_arguments(parser)
    add_address_arguments(parser, DEFAULT_PORT, "default %(default)s; 0 for any free one")
    parser.epilog = (
        f"Secrets come from {variables.ADMIN_TOKEN_VARIABLE}, {variables.METRICS_TOKEN_VARIABLE}, "
        f"{variables.SHOPPER_SECRET_VARIABLE} and {variables.HANDOFF_SECRET_VARIABLE}."
    )
    add = parser.add_argument_group("serving").add_argument
    add("--workers", type=_make_range_parser(int, 1, 256), default=1, metavar="N", help="processes; one for each core")
    add_storage_arguments(add, RetentionPolicy())
    add("--name", default=_DEFAULT_SETTINGS.name, help="the chat's title")
    add("--example", action="append", default=[], metavar="TEXT", help="a message that the chat suggests")
    add("--panel", action="store_true", help="show everyone how each turn was decided")
    add("--proxy", action="append", type=ip_network, default=[], metavar="ADDRESS", help="trust its X-Forwarded-For")
    add("--public-url", metavar="URL", help="where clients reach this server, for UCP discovery")
    add("--handoff-url", metavar="URL", help="the help desk's webhook, for transcripts that shoppers agree to send")
    add("--feed", action="store_true", help="CATALOG is the URL of an export or a shop, not of OpenSearch")
    add(
        "--refresh",
        type=_make_range_parser(float, 0.1, 1e9),
        default=_DEFAULT_SOURCE.refresh_seconds,
        metavar="SECONDS",
        help="between fetches of a feed",
    )
    for name, (minimum, maximum, help_text) in _LIMIT_OPTIONS.items():
        parse, default = _make_range_parser(int, minimum, maximum), getattr(_DEFAULT_SETTINGS, name)
        add("--" + name.replace("_", "-"), type=parse, default=default, metavar="N", help=help_text)


def add_address_arguments(parser: ArgumentParser, default_port: int | None, port_help: str) -> None:
    """Add --host, --allow-origin and --port, which has `default_port` and `port_help`, to `parser`."""
    add = parser.add_argument
    add("--host", default=DEFAULT_HOST, help="the address to listen on (default: this machine only)")
    add("--port", type=_make_range_parser(int, 0, 65535), default=default_port, help=port_help)
    add("--allow-origin", action="append", default=[], metavar="URL", help="a site whose pages may call the server")


def add_storage_arguments(add: Callable[..., object], default_retention: RetentionPolicy | None) -> None:
    """Call `add` for the options that `serve` and `mcp` share. Without `default_retention`, periods default to None."""
    store_url = os.environ.get(variables.STORE_VARIABLE)
    add("--store", metavar="URL", default=store_url, help="Valkey or Redis, in place of SQLite")
    add("--data", metavar="DIRECTORY", help="for the event log, the default store and the served index")
    add(
        "--max-shrink",
        type=_make_range_parser(float, 0, 1),
        default=_DEFAULT_SOURCE.max_shrink,
        metavar="SHARE",
        help="refuse an export that loses more than this share of its products; 1 accepts any export",
    )
    for name, help_text in RETENTION_OPTIONS.items():
        parse, default = _make_range_parser(float, 1e-6, 3650), getattr(default_retention, name, None)
        add("--" + name.replace("_", "-"), type=parse, default=default, metavar="N", help=help_text)


def build_source(options: Namespace, **fields: Any) -> Source:
    """Return the source that the parsed `options` describe, with further `fields`."""
    semantic = options.semantic_model or options.semantic
    fields |= {"max_shrink": options.max_shrink, "details": read_details(options)}
    return Source(options.catalog, read_options(options), options.lexicon, options.weights, semantic, **fields)


def run_command(options: Namespace) -> None:
    source = build_source(options, is_feed=options.feed, refresh_seconds=options.refresh)
    names = ("name", "panel", "public_url", "handoff_url", *_LIMIT_OPTIONS, *RETENTION_OPTIONS)
    fields = {name: getattr(options, name) for name in names}
    fields |= {"store": options.store or None, "examples": tuple(options.example)}
    start_server(source, options, options.data, options.workers, proxies=tuple(map(str, options.proxy)), **fields)


def start_server(
    source: Source,
    address: Namespace,
    data_directory: str | None = None,
    worker_count: int = 1,
    default_token: str | None = None,
    **fields: Any,
) -> None:
    """Serve `source` until interrupted. `address` has the parsed address options; `fields` go to Settings.

    `default_token` is the admin token, and is printed, if the environment sets none.
    """
    require_extra("server", "httptools", "jwt", "prometheus_client", "starlette", "swagger_ui", "uvicorn")
    require_extra("server", "jinja2", "pygal", "wtforms")
    from floorwalker.server.supervisor import run_server

    settings = Settings(
        data=data_directory or str(get_shop_directory(source.catalog)),
        host=address.host,
        origins=tuple(origin.rstrip("/").lower() for origin in address.allow_origin),
        admin_token=os.environ.get(variables.ADMIN_TOKEN_VARIABLE) or default_token,
        metrics_token=os.environ.get(variables.METRICS_TOKEN_VARIABLE) or None,
        shopper_secret=os.environ.get(variables.SHOPPER_SECRET_VARIABLE) or None,
        handoff_secret=os.environ.get(variables.HANDOFF_SECRET_VARIABLE) or None,
        **fields,
    )

    def print_address(url: str) -> None:
        token_note = f", with the token {default_token}" if settings.admin_token == default_token else ""
        console = f"Its console is at {url.rstrip('/')}/admin{token_note}"
        print(
            strip_control_characters(f"{settings.name} is at {url}"),
            strip_control_characters(f"Its data is in {settings.data}"),
            console if settings.admin_token else f"Its console is off until {variables.ADMIN_TOKEN_VARIABLE} is set",
            sep="\n",
            flush=True,
        )

    run_server(
        source,
        settings,
        port=address.port,
        worker_count=worker_count,
        is_default_directory=not data_directory,
        on_ready=print_address,
    )


def _make_range_parser(number_type: Callable[[str], Any], minimum: float, maximum: float) -> Callable[[str], Any]:
    def parse_number(text: str) -> Any:
        if not minimum <= (value := number_type(text)) <= maximum:
            raise ArgumentTypeError(f"{text} is not between {minimum:g} and {maximum:g}")
        return value

    parse_number.__name__ = "number"  # argparse reports "invalid number value"
    return parse_number
