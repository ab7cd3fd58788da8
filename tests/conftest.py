import json
import random

import pytest

from floorwalker import Shop
from floorwalker.index import EmbeddedIndex
from floorwalker.index.writer import build_arrays, pack_products
from floorwalker.lexicon import load_lexicon


@pytest.fixture(scope="session", autouse=True)
def scratch_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLOORWALKER_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("FLOORWALKER_LLM_URL", raising=False)
        yield


@pytest.fixture(scope="session")
def shop_of(scratch_home):
    lexicon = load_lexicon()
    return lambda products: Shop(EmbeddedIndex(build_arrays(pack_products(products), lexicon)), lexicon)


@pytest.fixture(scope="session")
def kit_rows():
    """400 listings in the TechJam format, many of which share clues."""
    rng = random.Random(3)
    lines = [
        "Machine wash", "Imported", "Zip closure; two pockets", "Care: hand wash only", "Relaxed fit through the body",
        "Made for hiking in wet weather and for long days outdoors", "100% Cotton", "Soft wool lining",
        "Sizes run small",
        "Ribbed cuffs and a ribbed hem keep the draught out", "Reflective trim",
    ]  # fmt: skip
    rows, colors = [], ["Black", "Green", "Olive", ""]
    for number in range(400):
        audience, product_type = (
            rng.choice(["Men", "Women"]),
            rng.choice(["Jackets", "Sweaters", "Boots"]),
        )
        rows.append({
            "parent_asin": f"P{number:04}",
            "title": f"{rng.choice(['Fell', 'Moor', 'Tarn'])} {rng.choice(colors)} {product_type[:-1]}",
            "features": rng.sample(lines, rng.randint(0, 4)),
            "description": [],
            "price": rng.choice([None, 19.5, 42.0, 88.0]),
            "categories": ["Clothing, Shoes & Jewelry", audience, "Clothing", product_type],
            "details": {"Department": audience.lower()} if number % 3 else {},
            "average_rating": 4.2,
            "rating_number": int(rng.paretovariate(0.8)),
            "store": rng.choice(["Ashgrove", "Brackenfold", None]),
        })  # fmt: skip
    return rows


@pytest.fixture(scope="session")
def write_rows(tmp_path_factory):
    def write_jsonl(rows, path=None):
        path = path or tmp_path_factory.mktemp("catalog") / "catalog.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write_jsonl


@pytest.fixture(scope="session")
def kit_catalog(kit_rows, write_rows):
    return write_rows(kit_rows)
