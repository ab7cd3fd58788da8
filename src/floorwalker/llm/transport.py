"""One HTTP POST request, with one timeout for the whole exchange."""

import socket
import ssl
from collections.abc import Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from threading import Thread
from urllib.parse import urlsplit

_MAX_RESPONSE_BYTES = 1 << 16


class ModelError(Exception):
    """Its text is logged, so it quotes neither the shopper nor the model."""


class Transport:
    """It follows no redirect and uses no proxy, so messages and `key` go to the host of `base_url` alone."""

    def __init__(self, base_url: str, key: str) -> None:
        url = urlsplit(base_url)
        self._host, self._tls = url.netloc, ssl.create_default_context() if url.scheme == "https" else None
        self._path = f"{url.path.rstrip('/')}/chat/completions{'?' * bool(url.query)}{url.query}"
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})

    def post_request(self, body: bytes, timeout_seconds: float) -> tuple[int, bytes]:
        """Return the response's status and body. Raise TimeoutError after `timeout_seconds`, or else ModelError.

        It runs in a thread, because a socket's timeout covers neither the name lookup nor a slowly sent response.
        """
        if timeout_seconds <= 0:
            raise TimeoutError
        connection = (
            HTTPSConnection(self._host, timeout=2 * timeout_seconds, context=self._tls)
            if self._tls
            else HTTPConnection(self._host, timeout=2 * timeout_seconds)
        )
        exchange = _Exchange(connection, self._path, body, self._headers)
        exchange.start()
        exchange.join(timeout_seconds)
        if exchange.is_alive():
            exchange.cancel_request()
            raise TimeoutError
        if exchange.error_message:
            raise ModelError(exchange.error_message)
        if len(exchange.response_body) > _MAX_RESPONSE_BYTES:
            raise ModelError(f"the reply is over {_MAX_RESPONSE_BYTES:,} bytes")
        return exchange.status, exchange.response_body


class _Exchange(Thread):
    def __init__(self, connection: HTTPConnection, path: str, body: bytes, headers: Mapping[str, str]) -> None:
        super().__init__(name="floorwalker-llm", daemon=True)
        self.status, self.response_body, self.error_message = 0, b"", ""
        self._connection, self._request = connection, ("POST", path, body, headers)
        self._socket: socket.socket | None = None
        self._is_cancelled = False

    def run(self) -> None:
        try:
            with closing(self._connection) as connection:
                connection.connect()
                self._socket = connection.sock
                if not self._is_cancelled:
                    connection.request(*self._request)
                    with connection.getresponse() as response:
                        self.status, self.response_body = response.status, response.read(_MAX_RESPONSE_BYTES + 1)
        except (OSError, HTTPException, ValueError) as error:
            self.error_message = f"the connection failed ({type(error).__name__})"

    def cancel_request(self) -> None:
        """End the thread's wait, and tell the server to stop generating."""
        self._is_cancelled = True
        if self._socket:
            with suppress(OSError):  # it may have just been closed
                self._socket.shutdown(socket.SHUT_RDWR)
