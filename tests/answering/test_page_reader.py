import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floorwalker.answering.pages.reader import read_page
from floorwalker.answering.passages import MAX_PASSAGE_LENGTH
from floorwalker.answering.size_charts import find_size

EQUIVALENT_PAGES = {
    "a.md": "# Returns\n\n## Time limit\n\nYou have **30 days**\nfrom delivery. Keep the tags on.\n",
    "b.md": "---\ntitle: 'Returns'\n---\n**Time limit**\n\nYou have 30 days from delivery. Keep the tags on.",
    "a.html": "<h1>Returns</h1><h2>Time limit</h2><p>You have <b>30&nbsp;days</b>\nfrom delivery. Keep the tags on.",
    "b.html": "<title>Returns | Shop</title><details><summary>Time limit</summary>You have 30 days from delivery.<br>"
    "Keep the tags on.</details>",
    "c.html": "<h1>Returns</h1><h3><button>Time limit<i hidden>x</i></button></h3><div>You have 30 days from delivery. "
    "Keep the tags on.</div>",
    "a.txt": "\ufeffRETURNS\r\n=======\r\n\r\nTime limit\r\nYou have 30 days\r\nfrom delivery. Keep the tags on.\r\n",
}
CHARTS = """
## Women's tops

| Size | Bust (cm) | UK |
|---|---|---|
| S | 84-88 | 8 |
| M | 90-94 | 10 |

## Helmets

| Size | S | M | L |
|---|---|---|---|
| Head | 52 to 55 cm | 56 to 58 cm | 59 to 62 cm |

## Men's tops

| Size | Chest |
|---|---|
| S | 35-37" |
| M | 38-40" |
"""


@pytest.mark.parametrize("name", EQUIVALENT_PAGES)
def test_formats_give_the_same_passages(name):
    assert [passage[:3] for passage in read_page(EQUIVALENT_PAGES[name], name).passages] == [
        ("You have 30 days from delivery.", "Time limit", "Returns"),
        ("Keep the tags on.", "Time limit", "Returns"),
    ]


@pytest.mark.parametrize("name", ["page.html", "page.md"])
@pytest.mark.parametrize(
    "markup",
    [
        "<p hidden>secret</p>",
        '<div style="display: none"><p>secret</p></div>',
        "<style>.staff { display:none }</style>\n\n<p class=staff>secret</p>",
        "<!-- secret -->",
        "<script>secret</script>",
        "<nav>secret</nav>",
        "<p><del>secret</del></p>",
        "{% comment %}secret{% endcomment %}",
        "<h2><button hidden>secret</button></h2>",
        '<a hidden href="mailto:secret@shop.example">x</a>',
    ],
)
def test_hidden_content_is_dropped(markup, name):
    page = read_page(f"{markup}\n\n<p>Visible.</p>", name)
    assert [passage.text for passage in page.passages] == ["Visible."]
    assert "secret" not in repr(page)


@pytest.mark.parametrize("field", ["draft: true", "published: false"])
def test_draft_has_no_passages(field):
    assert read_page(f"---\n{field}\n---\nShipping is free.", "page.md").passages == []


def test_table_row_carries_its_column_names():
    page = read_page("| Service | Time | Price |\n|-|-|-|\n| Express | 2 days | $12 |", "page.md")
    assert [passage.text for passage in page.passages] == ["Express – Time: 2 days; Price: $12"]


def test_only_a_web_address_is_accepted_as_the_url():
    assert read_page('<link rel="canonical" href="https://shop.example/a">', "a.html").url == "https://shop.example/a"
    assert read_page('<link rel="canonical" href="javascript:alert(1)">', "a.html").url is None


@pytest.mark.parametrize(
    ("text", "hint", "expected"),
    [
        ("my head is 57cm", "", ["Size M – Head: 56 to 58 cm"]),
        ("head 23.5 inches", "", ["Size L – Head: 59 to 62 cm"]),
        ("I'm a UK 10", "", ["Size M – Bust (cm): 90-94; UK: 10"]),
        ("36 inch chest", "men's shirt", ['Size S – Chest: 35-37"']),
        ("bust 36", "women's top", ["Size M – Bust (cm): 90-94; UK: 10"]),
        ("bust 89 cm, women's", "", ["Size S – Bust (cm): 84-88; UK: 8", "Size M – Bust (cm): 90-94; UK: 10"]),
        ("my head is 70 cm", "", None),
        ("is shipping free over 57?", "", None),
    ],
)
def test_size_chart_lookup(text, hint, expected):
    advice = find_size(text, hint, read_page(CHARTS, "sizes.md").size_rows)
    assert (advice and [passage.text for passage in advice.passages]) == expected


FRAGMENTS = [
    "<table>",
    "<tr>",
    "<td>",
    "<th>",
    "<li>",
    "<b>",
    "<h1>",
    "<br>",
    "<button aria-expanded>",
    "<html hidden>",
]
FRAGMENTS += ["\n", "\n\n", "|", "-", "---\n", "#", "?", "Size", "M", "waist", "30", "word " * 100, "\x00", "{{", ":"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join), st.sampled_from(["a.md", "a.html", "a.txt"]))
def test_any_markup_gives_bounded_passages(text, name):
    assert all(0 < len(passage.text) <= MAX_PASSAGE_LENGTH for passage in read_page(text, name).passages)
