"""Limits each client's request rate."""

import time
from collections import OrderedDict
from functools import lru_cache
from ipaddress import IPv6Address, ip_address

_MAX_CLIENT_COUNT = 20_000


class RateLimiter:
    """A token bucket for each client. It is not thread-safe."""

    def __init__(self, requests_per_minute: int) -> None:
        """`requests_per_minute` is both the refill rate and the capacity of a bucket. 0 disables the limit."""
        self._capacity = requests_per_minute
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def acquire_token(self, client_address: str) -> float:
        """Consume a token from the bucket of `client_address`. Return 0 on success, or the retry delay in seconds."""
        if not self._capacity:
            return 0
        key, now, tokens_per_second = _get_bucket_key(client_address), time.monotonic(), self._capacity / 60
        tokens, updated_at = self._buckets.pop(key, (self._capacity, now))
        tokens = min(self._capacity, tokens + (now - updated_at) * tokens_per_second)
        self._buckets[key] = tokens - (tokens >= 1), now
        if len(self._buckets) > _MAX_CLIENT_COUNT:
            self._buckets.popitem(last=False)
        return max(1 - tokens, 0) / tokens_per_second


@lru_cache(maxsize=1024)
def _get_bucket_key(client_address: str) -> str:
    """One IPv6 subscriber has a whole /64, so its addresses share a bucket."""
    try:
        address = ip_address(client_address)
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or address.packed[:8].hex())
    return client_address
