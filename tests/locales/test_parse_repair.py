"""Typical mistakes of a small parser are corrected by the language's known words and set phrases."""

import pytest

from floorwalker.nlu.protocol import Intent


@pytest.mark.parametrize(
    ("markup", "intent", "expected"),
    [
        ("{b je cherche} des {t gants}", Intent.SEARCH, ["gants"]),
        ("vous vendez des {t gants} ?", Intent.POLICY, ["gants"]),
        ("une {t grande poêle}", Intent.SEARCH, ["grande", "poêle"]),
        ("busco unos {t guantes} negros", Intent.SEARCH, ["guantes", "negros"]),
        ("unos {t guantes} en {s talla 7} {t americana}", Intent.SEARCH, ["guantes", "talla US 7"]),
        ("{n Die Kinder sitzen nur} auf dem {t Sofa} und ich weiß nicht weiter", Intent.SEARCH, []),
        ("Ich suche ein Geschenk, {n er friert immer}", Intent.SEARCH, []),
        ("Habt ihr eine {t Zenta} {s 11}?", Intent.SEARCH, ["Zenta 11"]),
        ("{t guantes} {r de la marca} {b Fellgate}", Intent.SEARCH, ["guantes", "Fellgate"]),
        ("{n Mir ist immer kalt}. Ich soll mir Handschuhe holen", Intent.SEARCH, ["Handschuhe"]),
    ],
)
def test_wishes(shops, say_marked, markup, intent, expected):
    assert [wish.label for wish in say_marked(shops["en"].conversation(), markup, intent).wishes] == expected


def test_a_replacement_is_not_a_retraction(shops, say_marked):
    conversation = shops["en"].conversation()
    say_marked(conversation, "je cherche une {t veste} de chez {b Fellgate}")
    reply = say_marked(conversation, "finalement plutôt une {drop Rivetto}", Intent.CORRECT)
    assert [product.id for product in reply.products if product.exact] == ["jacket-denim"]


@pytest.mark.parametrize(
    ("first", "second", "intent", "expected"),
    [
        ("{t leche} {r semidesnatada}", "no, entera", Intent.NO, "leche-entera"),
        ("{t guantes} de {r piel}", "mejor de {r lana}", Intent.REFINE, "guantes-rojos"),
        ("{t guantes}", "{t de lana}", Intent.REFINE, "guantes-rojos"),
        ("{t sofá} {r verde} con {r patas}", "olvida las {r patas}", Intent.REFINE, "sofa-3"),
    ],
)
def test_a_follow_up_changes_the_right_wish(shops, say_marked, first, second, intent, expected):
    conversation = shops["es"].conversation()
    say_marked(conversation, first)
    assert [product.id for product in say_marked(conversation, second, intent).products if product.exact] == [expected]


def test_a_title_that_starts_with_the_requested_noun_ranks_first(shops, say_marked):
    assert say_marked(shops["fr"].conversation(), "de l'{t huile}").products[0].title.startswith("Huile")


def test_two_names_in_a_comparison_are_references(shops, say_marked):
    markup = "¿qué diferencia hay entre el {t sofá de terciopelo} y el {t sofá de tela}?"
    reply = say_marked(shops["es"].conversation(), markup)
    assert reply.comparison and not reply.wishes


def test_an_untranslatable_product_is_not_denied(shops, say_marked):
    reply = say_marked(shops["en"].conversation(), "hola, ¿tienen {t zambombas}?")
    assert not reply.total and "zambombas" in reply.message and "no tenemos" not in reply.message


@pytest.mark.parametrize(
    ("catalog_language", "messages", "expected"),
    [
        ("de", ["Ich suche eine Waschmaschine", "unter 1.200 € bitte"], "waschmaschine-8"),
        ("es", ["quiero leche sin lactosa"], "leche-sl"),
        ("fr", ["bonjour, je cherche une poêle", "en fonte"], "poele-fonte"),
        ("en", ["guantes negros"], "gloves-black"),
        ("fr", ["do you have a sofa?", "in velvet"], "canape-3"),
    ],
)
def test_the_shipped_parsers(shops, catalog_language, messages, expected):
    conversation = shops[catalog_language].conversation()
    reply = [conversation.say(message) for message in messages][-1]
    assert [product.id for product in reply.products if product.exact] == [expected]
