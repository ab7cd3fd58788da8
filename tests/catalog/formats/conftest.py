import pytest


@pytest.fixture
def read_offers(files):
    """Return a function from an export to each title's variants as "OPTIONS PRICE [was FULL_PRICE] [STOCK]"."""

    def describe_variant(variant):
        stock = "sold out" if not variant.in_stock else "" if variant.is_stock_known else "unknown"
        price = "none" if variant.price is None else f"{variant.price:g}"
        parts = ["/".join(variant.options.values()), price, variant.full_price and f"was {variant.full_price:g}", stock]
        return " ".join(filter(None, parts))

    return lambda export, **options: {
        product.title: [describe_variant(variant) for variant in product.variants]
        for product in files.read_catalog(export, **options).products
    }
