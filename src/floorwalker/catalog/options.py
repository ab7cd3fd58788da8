"""Options for reading a catalog, from arguments and from floorwalker.toml."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field, structs

from floorwalker.catalog.shop_details import Contact, ShopDetails
from floorwalker.errors import CatalogError

CONFIG_NAME = "floorwalker.toml"


class ReadOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """Each option that is set overrides the same key in the config file. `name` is that key, and never changes."""

    encoding: str | None = field(default=None, name="encoding")
    columns: dict[str, str] = field(default_factory=dict, name="columns")  # field or attribute -> column, or ""
    shop_url: str | None = field(default=None, name="shop_url")
    sales: str | None = field(default=None, name="sales")  # path of a table of units sold
    config: str | None = field(default=None, name="config")  # default: floorwalker.toml in the catalog's directory
    decimal: Literal[".", ","] | None = field(default=None, name="decimal")  # for ambiguous prices such as 1.234
    currency: str | None = field(default=None, name="currency")  # for prices that name none, or several
    sheet: str | None = field(default=None, name="sheet")  # of a workbook
    tags: Sequence[str] = field(default=(), name="tags")  # the public tags; * matches any text
    inventory: str | None = field(default=None, name="inventory")  # path of Shopify's inventory CSV
    date_order: Literal["dmy", "mdy"] | None = field(default=None, name="date_order")  # for dates such as 01/02/2030
    types: dict[str, str] = field(default_factory=dict, name="types")  # product id or category -> type id, or ""
    language: str | None = field(default=None, name="language")  # of the listings; by default it is detected
    enrichment: str | None = field(default=None, name="enrichment")  # path of the file of `floorwalker enrich`


class _Config(ReadOptions, frozen=True):
    lexicon: str | None = field(default=None, name="lexicon")
    weights: str | None = field(default=None, name="weights")
    pages: str | None = field(default=None, name="pages")
    pages_url: str | None = field(default=None, name="pages_url")
    contact: Contact = field(default_factory=Contact, name="contact")


def resolve_options(path: Path, options: ReadOptions) -> ReadOptions:
    """Return `options`, validated, with unset fields taken from the config file of the catalog at `path`."""
    config = _load_config(path, options)
    merged = {name: getattr(options, name) or getattr(config, name) for name in ReadOptions.__struct_fields__}
    if (shop_url := merged["shop_url"]) and "://" not in shop_url:
        merged["shop_url"] = shop_url = f"https://{shop_url}"
    if shop_url and not re.fullmatch(r"https?://[\w.-]+(:\d+)?(/[\w./~%-]*)?", shop_url):
        raise CatalogError(f"shop_url {shop_url!r} is not valid; expected a URL such as https://shop.example")
    if currency := merged["currency"]:
        if not re.fullmatch("[A-Za-z]{3}", currency):
            raise CatalogError(f"currency {currency!r} is not valid; expected a three-letter code such as EUR")
        merged["currency"] = currency.upper()
    if language := merged["language"]:
        if not (match := re.fullmatch(r"([A-Za-z]{2})(?:[-_]\w+)*", str(language))):
            raise CatalogError(f"language {language!r} is not valid; expected a two-letter code such as de")
        merged["language"] = match[1].lower()
    try:
        return msgspec.convert(merged | {"columns": config.columns | options.columns}, ReadOptions)
    except msgspec.ValidationError as error:
        raise CatalogError(f"Invalid option: {error}") from error


def list_input_files(path: Path, options: ReadOptions) -> list[Path]:
    """Return every file whose content affects `read_catalog(path, options)`."""
    resolved = resolve_options(path, options)
    files = (path, find_config_path(path, options), resolved.sales, resolved.inventory, resolved.enrichment)
    return [Path(file) for file in files if file]


def get_shop_files(path: Path, options: ReadOptions) -> dict[str, Path]:
    """Return the "lexicon" and "weights" paths that are set in the config file of the catalog at `path`."""
    config = _load_config(path, options)
    return {key: Path(file) for key, file in (("lexicon", config.lexicon), ("weights", config.weights)) if file}


def resolve_details(path: Path, options: ReadOptions, details: ShopDetails) -> ShopDetails:
    """Return `details`, validated, with unset fields taken from the config file if `path` is a catalog file."""
    config = _load_config(path, options) if options.config or path.is_file() else _Config()
    contact = {name: getattr(details.contact, name) or value for name, value in structs.asdict(config.contact).items()}
    pages = config.pages if details.pages is None else details.pages  # "" turns the config file's pages off
    details = ShopDetails(pages, details.pages_url or config.pages_url, Contact(**contact))
    if error_message := details.find_error():
        raise CatalogError(error_message)
    return details


def find_config_path(path: Path, options: ReadOptions) -> Path | None:
    """Return the config file of the catalog at `path`, which is read with `options`, or None."""
    if options.config:
        return Path(options.config)
    default_path = path.parent / CONFIG_NAME
    return default_path if default_path.is_file() else None


def _load_config(path: Path, options: ReadOptions) -> _Config:
    config_path = find_config_path(path, options)
    if config_path is None:
        return _Config()
    try:
        config = msgspec.toml.decode(config_path.read_text("utf-8-sig"), type=_Config)
    except OSError as error:
        raise CatalogError(f"{config_path}: {error.strerror}") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise CatalogError(f"{config_path}: {error}") from error
    paths = {key: getattr(config, key) for key in ("sales", "inventory", "enrichment", "lexicon", "weights", "pages")}
    return structs.replace(config, **{key: str(config_path.parent / name) for key, name in paths.items() if name})
