"""WooCommerce's CSV export. `woocommerce_json` converts API objects to the same columns."""

import re
import unicodedata
from urllib.parse import urlencode

from msgspec import Struct

from floorwalker.catalog import availability, column_names, visibility
from floorwalker.catalog.cell_parsers import (
    clean_text,
    is_false,
    is_true,
    make_slug,
    normalize_line,
    split_list,
    strip_spreadsheet_escape,
)
from floorwalker.catalog.column_mapping import ColumnMapping, Record
from floorwalker.catalog.containers.table import Table
from floorwalker.catalog.formats.platforms.reader import Options, expand_options
from floorwalker.catalog.model import Product, Variant
from floorwalker.catalog.product_builder import ProductBuilder, normalize_options
from floorwalker.catalog.read_context import ReadContext

_TYPE = re.compile(
    r"(?:simple|variable|variation|grouped|external|(?:variable-)?subscription(?:_variation)?|bundle|composite|booking)"
    r"(?:, ?(?:downloadable|virtual))*",
    re.IGNORECASE,
)
_ATTRIBUTE_COLUMN = re.compile(r"(?<!\w)(?:attribut|atribut|atrybut|eigenschap|атрибут)\D*(\d+)", re.IGNORECASE)
_SHIPPING_MEASURES = ("Weight", "Length", "Width", "Height")
_ZERO = re.compile(r"0+(?:[.,]0*)?")
_LIGATURES = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}
)
_SAMPLE_ROW_COUNT = 100

type _AttributeColumns = list[str]  # name, values, visible, global


class _Attribute(Struct):
    values: list[str]
    is_visible: bool
    is_global: bool  # a taxonomy, whose terms have slugs


def matches_table(table: Table) -> bool:
    """Return whether `table` has WooCommerce's product types. The headers are in the shop's language."""
    is_converted_json = "Visibility in catalog" in table.columns
    return (is_converted_json or table.container in ("CSV", "TSV", "spreadsheet")) and bool(_find_type_column(table))


def read_products(table: Table, context: ReadContext) -> list[Product]:
    """Return the published products of `table`, and report the other rows in `context`."""
    context.report.format = f"WooCommerce {table.container}"
    aliases = column_names.load_aliases()["fields"] | column_names.load_aliases()["woocommerce"]
    aliases["price"] = [column_names.make_key("Regular price"), *aliases["price"]]
    mapping = ColumnMapping(table, aliases, context)
    mapping.require_field("title")
    _claim_columns_by_values(mapping)
    attribute_columns = _claim_attribute_columns(mapping)
    mapping.claim_standard_attributes()
    builder = ProductBuilder(mapping)
    parents, variations = _split_records(mapping)
    ids_by_reference = {key: id_ for id_, row in parents.items() if row["id"] for key in (row["id"], f"id:{row['id']}")}
    ids_by_reference |= {record["sku"]: id_ for id_, record in parents.items() if record["sku"]}
    children: dict[str | None, list[Record]] = {}
    for record in variations:
        children.setdefault(ids_by_reference.get(record["group"]), []).append(record)
    if None in children:
        row_numbers = [record.number for record in children[None]]
        context.report.add_left_out("a variation whose parent is missing", row_numbers, products=0)
    products = {
        id_: product
        for id_, record in parents.items()
        if (product := _build_product(id_, record, children.get(id_, []), attribute_columns, builder))
    }
    for id_, product in products.items():
        member_ids = (ids_by_reference.get(reference) for reference in split_list(parents[id_]["members"], ","))
        if prices := [v.price for key in member_ids if key in products for v in products[key].variants if v.price]:
            product.variants[0].price = min(prices)
    return list(products.values())


def _split_records(mapping: ColumnMapping) -> tuple[dict[str, Record], list[Record]]:
    """Return the product rows by id, and the variation rows."""
    parents: dict[str, Record] = {}
    variations = []
    for record in mapping.iter_distinct_records():
        if "variation" in record["type"].lower():
            variations.append(record)
            continue
        id_ = record["id"] or record["sku"] or make_slug(record["title"]) or f"row-{record.number}"
        if parents.setdefault(id_, record) is not record:
            raise mapping.context.make_duplicate_id_error(id_, parents[id_].number, record.number)
    return parents, variations


