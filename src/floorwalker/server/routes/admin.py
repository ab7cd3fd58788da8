"""Routes for the shop's server."""

from typing import Annotated

from msgspec import Meta

from floorwalker.application.schemas import NewPurchase, Status
from floorwalker.application.service import Service
from floorwalker.server import schemas
from floorwalker.server.authentication import Access
from floorwalker.server.routing import Router

router = Router()


@router.add_route("DELETE", "/v1/admin/shoppers/{shopper:path}", Access.ADMIN)
def forget_shopper(service: Service, shopper: str) -> None:
    """Delete a shopper's preferences, conversations and events, by the shop's id for the shopper."""
    service.delete_shopper(shopper)


@router.add_route("POST", "/v1/admin/purchases", Access.ADMIN)
def report_purchase(service: Service, body: NewPurchase) -> None:
    """Report one line of an order. Reporting it again changes nothing."""
    service.record_purchase(body)


@router.add_route("POST", "/v1/admin/changes", Access.ADMIN)
def change_products(service: Service, body: schemas.Changes) -> None:
    """Set prices or stock, or hide products, from the next turn on. All of the changes are made, or none."""
    service.apply_changes(body.changes)


@router.add_route("GET", "/v1/admin/events", Access.ADMIN)
def get_events(
    service: Service,
    after: Annotated[int, Meta(ge=0, le=2**53)] = 0,
    limit: Annotated[int, Meta(ge=1, le=1000)] = 1000,
) -> schemas.EventPage:
    """Get a page of this machine's event log, oldest first."""
    return schemas.EventPage(*service.events.read_page(after, limit))


@router.add_route("GET", "/v1/admin/status", Access.ADMIN)
def get_status(service: Service) -> Status:
    """Get the served export's counts, and the reason if a newer export was refused."""
    service.catalog_view.get_current_shop()
    return service.get_status()
