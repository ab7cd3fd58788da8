"""Prometheus metrics, summed over the workers."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from floorwalker.application.schemas import Status

_LATENCY_BUCKETS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._request_counter = Counter("floorwalker_requests", "Requests", ["route", "status"], registry=registry)
        self._latency_histogram = Histogram(
            "floorwalker_request_seconds", "Time to respond", ["route"], buckets=_LATENCY_BUCKETS, registry=registry
        )

    def record_request(self, route: str, status: int, seconds: float) -> None:
        """Count a request to `route` that was answered with `status` after `seconds`."""
        self._request_counter.labels(route, status).inc()
        self._latency_histogram.labels(route).observe(seconds)

    def render_text(self, status: Status) -> bytes:
        """Return the request metrics and the gauges of `status`, in Prometheus's text format."""
        is_multiprocess = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        collector = MultiProcessCollector(None) if is_multiprocess else self._registry  # type: ignore[no-untyped-call]
        return generate_latest(collector) + generate_latest(_StatusCollector(status))


class _StatusCollector:
    def __init__(self, status: Status) -> None:
        self._status = status

    def collect(self) -> list[GaugeMetricFamily]:
        status = self._status
        return [
            GaugeMetricFamily("floorwalker_products", "Products in the export being served", status.products),
            GaugeMetricFamily("floorwalker_patched_products", "Products changed or hidden", status.patched_products),
            GaugeMetricFamily("floorwalker_export_refused", "1 if the newest export was refused", bool(status.problem)),
        ]