def _find_type_column(table: Table) -> str | None:
    """Return the column of product types, which has a known name or follows the numeric ids."""
    rows = table.rows[:_SAMPLE_ROW_COUNT]
    has_numeric_ids = all(row.cells.get(table.columns[0], "0").isdigit() for row in rows)
    type_keys = column_names.load_aliases()["woocommerce"]["type"]
    for column in table.columns:
        if column_names.make_key(column) in type_keys or (has_numeric_ids and column in table.columns[:2]):
            values = [row.cells[column] for row in rows if column in row.cells]
            is_core_layout = values and column_names.has_any_column(table.columns, "Visibility in catalog")
            if is_core_layout and column == "Type":  # plugins add product types of their own
                return column
            if 2 * sum(bool(_TYPE.fullmatch(value)) for value in values) > len(values):
                return column
    return None


def _claim_columns_by_values(mapping: ColumnMapping) -> None:
    """Claim the type and status columns of an export whose headers are in an unknown language."""
    if "type" not in mapping.columns:
        mapping.claim_columns("type", _find_type_column(mapping.table) or "")
    columns = mapping.table.columns
    after_title = columns[columns.index(mapping.columns["title"][0]) + 1 :][:1]
    for column in mapping.get_unclaimed_columns():
        values = mapping.get_distinct_values(column)
        is_published = (
            column in after_title
            and values <= {"1", "0", "-1"}
            and not column_names.has_any_column([column], "Is featured?")
            and "published" not in mapping.configured_names
        )
        if is_published or values <= {"visible", "catalog", "search", "hidden"}:
            mapping.claim_columns("published", column)


def _claim_attribute_columns(mapping: ColumnMapping) -> list[_AttributeColumns]:
    columns_by_number: dict[str, list[str]] = {}
    for column in mapping.table.columns:
        if (match := _ATTRIBUTE_COLUMN.search(column)) and not column.lower().startswith("meta"):
            columns_by_number.setdefault(match[1], []).append(column)
            mapping.context.report.used.setdefault(column, "attribute")
    groups = []
    for columns in columns_by_number.values():
        named = [next((c for c in columns if word in c.lower()), "") for word in ("name", "value", "visible", "global")]
        groups.append(named if all(named[:2]) else [*columns, "", "", ""][:4])
    return groups


def _parse_attributes(record: Record, attribute_columns: list[_AttributeColumns]) -> dict[str, _Attribute]:
    attributes = {}
    for columns in attribute_columns:
        name, values, visible, global_ = (
            clean_text(strip_spreadsheet_escape(record.cells.get(c, ""))) for c in columns
        )
        if name:
            attributes[normalize_line(name)] = _Attribute(
                split_list(values, ",|"), not is_false(visible), is_true(global_)
            )
    return attributes


def _get_hidden_reason(head: Record, mapping: ColumnMapping) -> str | None:
    if reason := visibility.get_hidden_reason(head, mapping):
        return reason
    if any(head.cells.get(column, "").lower() == "catalog" for column in mapping.columns.get("published", ())):
        return "excluded from search (visibility: catalog)"
    return None if head["title"] else "no title"


def _build_product(
    id_: str, head: Record, rows: list[Record], attribute_columns: list[_AttributeColumns], builder: ProductBuilder
) -> Product | None:
    mapping, context = builder.mapping, builder.context
    if reason := _get_hidden_reason(head, mapping):
        context.report.add_left_out(reason, [head.number, *(row.number for row in rows)])
        return None
    parent_attributes = _parse_attributes(head, attribute_columns)
    url = builder.resolve_url(head["url"]) or (
        context.make_shop_url(f"?post_type=product&p={id_}") if head["id"].isdigit() else None
    )
    variants = []
    for row in _select_purchasable(rows, mapping):
        combinations = _expand_variation(row, _parse_attributes(row, attribute_columns), parent_attributes, context)
        variants += _build_variants(row, head, combinations, builder)
    option_names = {name for variant in variants for name in variant.options}
    for variant, options in zip(variants, normalize_options([variant.options for variant in variants]), strict=True):
        variant.url = variant.url or _make_variant_url(url, variant.options, parent_attributes)
        variant.options = options
    if not variants:
        variants = _build_variants(head, head, [{}], builder)
        if "variable" in head["type"].lower():
            variants[0].in_stock, variants[0].is_stock_known = False, True
    descriptive = {name: attribute for name, attribute in parent_attributes.items() if name not in option_names}
    attributes = mapping.get_attributes(head) | _select_public(descriptive, context)
    _convert_product_fields(head, attributes)
    # These are often the parcel's measures, so they are searchable but never the topic of a question.
    measures = [
        f"{n}: {attributes.pop(n)}" for n in _SHIPPING_MEASURES if n in attributes and n not in parent_attributes
    ]
    product = builder.build_product(id_, head, variants, attributes)
    product.features += measures
    product.url = url
    return product


