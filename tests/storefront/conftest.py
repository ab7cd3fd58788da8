import pytest

from floorwalker.catalog import Product, Variant


def build_product(title, brand, category, price, *, in_stock=True, **fields):
    variants = [Variant(price=price, in_stock=in_stock)]
    return Product(title.lower().replace(" ", "-"), title, variants, brand, [category], **fields)


@pytest.fixture(scope="package")
def products():
    return [
        build_product("Glacier Ski Goggles", "Optiq", "Goggles", 90, popularity=50, attributes={"Weight": "120 g"}),
        build_product("Aurora Ski Goggles", "Optiq", "Goggles", 140, attributes={"Weight": "0.15 kg"}),
        build_product("Ridge Beanie", "Knitwell", "Beanies", 20, description=["Fits under goggles."]),
        build_product("Merino Beanie", "Knitwell", "Beanies", 30, features=["Made of wool"]),
        build_product("Powder Snowboard", "No Limits", "Snowboards", 400, family="powder"),
        build_product("Powder Snowboard Wide", "No Limits", "Snowboards", 400, family="powder"),
        build_product("Powder Pro Snowboard", "No Limits", "Snowboards", 450),
        build_product("Park Snowboard", "Halfpipe", "Snowboards", 150),
        build_product("Rail Snowboard", "Halfpipe", "Snowboards", 420, in_stock=False),
        build_product("Lock Snowboard Bindings", "Halfpipe", "Snowboard Bindings", 180),
        build_product("Grip Snowboard Boots", "Halfpipe", "Snowboard Boots", 220),
        build_product("Men's Storm Jacket", "Fellside", "Jackets", 200, attributes={"Temperature": "-15 °C"}),
        build_product("Men's Shell Jacket", "Fellside", "Jackets", 180, attributes={"Temperature": "-5 °C"}),
        build_product("Women's Storm Jacket", "Fellside", "Jackets", 200, attributes={"Temperature": "5 °C"}),
        build_product("Insulated Winter Gloves", "Fellside", "Gloves", 45),
        build_product("Zephyr Avalanche Shovel", "Zenith", "Shovels", 60, in_stock=False),
        build_product("Crème Brûlée Lip Balm", "Élan", "Help & Care", 5, tags=["clearance"]),
    ]


@pytest.fixture(scope="package")
def shop(shop_of, products):
    return shop_of(products)
