PRODUCT_TYPES = {
    "Slim Dress Shirt": "shirt",
    "Linen Shirt Dress with Belt Bag": "dress",
    "Short Sleeve T-Shirt": "tee",
    "Boot Cut Jeans - Indigo": "pants",
    "Trail Hiking Boots (Wide)": "hikingBoot",
    "Signet Ring": "ring",
    "Ring Light Stand": "other",
    "Rack for Shoes": "other",
    "constructor": "other",
    "": "other",
}


def map_in_browser(shopper, module, function_name, arguments):
    script = f"async (values) => values.map((await import('/static/art/{module}.js')).{function_name})"
    return shopper.page.evaluate(script, list(arguments))


def test_product_type_is_read_from_the_title(shopper, server):
    shopper.open_page(server.base_url)
    assert map_in_browser(shopper, "product-types", "getProductType", PRODUCT_TYPES) == list(PRODUCT_TYPES.values())


def test_color_is_read_from_its_name(shopper, server):
    expected = {
        "NAVY BLUE": "#25355a",
        "Olive Green": "#6d7343",
        "Black/White": "#26272b",
        "Rose Gold": "#dba691",
        "Dark Red": "color-mix(in srgb, #c03a36 55%, black)",
        "constructor red": "#c03a36",
        "Floral": None,
        "url(x) __proto__": None,
    }
    shopper.open_page(server.base_url)
    assert map_in_browser(shopper, "colors", "parseColor", expected) == list(expected.values())


def test_every_product_type_has_a_drawing_with_an_area(shopper, server):
    script = """async () => {
      const { GARMENTS } = await import("/static/art/garments.js");
      const { FOOTWEAR } = await import("/static/art/footwear.js");
      const { PRODUCT_TYPES } = await import("/static/art/product-types.js");
      const { svg } = await import("/static/dom.js");
      const path = document.body.appendChild(svg("svg")).appendChild(svg("path"));
      return [...PRODUCT_TYPES, "other"].map((type) => {
        path.setAttribute("d", (GARMENTS[type] ?? FOOTWEAR[type])?.body ?? "");
        return [type, path.getBBox().width * path.getBBox().height];
      });
    }"""
    areas = dict(shopper.open_page(server.base_url).page.evaluate(script))
    assert "boot" in areas
    assert [product_type for product_type, area in areas.items() if area < 50] == []
