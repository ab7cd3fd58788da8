import subprocess
import sys
from pathlib import Path
from string import Formatter

import pytest

from floorwalker.locales import LANGUAGES
from floorwalker.nlg import load_localizer
from floorwalker.nlu.protocol import Intent


def list_fields(language):
    templates = load_localizer(language).templates
    return {key: {name for _, name, _, _ in Formatter().parse(text) if name} for key, text in templates.items()}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_the_english_keys_and_fields(language):
    assert list_fields(language) == list_fields("en")


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["€1,200", "€49.90", "€8", "2.5", "a, b or c"]),
        ("de", ["1.200 €", "49,90 €", "8,00 €", "2,5", "a, b oder c"]),
        ("es", ["1.200 €", "49,90 €", "8,00 €", "2,5", "a, b o c"]),
        ("fr", ["1 200 €", "49,90 €", "8,00 €", "2,5", "a, b ou c"]),
    ],
)
def test_amounts_and_lists_follow_the_language(language, expected):
    localizer = load_localizer(language)
    texts = [localizer.format_money(amount, "EUR") for amount in (1200, 49.9)]
    texts += [localizer.format_price(8, "EUR"), localizer.format_number(2.5), localizer.format_list([*"abc"], "or")]
    assert [" ".join(text.split()) for text in texts] == expected


@pytest.mark.parametrize(("count", "expected"), [(1, "1 résultat "), (2, "2 résultats"), (10**6, "000 résultats")])
def test_a_plural_category_without_a_template_uses_the_general_one(count, expected):
    assert expected in load_localizer("fr").format_plural("results.found", count, request="thé")


def test_an_english_shop_without_a_currency_does_not_import_babel():
    script = """import sys, floorwalker
floorwalker.Shop.open(sys.argv[1]).search("boots under 90")
assert "babel.lists" not in sys.modules and "babel.numbers" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script, Path(__file__).with_name("english.csv")], check=True)


def test_summary_is_the_type_and_a_list(shops, say_marked):
    reply = say_marked(shops["de"].conversation(), "ich suche eine {r schwarze} {t Jacke} {max unter 200,50}")
    assert reply.message == "Ich habe 1 Treffer für Jacke (schwarze, bis 200,50) gefunden."


def test_misses_and_options_are_in_the_language_of_the_shopper(shops, say_marked):
    reply = say_marked(shops["de"].conversation(), "busco una {t chaqueta} para el invierno {max por menos de 5}")
    assert reply.message.startswith("No hay nada disponible para chaqueta (hasta 5).")
    assert reply.products[0].misses[0].endswith("(buscabas: hasta 5)")
    assert reply.question.text == "¿De qué podrías prescindir?"
    assert [option.label for option in reply.question.options] == ["Quitar «hasta 5»"]


def test_a_critique_is_labelled_in_the_language_of_the_shopper(shops, say_marked):
    say_marked(conversation := shops["fr"].conversation(), "je cherche une {t huile}")
    reply = say_marked(conversation, "{cheaper moins cher}", Intent.REFINE)
    assert reply.wishes[-1].label.startswith("moins de ")


def test_an_unsupported_language_gets_a_note_and_no_claim(shops):
    reply = shops["de"].search("vorrei una Lederjacke nera per favore, grazie")
    assert reply.products[0].id == "lederjacke"
    assert reply.message.startswith("Ich habe die Sprache nicht erkannt")
    assert "führen" not in reply.message
