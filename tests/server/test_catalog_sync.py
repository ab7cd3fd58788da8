import subprocess
import sys
import threading
import time
import weakref
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from floorwalker import ReadOptions, Shop
from floorwalker.application.catalog_sync import watcher as watcher_module
from floorwalker.application.catalog_sync.index_job import publish_export
from floorwalker.application.catalog_sync.reloader import IndexReloader
from floorwalker.application.catalog_sync.source import Source
from floorwalker.application.catalog_sync.watcher import ERROR_FILE, CatalogWatcher
from floorwalker.application.schemas import Change
from floorwalker.errors import CatalogError
from floorwalker.server import Settings


@pytest.fixture(autouse=True)
def environment(base_directory, monkeypatch):
    monkeypatch.setenv("FLOORWALKER_HOME", str(base_directory))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(watcher_module, "_DEBOUNCE_SECONDS", 0)
    monkeypatch.setattr(watcher_module, "_MIN_RETRY_SECONDS", 0)


@pytest.fixture
def catalog(write_catalog, tmp_path):
    return write_catalog(tmp_path / "products.csv")


@pytest.fixture
def start_watcher(tmp_path):
    def create_watcher(source):
        watcher = CatalogWatcher(source, tmp_path / "data")
        watcher.build_initial_index()
        return watcher

    return create_watcher


def get_served_state(watcher):
    """Return the served product count and the reported error."""
    directory = watcher.index_directory
    return Shop.open(directory).index.statistics.product_count, (directory / ERROR_FILE).read_text()


def keep_lines(data, line_count):
    return b"".join(data.splitlines(keepends=True)[:line_count])


def blank_last_column(data):
    header, *rows = data.splitlines()
    return b"\n".join([header, *(row.rpartition(b",")[0] + b"," for row in rows), b""])


