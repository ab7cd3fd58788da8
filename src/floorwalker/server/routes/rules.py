"""Routes for merchant rules."""

from msgspec import Struct

from floorwalker.application.merchant_rules import RuleChange, check_rule_targets
from floorwalker.application.service import Service
from floorwalker.merchandising import Rule
from floorwalker.server.authentication import Access
from floorwalker.server.routing import Router

router = Router()


class RuleList(Struct):
    rules: dict[str, Rule]
    changes: list[RuleChange]


@router.add_route("GET", "/v1/admin/rules", Access.ADMIN)
def list_rules(service: Service) -> RuleList:
    """Get the merchant rules by id, and their latest changes."""
    record = service.rules.load_record()
    return RuleList(record.rules, record.changes)


@router.add_route("PUT", "/v1/admin/rules/{id}", Access.ADMIN)
def put_rule(service: Service, id: str, body: Rule) -> None:
    """Create or replace a merchant rule. It applies from the next request."""
    check_rule_targets(body, service.catalog_view.base)
    service.rules.store_rule(id, body)


@router.add_route("DELETE", "/v1/admin/rules/{id}", Access.ADMIN)
def delete_rule(service: Service, id: str) -> None:
    """Delete a merchant rule. Deleting it again changes nothing."""
    service.rules.store_rule(id, None)
