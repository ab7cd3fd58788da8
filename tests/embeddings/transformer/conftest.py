import csv
import os

import pytest

from floorwalker import Shop
from floorwalker.embeddings.transformer.encoder import Encoder
from floorwalker.errors import FloorwalkerError

LISTINGS = [
    ("kettle", "Stovetop Kettle", "Silver", 30, "Boils water for tea"),
    ("leash", "Braided Leash", "Green", 15, "For walking a dog"),
    ("violin", "Student Violin", "Brown", 140, "Comes with a bow and rosin"),
    ("tent", "Dome Tent", "Green", 99, "Sleeps two at the campsite"),
    ("drill", "Cordless Drill", "Yellow", 70, "Bores through timber and brick"),
    ("plain", "Crew Sweater", "Blue", 40, "Plain cotton"),
    ("woolly", "Alpine Sweater", "Blue", 40, "Wool, with a snowflake and ski lodge motif"),
    ("costly", "Alpine Sweater", "Blue", 400, "Cotton, with a snowflake and ski lodge motif"),
    ("red", "Alpine Sweater", "Red", 40, "Cotton, with a snowflake and ski lodge motif"),
]


@pytest.fixture(scope="session")
def encoder():
    try:
        return Encoder()
    except FloorwalkerError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture
def listings():
    return list(LISTINGS)


@pytest.fixture
def open_shop(encoder, listings, tmp_path, monkeypatch):
    """Opens `listings` as they now are, with a cache that starts empty."""
    monkeypatch.setenv("FLOORWALKER_HOME", str(tmp_path / "home"))

    def open_with(**options):
        with (tmp_path / "shop.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("id", "title", "color", "price", "description"), *listings])
        return Shop.open(tmp_path / "shop.csv", **{"semantic": True} | options)

    return open_with
