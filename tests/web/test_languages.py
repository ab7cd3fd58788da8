import json
import re
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from floorwalker.locales import LANGUAGES

STATIC_DIRECTORY = files("floorwalker.server") / "static"
STRING = r'"(?:[^"\\]|\\.)*"'
LIST_VISIBLE_TEXTS = """(root) => [root, ...root.querySelectorAll("*")].flatMap((element) => [
  ...[...element.childNodes].map((node) => node.nodeValue),
  ...["aria-label", "title", "placeholder"].map((name) => element.getAttribute(name)),
])"""


def read_translations(language):
    source = (STATIC_DIRECTORY / "translations" / f"{language}.js").read_text("utf-8")
    pairs = re.findall(rf"^  ({STRING}|\w+):\s+({STRING}),$", source, re.MULTILINE)
    return {key.strip('"'): json.loads(value) for key, value in pairs}


def find_english_texts(locator, language):
    english = {key for key, value in read_translations(language).items() if key != value}
    return english.intersection(locator.evaluate(LIST_VISIBLE_TEXTS))


@pytest.mark.parametrize("language", [language for language in LANGUAGES if language != "en"])
def test_every_text_is_translated_with_its_fields(language):
    translations = read_translations(language)
    sources = " ".join(path.read_text("utf-8") for path in STATIC_DIRECTORY.rglob("*.js") if path.stem not in LANGUAGES)
    assert set(re.findall(r'(?:translate\(\s*|text: )"([^"]+)"', sources)) <= translations.keys()
    assert translations.keys() == read_translations("de").keys()
    for key, value in translations.items():
        assert set(re.findall(r"\{\w+\}", key)) == set(re.findall(r"\{\w+\}", value))


def test_the_chat_follows_the_language_of_the_shopper(shopper, server):
    page, requests = shopper.page, []
    page.on("request", lambda request: requests.append(request.url))
    shopper.open_page(server.base_url).send_message("boots")
    assert not [url for url in requests if "translations" in url]

    shopper.send_message("hola, busco unas botas de cuero para el invierno, por favor")
    expect(page.locator("html")).to_have_attribute("lang", "es")
    expect(page.get_by_role("textbox", name="Tu mensaje")).to_be_focused()
    expect(shopper.titles.first).to_have_attribute("lang", "en")
    shopper.click_button("Elegir")
    shopper.click_control(shopper.products.first.locator(".name"))
    expect(shopper.details.get_by_role("group", name="Talla")).to_be_visible()
    assert not find_english_texts(page.locator(".chat"), "es")

    page.reload()
    expect(shopper.find_button("Empezar de nuevo")).to_be_visible()


def test_the_widget_starts_in_the_language_of_the_page(shopper, embed_widget):
    embed_widget(shopper, "<script>document.documentElement.lang = 'de-CH'</script>").click_button("Beratung starten")
    expect(shopper.page.get_by_role("heading", name="Wonach suchen Sie?")).to_be_visible()
    expect(shopper.page.locator(".chat")).to_have_attribute("lang", "de")
    assert not find_english_texts(shopper.page.locator(".widget"), "de")

    embed_widget(shopper, language="fr")
    expect(shopper.find_button("Aidez-moi à choisir")).to_be_visible()


def test_the_widget_is_english_if_its_translation_does_not_load(shopper, embed_widget):
    shopper.page.route("**/translations/*", lambda route: route.abort())
    embed_widget(shopper, language="fr").click_button("Help me choose").send_message("boots")
    expect(shopper.page.locator(".chat")).to_have_attribute("lang", "en")


def test_the_pages_start_in_the_language_of_the_catalog(shopper, start_server):
    page, server = shopper.page, start_server("--language", "de")
    page.goto(str(server.base_url.join("/search?q=Alder")))
    expect(page.get_by_role("status")).to_have_text(re.compile(r"\d+ Artikel für „Alder“"))
    expect(page.locator("html")).to_have_attribute("lang", "de")
    expect(page).to_have_title("Suchen · Einkaufsassistent")
    assert not find_english_texts(page.locator("body"), "de")

    shopper.open_page(server.base_url)
    expect(page.get_by_role("textbox", name="Ihre Nachricht")).to_be_visible()
    expect(page).to_have_title("Einkaufsassistent")
