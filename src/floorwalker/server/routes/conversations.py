"""Routes for shoppers."""

from typing import Annotated

from msgspec import Meta

from floorwalker.application.product_details import ProductDetails
from floorwalker.application.schemas import Name, NewHandoff, ServedReply, ShopInfo, Transcript, TurnArguments
from floorwalker.application.service import Service
from floorwalker.application.shopper_identity import verify_shopper_token
from floorwalker.server import schemas
from floorwalker.server.authentication import Access
from floorwalker.server.routing import Router

IdempotencyKey = Annotated[str, Meta(min_length=1, max_length=128)]
router = Router()


@router.add_route("GET", "/v1/shop", Access.PUBLIC)
def get_shop(service: Service) -> ShopInfo:
    """Get what a chat client needs before the first message."""
    return service.get_shop_info()


@router.add_route("GET", "/v1/product", Access.PUBLIC)
def get_product(service: Service, id: Name = "", conversation: Name | None = None) -> ProductDetails:
    """Get a product's details. With a conversation, they include only what passes its filters."""
    return service.get_product_details(id, conversation)


@router.add_route("POST", "/v1/conversations", Access.PUBLIC)
def start_conversation(service: Service, body: schemas.NewConversation) -> Transcript:
    """Start a conversation. Anyone who has its id can read, continue and delete it."""
    return service.start(body.filters, body.shopper_token, body.product)


@router.add_route("GET", "/v1/conversations/{id}", Access.PUBLIC)
def get_conversation(service: Service, id: str) -> Transcript:
    """Get a conversation's history, and its last reply with current prices and stock."""
    return service.get_transcript(id)


@router.add_route("DELETE", "/v1/conversations/{id}", Access.PUBLIC)
def delete_conversation(service: Service, id: str) -> None:
    """Delete a conversation and its events. This also works after the conversation has expired."""
    service.delete_conversation(id)


@router.add_route("POST", "/v1/conversations/{id}/messages", Access.PUBLIC)
def send_message(
    service: Service, id: str, body: schemas.NewMessage, idempotency_key: IdempotencyKey | None = None
) -> ServedReply:
    """Send the shopper's message."""
    return service.turn(id, "say", body.text, idempotency_key, TurnArguments(product=body.product))


@router.add_route("POST", "/v1/conversations/{id}/actions", Access.PUBLIC)
def take_action(
    service: Service, id: str, body: schemas.NewAction, idempotency_key: IdempotencyKey | None = None
) -> ServedReply:
    """Choose an option (by label), remove a wish (by id), act on a product (by id), see more, or undo."""
    return service.turn(id, body.action, body.value, idempotency_key, TurnArguments(body.options, body.quantity))


@router.add_route("POST", "/v1/conversations/{id}/clicks", Access.PUBLIC)
def report_click(service: Service, id: str, body: schemas.NewClick) -> None:
    """Report that the shopper opened a product. It is logged, and is not a turn."""
    service.record_click(id, body.product)


@router.add_route("POST", "/v1/conversations/{id}/handoff", Access.PUBLIC)
def send_handoff(service: Service, id: str, body: NewHandoff) -> None:
    """Queue the conversation for the shop's help desk, with the shopper's consent. It is not a turn."""
    service.send_handoff(id, body)


@router.add_route("POST", "/v1/search", Access.PUBLIC)
def search(service: Service, body: schemas.Search) -> ServedReply:
    """Answer one message without storing a conversation."""
    return service.search(body.text, body.filters, body.limit)


@router.add_route("POST", "/v1/forget-me", Access.PUBLIC)
def forget_me(service: Service, body: schemas.Identity) -> None:
    """Delete the preferences, conversations and events of the shopper whom the token names."""
    service.delete_shopper(verify_shopper_token(body.shopper_token, service.settings.shopper_secret))
