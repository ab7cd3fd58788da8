"""Who may call a route, and under which host name."""

import secrets
from enum import Enum

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from floorwalker.application.errors import TokenError
from floorwalker.application.settings import ADMIN_TOKEN_VARIABLE, METRICS_TOKEN_VARIABLE, Settings, is_loopback_host


class Access(Enum):
    PUBLIC = "public"
    METRICS = "metrics"  # the metrics token or the admin token
    ADMIN = "admin"


def has_access(access: Access, headers: Headers, settings: Settings) -> bool:
    """Return True if `headers` carry a bearer token of `settings` that grants `access`."""
    if access is Access.PUBLIC:
        return True
    scheme, _, token = headers.get("authorization", "").partition(" ")
    valid_tokens = filter(None, [settings.admin_token, settings.metrics_token if access is Access.METRICS else None])
    return scheme.lower() == "bearer" and any(secrets.compare_digest(token.encode(), t.encode()) for t in valid_tokens)


def require_access(access: Access, headers: Headers, settings: Settings) -> None:
    """Raise TokenError unless `has_access(access, headers, settings)`."""
    if not has_access(access, headers, settings):
        variables = f"{METRICS_TOKEN_VARIABLE} or " * (access is Access.METRICS) + ADMIN_TOKEN_VARIABLE
        raise TokenError(f"This route needs the header “Authorization: Bearer TOKEN”, with the server's {variables}.")


def require_known_host(headers: Headers, settings: Settings) -> None:
    """Raise HTTPException if `settings` are for a local server and the Host in `headers` names another machine.

    Without this check, any web page could use DNS rebinding to call a server on its visitor's loopback interface.
    """
    host = _get_host_name(headers.get("host", ""))
    origin_hosts = (_get_host_name(origin.partition("://")[2]) for origin in settings.origins)
    if settings.is_local_only and not is_loopback_host(host) and host not in origin_hosts:
        raise HTTPException(403, "This Host is not allowed. Behind a proxy, the server needs --proxy or --public-url.")


def _get_host_name(authority: str) -> str:
    return (authority[1:].partition("]") if authority.startswith("[") else authority.partition(":"))[0].lower()