def _select_purchasable(rows: list[Record], mapping: ColumnMapping) -> list[Record]:
    """Return the variations that the product page offers: those that are enabled and have a price."""
    has_prices = not mapping.non_empty_columns.isdisjoint(mapping.columns.get("price", ()))
    purchasable = []
    for row in rows:
        if visibility.get_hidden_reason(row, mapping):
            mapping.context.report.add_left_out("a disabled variation", [row.number], products=0)
        elif has_prices and not (row["price"] or row["sale_price"]):
            mapping.context.report.add_left_out("a variation without a price", [row.number], products=0)
        else:
            purchasable.append(row)
    return purchasable


def _convert_product_fields(head: Record, attributes: dict[str, str]) -> None:
    """Rewrite the fields of `head` in the generic notation, and move its brand and color to or from `attributes`."""
    for field in ("description", "features"):
        head[field] = re.sub(r"(?<!\\)\\n", "\n", head[field])  # the export writes a line break as \n
    head["category"] = "\n".join(f"{path} >" for path in split_list(head["category"], ","))
    head["type"] = ""  # "simple" is not a category
    brand_paths = split_list(head["brand"], ",") if ">" in head["brand"] else []
    deepest_path = max(brand_paths, key=lambda path: path.count(">"), default=head["brand"].replace("\\,", ","))
    head["brand"] = deepest_path.rpartition(">")[2] or attributes.pop("Brand", "")
    if head["color"]:
        attributes["Color"] = normalize_line(head["color"])


def _select_public(attributes: dict[str, _Attribute], context: ReadContext) -> dict[str, str]:
    """Return the `attributes` that the product page shows, and report the others as ignored."""
    public = {}
    for name, attribute in attributes.items():
        if not attribute.is_visible or column_names.is_confidential(name):
            if (entry := f"Attribute: {name}") not in context.report.ignored:
                context.report.ignored.append(entry)
        elif attribute.values:
            public[name] = ", ".join(attribute.values)
    return public


def _expand_variation(
    row: Record, attributes: dict[str, _Attribute], parent_attributes: dict[str, _Attribute], context: ReadContext
) -> list[Options]:
    """Return the option combinations of `row`. A blank attribute stands for every value of the parent's."""
    values_by_name = {
        name: attribute.values[:1] or parent_attributes.get(name, attribute).values
        for name, attribute in attributes.items()
        if not column_names.is_confidential(name)
    }
    return expand_options(values_by_name, context, row.number)


def _build_variants(row: Record, head: Record, combinations: list[Options], builder: ProductBuilder) -> list[Variant]:
    stock_record = head if row["quantity"].lower() == "parent" else row
    allows_backorders = is_true(stock_record["backorders"]) or stock_record["backorders"].lower() == "notify"
    in_stock = allows_backorders or availability.parse_stock(stock_record, builder.context)
    variants = [builder.build_variant(row, options, in_stock=in_stock) for options in combinations]
    for variant in variants:
        variant.id, variant.image = normalize_line(row["id"]) or None, builder.resolve_url(row["image"])
        variant.url = builder.resolve_url(row["variation_url"]) if len(variants) == 1 else None
        if variant.price and _ZERO.fullmatch(row["sale_price"]):  # WooCommerce then gives the product away
            builder.price_parser.apply_sale(variant, row, 0, variant.price)
    return variants


def _make_variant_url(product_url: str | None, options: Options, attributes: dict[str, _Attribute]) -> str | None:
    """Return the URL that preselects `options` on the product page."""
    if not (product_url and options):
        return None
    query = {}
    for name, value in options.items():
        if name in attributes and attributes[name].is_global:
            query[f"attribute_pa_{_make_wordpress_slug(name)}"] = _make_wordpress_slug(value)
        else:
            query[f"attribute_{_make_wordpress_slug(name)}"] = value
    return f"{product_url}{'&' if '?' in product_url else '?'}{urlencode(query)}"


def _make_wordpress_slug(text: str) -> str:
    """Return the slug that WordPress derives from `text`: Latin letters lose their accents, and other scripts stay."""
    decomposed = unicodedata.normalize("NFD", text.lower().translate(_LIGATURES))
    unaccented = unicodedata.normalize("NFC", re.sub("(?<=[a-z])[\u0300-\u036f]+", "", decomposed))
    return re.sub(r"[\s./–—-]+", "-", re.sub(r"[^\w\s./–—-]", "", unaccented)).strip("-")
