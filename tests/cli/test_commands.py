import hashlib
import http.server
import io
import json
import subprocess
import sys
import threading
from functools import partial
from importlib.metadata import version

import pytest

from floorwalker.cli import main


@pytest.fixture
def export(tmp_path):
    path = tmp_path / "products.csv"
    path.write_text("Title,Price,Colour,Cost\nRain Hat,12,Red,3.17\n[bold]Sun Hat,15,Blue,4.19\n")
    return str(path)


def test_ask_prints_the_last_reply_as_json(export, capsys):
    assert main(["ask", export, "a hat", "blue", "--json"]) == 0
    reply = json.loads(capsys.readouterr().out)
    assert [wish["label"] for wish in reply["wishes"]] == ["hat", "blue"]
    assert (reply["products"][0]["price"], reply["products"][0]["exact"]) == (15, True)


def test_chat_holds_a_conversation(export):
    command = [sys.executable, "-m", "floorwalker", "chat", export]
    output = subprocess.run(command, input="a hat\nred\nquit\n", capture_output=True, text=True, check=True).stdout
    assert "I found 1 match" in output
    assert "Looking for: hat · red" in output
    assert "[bold]Sun Hat" in output


def test_chat_accepts_product_by_list_number(export):
    command = [sys.executable, "-m", "floorwalker", "chat", str(export)]
    output = subprocess.run(command, input="a hat\n#1\n", capture_output=True, text=True, check=True).stdout
    assert "Good choice" in output


def test_chat_does_not_repeat_the_products_after_an_answer(export, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("a red hat\nhow much is it?\n"))
    assert main(["chat", export]) == 0
    _, results, answer, _ = capsys.readouterr().out.split("\n> ")
    assert "Sun Hat" in results
    assert answer.splitlines() == ["Rain Hat: it costs 12."]


def test_prices_are_printed_in_the_language_of_the_reply(export, capsys):
    main(["ask", export, "--currency", "EUR", "Ich suche einen roten Hut"])
    assert "12\xa0€" in capsys.readouterr().out


def test_control_characters_are_not_printed(kit_rows, write_rows, capsys):
    main(["ask", str(write_rows([kit_rows[0] | {"title": "Boot \x1b]0;owned\x07"}])), "boot \x1b[2J"])
    assert "\x1b" not in capsys.readouterr().out


def test_output_in_a_legacy_encoding_replaces_missing_characters(export, monkeypatch):
    monkeypatch.setattr(sys, "stdout", stdout := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    assert main(["inspect", export]) == 0
    assert b"Title ? title" in stdout.buffer.getvalue()


def test_inspect_says_what_stays_private(export, capsys):
    main(["inspect", export, "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (report["products"], report["variants"], report["ignored"]) == (2, 2, ["Cost"])
    assert sorted(report["attributes"]["color"]) == ["Blue", "Red"]


@pytest.mark.parametrize("content", [None, b"", b"\x89PNG\r\n\x1a\n\0\0"])
@pytest.mark.parametrize("command", ["ask", "inspect", "index"])
def test_bad_input_gets_one_line_that_names_the_file(tmp_path, capsys, command, content):
    path = tmp_path / "broken.csv"
    if content is not None:
        path.write_bytes(content)
    assert main([command, str(path), *["hat"] * (command == "ask")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "broken.csv" in line


def test_download_checks_the_checksum(kit_catalog, tmp_path):
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=kit_catalog.parent)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, target = f"http://127.0.0.1:{server.server_port}/{kit_catalog.name}", tmp_path / "got.jsonl"
        command = ["download", "techjam", "--url", url, "--to", str(target)]
        assert main(command) == 1
        assert not target.exists()
        assert main([*command, "--sha256", hashlib.sha256(kit_catalog.read_bytes()).hexdigest()]) == 0
        server.shutdown()
    assert target.read_bytes() == kit_catalog.read_bytes()


def test_the_version_is_printed(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"floorwalker {version('floorwalker')}\n"


def test_inspect_refuses_index_directory(tmp_path, capsys):
    assert main(["inspect", str(tmp_path)]) == 1
    assert "expects an export file" in capsys.readouterr().err


def test_a_choice_is_shown_alone(export, capsys):
    main(["ask", export, "a red hat", "I'll take the first one"])
    output = capsys.readouterr().out
    assert "Rain Hat" in output and "Sun Hat" not in output
