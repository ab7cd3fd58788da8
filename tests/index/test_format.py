"""The index format number and the cache key."""

import tomllib
from pathlib import Path

import msgspec
import numpy as np
import pytest
import xxhash

import floorwalker
from floorwalker import FloorwalkerError, Shop
from floorwalker.catalog import Product, Report
from floorwalker.extraction import document_builder
from floorwalker.extraction.fields import DOC_VALUES_DTYPE
from floorwalker.index import CatalogStatistics
from floorwalker.index import format as index_format
from floorwalker.index.opensearch import mappings
from floorwalker.index.opensearch.documents import CandidateRecord, encode_documents
from floorwalker.index.writer import build_arrays, pack_products
from floorwalker.lexicon import Attribute, Lexicon, loader
from floorwalker.taxonomy.need_model import NEED_MODEL_PATH
from floorwalker.version import INDEX_FORMAT_VERSION, PACKAGE_VERSION

PACKAGE = Path(floorwalker.__file__).parent
# Add an entry for each new number; never edit one.
FINGERPRINTS = {
    1: "acaeb2af9b1065a2",
    2: "b1d94a5fd5cd6fe2",
    3: "67632335a59483f6",
    4: "930a70adff702f30",
    5: "a28ad57d6fab23fe",
    6: "a28ad57d6fab23fe",
    7: "d154de22663b6bd0",
    8: "b4adc7d43b594faf",
}
LEXICON = """
asides = ["wear it with"]
[attributes.color.values]
Blue = { listed = ["blue"] }
Navy = { listed = ["navy"], parent = "Blue" }
"""
TEXT = (
    'Zenta 11 Pro, R9+ & C++ 5,5 mm. 24 x 200 ml, 8 x 10 ft, 1 1/2", pack of 6. Not gluten free. Wire-free, no hood. '
    "Vitamin A. Wear it with navy kites. Spieß 緑茶 striped batteries II"
)


def test_the_format_number_changes_with_the_bytes(products, tmp_path, monkeypatch):
    """Models and the shipped lexicon are left out: the cache key covers them, and floats differ between machines."""
    monkeypatch.setattr(document_builder, "extract_types", lambda *_: (np.zeros(0, np.uint64),) * 2)
    (tmp_path / "lexicon.toml").write_text(LEXICON)
    lexicon = loader._merge_files([loader._parse_file(tmp_path / "lexicon.toml")], "")
    sample = [msgspec.structs.replace(products[0], description=[TEXT]), *products[1:150]]
    arrays = build_arrays(pack_products(sample), lexicon)
    batch = document_builder.build_documents(sample, lexicon)
    documents = list(encode_documents(sample, batch, batch.facets.value_indices))
    # These depend on the taxonomy's data, or on logarithms.
    exact = {name: array for name, array in arrays.items() if not name.startswith(("static_", "statistics", "labels"))}
    content = [
        {name: (array.dtype.str, array.tobytes()) for name, array in exact.items()},
        sorted(arrays),
        str(DOC_VALUES_DTYPE),
        [document | {"static_features": list(document["static_features"])} for document in documents],
        mappings.PRODUCT_MAPPINGS,
        mappings.WORD_MAPPINGS,
        [each.__struct_fields__ for each in (Product, Report, CatalogStatistics, CandidateRecord, Lexicon, Attribute)],
    ]
    fingerprint = xxhash.xxh3_64_hexdigest(msgspec.msgpack.encode(content, order="deterministic"))
    assert FINGERPRINTS.get(INDEX_FORMAT_VERSION) == fingerprint, (
        "increase INDEX_FORMAT_VERSION and add its fingerprint"
    )


def test_the_key_covers_every_data_file_of_the_indexing_packages():
    packages = ("text", "catalog", "taxonomy", "embeddings", "extraction", "index")
    files = [path for name in packages for path in (PACKAGE / name).rglob("*.*") if "transformer" not in path.parts]
    files += [*PACKAGE.glob("locales/**/locale.toml"), *PACKAGE.glob("locales/*/type_names.txt")]
    assert {path for path in files if path.suffix not in (".py", ".pyc") and path != NEED_MODEL_PATH} <= set(
        index_format.list_data_files()
    )


def test_the_package_version_is_that_of_the_project():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["version"] == PACKAGE_VERSION


@pytest.mark.parametrize(
    ("name", "value"), [("INDEX_FORMAT_VERSION", 0), ("PACKAGE_VERSION", "0"), ("_DATA_PATTERNS", ["taxonomy/data/*"])]
)
def test_another_format_is_rebuilt_or_refused(tmp_path, monkeypatch, request, name, value):
    (catalog := tmp_path / "shop.csv").write_text("id,title,price\nmug,Enamel Mug,9\n")
    shop = Shop.open(catalog)
    shop.save(tmp_path / "index")
    monkeypatch.setattr(index_format, name, value)
    index_format.get_format_key.cache_clear()
    request.addfinalizer(index_format.get_format_key.cache_clear)
    assert Shop.open(catalog).index.name != shop.index.name
    with pytest.raises(FloorwalkerError, match="another version"):
        Shop.open(tmp_path / "index")
