"""The dated sales that have started or ended since an index was built."""

from itertools import batched
from math import inf

from msgspec.structs import replace

from floorwalker.catalog import Product, Variant
from floorwalker.extraction.fields import ALL_FIELDS
from floorwalker.extraction.variant_terms import PRICE_CHANGE_ID
from floorwalker.index import Filter, Index, SortOrder
from floorwalker.index.filters import match_terms

_MAX_REMOTE_PRODUCT_COUNT = 10_000  # the deepest result that OpenSearch returns
_BATCH_SIZE = 1000


class SaleSchedule:
    """It reads no product of `index` before the first price change is due."""

    def __init__(self, index: Index) -> None:
        self.next_change_time = index.statistics.next_price_change
        self.due_times: dict[str, float] = {}  # by product id: the time of its last price change that is due
        self._index = index
        self._change_times: dict[str, set[float]] = {}

    def advance_to(self, now: float) -> bool:
        """Update `due_times` to the Unix time `now`. Return False if no further change is due."""
        if now < self.next_change_time:
            return False
        times = self._change_times = self._change_times or self._load_change_times()
        self.due_times = {id_: max(due) for id_, each in times.items() if (due := [t for t in each if t <= now])}
        self.next_change_time = min((t for each in times.values() for t in each if t > now), default=inf)
        return True

    def _load_change_times(self) -> dict[str, set[float]]:
        index, has_change = self._index, Filter(match_terms([PRICE_CHANGE_ID], ALL_FIELDS))
        limit = _MAX_REMOTE_PRODUCT_COUNT if index.is_remote else index.statistics.product_count
        keys = [key for _, key in index.sort_products([has_change], SortOrder.POPULARITY, limit)]
        return {
            product.id: {change.time for variant in product.variants for change in variant.price_changes}
            for batch in batched(keys, _BATCH_SIZE, strict=False)
            for product in filter(None, index.get_products(batch))
        }


def apply_price_changes(product: Product, now: float) -> Product:
    """Return `product` with the prices that apply at the Unix time `now`."""

    def reprice_variant(variant: Variant) -> Variant:
        due = [change for change in variant.price_changes if change.time <= now]
        return replace(variant, price=due[-1].price, full_price=due[-1].full_price) if due else variant

    return replace(product, variants=list(map(reprice_variant, product.variants)))
