"""Whether a row can be bought. Text that is not understood never means "in stock"."""

import re
from enum import Enum, auto
from functools import lru_cache

from floorwalker.catalog.cell_parsers import is_false, is_true, parse_quantity
from floorwalker.catalog.column_mapping import Record
from floorwalker.catalog.column_names import split_words
from floorwalker.catalog.read_context import ReadContext


class StockStatus(Enum):
    IN_STOCK = auto()
    BACKORDER = auto()  # can be ordered whatever the quantity
    SOLD_OUT = auto()
    UNKNOWN = auto()  # the cell is understood, but does not state the stock
    UNRECOGNIZED = auto()


def _compile_phrases(phrases: str) -> re.Pattern[str]:
    """Compile comma-separated regular expressions that match whole words. Spaces in them are optional."""
    alternatives = (phrase.strip().replace(" ", " ?") for phrase in phrases.split(","))
    return re.compile(rf"\b(?:{'|'.join(alternatives)})\b")


_IN_STOCK = _compile_phrases(
    """in stock, available, on hand, limited(?: availability| stock)?, low(?: in| on)? stock, unlimited,
    infinite, online only, ready(?: to ship| stock), (?:few|[0-9]+) left, last(?: few| one| items| units),
    ^low$, ^high$, ^medium$, ^plenty$, ^stocked$, auf lager, lagernd, lieferbar, verfügbar, vorrätig, en stock,
    disponibles?, en existencias?, hay existencias, disponibile, disponível, em estoque, em stock, op voorraad,
    leverbaar, dostępny, w magazynie, skladem, [ip]å? lager, varastossa, stokta(?: var)?, [iî]n stoc, в наличии,
    есть, в наявності, 在庫あり, 有货"""
)
_BACKORDER = _compile_phrases(
    """pre orders?, pre sale, (?:on )?back order(?:ed)?, (?:available|made)(?: for| to) order, special order,
    vorbestell[a-z]*, sur commande, précommande, bajo pedido, preventa, под заказ, предзаказ"""
)
_SOLD_OUT = _compile_phrases(
    """out of stock, sold(?: out)?$, sold out, unavailable, not available, not in stock, no stock, oos,
    discontinued, ^out$, ^none$, ^nil$, ausverkauft, vergriffen, épuisée?, rupture, indisponibles?, agotad[oa],
    esaurito, esgotado, indisponível, uitverkocht, niedostępny, brak, vyprodáno, slutsåld, udsolgt, utsolgt,
    tükendi, 在庫なし, 在庫切れ, 缺货"""
)
_NEGATION = _compile_phrases(
    """not?, nicht, kein, non, pas, hors, plus en, sin, não, sem, niet, nie, není, ej, ikke, inte, yok, нет, не,
    немає"""
)
_FUTURE = _compile_phrases(
    """(?<!order)(?<!order\\s)soon, coming, from, again, back, expected, due, eta, when, will, later, next,
    tomorrow, weeks?, months?, in store only, ab, bald, wieder, wochen?, bientôt, dès, partir, pronto,
    [12][0-9]{3}\\s[0-9]+\\s[0-9]+, [0-9]+\\s[0-9]+\\s(?:20)?[0-9]{2},
    (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* [0-9]+,
    [0-9]+ (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"""
)
_UNSTATED = _compile_phrases(
    """^parent$, ^unknown$, ^(?:not |un)tracked$, ships? (?:with)?in, dispatched (?:with)?in, lieferzeit,
    ^[0-9\\s]+(?:to\\s[0-9]+\\s)?(?:working |business )?(?:days?|hours?|weeks?|(?:werk)?tagen?|jours?|días)$,
    ^[0-9\\s]+(?:x [0-9\\s]+)?(?:k?g|gr|grams?|[mc]?l|(?:fl )?oz|lbs?|[mc]?m|pack|pk)$"""
)
_DELIVERY_TERMS = re.compile(r" (?:ships?|shipped|dispatch\w*|deliver\w*|next day|lieferzeit|versand\w*)\b.*")
_QUANTITY = re.compile(
    r"(?:[<>~≥+]=?|over|more than|less than)? ?(-?\d+(?:[.,' \u202f]\d{3})*(?:[.,]\d+)?) ?\+?"
    r"(?: ?(?:pcs?|pieces?|units?|items?|ea|each|pairs?|stk|stück|szt|ks|шт|uds?|un|st)\.?)?",
    re.IGNORECASE,
)
_ZERO_COUNT = re.compile(r"(?:^|stock |available )0\b|\b0 (?:available|left|in stock)")
_CAN_BE_BOUGHT = {StockStatus.IN_STOCK: True, StockStatus.BACKORDER: True, StockStatus.UNKNOWN: None}


@lru_cache(maxsize=4096)
def classify_stock(cell: str) -> StockStatus:
    """Return the status that `cell` states, as a quantity, a boolean or a phrase."""
    if match := _QUANTITY.fullmatch(cell):
        is_positive = (parse_quantity(match[1]) or 0) > cell.startswith("<")
        return StockStatus.IN_STOCK if is_positive or cell == ">0" else StockStatus.SOLD_OUT
    if is_true(cell) or is_false(cell):
        return StockStatus.IN_STOCK if is_true(cell) else StockStatus.SOLD_OUT
    text = " ".join(split_words(cell[:200].rpartition("schema.org/")[2]))
    is_positive = bool(_IN_STOCK.search(text) or _BACKORDER.search(text))
    if _SOLD_OUT.search(text) or (is_positive and _NEGATION.search(text)) or _ZERO_COUNT.search(text):
        return StockStatus.SOLD_OUT
    if _BACKORDER.search(text):
        return StockStatus.BACKORDER
    if is_positive and not _FUTURE.search(_DELIVERY_TERMS.sub("", text)):
        return StockStatus.IN_STOCK
    return StockStatus.UNKNOWN if _UNSTATED.search(text) else StockStatus.UNRECOGNIZED


def is_stock_phrase(cell: str) -> bool:
    """Return whether `cell` states the stock in a few words, as opposed to a number or a boolean."""
    if len(cell) > 25 or _QUANTITY.fullmatch(cell) or is_true(cell) or is_false(cell):
        return False
    return classify_stock(cell) not in (StockStatus.UNKNOWN, StockStatus.UNRECOGNIZED)


def parse_stock(record: Record, context: ReadContext) -> bool | None:
    """Return whether `record` can be bought, or None if it does not say. Availability overrides quantity."""
    status_stock = parse_stock_cell(record["published"]) if is_stock_phrase(record["published"]) else None
    sold_out = record["sold_out"]
    if status_stock is False or is_true(sold_out) or (is_stock_phrase(sold_out) and not parse_stock_cell(sold_out)):
        return False
    for field in ("availability", "quantity"):
        if cell := record[field]:
            if classify_stock(cell) is StockStatus.UNRECOGNIZED:
                context.add_warning("Stock that was not understood counts as sold out", record.number)
            if (in_stock := parse_stock_cell(cell)) is not None:
                return in_stock
    return True if is_false(sold_out) else status_stock


def parse_stock_cell(cell: str) -> bool | None:
    """Return whether `cell` means that a variant can be bought, or None if it is blank or does not say."""
    return _CAN_BE_BOUGHT.get(classify_stock(cell), False) if cell else None