DAMAGES = {
    "empty": lambda data: b"",
    "an error page": lambda data: b"<html>Service unavailable</html>",
    "half of the rows": lambda data: keep_lines(data, 55),
    "cut inside the last price": lambda data: data[:-3],
    "cut at the end of a row": lambda data: keep_lines(data, 97),
    "changed, and cut at the end of a row": lambda data: keep_lines(data.replace(b",55", b",56"), 99),
    "stock column renamed": lambda data: data.replace(b"Variant Inventory Qty", b"Lagerwert X"),
    "status column renamed": lambda data: data.replace(b"Published", b"Freigabe X"),
    "prices blank": blank_last_column,
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_export_does_not_replace_the_served_index(catalog, tmp_path, damage):
    source, directory = Source(str(catalog)), tmp_path / "index"
    publish_export(source, directory)
    index_name = Shop.open(directory).index.name
    catalog.write_bytes(DAMAGES[damage](catalog.read_bytes()))
    for _ in range(2):
        with pytest.raises(CatalogError):
            publish_export(source, directory)
    assert Shop.open(directory).index.name == index_name


@pytest.mark.parametrize(
    "damaged", ["id,title,price,xq7\na,Hat,5,0\nb,Cap,6,2\n", "id,title,price,stock\na,Hat,,0\nb,Cap,,2\n"]
)
def test_a_very_small_export_is_checked_too(tmp_path, damaged):
    path, directory = tmp_path / "small.csv", tmp_path / "index"
    path.write_text("id,title,price,stock\na,Hat,5,0\nb,Cap,6,2\n")
    publish_export(Source(str(path)), directory)
    path.write_text(damaged)
    with pytest.raises(CatalogError):
        publish_export(Source(str(path)), directory)


@pytest.mark.parametrize(
    ("edit", "product_count"),
    [
        (lambda rows: rows[:-6], 34),
        (lambda rows: rows[15:], 31),
        (lambda rows: rows[:-15] + [[*row[:5], "false", *row[6:]] for row in rows[-15:]], 31),
        (lambda rows: [[*row[:-2], 0, row[-1]] for row in rows], 36),
    ],
    ids=["last two deleted", "first five deleted", "last five unpublished", "all sold out"],
)
def test_an_ordinary_change_is_accepted(catalog, write_catalog, tmp_path, edit, product_count):
    for rows in (list, edit):
        publish_export(Source(str(write_catalog(catalog, rows))), tmp_path / "index")
    assert Shop.open(tmp_path / "index").index.statistics.product_count == product_count


def test_a_second_export_with_the_same_ending_confirms_a_deletion(catalog, write_catalog, tmp_path):
    source, directory = Source(str(catalog)), tmp_path / "index"
    publish_export(source, directory)
    write_catalog(catalog, lambda rows: rows[:-12])
    with pytest.raises(CatalogError, match="truncated"):
        publish_export(source, directory)
    write_catalog(catalog, lambda rows: rows[1:-12])
    publish_export(source, directory)
    assert Shop.open(directory).index.statistics.product_count == 32


def test_a_smaller_export_can_be_allowed_and_an_index_directory_served(catalog, write_catalog, tmp_path):
    for edit in (list, lambda rows: rows[:9]):
        publish_export(Source(str(write_catalog(catalog, edit)), max_shrink=1), tmp_path / "index")
    publish_export(Source(str(tmp_path / "index")), tmp_path / "copy")
    assert Shop.open(tmp_path / "copy").index.statistics.product_count == 3


def test_other_read_options_do_not_bypass_the_checks(catalog, write_catalog, tmp_path):
    publish_export(Source(str(catalog)), tmp_path / "index-one")
    write_catalog(catalog, lambda rows: rows[:9])
    with pytest.raises(CatalogError, match="max-shrink"):
        publish_export(Source(str(catalog)), tmp_path / "index-two")


@pytest.mark.skipif(sys.platform != "linux", reason="file leases are a Linux feature")
def test_a_file_is_not_indexed_until_its_writer_closes_it(catalog, start_watcher):
    watcher, lines = start_watcher(Source(str(catalog))), catalog.read_bytes().splitlines(keepends=True)
    with catalog.open("wb", buffering=0) as file:
        file.writelines([lines[0], *lines[4:-3]])  # would pass every check
        watcher.check_catalog()
        assert get_served_state(watcher) == (36, f"{catalog} is still open for writing.")
        file.writelines(lines[-3:])
    watcher.check_catalog()
    assert get_served_state(watcher) == (35, "")


def test_a_killed_index_job_is_retried(catalog, write_catalog, start_watcher, monkeypatch):
    watcher, communicate = start_watcher(Source(str(catalog))), subprocess.Popen.communicate
    write_catalog(catalog, lambda rows: rows[3:])
    with monkeypatch.context() as patch:
        patch.setattr(subprocess.Popen, "communicate", lambda process, job: process.kill() or communicate(process, job))
        watcher.check_catalog()
    product_count, error_message = get_served_state(watcher)
    assert product_count == 36 and "status -9" in error_message
    watcher.check_catalog()
    assert get_served_state(watcher) == (35, "")


@pytest.mark.parametrize("restarts", [False, True])
def test_a_sale_ends_while_the_newest_export_is_refused(tmp_path, start_watcher, wait_until, restarts):
    path, end_time = tmp_path / "products.csv", int(time.time()) + 4
    sale_end = datetime.fromtimestamp(end_time, UTC).isoformat()
    path.write_text(f"id,title,tarif,sale price,sale end\nboot,Boot,10,5,{sale_end}\n")
    (tmp_path / "floorwalker.toml").write_text('sales = "sold.csv"\n[columns]\nprice = "tarif"\n')
    (tmp_path / "sold.csv").write_text("id,units\nboot,7\n")
    source = Source(str(path), ReadOptions(currency="EUR"))
    watcher = start_watcher(source)
    if (watcher.index_directory / "export.json").stat().st_mtime > end_time - 0.5:
        pytest.skip("indexing took longer than the sale")
    for name in ("products.csv", "floorwalker.toml", "sold.csv"):
        (tmp_path / name).write_text("")
    watcher.check_catalog()
    wait_until(lambda: time.time() > end_time)
    if restarts:
        watcher = start_watcher(source)
    else:
        watcher.check_catalog()
    product = Shop.open(watcher.index_directory).product("boot")
    assert (product.variants[0].price, product.currency, product.popularity) == (10, "EUR", 7)
    assert get_served_state(watcher)[1].startswith(str(path))


class FeedHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(self.server.status)
        self.send_header("Content-Length", len(self.server.body) + self.server.missing_bytes)
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


def test_a_feed_is_refreshed_and_does_not_undo_sold_out(catalog, write_catalog, start_watcher, tmp_path, exit_stack):
    feed = exit_stack.enter_context(HTTPServer(("127.0.0.1", 0), FeedHandler))
    feed.status, feed.missing_bytes, feed.body = 200, 0, catalog.read_bytes()
    threading.Thread(target=feed.serve_forever, args=[0.02]).start()
    exit_stack.callback(feed.shutdown)
    source = Source(f"http://127.0.0.1:{feed.server_port}/export?key=hunter2", is_feed=True, refresh_seconds=0)
    watcher = start_watcher(source)
    reloader = IndexReloader(watcher.index_directory, Settings(data=str(tmp_path / "data")))
    exit_stack.callback(reloader.service.close)
    reloader.service.apply_changes([Change("red-wool-dress", in_stock=False)])

    def refresh_feed():
        watcher.fetch_feed()
        watcher.check_catalog()
        return get_served_state(watcher)

    feed.body, feed.missing_bytes = write_catalog(catalog, lambda rows: rows[3:]).read_bytes(), 100
    product_count, error_message = refresh_feed()
    assert product_count == 36 and "feed" in error_message
    feed.missing_bytes = 0
    assert refresh_feed() == (35, "")
    reloader.reload_if_changed()
    assert reloader.service.get_status().products == 35
    assert not any(variant.in_stock for variant in reloader.service.shop.product("red-wool-dress").variants)
    feed.status = 403
    product_count, error_message = get_served_state(start_watcher(source))
    assert product_count == 35 and "403" in error_message
    assert not any(b"hunter2" in path.read_bytes() for path in (tmp_path / "data").rglob("*") if path.is_file())


def test_a_reload_frees_the_old_index_and_a_failed_one_is_reported(catalog, start_watcher, tmp_path, exit_stack):
    directory = start_watcher(Source(str(catalog))).index_directory
    reloader = IndexReloader(directory, Settings(data=str(tmp_path / "data")))
    service = reloader.service
    exit_stack.callback(service.close)
    service.apply_changes([Change("red-wool-dress", price=1)])
    service.search("red boots")
    old_index = weakref.ref(service.catalog_view.base.index)
    publish_export(Source(str(catalog)), directory)
    reloader.reload_if_changed()
    assert old_index() is None
    assert service.shop.product("red-wool-dress").variants[0].price == 1
    (tmp_path / "damaged").write_text("no index")
    (tmp_path / "damaged").replace(directory / "index.arrays")
    with pytest.raises(CatalogError):
        reloader.reload_if_changed()
    reloader.reload_if_changed()
    assert service.catalog_error and service.search("boots").products
