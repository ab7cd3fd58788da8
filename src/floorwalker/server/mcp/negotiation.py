"""UCP negotiation: fetches the calling platform's profile, and compares its version and capabilities with ours."""

import asyncio
import socket
import ssl
import time
from collections import OrderedDict
from ipaddress import ip_address

import httpx2
import msgspec
from msgspec import Struct

from floorwalker.server.mcp.serializers import UCP_VERSION
from floorwalker.server.rate_limiter import RateLimiter

_FETCH_TIMEOUT_SECONDS = 2
_MAX_PROFILE_BYTES = 128 * 1024
_MAX_FETCHES_PER_MINUTE = 60
_MAX_CACHED_PROFILES, _CACHE_TTL_SECONDS = 256, 300
_INVALID_URL_MESSAGE = "The profile URL must use HTTPS, and its host must resolve to a public address."


class DiscoveryError(Exception):
    """The platform's profile is not available. `code` is UCP's error code."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class _Capability(Struct):
    version: str


class PlatformProfile(Struct):
    version: str
    capabilities: dict[str, list[_Capability]] = {}

    def supports_capability(self, name: str) -> bool:
        """Return True if the platform declares the capability `name` in our version."""
        return any(capability.version == UCP_VERSION for capability in self.capabilities.get(name, ()))


class _ProfileDocument(Struct):
    ucp: PlatformProfile


class ProfileFetcher:
    """Any caller can name a URL, so fetches are limited in destination, rate, duration and size."""

    def __init__(self, *, allows_loopback: bool) -> None:
        """`allows_loopback` permits a profile on this machine, for local development."""
        self._allows_loopback, self._rate_limiter = allows_loopback, RateLimiter(_MAX_FETCHES_PER_MINUTE)
        self._cache: OrderedDict[str, tuple[float, PlatformProfile | DiscoveryError]] = OrderedDict()

    async def get_profile(self, url: str) -> PlatformProfile | DiscoveryError:
        """Return the profile at `url`, or the reason why it is not available. Both are cached."""
        expires_at, result = self._cache.get(url, (0, None))
        if result is None or time.monotonic() > expires_at:
            if self._rate_limiter.acquire_token(""):
                return result or DiscoveryError("profile_unreachable", "Too many profiles are being fetched.")
            try:
                result = await self._fetch_profile(url)
            except DiscoveryError as error:
                result = DiscoveryError(error.code, str(error))  # without the traceback
            self._cache[url] = time.monotonic() + _CACHE_TTL_SECONDS, result
        self._cache.move_to_end(url)
        if len(self._cache) > _MAX_CACHED_PROFILES:
            self._cache.popitem(last=False)
        return result

    async def _fetch_profile(self, url: str) -> PlatformProfile:
        try:
            async with asyncio.timeout(_FETCH_TIMEOUT_SECONDS):
                data = await self._download_document(httpx2.URL(url))
            return msgspec.json.decode(data, type=_ProfileDocument).ucp
        except (httpx2.InvalidURL, socket.gaierror, UnicodeError, OverflowError) as error:
            raise DiscoveryError("invalid_profile_url", _INVALID_URL_MESSAGE) from error
        except (httpx2.HTTPError, OSError) as error:
            raise DiscoveryError("profile_unreachable", "The profile could not be fetched.") from error
        except (msgspec.DecodeError, RecursionError) as error:
            raise DiscoveryError("profile_malformed", "The profile is not a UCP platform profile.") from error

    async def _download_document(self, url: httpx2.URL) -> bytes:
        if url.scheme != "https" or not url.host or url.userinfo:
            raise DiscoveryError("invalid_profile_url", _INVALID_URL_MESSAGE)
        host = url.raw_host.decode()
        records = await asyncio.get_running_loop().getaddrinfo(host, url.port or 443, type=socket.SOCK_STREAM)
        addresses = [str(record[4][0]) for record in records]
        if not all(is_allowed_address(address, self._allows_loopback) for address in addresses):
            raise DiscoveryError("invalid_profile_url", _INVALID_URL_MESSAGE)
        # Connecting to the checked address prevents a second lookup from giving another one. IPv4 is preferred.
        pinned_url = url.copy_with(host=min(addresses, key=lambda address: ":" in address))
        headers, data = {"Host": url.netloc.decode(), "Accept-Encoding": "identity"}, b""
        tls_context = await asyncio.to_thread(ssl.create_default_context)
        async with (
            httpx2.AsyncClient(verify=tls_context, trust_env=False) as client,
            client.stream("GET", pinned_url, headers=headers, extensions={"sni_hostname": host}) as response,
        ):
            async for chunk in response.raise_for_status().aiter_raw():  # a redirect also raises
                if len(data := data + chunk) > _MAX_PROFILE_BYTES:
                    raise DiscoveryError("profile_malformed", f"The profile is over {_MAX_PROFILE_BYTES:,} bytes.")
        return data


def is_allowed_address(address: str, allows_loopback: bool) -> bool:
    """Return True if the IP `address` is a public unicast address, or is loopback and `allows_loopback`."""
    parsed = ip_address(address)
    return (parsed.is_global and not (parsed.is_multicast or parsed.is_reserved)) or (
        allows_loopback and parsed.is_loopback
    )
