"""An HTTP client for a cluster. It fails over between nodes, and never returns a partial result."""

import os
import re
import ssl
import time
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import urllib3

from floorwalker.errors import CatalogError, UnavailableError

type Json = dict[str, Any]

RETRYABLE_STATUSES = frozenset({408, 429, 502, 503, 504})
_NODE = r"(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?"
_URL = re.compile(rf"(https?)://({_NODE}(?:,{_NODE})*)/([a-z0-9][a-z0-9_-]{{0,99}})/?", re.ASCII)
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?")
_CONNECT_TIMEOUT_SECONDS, _DEFAULT_TIMEOUT_SECONDS, _COOLDOWN_SECONDS = 1.0, 3.0, 30.0
_MAX_ATTEMPT_COUNT, _MAX_REASON_LENGTH = 3, 300


class ClusterClient:
    """`url` names one or more nodes, then the alias: https://one:9200,two:9200/shop"""

    def __init__(self, url: str) -> None:
        # No message repeats a URL that failed to parse, as it may hold a password.
        if "@" in url:
            raise CatalogError("Give credentials in FLOORWALKER_OPENSEARCH_USER and _PASSWORD, not in the URL.")
        if not (match := _URL.fullmatch(url)):
            raise CatalogError("An OpenSearch URL is https://HOST:PORT/NAME, with a-z, 0-9, - and _ in the name.")
        scheme, hosts, self.alias = match.groups()
        self.description = f"OpenSearch at {hosts}"
        self._nodes = [f"{scheme}://{host}" for host in hosts.split(",")]
        self._unhealthy_until = dict.fromkeys(self._nodes, 0.0)
        self.request_count, self._timeout_seconds = 0, _read_timeout_setting()
        self._headers = {"content-type": "application/json"}
        if user := os.environ.get("FLOORWALKER_OPENSEARCH_USER"):
            if scheme == "http" and not all(map(_LOOPBACK.fullmatch, hosts.split(","))):
                raise CatalogError("Credentials are sent to another machine only over https.")
            password = os.environ.get("FLOORWALKER_OPENSEARCH_PASSWORD", "")
            self._headers |= urllib3.make_headers(basic_auth=f"{user}:{password}", basic_auth_encoding="utf-8")
        ssl_context = _create_ssl_context() if scheme == "https" else None
        self._pools = urllib3.PoolManager(len(self._nodes), maxsize=32, retries=False, ssl_context=ssl_context)

    def send_request(
        self, method: str, path: str, body: Json | bytes | None = None, timeout_seconds: float | None = None
    ) -> Json:
        """Return the decoded response, which is empty if `path` does not exist.

        Args:
            timeout_seconds: For each node tried; by default FLOORWALKER_OPENSEARCH_TIMEOUT.
        """
        data = msgspec.json.encode(body) if isinstance(body, dict) else body
        timeout = urllib3.Timeout(connect=_CONNECT_TIMEOUT_SECONDS, read=timeout_seconds or self._timeout_seconds)
        for node in self._select_nodes():
            try:
                response = self._pools.request(method, f"{node}/{path}", data, headers=self._headers, timeout=timeout)
            except urllib3.exceptions.HTTPError as error:
                failure = _describe_failure(error)
            else:
                if response.status not in RETRYABLE_STATUSES:
                    return self._decode_response(response.status, response.data)
                failure = f"is overloaded or unavailable (status {response.status})"
            self._unhealthy_until[node] = time.monotonic() + _COOLDOWN_SECONDS
        raise UnavailableError(f"{self.description} {failure}.")

    def run_searches(self, index_name: str, bodies: Sequence[Json]) -> list[Json]:
        """Return the response to each search of `bodies` on `index_name`, from one request."""
        if not bodies:
            return []
        header = {"allow_partial_search_results": False}
        data = encode_lines(line for body in bodies for line in (header, body))
        response = self.send_request("POST", f"{index_name}/_msearch", data)
        return list(map(self.require_complete, self.get_items(response, "responses")))

    def get_items(self, response: Json, key: str) -> list[Json]:
        """Return the list under `key` in `response`. Raise CatalogError if there is none."""
        if key not in response:
            raise CatalogError(f"{self.description} sent a response without {key!r}. Check that it is OpenSearch.")
        items: list[Json] = response[key]
        return items

    def require_complete(self, response: Json) -> Json:
        """Return `response` if every shard contributed to it. Raise UnavailableError otherwise."""
        if error := response.get("error"):
            if error["type"] == "index_not_found_exception":
                raise UnavailableError(f"{self.description} no longer has this index of {self.alias}. Open it again.")
            cause = (error.get("root_cause") or [error])[0]["type"]
            raise UnavailableError(f"{self.description} failed the request ({cause}).")
        shards = response.get("_shards", {})
        if response.get("timed_out") or shards.get("successful") != shards.get("total"):
            raise UnavailableError(f"{self.description} returned a partial result.")
        return response

    def _select_nodes(self) -> list[str]:
        """Return nodes in round-robin order, with those that failed recently last."""
        self.request_count += 1
        first, now = self.request_count % len(self._nodes), time.monotonic()
        nodes = self._nodes[first:] + self._nodes[:first]
        return sorted(nodes, key=lambda node: self._unhealthy_until[node] > now)[:_MAX_ATTEMPT_COUNT]

    def _decode_response(self, status: int, data: bytes) -> Json:
        if status in (401, 403):  # the response body would name the user
            raise UnavailableError(
                f"{self.description} denied access. Check FLOORWALKER_OPENSEARCH_USER and _PASSWORD."
            )
        if status == 404:
            return {}
        if status >= 500:
            raise UnavailableError(f"{self.description} failed the request (status {status}).")
        try:
            response = msgspec.json.decode(data, type=Json)
        except msgspec.DecodeError:
            raise CatalogError(f"{self.description} sent no JSON (status {status}). Check the URL.") from None
        if status >= 300:
            raise CatalogError(f"{self.description} refused a request: {get_error_reason(response)}")
        return response


def encode_lines(items: Iterable[Json]) -> bytes:
    return msgspec.json.Encoder().encode_lines(items)


def get_error_reason(response: Json) -> str:
    error = response.get("error")
    return str(error.get("reason") if isinstance(error, dict) else error)[:_MAX_REASON_LENGTH]


def _describe_failure(error: urllib3.exceptions.HTTPError) -> str:
    if isinstance(error, urllib3.exceptions.SSLError):
        return f"failed the TLS handshake: {error}"
    return "timed out" if isinstance(error, urllib3.exceptions.ReadTimeoutError) else "is down"


def _create_ssl_context() -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=os.environ.get("FLOORWALKER_OPENSEARCH_CA") or None)
    except OSError as error:
        raise CatalogError(f"FLOORWALKER_OPENSEARCH_CA is not a file of certificates: {error.strerror}") from error


def _read_timeout_setting() -> float:
    setting = os.environ.get("FLOORWALKER_OPENSEARCH_TIMEOUT") or str(_DEFAULT_TIMEOUT_SECONDS)
    if not (re.fullmatch(r"[0-9]{1,4}(\.[0-9]+)?", setting) and float(setting)):
        raise CatalogError("FLOORWALKER_OPENSEARCH_TIMEOUT must be a number of seconds above 0.")
    return float(setting)
