import csv
import io
import json
import shutil

import pytest

from floorwalker import ReadOptions, Shop
from floorwalker.catalog.enrichment import compute_checksum, is_edited
from floorwalker.cli import main
from floorwalker.errors import CatalogError

OUTPUTS = {
    "Weekend Jacket": {"type": "jacket", "attributes": ["wool", "=1+1"], "needs": ["motorcycle rally"]},
    "Camp Mug": {"type": "umbrella", "attributes": [], "needs": []},
}


@pytest.fixture
def directory(catalog, tmp_path, open_shop, model):
    def write_response(handler):
        title = json.loads(handler.body["messages"][-1]["content"])["title"]
        output = OUTPUTS.get(title, {"type": title.split()[-1], "attributes": [], "needs": ["spare time"]})
        is_refused = title in model.refused_titles
        handler.send_response(429 if is_refused else 200)
        handler.end_headers()
        handler.wfile.write(json.dumps({"choices": [{"message": {"content": json.dumps(output)}}]}).encode())

    open_shop()
    model.write_response, model.refused_titles = write_response, set()
    shutil.copy(catalog, tmp_path)
    return tmp_path


def run_enrich(directory, *arguments):
    return main(["enrich", str(directory / "shop.csv"), *arguments])


def read_rows(directory):
    return {
        row["id"]: row for row in csv.DictReader(io.StringIO((directory / "enrichment.csv").read_text("utf-8-sig")))
    }


def replace_text(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def open_enriched(directory):
    return Shop.open(directory / "shop.csv", ReadOptions(enrichment=str(directory / "enrichment.csv")), llm=False)


def test_what_is_inferred_ranks(directory, offline):
    assert run_enrich(directory) == 0
    assert read_rows(directory)["denim"]["attributes"] == "wool"
    text, shop = "a jacket for a motorcycle rally", open_enriched(directory)
    enriched, plain = ({p.id: p.probability for p in each.search(text).products} for each in (shop, offline))
    assert max(enriched, key=enriched.get) == "denim"
    assert enriched["denim"] > plain["denim"]


@pytest.mark.parametrize("text", ["a wool jacket", "a jacket with no wool", "an umbrella", "a mug"])
def test_what_is_inferred_never_changes_what_is_exact(directory, offline, text):
    run_enrich(directory)
    enriched, plain = ({p.id for p in s.search(text).products if p.exact} for s in (open_enriched(directory), offline))
    assert enriched == plain != set()


def test_what_is_inferred_is_not_quoted(directory):
    run_enrich(directory)
    reply = open_enriched(directory).conversation(product="denim").say("is it good for a motorcycle rally?")
    assert "motorcycle" not in reply.message


def test_only_new_content_is_sent(directory, model):
    run_enrich(directory)
    assert not any("90" in request.body["messages"][-1]["content"] for request in model.requests)
    model.requests.clear()
    replace_text(directory / "shop.csv", "Red,90", "Red,70")
    replace_text(directory / "shop.csv", "rolled rim", "steel rim")
    replace_text(directory / "shop.csv", "denim,Weekend", "=denim,Weekend")
    assert run_enrich(directory) == 0
    assert (len(model.requests), model.get_last_prompt()["title"]) == (1, "Camp Mug")
    assert read_rows(directory)["'=denim"]["needs"] == "motorcycle rally"


def test_a_failed_run_resumes(directory, model, capsys):
    model.refused_titles = {"Trail Jacket", "Weekend Jacket", "Compact Umbrella"}
    assert run_enrich(directory, "--workers", "1") == 1
    assert "4 products are left: HTTP 429" in capsys.readouterr().err
    assert (len(model.requests), [*read_rows(directory)]) == (5, ["shell", "blazer"])
    model.refused_titles = set()
    assert run_enrich(directory) == 0
    assert (len(model.requests), len(read_rows(directory))) == (9, 6)


def test_edits_and_added_columns_are_kept(directory, model):
    run_enrich(directory)
    rows = read_rows(directory)
    rows["denim"] |= {"needs": "rodéo", "note": "checked"}
    with (directory / "enrichment.csv").open("w", encoding="utf-16", newline="") as file:
        writer = csv.DictWriter(file, [*rows["denim"]], delimiter="\t")
        writer.writeheader()
        writer.writerows(rows.values())
    replace_text(directory / "shop.csv", "Jacket", "Coat")
    assert run_enrich(directory) == 0
    assert read_rows(directory)["denim"] == rows["denim"]
    assert read_rows(directory)["shell"]["title"] == "Storm Coat"
    assert open_enriched(directory).search("a coat for a rodeo").products[0].id == "denim"


def test_a_resaved_row_is_not_edited():
    entry = {"type": "café table", "attributes": "round;  small", "needs": ""}
    checksum = compute_checksum("x1", entry)
    assert not is_edited({"type": "cafe\u0301 table", "attributes": "round; small", "needs": "", "checksum": checksum})
    assert is_edited(entry | {"needs": "patio", "checksum": checksum})


def test_another_file_is_not_overwritten(directory, model, capsys):
    content = (directory / "shop.csv").read_bytes()
    assert run_enrich(directory, "--enrichment", str(directory / "shop.csv")) == 1
    assert 'the column "type" is missing' in capsys.readouterr().err
    assert ((directory / "shop.csv").read_bytes(), model.requests) == (content, [])


def test_a_missing_file_is_an_error(directory):
    with pytest.raises(CatalogError, match=r"enrichment\.csv"):
        open_enriched(directory)
