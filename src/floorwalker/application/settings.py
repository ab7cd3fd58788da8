"""The operator's settings."""

import re
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from msgspec import Struct

from floorwalker.errors import FloorwalkerError

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000
ADMIN_TOKEN_VARIABLE = "FLOORWALKER_ADMIN_TOKEN"
METRICS_TOKEN_VARIABLE = "FLOORWALKER_METRICS_TOKEN"
SHOPPER_SECRET_VARIABLE = "FLOORWALKER_SHOPPER_SECRET"
HANDOFF_SECRET_VARIABLE = "FLOORWALKER_HANDOFF_SECRET"
STORE_VARIABLE = "FLOORWALKER_STORE"
_MIN_TOKEN_LENGTH, _MIN_SECRET_LENGTH = 16, 32
_ORIGIN = r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d+)?"


class Settings(Struct, frozen=True, kw_only=True):
    data: str  # the directory of the event log, the default store and the served index
    store: str | None = None  # a Valkey or Redis URL
    name: str = "Shop assistant"
    examples: tuple[str, ...] = ()
    panel: bool = False  # whether replies include `reasoning`
    host: str = DEFAULT_HOST  # the address to listen on
    public_url: str | None = None  # the URL at which clients reach the server
    origins: tuple[str, ...] = ()  # other sites whose pages may call the API
    proxies: tuple[str, ...] = ()  # addresses or networks whose X-Forwarded-For is trusted
    admin_token: str | None = None
    metrics_token: str | None = None
    shopper_secret: str | None = None
    handoff_url: str | None = None  # the help desk's webhook
    handoff_secret: str | None = None  # signs its requests
    rate_limit: int = 600  # requests a minute from one address to one worker; 0 for no limit
    max_turns: int = 100
    max_pending_requests: int = 128  # in one worker
    threads: int | None = None  # in one worker; by default 1, unless turns wait for another machine
    # Retention periods. None selects the period that is recorded in the data directory, or else the default.
    conversation_days: float | None = None
    shopper_days: float | None = None
    event_days: float | None = None

    def __post_init__(self) -> None:
        for variable, secret, min_length in (
            (ADMIN_TOKEN_VARIABLE, self.admin_token, _MIN_TOKEN_LENGTH),
            (METRICS_TOKEN_VARIABLE, self.metrics_token, _MIN_TOKEN_LENGTH),
            (SHOPPER_SECRET_VARIABLE, self.shopper_secret, _MIN_SECRET_LENGTH),
            (HANDOFF_SECRET_VARIABLE, self.handoff_secret, _MIN_SECRET_LENGTH),
        ):
            if secret is not None and len(secret) < min_length:
                raise FloorwalkerError(f"{variable} must have at least {min_length} characters.")
        for origin in self.origins:
            if not re.fullmatch(_ORIGIN, origin):
                raise FloorwalkerError(f"An origin looks like https://shop.example, with no path, not {origin!r}.")
        if self.public_url and not re.fullmatch(rf"(?i){_ORIGIN}(/[\w./~%-]*)?", self.public_url):
            raise FloorwalkerError(f"The public URL looks like https://chat.shop.example, not {self.public_url!r}.")
        if self.handoff_url:
            _check_webhook(self.handoff_url, self.handoff_secret)

    @property
    def data_directory(self) -> Path:
        return Path(self.data)

    @property
    def is_local_only(self) -> bool:
        """Whether the server is meant only for clients on this machine."""
        return is_loopback_host(self.host) and not (self.proxies or self.public_url)


def _check_webhook(url: str, secret: str | None) -> None:
    match = re.fullmatch(rf"(?i){_ORIGIN}([/?][!-~]*)?", url)
    if not match or not (url.lower().startswith("https:") or is_loopback_host(match[1].strip("[]"))):
        raise FloorwalkerError("The hand-over URL must start with https://, unless its host is this machine.")
    if secret is None:
        raise FloorwalkerError(f"A hand-over URL needs {HANDOFF_SECRET_VARIABLE}, which signs its requests.")
    if secret.startswith("whsec_") and not re.fullmatch(
        r"([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?", secret[6:]
    ):
        raise FloorwalkerError(f"{HANDOFF_SECRET_VARIABLE} starts with whsec_, so the rest must be base64.")


def is_loopback_host(host: str) -> bool:
    """Return True if the host name or IP address `host` always refers to this machine."""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost" or host.endswith(".localhost")
