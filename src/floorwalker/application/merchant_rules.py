"""The stored merchant rules, their history, and the served shop with them applied."""

import re
import time

from msgspec import Struct

from floorwalker.application.errors import ConflictError, NotFoundError
from floorwalker.errors import MessageError
from floorwalker.index.filters import NO_FILTER
from floorwalker.matching import compile_hard_filters
from floorwalker.merchandising import Rule
from floorwalker.shop import Shop
from floorwalker.storage import RecordCollection, Store
from floorwalker.storage.mirrored_record import MirroredRecord

RULES_PREFIX = "rules"
MAX_RULE_COUNT, _MAX_CHANGE_COUNT = 1000, 100
_RULE_ID = re.compile(r"[\w-][\w.-]{0,63}", re.ASCII)


class RuleChange(Struct, forbid_unknown_fields=True):
    revision: int
    time: float  # Unix time
    id: str
    before: Rule | None  # None if the rule was created
    after: Rule | None  # None if it was deleted


class RuleRecord(Struct, forbid_unknown_fields=True):
    version: int = 1
    write_count: int = 0
    rules: dict[str, Rule] = {}  # by id, the oldest first
    changes: list[RuleChange] = []  # the newest last


class RuleRepository:
    def __init__(self, store: Store, backup_store: Store | None = None) -> None:
        """All workers share `store`. `backup_store` is a durable store on this machine, if `store` is remote."""
        backup = RecordCollection(backup_store, RULES_PREFIX, RuleRecord) if backup_store else None
        self._record = MirroredRecord(RecordCollection(store, RULES_PREFIX, RuleRecord), backup, RuleRecord)
        self._cached: tuple[bytes | None, Shop, Shop] | None = None  # revision, shop, and that shop with the rules

    def apply_rules(self, shop: Shop) -> Shop:
        """Return `shop` with the stored rules. Each call checks the store, so all workers see a change."""
        revision, cached = self._record.get_revision(), self._cached
        if cached is None or cached[0] != revision or cached[1] is not shop:
            rules = self.load_record().rules
            cached = self._cached = revision, shop, shop.with_rules(rules) if rules else shop
        return cached[2]

    def load_record(self) -> RuleRecord:
        return self._record.load_record() or RuleRecord()

    def store_rule(self, id_: str, rule: Rule | None) -> None:
        """Create or replace the rule `id_`, or delete it if `rule` is None, and record the change."""
        if not _RULE_ID.fullmatch(id_):
            raise MessageError("A rule's id has 1 to 64 letters, digits, hyphens, underscores or inner periods.")

        def change_rule(record: RuleRecord) -> None:
            before = record.rules.get(id_)
            if before == rule:
                return
            if rule is None:
                del record.rules[id_]
            elif before or len(record.rules) < MAX_RULE_COUNT:
                record.rules[id_] = rule
            else:
                raise ConflictError(f"A shop has at most {MAX_RULE_COUNT:,} rules. Delete one first.")
            change = RuleChange(record.write_count + 1, time.time(), id_, before, rule)
            record.changes = [*record.changes, change][-_MAX_CHANGE_COUNT:]

        self._record.update_record(change_rule)

    def revert_change(self, revision: int) -> None:
        """Give a rule the value that it had before the change `revision`."""
        change = next((each for each in self.load_record().changes if each.revision == revision), None)
        if change is None:
            raise NotFoundError(f"The history has no revision {revision}.")
        self.store_rule(change.id, change.before)


def check_rule_targets(rule: Rule, shop: Shop) -> None:
    """Raise NotFoundError if `rule` names a product or a filter value that `shop` lacks, which is likely a typo."""
    for product_id in rule.products:
        if not shop.product(product_id):
            raise NotFoundError(f"The catalog has no product {product_id!r}.")
    for name, values in rule.filters.items():
        for value in values:
            if shop.index.count_products(compile_hard_filters({name: [value]}), [NO_FILTER]) == [0]:
                raise NotFoundError(f"No product has the {name} {value!r}.")
