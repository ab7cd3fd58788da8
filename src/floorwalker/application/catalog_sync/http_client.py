"""HTTP GET with a size limit, a deadline, request spacing and retries. No error message quotes a URL."""

import io
import time
from collections.abc import Callable
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from typing import Any, BinaryIO
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import msgspec
from msgspec import Struct

from floorwalker.catalog.limits import MAX_FILE_BYTES
from floorwalker.errors import CatalogError

READ_TIMEOUT_SECONDS = 30
FETCH_TIMEOUT_SECONDS = 1800  # for all requests of one feed
REQUEST_INTERVAL_SECONDS = 0.5  # Shopify's REST limit is 2 requests a second, and the Store API's default is 2.5
MAX_ATTEMPT_COUNT = 5
_RETRYABLE_STATUSES = (408, 429, 430, 500, 502, 503, 504)  # Shopify also throttles with 430


class FeedError(CatalogError):
    """A failed request. `retry_delay` is the server's delay in seconds, 0 if it names none, or None if final."""

    def __init__(self, message: str, retry_delay: float | None = None) -> None:
        super().__init__(message)
        self.retry_delay = retry_delay


class JsonResponse(Struct):
    """A decoded response, and its URL after redirects."""

    body: Any
    headers: Message
    url: str


class FeedClient:
    """Makes the requests of one fetch, which share a deadline and a size limit. `sleep` waits between them."""

    def __init__(self, sleep: Callable[[float], object] = time.sleep) -> None:
        self._sleep = sleep
        self._deadline = time.monotonic() + FETCH_TIMEOUT_SECONDS
        self._next_request_time = 0.0
        self._byte_count = 0

    def download_file(self, url: str, file: BinaryIO) -> tuple[Message, str]:
        """Write the body at `url` to `file` in one attempt. Return the headers and the URL after redirects."""
        try:
            with urlopen(Request(url, headers={"User-Agent": "floorwalker"}), timeout=READ_TIMEOUT_SECONDS) as response:
                while block := response.read1(1 << 20):
                    file.write(block)
                    self._byte_count += len(block)
                    self._check_limits()
                if response.length:
                    raise FeedError("The feed was cut short.", 0)
                return response.headers, response.url
        except HTTPError as error:
            with error:
                retry_delay = _parse_retry_delay(error.headers) if error.code in _RETRYABLE_STATUSES else None
                raise FeedError(f"The feed could not be fetched: HTTP status {error.code}", retry_delay) from error
        except OSError as error:
            raise FeedError(f"The feed could not be fetched: {error}", 0) from error
        except (HTTPException, ValueError) as error:  # their text may quote the URL, which often holds a key
            retry_delay = None if isinstance(error, ValueError) else 0
            raise FeedError(f"The feed could not be fetched: {type(error).__name__}", retry_delay) from error

    def get_json(self, url: str) -> JsonResponse:
        """Return the JSON at `url`, retrying transient errors with exponential backoff. `body` is None if not JSON."""
        attempt_count = 0
        while True:
            attempt_count += 1
            self._sleep_for(self._next_request_time - time.monotonic())
            self._next_request_time = time.monotonic() + REQUEST_INTERVAL_SECONDS
            buffer = io.BytesIO()
            try:
                headers, final_url = self.download_file(url, buffer)
            except FeedError as error:
                if error.retry_delay is None or attempt_count == MAX_ATTEMPT_COUNT:
                    raise
                self._sleep_for(max(error.retry_delay, 2 ** (attempt_count - 1)))
                continue
            try:
                return JsonResponse(
                    msgspec.json.decode(buffer.getvalue().removeprefix(b"\xef\xbb\xbf")), headers, final_url
                )
            except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
                return JsonResponse(None, headers, final_url)

    def _sleep_for(self, seconds: float) -> None:
        self._check_limits(max(seconds, 0))
        if seconds > 0:
            self._sleep(seconds)

    def _check_limits(self, delay_seconds: float = 0) -> None:
        if self._byte_count > MAX_FILE_BYTES:
            raise FeedError(f"The feed is larger than {MAX_FILE_BYTES / 2**30:g} GB.")
        if time.monotonic() + delay_seconds > self._deadline:
            raise FeedError(f"The feed cannot be fetched within {FETCH_TIMEOUT_SECONDS} seconds.")


def _parse_retry_delay(headers: Message) -> float:
    """Return the seconds in `Retry-After`, which may be a date, or in the Store API's `RateLimit-Retry-After`."""
    value = (headers.get("Retry-After") or headers.get("RateLimit-Retry-After") or "").strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    date = parsedate_tz(value)
    return max(mktime_tz(date) - time.time(), 0) if date else 0
