"""Platforms whose tabular exports are declared as a `Platform` and read by one `PlatformReader`."""

from floorwalker.catalog.column_names import make_key
from floorwalker.catalog.formats.platforms.bigcommerce import BIGCOMMERCE
from floorwalker.catalog.formats.platforms.ebay import EBAY
from floorwalker.catalog.formats.platforms.etsy import ETSY
from floorwalker.catalog.formats.platforms.magento import MAGENTO
from floorwalker.catalog.formats.platforms.prestashop import PRESTASHOP
from floorwalker.catalog.formats.platforms.reader import Platform
from floorwalker.catalog.formats.platforms.square import SQUARE
from floorwalker.catalog.formats.platforms.squarespace import SQUARESPACE
from floorwalker.catalog.formats.platforms.vendure import VENDURE
from floorwalker.catalog.formats.platforms.wix import WIX

PLATFORMS = (BIGCOMMERCE, EBAY, ETSY, MAGENTO, PRESTASHOP, SQUARE, SQUARESPACE, VENDURE, WIX)


def find_platform(columns: list[str]) -> Platform | None:
    """Return the platform whose signature matches the header `columns`, if any."""
    column_keys = [make_key(column) for column in columns]
    return next((platform for platform in PLATFORMS if platform.matches_keys(column_keys)), None)
