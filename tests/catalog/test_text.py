import json
import random

import pytest


def read_description(files, description):
    product = files.read_product(files.format_jsonl({"title": "Hat", "description": description}))
    return product.description, product.features


@pytest.mark.parametrize(
    ("description", "paragraphs", "features"),
    [
        ("<p>Warm\n<b>wool</b>.</p><p>Soft<br>light</p>", ["Warm wool.", "Soft", "light"], []),
        ("<ul><li><p>Lined</p><ul><li>Silk</li></ul></li></ul>", [], ["Lined", "Silk"]),
        ("<table><tr><th>Fit</th><td>Slim</td></tr></table>", [], ["Fit: Slim"]),
        ("Warm.\n• Lined\n- Light", ["Warm."], ["Lined", "Light"]),
        ("&lt;p&gt;Warm&lt;/p&gt;", ["Warm"], []),
        ("<p>Tex&amp;reg;</p>", ["Tex®"], []),
        ("For loads <5 kg, cut&copy", ["For loads <5 kg, cut&copy"], []),
        ('Warm<div style="display:none">draft</div><style>p {}</style>', ["Warm"], []),
        ("[vc_row]Warm[/vc_row] [unlined]", ["Warm [unlined]"], []),
        ("zip closureTwo pockets for an iPhone", ["zip closure. Two pockets for an iPhone"], []),
        ('<p>Has <a href="/t">Tex</a>. Also available in <a href="/b">Black</a>.</p>', ["Has Tex."], []),
    ],
)
def test_descriptions(files, description, paragraphs, features):
    assert read_description(files, description) == (paragraphs, features)


def test_control_characters_are_removed(files):
    rng = random.Random(6)
    pieces = [
        "<p>",
        "</li>",
        "<li>",
        "&#27;",
        "&amp;#7;",
        "\x1b[2J",
        "\0",
        "\x9b",
        "\u202e",
        "\ud83d",
        "\r",
        "\n",
        "\x1e",
        "a",
    ]
    columns = (
        "id",
        "title",
        "description",
        "features",
        "brand",
        "category",
        "tags",
        "sku",
        "size",
        "color",
        "material",
    )
    for _ in range(100):
        p = files.read_product(files.format_jsonl({c: "x" + "".join(rng.choices(pieces, k=6)) + "x" for c in columns}))
        v = p.variants[0]
        texts = [p.id, p.title, p.brand, v.id, v.sku, *p.description, *p.features, *p.categories, *p.tags]
        assert "".join([*texts, *p.attributes.values(), *v.options.values()]).isprintable()


@pytest.mark.parametrize(
    ("cell", "expected_url"),
    [
        ("javascript:alert(1)", None),
        ("data:image/png;base64,AAAA", None),
        ("hat.jpg", None),
        ("//cdn.example/a.jpg", "https://cdn.example/a.jpg"),
        ('https://cdn.example/w_9,h_9/a "b".jpg, https://cdn.example/c', "https://cdn.example/w_9,h_9/a%20%22b%22.jpg"),
        ("/p/hat", "https://shop.example/p/hat"),
    ],
)
def test_urls(files, cell, expected_url):
    product = files.read_product(
        files.format_csv({"title": "Hat", "url": cell, "image": cell}), shop_url="shop.example"
    )
    assert (product.url, product.image) == (expected_url, expected_url)


@pytest.mark.parametrize(
    "markup",
    [
        '<p style="COLOR:red; Display : NONE !important">draft</p>',
        "<span style='visibility:hidden'><b hidden>draft</b> draft</span>",
        '<i style="opacity: 0">draft</i><i style="font-size:0px">draft</i>',
        '<p class="note hidden">draft</p><!-- draft -->',
        '<style>.memo, #old { display: none }</style><p class="memo">draft</p><p id="old">draft</p>',
    ],
)
def test_hidden_html_is_removed(files, markup):
    product = files.read_product(files.format_jsonl({"title": f"Hat {markup}", "description": f"<p>Warm</p>{markup}"}))
    assert (product.title, product.description) == ("Hat", ["Warm"])


def test_visible_styles_are_kept(files):
    markup = (
        '<div style="font-size:0"><p style="opacity:0.9; font-size:0.8em; backface-visibility:hidden">Warm</p></div>'
    )
    assert read_description(files, markup) == (["Warm"], [])


@pytest.mark.parametrize("serialize", [json.dumps, repr])
def test_serialized_objects_in_cells(files, serialize):
    cells = {
        "categories": [{"id": 4, "name": "Kitchen", "url": "https://shop.example/c/4"}, {"id": 9, "name": "Pans"}],
        "brand": {"name": "Norr", "supplier": "Acme"},
        "images": [{"name": "front", "src": "https://shop.example/a.jpg"}],
        "price": {"amount": 12.5, "currency": "EUR"},
        "features": [{"name": "Handle", "value": "Oak"}, {"name": "unitCost", "value": "3"}],
    }
    product = files.read_product(
        files.format_csv({"title": "[New] Pan"} | {name: serialize(value) for name, value in cells.items()})
    )
    assert (product.title, product.categories, product.brand) == ("[New] Pan", ["Kitchen", "Pans"], "Norr")
    assert (product.image, product.features) == ("https://shop.example/a.jpg", ["Handle: Oak"])
    assert (product.variants[0].price, product.currency) == (12.5, "EUR")


def test_variants_serialized_in_cell_are_reported(files):
    table = files.format_csv({"title": "Pan", "price": 9, "variants": json.dumps([{"size": "L", "price": 12}])})
    assert 'The variants in "variants" were not read' in files.read_catalog(table).report.notes[0]
