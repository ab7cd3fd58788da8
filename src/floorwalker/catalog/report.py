"""The result of reading a file: its products, the rows that were left out, warnings and advice."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from floorwalker.catalog.model import Product

_MAX_REASON_COUNT = 20
_MAX_LISTED_ROW_COUNT = 5


class LeftOut(Struct):
    """The rows that were not read, for one reason."""

    reason: str
    products: int = 0  # whole products; 0 when only variants or stray rows were left out
    rows: list[int] = []  # as a spreadsheet numbers them; elsewhere the line, or the position in the list


class Report(Struct):
    format: str = ""
    products: int = 0
    variants: int = 0
    in_stock: int = 0  # products with a variant that is known to be in stock
    unknown_stock_count: int = 0  # products that are neither known to be in stock nor sold out
    used: dict[str, str] = {}  # column -> the field or attribute that it fills
    ignored: list[str] = []  # non-empty columns that are not read, and so stay private
    left_out: list[LeftOut] = []
    notes: list[str] = []
    last_product_ids: list[str] = []  # in file order; a later export that lacks them all may be truncated
    private_tag_count: int = 0  # distinct tags that `ReadOptions.tags` does not list

    @property
    def cart_platform(self) -> Literal["shopify", "woocommerce"] | None:
        """The platform whose cart accepts the variant ids of this format, if the chat supports it."""
        if self.format.startswith("Shopify"):
            return "shopify"
        return "woocommerce" if self.format.startswith("WooCommerce") else None

    def add_left_out(self, reason: str, rows: list[int], products: int = 1) -> None:
        """Record that `rows`, which hold this number of whole `products`, were left out for `reason`."""
        if len(self.left_out) >= _MAX_REASON_COUNT and all(entry.reason != reason for entry in self.left_out):
            reason = "other reasons"
        entry = next((entry for entry in self.left_out if entry.reason == reason), None)
        if entry is None:
            self.left_out.append(entry := LeftOut(reason))
        entry.products += products
        entry.rows += rows


class Catalog(Struct):
    products: list[Product]
    report: Report
    expires: float | None = None  # Unix time of the next dated sale or publication change


_VARIANT_ID_REMEDIES = {
    "shopify": "Shopify's own CSV has none: serve the shop's URL with --feed, or add a Variant ID column",
    "woocommerce": "Export again with the ID column, or serve the shop's URL with --feed",
    None: "Export the ids that the shop's cart takes, or let your floorwalker:choose handler use the SKU",
}

# A predicate, and the problem of the products that fail it. Most important first.
_QUALITY_CHECKS: tuple[tuple[Callable[[Product], object], str], ...] = (
    (lambda p: p.description or p.features, "have no description, so only their titles can match a request"),
    (lambda p: p.categories, "have no category, which is often the best first question"),
    (lambda p: any(v.price is not None for v in p.variants), "have no price, so they cannot meet a budget"),
    (lambda p: any(v.in_stock for v in p.variants), "are out of stock, so they are never an exact match"),
    (lambda p: p.url, "have no link. For a Shopify or WooCommerce export, pass --shop-url"),
    (lambda p: p.image, "have no image"),
)


def format_warnings(report: Report) -> list[str]:
    """Return one line for each thing in `report` that the owner should check. `inspect` and `serve` print them."""
    warnings = list(report.notes)
    if report.unknown_stock_count:
        remedy = "Pass --inventory FILE" if report.format.startswith("Shopify") else "State it in a stock column"
        warnings.append(
            f"Stock is unknown for {_format_count(report.unknown_stock_count, 'product')}, so replies do not "
            f"claim it. {remedy}."
        )
    for entry in report.left_out:
        products = f"{_format_count(entry.products, 'product')}, " if entry.products else ""
        warnings.append(f"Left out ({entry.reason}): {products}{format_rows(entry.rows)}.")
    if report.private_tag_count:
        tags = _format_count(report.private_tag_count, "tag")
        warnings.append(f"Kept private: {tags}. To let shoppers search a tag, pass --tag NAME.")
    return warnings


def format_rows(rows: list[int]) -> str:
    """Return the first few of `rows` as text, such as "rows 2, 3, 4, 5, 6 and 10 more"."""
    omitted_count = len(rows) - _MAX_LISTED_ROW_COUNT
    suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:_MAX_LISTED_ROW_COUNT]))}{suffix}"


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def advice(catalog: Catalog) -> list[str]:
    """Return suggestions for improving `catalog`, most important first."""
    products = catalog.products
    suggestions = []
    for predicate, problem in _QUALITY_CHECKS:
        failure_count = sum(not predicate(product) for product in products)
        if failure_count * 10 > len(products):
            suggestions.append(f"{failure_count:,} of {len(products):,} products {problem}.")
    unidentified_count = sum(not all(variant.id for variant in product.variants) for product in products)
    if unidentified_count * 10 > len(products):
        suggestions.append(
            f"{unidentified_count:,} of {len(products):,} products have no variant ids, so the chat cannot add them to "
            f"the cart, and MCP clients cannot check them out. {_VARIANT_ID_REMEDIES[catalog.report.cart_platform]}."
        )
    if not any(product.popularity for product in products):
        suggestions.append("The catalog has no sales figures. Pass --sales FILE, so that best sellers come first.")
    if not any(p.currency for p in products) and any(v.price for p in products for v in p.variants):
        suggestions.append("The file names no currency, so prices have no symbol. Pass its code, as in --currency USD.")
    if catalog.report.ignored:
        suggestions.append("Ignored columns stay private. To let shoppers search one, pass --map NAME=COLUMN.")
    return suggestions
