"""What version 1 accepted must still open. When the format changes, add a fixture beside this one and keep it."""

from pathlib import Path

from floorwalker import Shop
from floorwalker.ranking import load_weights

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_stored_settings_apply():
    shop = Shop.open(FIXTURES / "settings-1" / "products.csv")
    hat = shop.product("rain-hat")
    assert (hat.title, hat.brand, hat.attributes, hat.popularity) == ("Rain Hat", None, {"Trim": "Piping"}, 4)
    assert (hat.variants[0].price, hat.currency, hat.url) == (1.25, "EUR", "https://shop.example/products/rain-hat")
    assert "edging" in shop.search("a hat with edging").products[0].reasons
    assert shop.manager.weights == load_weights(FIXTURES / "weights-1.json")
