"""The product model. Every field is public: readers exclude confidential columns."""

from msgspec import Struct

SIZE, COLOR = "Size", "Color"  # readers give these two options these names, however the file spells them


class PriceChange(Struct, array_like=True, frozen=True, gc=False):
    """The prices of a variant from the start or the end of a dated sale."""

    time: float  # Unix time
    price: float | None
    full_price: float | None


class Variant(Struct, array_like=True, gc=False):
    """One purchasable combination of options."""

    id: str | None = None  # the shop's own id, for links and carts
    sku: str | None = None
    barcode: str | None = None
    options: dict[str, str] = {}
    price: float | None = None  # what the shopper pays today
    full_price: float | None = None  # only when it is above `price`
    in_stock: bool = True
    image: str | None = None
    url: str | None = None
    is_stock_known: bool = True  # if False, `in_stock` is True so that the variant is shown, but must not be claimed
    price_changes: tuple[PriceChange, ...] = ()  # those that were still to come when the file was read, in order


class Product(Struct, array_like=True, gc=False):
    """One published listing, as plain text. It has at least one variant."""

    id: str
    title: str
    variants: list[Variant]
    brand: str | None = None
    categories: list[str] = []  # one path, broadest first
    features: list[str] = []  # bullet points
    description: list[str] = []  # paragraphs
    attributes: dict[str, str] = {}
    tags: list[str] = []  # those that `ReadOptions.tags` lists, and words of the URL handle
    rating: float | None = None  # out of 5
    popularity: float = 0  # units sold, or else the number of ratings
    currency: str | None = None  # ISO 4217, only when the file names it
    url: str | None = None
    image: str | None = None
    family: str | None = None  # shared by color variants that are listed as separate products
    price_text: str | None = None  # the price as the listing writes it, which a shopper may quote
    product_type: str | None = None  # a type id that the owner has set, or "" for no type; None: classify it
    # From the enrichment file. They only rank, and are never shown or quoted.
    inferred_type: str = ""  # a name
    inferred_text: str = ""
