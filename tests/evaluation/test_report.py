import shutil

import pytest
from selectolax.lexbor import LexborHTMLParser

from floorwalker.catalog import Product, Variant
from floorwalker.evaluation.report.product_labels import build_labels

MARKUP_TEXT = '</style><script>document.title="taken"</script><img src=x> & "hat"'


@pytest.fixture
def report(listings, write_jsonl, tmp_path, run_cli):
    catalog = write_jsonl("<b>.jsonl", [entry | {"title": MARKUP_TEXT} for entry in listings[:30]])
    cards = write_jsonl(
        "c.jsonl", [{"target": f"P{n}", "kind": MARKUP_TEXT, "opening": MARKUP_TEXT, "answers": []} for n in (1, 2)]
    )
    run_cli("evaluate", catalog, "--shoppers", cards, "--html", tmp_path / "report.html")
    return tmp_path / "report.html"


def test_text_stays_text_and_nothing_is_fetched(report):
    page = LexborHTMLParser(report.read_text())
    assert not page.css("script, img, link, [src], [href]")
    assert page.css_first("dd").text() == "<b>.jsonl"
    assert page.css_first(".user").text() == MARKUP_TEXT
    assert page.css_first(".name").text().startswith(MARKUP_TEXT)
    assert (len(page.css("svg")), len(page.css(".replay"))) == (2, 2)


def test_misses_are_sorted_by_cause(catalog, tmp_path, run_cli):
    report = tmp_path / "report.html"
    run_cli("evaluate", catalog, "--shoppers", "uniform", "--count", 3, "--agent", "broken", "--html", report)
    page = LexborHTMLParser(report.read_text())
    assert [entry.text() for entry in page.css(".group > summary")] == ["Never found: unexplained3"]
    assert len(page.css(".turn")) == 30


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_conversation_can_be_replayed_in_a_browser(report):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto(report.as_uri())
        rank = page.get_by_text("Target ranked").first
        assert not rank.is_visible()
        page.locator(".group > summary").first.click()
        page.locator(".replay > summary").first.click()
        assert rank.is_visible()
        assert page.title() == "Floorwalker evaluation"
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_each_metric_is_explained(report):
    headlines = LexborHTMLParser(report.read_text()).css(".headlines > div")
    explanations = {tile.css_first("span").text(): tile.css_first("p").text() for tile in headlines}
    assert list(explanations) == ["Score", "Found", "MRR", "Turns", "By turn 3"]
    assert explanations["MRR"].startswith("Mean reciprocal rank")
    assert len(set(explanations.values())) == 5


def test_replay_shows_attributes_of_target(report, listings):
    target = LexborHTMLParser(report.read_text()).css_first("#case-0 .target")
    attributes = {entry.css_first("dt").text(): entry.css_first("dd").text() for entry in target.css("dl > div")}
    assert attributes.items() >= ({"Brand": listings[1]["store"]} | listings[1]["details"]).items()
    assert attributes["Features"] == "; ".join(listings[1]["features"])


def test_equal_titles_get_distinct_labels():
    def make_product(product_id, title, color):
        return Product(product_id, title, [Variant(price=20, options={"Color": color})], brand="Acme")

    rows = [("a", "Hat", "Red"), ("b", "Hat", "Blue"), ("c", "Cap", "Red"), ("d", "Tie", "Red"), ("e", "Tie", "Red")]
    rows += [("f", "x" * 90 + "1", "Red"), ("g", "x" * 90 + "2", "Red")]
    labels = build_labels(make_product(*row) for row in rows)
    assert list(labels.values())[:5] == ["Hat (Red · a)", "Hat (Blue · b)", "Cap", "Tie (d)", "Tie (e)"]
    assert labels["f"] != labels["g"]
