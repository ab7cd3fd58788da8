"""The language of a catalog and of a conversation, and languages without a locale."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from floorwalker import FloorwalkerError, Shop, cli

DIRECTORY = Path(__file__).parent
OTHER_CATALOGS = {
    "Guanti di pelle neri da uomo|Guanti di lana rossi|Scarpe da corsa leggere|Borsa della spesa": "guanti",
    "Luvas de couro pretas|Luvas de lã para o inverno|Tênis de corrida sem cadarço|Bolsa em couro": "luvas",
    "Zwarte handschoenen van leer|Rode handschoenen voor de winter|Een lichte jas|Tas met rits": "handschoenen",
    "Перчатки кожаные чёрные|Перчатки шерстяные|Кроссовки для бега|Сумка дорожная": "перчатки",
    "黒い革の手袋|赤いウールの手袋|軽いランニングシューズ|旅行かばん": "手袋",
}


def test_the_catalogs_language_is_detected(shops):
    assert {language: shop.index.statistics.language for language, shop in shops.items()} == {
        language: language for language in shops
    }


def test_the_language_option_overrides_detection(tmp_path, capsys):
    catalog = shutil.copy(DIRECTORY / "english.csv", tmp_path)
    assert Shop.open(catalog, language="de-AT").index.statistics.language == "de"
    assert Shop.open(catalog, language="it").index.statistics.language == "en"
    (tmp_path / "floorwalker.toml").write_text('language = "es"')
    assert Shop.open(catalog).index.statistics.language == "es"
    cli.main(["inspect", str(catalog), "--language", "fr", "--json"])
    assert json.loads(capsys.readouterr().out)["language"] == "fr"
    with pytest.raises(FloorwalkerError, match="language 'German' is not valid"):
        Shop.open(catalog, language="German")


def test_a_saved_index_keeps_its_language(shops, tmp_path):
    shops["de"].save(tmp_path)
    assert Shop.open(tmp_path).find_products("Schrauben").products[0].id == "holzschrauben"


@pytest.mark.parametrize(
    ("catalog_language", "messages", "expected"),
    [
        ("en", ["guantes negros"], "es"),
        ("en", ["Handschuhe"], "de"),
        ("en", ["je cherche un canapé", "Oakhurst", "ok", "XL", "no", "green"], "fr"),
        ("en", ["I need a jacket", "Rivetto", "noir", "jaket"], "en"),
        ("en", ["hola, busco guantes", "sorry, could you show me the jackets instead?"], "en"),
        ("en", ["glovs"], "en"),
        ("de", ["Radmark"], "de"),
        ("de", ["do you have any gloves?", "Nordgarn"], "en"),
        ("es", ["bonjour, vous avez des gants ?"], "fr"),
        ("fr", ["50"], "fr"),
    ],
)
def test_the_conversations_language(shops, catalog_language, messages, expected):
    conversation = shops[catalog_language].conversation()
    assert [conversation.say(message).language for message in messages][-1] == expected


@pytest.mark.parametrize(
    "message", ["ciao, cerco dei guanti Fellgate", "Ik zoek een jas van Fellgate", "ищу куртку Fellgate"]
)
def test_an_unsupported_language_gets_keyword_results(shops, message):
    reply = shops["en"].search(message)
    assert {product.brand for product in reply.products if product.exact} == {"Fellgate"}
    assert not reply.unknown_words and "don't have" not in reply.message


@pytest.mark.parametrize(("titles", "word"), OTHER_CATALOGS.items())
def test_a_catalog_in_another_language_is_searchable(tmp_path, titles, word):
    rows = (f"p{row},{title},{'AB'[row % 2]}-Mart,10" for row, title in enumerate(titles.split("|")))
    (tmp_path / "catalog.csv").write_text("\n".join(["id,title,brand,price", *rows]), "utf-8")
    shop = Shop.open(tmp_path / "catalog.csv")
    page = shop.find_products(word, facets=["brand"])
    assert shop.index.statistics.language == "en"
    assert {product.id for product in page.products} == {"p0", "p1"}
    assert [each.count for each in page.facets["brand"]] == [1, 1]
    assert {product.id for product in shop.search(word).products if product.exact} == {"p0", "p1"}
    assert {product.id for product in shop.suggest_queries(word[:4]).products} == {"p0", "p1"}


@pytest.mark.parametrize(
    ("catalog_language", "prefix", "expected"),
    [
        ("de", "waschm", "Waschmaschine"),
        ("fr", "canap", "canapé"),
        ("en", "guant", "guantes"),
        ("de", "glov", "gloves"),
    ],
)
def test_a_suggestion_has_results(shops, catalog_language, prefix, expected):
    shop = shops[catalog_language]
    suggestions = shop.suggest_queries(prefix)
    assert suggestions.suggestions[0].text == expected and suggestions.products
    assert {product.id for product in suggestions.products} <= {
        each.id for each in shop.find_products(expected).products
    }


def test_an_english_conversation_loads_no_other_language():
    program = (
        "import sys, floorwalker; from floorwalker.locales import load_locale\n"
        f"chat = floorwalker.Shop.open({str(DIRECTORY / 'english.csv')!r}).conversation()\n"
        "chat.say('I need warm gloves from Fellgate'); chat.say('black'); print(load_locale.cache_info().currsize)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "1\n"
