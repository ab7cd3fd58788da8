"""Vendure's product CSV. A row without a name is another variant of the product above it."""

from floorwalker.catalog.cell_parsers import (
    is_false,
    split_list,
)
from floorwalker.catalog.column_mapping import Record
from floorwalker.catalog.column_names import is_confidential
from floorwalker.catalog.formats.platforms.reader import (
    Platform,
    PlatformReader,
    ProductRecord,
    VariantRecord,
    copy_record,
    format_categories,
)

_LANGUAGE = "(?:[a-z]{2}|zhhan[st]|[a-z]{2}(?:us|gb|br|pt|at|ch|ca|mx|es|au|be))?"  # translated columns: "name:en"
_TRANSLATED_COLUMNS = {
    "title": "name",
    "handle": "slug",
    "description": "description",
    "facets": "facets",
    "variant_facets": "variantfacets",
    "option_groups": "optiongroups",
    "option_values": "optionvalues",
}


def _convert_group(records: list[Record], reader: PlatformReader) -> ProductRecord:
    first = records[0]
    names = [group.partition(":")[0] for group in split_list(first["option_groups"], "|")]  # "name" or "name:code"
    variants = [
        VariantRecord(
            record,
            dict(zip(names, split_list(record["option_values"], "|"), strict=False)),
            is_false(record["tracker"]) or reader.parse_stock(record),
        )
        for record in reader.select_published(first, records)
    ]
    shared_facets = set.intersection(*(set(split_list(record["variant_facets"], "|")) for record in records))
    facets: dict[str, list[str]] = {}
    for facet in (*split_list(first["facets"], "|"), *sorted(shared_facets)):
        name, _, value = facet.partition(":")
        if value and not is_confidential(name):
            facets.setdefault(name.strip().lower(), []).append(value.strip())
    category, brand = format_categories([facets.pop("category", [])]), facets.pop("brand", [""])[0]
    attributes = {name: ", ".join(values) for name, values in facets.items()}
    return ProductRecord(copy_record(first, category=category, brand=brand), variants, attributes)


VENDURE = Platform(
    name="Vendure",
    signatures=((f"optiongroups{_LANGUAGE}", f"optionvalues{_LANGUAGE}", "sku"),),
    columns={
        "image": "assets",
        "variant_image": "variant assets",
        "sku": "sku",
        "price": "price",
        "quantity": "stock on hand",
        "tracker": "track inventory",
        "published": "enabled, variant enabled",
        **{field: f"{name}, {name} en" for field, name in _TRANSLATED_COLUMNS.items()},
    },
    column_patterns={field: name + _LANGUAGE for field, name in _TRANSLATED_COLUMNS.items()},
    convert_group=_convert_group,
)
