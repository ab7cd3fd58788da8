"""Liveness and readiness probes."""

from floorwalker.application.service import Service
from floorwalker.server.authentication import Access
from floorwalker.server.routing import Router
from floorwalker.server.schemas import Health

router = Router()


@router.add_route("GET", "/readyz", Access.PUBLIC, operation_id="ready", is_probe=True)
def check_readiness(service: Service) -> Health:
    """Check that turns can be taken: the store accepts writes and the worker is not overloaded."""
    service.check_store()
    return Health("stale" if service.catalog_error else "ok")


@router.add_route("GET", "/healthz", Access.PUBLIC, operation_id="alive", is_probe=True, is_blocking=False)
def check_liveness(service: Service) -> Health:
    """Check that the process responds. It uses neither the store nor the index."""
    return Health("ok")
