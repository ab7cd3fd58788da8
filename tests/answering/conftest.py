import pytest

from floorwalker import Shop
from floorwalker.answering import Question
from floorwalker.catalog import Product, Variant


def build_variants(sold_out=(), **fields):
    return [
        Variant(options={"Size": size, "Color": color}, in_stock=(size, color) not in sold_out, **fields)
        for color in ("Navy", "Red")
        for size in ("S", "M", "L")
    ]


PRODUCTS = [
    Product(
        "tarn",
        "Tarn Shell Jacket",
        build_variants([("M", "Red"), ("L", "Red")], price=120, full_price=150),
        brand="Alder",
        features=["Waterproof: 15,000 mm", "Machine washable", "Weight: 410 g", "Two zipped hand pockets"],
        description=["A shell for long days on the hill.", "S: chest 34-36 in", "M: chest 38-40 in"],
        attributes={"Hood": "No"},
        rating=4.5,
        currency="USD",
        url="https://shop.example/tarn",
    ),
    Product(
        "moor",
        "Moor Down Parka",
        build_variants(price=210, is_stock_known=False),
        brand="Birch",
        features=["Weight: 2.1 lb", "700 fill power goose down", "Faux leather trim"],
        currency="USD",
    ),
    Product("lamp", "Glow Lantern", [Variant(price=30)], features=["Runs for 12 hours on a charge"], currency="USD"),
]


@pytest.fixture(scope="session")
def outdoor_shop(shop_of):
    return shop_of(PRODUCTS)


@pytest.fixture(scope="session")
def ask_product(outdoor_shop):
    def answer_question(product_id, text, constraints=()):
        product = outdoor_shop.product(product_id)
        return outdoor_shop.manager.answerer.answer_product_question(Question(text), product, constraints)

    return answer_question


@pytest.fixture
def catalog_file(tmp_path):
    path = tmp_path / "products.csv"
    path.write_text("id,title,price\n1,Wool Hat,20\n2,Rain Boots,60\n")
    return path


@pytest.fixture
def open_pages(tmp_path, catalog_file):
    """Opens a shop whose pages directory has `files`, a mapping from name to text or bytes."""

    def open_shop(files, **arguments):
        for name, content in files.items():
            (path := tmp_path / "pages" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Shop.open(catalog_file, pages=tmp_path / "pages", **arguments)

    return open_shop
