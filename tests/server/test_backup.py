"""`floorwalker backup` and `restore`, beside running services."""

import threading
import zipfile

import pytest

from floorwalker.application.errors import NotFoundError
from floorwalker.application.schemas import Change, NewPurchase
from floorwalker.cli import main
from floorwalker.events import read_events
from floorwalker.merchandising import Rule

HIDE = Rule("hide", products=["red-wool-boots"])


@pytest.fixture
def run_command(tmp_path, monkeypatch):
    monkeypatch.delenv("FLOORWALKER_STORE", raising=False)

    def run_on_data(command, *arguments, data="data", store=None, shop_directory="shop"):
        paths = [tmp_path / shop_directory / "products.csv", tmp_path / "backup.zip", "--data", tmp_path / data]
        return main([command, *map(str, paths), *(["--store", store] if store else []), *arguments])

    return run_on_data


def populate_service(service, shopper_token):
    id_ = service.start(shopper_token=shopper_token).id
    service.turn(id_, "say", "boots in size 9")
    service.record_purchase(NewPurchase(order="1", product="red-wool-dress", conversation=id_))
    service.apply_changes([Change(product="black-wool-boots", price=1)])
    service.rules.store_rule("a", HIDE)
    return id_


@pytest.mark.parametrize("is_source_remote", [False, True])
def test_backup_moves_between_stores_into_a_running_service(
    make_service, run_command, sign_token, tmp_path, valkey, is_source_remote
):
    source_url, target_url = (valkey.url, None) if is_source_remote else (None, valkey.url)
    source, target = make_service(store=source_url), make_service(store=target_url, data=str(tmp_path / "new"))
    id_ = populate_service(source, sign_token())
    assert target.shop.search("boots").total == 12
    assert run_command("backup", store=source_url) == 0
    for _ in range(2):
        assert run_command("restore", data="new", store=target_url) == 0
    assert list(read_events(tmp_path / "new")) == list(read_events(tmp_path / "data"))
    assert target.get_transcript(id_) == source.get_transcript(id_)
    assert target.start(shopper_token=sign_token()).wishes == source.start(shopper_token=sign_token()).wishes != []
    assert (target.shop.search("boots").total, target.shop.search("boots under $2").total) == (11, 1)
    expiries = [{key: expires for key, _, expires in each.store.scan_entries()} for each in (source, target)]
    assert expiries[1][f"conversation:{id_}"] == pytest.approx(expiries[0][f"conversation:{id_}"], abs=60)
    assert (tmp_path / "backup.zip").stat().st_mode & 0o077 == 0


def test_restore_replaces_newer_rules_only_on_request(make_service, run_command, sign_token, store_url, capsys):
    service = make_service(store=store_url)
    id_ = populate_service(service, sign_token())
    run_command("backup", store=store_url)
    service.rules.store_rule("b", Rule("hide", products=["blue-wool-boots"]))
    service.turn(id_, "say", "wool")
    assert run_command("restore", store=store_url) == 1
    assert "the merchant rules" in capsys.readouterr().err
    assert service.shop.search("boots").total == 10
    assert run_command("restore", "--replace", store=store_url) == 0
    assert service.shop.search("boots").total == 11
    assert len(service.get_transcript(id_).history) == 2


def test_restore_does_not_bring_back_deleted_data(service, run_command, sign_token, tmp_path):
    ids = [populate_service(service, sign_token()), populate_service(service, None)]
    run_command("backup")
    service.delete_shopper("ann")
    service.delete_conversation(ids[1])
    assert run_command("restore") == 0
    assert not list(read_events(tmp_path / "data"))
    assert not service.start(shopper_token=sign_token()).wishes
    for id_ in ids:
        with pytest.raises(NotFoundError):
            service.get_transcript(id_)


def test_newer_export_supersedes_a_restored_override(make_service, open_shop, run_command, tmp_path):
    populate_service(make_service(), None)
    run_command("backup")
    target = make_service(open_shop(lambda rows: [[*row[:-1], 77] for row in rows]), data=str(tmp_path / "new"))
    target.search("boots")
    run_command("restore", data="new")
    assert target.shop.product("black-wool-boots").variants[0].price == 77


def test_backup_during_turns_holds_every_earlier_turn(service, run_command, make_service, tmp_path):
    ids, is_done = [populate_service(service, None)], threading.Event()

    def take_turns():
        while not is_done.is_set():
            service.turn(id_ := service.start().id, "say", "dress")
            ids.append(id_)

    thread = threading.Thread(target=take_turns)
    thread.start()
    try:
        for _ in range(3):
            acknowledged = list(ids)
            assert run_command("backup") == 0
    finally:
        is_done.set()
        thread.join()
    assert run_command("restore", data="new") == 0
    target = make_service(data=str(tmp_path / "new"))
    assert all(target.get_transcript(id_).history and target.events.read_conversation(id_) for id_ in acknowledged)


def test_config_lexicon_and_pages_are_restored_beside_the_catalog(service, run_command, tmp_path):
    files = {"floorwalker.toml": 'lexicon = "words.toml"\npages = "pages"', "words.toml": "", "pages/a/faq.md": "# A"}
    files |= {"floorwalker.toml": f'{files["floorwalker.toml"]}\nenrichment = "inferred.csv"', "inferred.csv": "id"}
    for name, text in (files | {"products.csv": ""}).items():
        (tmp_path / "shop" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "shop" / name).write_text(text)
    assert run_command("backup") == run_command("restore", shop_directory="other") == 0
    assert {name: (tmp_path / "other" / name).read_text() for name in files} == files
    (tmp_path / "other/words.toml").write_text("# edited")
    assert run_command("restore", shop_directory="other") == 1
    assert (tmp_path / "other/words.toml").read_text() == "# edited"


def test_bad_archive_is_refused_before_anything_is_written(service, run_command, tmp_path, capsys):
    populate_service(service, None)
    run_command("backup")
    path = tmp_path / "backup.zip"
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for changed, cause in [
        ({"backup.json": '{"version": 2}'}, "newer Floorwalker"),
        ({"events.jsonl": members["events.jsonl"][:-9]}, "An event is not"),
        ({"records.jsonl": members["records.jsonl"][:-9]}, "damaged"),
        ({"files/../outside.txt": ""}, "outside"),
    ]:
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in (members | changed).items():
                archive.writestr(name, content)
        assert run_command("restore", data="new") == 1
        assert cause in capsys.readouterr().err
    path.write_text("id,title")
    assert run_command("restore", data="new") == run_command("backup") == run_command("backup", data="new") == 1
    assert path.read_text() == "id,title"
    assert not (tmp_path / "new").exists()
