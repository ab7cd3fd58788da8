"""Etsy's listings download: one row per listing, with headers in the seller's language."""

from floorwalker.catalog.cell_parsers import (
    split_list,
)
from floorwalker.catalog.column_mapping import Record
from floorwalker.catalog.formats.platforms.reader import (
    Platform,
    PlatformReader,
    ProductRecord,
    VariantRecord,
    copy_record,
    expand_options,
    get_row_group_key,
)

_VARIATION = r"(?=.*varia)(?=.*\d).*"
_OPTION_VALUES = rf"{_VARIATION}(?:values|valeurs|wert|valor|waarde).*"
_CURRENCY = ".*(?:currency|devise|währung|moneda|divisa|valuta|moeda).*"


def _convert_group(records: list[Record], reader: PlatformReader) -> ProductRecord:
    record = records[0]
    values_by_name = {name: split_list(cell, ",") for name, cell in reader.get_options(record, record).items()}
    combinations = expand_options(values_by_name, reader.context, record.number)
    in_stock = reader.parse_stock(record)
    if len(combinations) > 1:
        reader.context.add_warning(
            "Etsy exports one price and quantity per listing, so variations share its price", record.number
        )
        in_stock = False if in_stock is False else None
    if "," in record["sku"]:  # the SKUs of all variations, in no stated order
        record = copy_record(record, sku="")
    return ProductRecord(record, [VariantRecord(record, options, in_stock) for options in combinations])


ETSY = Platform(
    name="Etsy",
    signatures=(("title|titre|titel|t[ií]tulo|titolo", _CURRENCY, "(?:ima|imma|bild|afb)[a-z]*1", _OPTION_VALUES),),
    columns={
        "id": "listing id",
        "title": "title, titre, titel, título, titulo, titolo",
        "description": "description, beschreibung, descripción, descrizione, beschrijving, descrição",
        "price": "price, prix, preis, precio, prezzo, prijs, preço",
        "quantity": "quantity, quantité, stückzahl, menge, anzahl, cantidad, quantità, aantal, hoeveelheid, quantidade",
        "tags": "tags, etiquetas, tag",
        "material": "materials, matériaux, materialien, materiales, materiali, materialen, materiais",
        "sku": "sku, référence, bestandseinheit",
        "url": "url, listing url",
        "published": "state, status",
    },
    column_patterns={
        "currency": _CURRENCY,
        "image": "(?:ima|imma|bild|afb)[a-z]*1",
        "option_name": rf"{_VARIATION}(?:name|nom|naam).*",
        "option_value": _OPTION_VALUES,
    },
    cell_converters={
        "tags": lambda cell: cell.replace("_", " "),
        "material": lambda cell: ", ".join(split_list(cell.replace("_", " "), ",")),
    },
    visible_values={"published": "active"},
    get_group_key=get_row_group_key,
    convert_group=_convert_group,
)
