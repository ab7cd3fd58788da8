"""A small catalog, and a real OpenSearch: FLOORWALKER_TEST_OPENSEARCH=$(.ci/opensearch start) pytest tests/index"""

import os
from random import Random

import msgspec
import pytest

from floorwalker.catalog import Product, Variant
from floorwalker.index import EmbeddedIndex
from floorwalker.index.opensearch import open_index, publish_index
from floorwalker.index.opensearch.client import ClusterClient
from floorwalker.index.writer import build_arrays, pack_products
from floorwalker.lexicon import load_lexicon
from floorwalker.ranking import load_shipped_weights


def build_product(number, random):
    kind = random.choice(["Jacket", "Boots", "Backpack", "Sweater", "Scarf"])
    color, material = random.choice(["Red", "Navy", "Green", "Black"]), random.choice(["wool", "leather", "cotton"])
    price = random.choice([None, 19.99, 35.0, 60.0, 120.5, 240.0])
    variants = [
        Variant(
            sku=f"OUT-{number}-{size}",
            options={"Size": size},
            price=price and price + 5 * size_index,
            full_price=price and price * 2 if number % 7 == 0 else None,
            in_stock=random.random() < 0.7,
        )
        for size_index, size in enumerate(random.sample(["S", "M", "L"], random.randint(1, 3)))
    ]
    return Product(
        id=f"item/{number} é",
        title=f"{random.choice(['Harbour', 'Summit', 'Meadow'])} {color} {kind}",
        variants=variants,
        brand=random.choice(["Northwick", "Fellside", None]),
        categories=["Outdoors", kind],
        features=[f"Made of {material}", *random.sample(["Waterproof", "Reflective trim", "No hood"], number % 3)],
        description=[f"Holds {random.randint(5, 60)} litres."] if kind == "Backpack" else [],
        attributes={"Region": random.choice(["EU", "US"])},
        tags=["waterproof"] if number % 11 == 0 else [],
        rating=random.choice([None, 3.5, 4.2, 4.9]),
        popularity=random.choice([0, 3, 40, 2500]),
    )


@pytest.fixture(scope="session")
def products():
    random = Random(5)
    return [build_product(number, random) for number in range(400)]


@pytest.fixture(scope="session")
def lexicon():
    return load_lexicon(None)


@pytest.fixture(scope="session")
def embedded_index(products, lexicon):
    return EmbeddedIndex(build_arrays(pack_products(products), lexicon))


@pytest.fixture(scope="session")
def opensearch():
    """The URL of a running cluster."""
    if address := os.environ.get("FLOORWALKER_TEST_OPENSEARCH"):
        return address.rstrip("/")
    skip_or_fail = pytest.fail if os.environ.get("CI") else pytest.skip
    return skip_or_fail("FLOORWALKER_TEST_OPENSEARCH is not set; `.ci/opensearch start` prints a value for it")


@pytest.fixture(scope="session")
def make_url(opensearch):
    """Makes URLs of aliases that nothing else uses, and deletes their indexes afterwards."""
    prefix = f"test-{os.urandom(4).hex()}"
    yield lambda: f"{opensearch}/{prefix}-{os.urandom(4).hex()}"
    client = ClusterClient(f"{opensearch}/{prefix}")
    if names := client.send_request("GET", f"{prefix}-*/_alias"):
        client.send_request("DELETE", ",".join(names), timeout_seconds=60)


@pytest.fixture(scope="session")
def load_index(lexicon):
    weights = msgspec.msgpack.encode(load_shipped_weights())
    return lambda url, products, **settings: publish_index(url, products, lexicon, weights, **settings)


@pytest.fixture(scope="session")
def index_url(make_url, load_index, products):
    load_index(url := make_url(), products, shards=3)
    return url


@pytest.fixture(scope="session")
def remote_index(index_url):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLOORWALKER_OPENSEARCH_TIMEOUT", "30")  # a node that has just started is slow
        return open_index(index_url)[0]
