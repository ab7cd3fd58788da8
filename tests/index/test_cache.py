import os
import random
import resource
import subprocess
import sys

import numpy as np
import pytest

from floorwalker import FloorwalkerError, Shop
from floorwalker.catalog import read_catalog
from floorwalker.index import writer
from floorwalker.lexicon import load_lexicon
from floorwalker.paths import get_cache_directory


@pytest.fixture
def catalog(tmp_path, monkeypatch, kit_rows, write_rows):
    monkeypatch.setenv("FLOORWALKER_HOME", str(tmp_path / "home"))
    return write_rows(kit_rows[:50], tmp_path / "catalog.jsonl")


def start_index_command(*arguments, **settings):
    command = [sys.executable, "-m", "floorwalker", "index", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **settings)


def test_an_index_is_built_once_for_the_same_content(catalog, tmp_path):
    builds = []
    Shop.open(catalog)
    Shop.open(catalog.rename(tmp_path / "moved.jsonl"), progress=lambda *done: builds.append(done))
    assert not builds


def test_a_change_that_keeps_size_and_date_is_noticed(catalog):
    Shop.open(catalog)
    before = catalog.stat()
    catalog.write_text(catalog.read_text().replace("P0007", "Q0007"))
    os.utime(catalog, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Shop.open(catalog).product("Q0007")


@pytest.mark.parametrize("retained_share", [0, 0.5])
def test_a_corrupt_index_is_rebuilt(catalog, retained_share):
    name = Shop.open(catalog).index.name
    path = get_cache_directory() / f"{name}.arrays"
    data = path.read_bytes()
    path.unlink()
    path.write_bytes(data[: int(len(data) * retained_share)])
    assert Shop.open(catalog).product("P0007")


def test_two_builds_at_once_both_succeed(catalog, tmp_path):
    builds = [start_index_command(catalog, "--to", tmp_path / "index") for _ in range(2)]
    assert [process.communicate()[1] for process in builds] == ["", ""]
    assert Shop.open(tmp_path / "index").index.statistics.product_count == 50


def test_a_full_disk_leaves_the_last_good_index(catalog, tmp_path, kit_rows, write_rows):
    Shop.open(catalog).save(tmp_path / "index")
    write_rows(kit_rows, catalog)
    limited = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))  # noqa: E731
    process = start_index_command(catalog, "--to", tmp_path / "index", preexec_fn=limited)
    error = process.communicate()[1]
    assert (process.returncode, error.count("\n")) == (1, 1)
    assert "could not be written" in error
    assert Shop.open(tmp_path / "index").index.statistics.product_count == 50
    assert not list(get_cache_directory().glob("*.part"))


def test_a_directory_without_an_index_is_refused(tmp_path):
    with pytest.raises(FloorwalkerError, match="holds no index"):
        Shop.open(tmp_path)


def test_the_order_of_rows_changes_no_byte(kit_catalog, monkeypatch):
    monkeypatch.setattr(writer, "BATCH_SIZE", 150)
    products, lexicon = read_catalog(kit_catalog).products, load_lexicon()
    arrays = writer.build_arrays(writer.pack_products(products), lexicon)
    shuffled = writer.build_arrays(writer.pack_products(random.Random(1).sample(products, len(products))), lexicon)
    for name, array in arrays.items():
        np.testing.assert_array_equal(array, shuffled[name], name)


def test_a_directory_is_refused_once_its_sale_has_ended(catalog, tmp_path):
    shop = Shop.open(catalog)
    shop.index.arrays["expires"] = np.array([1.0])
    shop.save(tmp_path / "index")
    with pytest.raises(FloorwalkerError, match="dated sale"):
        Shop.open(tmp_path / "index")
