import json
from random import Random

import pytest

from floorwalker.cli import main
from floorwalker.evaluation.experiment import EvaluationCatalog

PRODUCT_TYPES = ("Jacket", "Sweater", "Scarf", "Boots", "Backpack")
COLORS = ("Red", "Green", "Black", "Blue", "Yellow")
MATERIALS = ("wool", "leather", "cotton", "nylon")
EXTRAS = ("Reflective trim for dark winter roads at night", "Hidden pocket", "Washable; dries fast", "Padded")


def make_listing(number, random):
    product_type, color, material = random.choice(PRODUCT_TYPES), random.choice(COLORS), random.choice(MATERIALS)
    return {
        "parent_asin": f"P{number}",
        "title": f"{random.choice(['Harbour', 'Summit', 'Meadow'])} {color} {product_type}",
        "features": [f"Made of {material}", *random.sample(EXTRAS, 2)],
        "description": [],
        "price": random.choice([19.5, 35.0, 60.0, 120.0, 240.0]),
        "categories": ["Outdoors", product_type],
        "details": {"Color": color, "Material": material},
        "average_rating": 4.2,
        "rating_number": int(random.paretovariate(0.7)),
        "store": random.choice(["Northwick", "Fellside", "Tarnby"]),
    }


def make_card(listing):
    details = listing["details"]
    return {
        "target": listing["parent_asin"],
        "kind": "buying",
        "opening": f"I need a {listing['categories'][-1].lower()}",
        "answers": [
            ["color", f"{details['Color'].lower()} please"],
            ["material", f"something in {details['Material']}"],
            ["brand", f"I like {listing['store']}"],
        ],
    }


@pytest.fixture(scope="package")
def write_jsonl(tmp_path_factory):
    def write_jsonl(name, records):
        path = tmp_path_factory.mktemp("evaluation") / name
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return write_jsonl


@pytest.fixture(scope="package")
def listings():
    random = Random(0)
    return [make_listing(number, random) for number in range(300)]


@pytest.fixture(scope="package")
def catalog(write_jsonl, listings):
    return write_jsonl("catalog.jsonl", listings)


@pytest.fixture(scope="package")
def cards(write_jsonl, listings):
    return write_jsonl("cards.jsonl", map(make_card, listings[:70]))


@pytest.fixture(scope="package")
def evaluation_catalog(catalog):
    return EvaluationCatalog(catalog)


@pytest.fixture
def run_cli(capsys):
    """Run a command, and return what it printed."""

    def run_command(*arguments):
        assert main(list(map(str, arguments))) == 0, capsys.readouterr().err
        return capsys.readouterr().out

    return run_command


@pytest.fixture
def run_cli_json(run_cli):
    return lambda *arguments: json.loads(run_cli(*arguments, "--json"))


@pytest.fixture
def run_failing_cli(capsys):
    """Run a command that must fail, and return its one line of error."""

    def run_command(*arguments):
        assert main(list(map(str, arguments))) == 1
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run_command
