"""A shopper in any language finds the same products in a shop of any language."""

import random

import pytest

from floorwalker import State
from floorwalker.locales import LANGUAGES
from floorwalker.nlu.protocol import Intent

BLACK_GLOVES = {
    "de": "ich suche {r schwarze} {t Handschuhe}",
    "en": "I am looking for {r black} {t gloves}",
    "es": "busco unos {t guantes} {r negros}",
    "fr": "je cherche des {t gants} {r noirs}",
}
BLACK_GLOVE_IDS = {"de": "handschuhe-schwarz", "en": "gloves-black", "es": "guantes-negros", "fr": "gants-noirs"}


def get_exact_ids(reply):
    return {product.id for product in reply.products if product.exact}


@pytest.mark.parametrize("catalog_language", LANGUAGES)
@pytest.mark.parametrize("language", LANGUAGES)
def test_every_pair_of_languages(shops, say_marked, language, catalog_language):
    reply = say_marked(shops[catalog_language].conversation(), BLACK_GLOVES[language])
    assert (reply.language, get_exact_ids(reply)) == (language, {BLACK_GLOVE_IDS[catalog_language]})
    assert all(f" {wish.label}}}" in BLACK_GLOVES[language] for wish in reply.wishes) and len(reply.wishes) == 2


@pytest.mark.parametrize(
    ("catalog_language", "markup", "expected"),
    [
        ("de", "ein {t Helm}", "helm"),
        ("de", "eine {t Jacke} aus {r Leder}", "lederjacke"),
        ("de", "{t Lederhandschuhe}", "handschuhe-schwarz"),
        ("de", "{t Handschuhe} aus {r Wolle}", "handschuhe-rot"),
        ("de", "{t Schrauben}", "holzschrauben"),
        ("de", "{r glutenfreie} {t Kekse}", "kekse-gf kekse-og"),
        ("de", "{t Kekse} ohne {x Gluten}", "kekse-gf kekse-og"),
        ("de", "{t Waschmaschine} unter {max 1.200 €}", "waschmaschine-8"),
        ("de", "{t Waschmaschine} mit mindestens {min 9 Kilo}", "waschmaschine-10"),
        ("de", "ein {t Klavier}", ""),
        ("de", "I need a {r waterproof} {t jacket}", "regenjacke"),
        ("es", "{t aceite de oliva}", "aceite"),
        ("es", "{t leche} sin {x lactosa}", "leche-sl"),
        ("es", "{t leche sin lactosa}", "leche-sl"),
        ("es", "{t chocolate} {r sin azúcar}", "chocolate-0"),
        ("es", "{t leche entera}", "leche-entera"),
        ("es", "un {t gorro}", "gorro"),
        ("es", "un {t sofá} por menos de {max 1.200 €}", "sofa-cama"),
        ("es", "{t guantes} que no sean de {x lana}", "guantes-negros"),
        ("es", "ich brauche {t Olivenöl}", "aceite"),
        ("fr", "de l'{t huile d'olive}", "huile-olive"),
        ("fr", "des {t biscuits} {r sans gluten}", "biscuits-sg"),
        ("fr", "une {t poêle} en {r fonte}", "poele-fonte"),
        ("fr", "une {t robe} {r blanche}", "robe-blanche"),
        ("fr", "une {t robe} {r sans manches}", "robe-noire"),
        ("fr", "un {t canapé} à moins de {max 1 200 €}", "canape-2"),
        ("fr", "busco una {t vela} de {r vainilla}", "bougie"),
        ("en", "Habt ihr {t Lederhandschuhe}?", "gloves-black"),
        ("en", "eine {r wasserdichte} {t Jacke}", "jacket-rain"),
        ("en", "{r glutenfreie} {t Kekse}", "cookies-gf"),
        ("en", "un {t sofá de terciopelo} {r verde}", "sofa-velvet"),
        ("en", "quiero una {t chaqueta} de {b Rivetto}", "jacket-denim"),
        ("en", "une {t poêle}, mais pas en {x aluminium}", "pan-iron"),
        ("en", "un {t casque} audio sans {x fil}", "headphones-wireless"),
        ("en", "vous avez des {t parapluies} ?", ""),
    ],
)
def test_exact_products(shops, say_marked, catalog_language, markup, expected):
    assert get_exact_ids(say_marked(shops[catalog_language].conversation(), markup)) == set(expected.split())


def test_labels_keep_the_shoppers_spelling(shops, say_marked):
    reply = say_marked(shops["fr"].conversation(), "de l'{t huile d'olive} sans {x arôme}")
    assert [wish.label for wish in reply.wishes] == ["huile d'olive", "sans arôme"]


def test_a_word_without_a_translation_makes_no_near_miss(shops, say_marked):
    reply = say_marked(shops["en"].conversation(), "busco unos {t guantes} {r churriguerescos}")
    assert get_exact_ids(reply) == {"gloves-black", "gloves-red"} and not reply.unknown_words


def test_an_allergen_without_a_translation_is_never_said_to_be_absent(shops, say_marked):
    reply = say_marked(shops["en"].conversation(), "unas {t galletas}, soy alérgica al {a cuitlacoche}")
    assert reply.products and not get_exact_ids(reply)


def test_a_stored_conversation_goes_on_in_its_language(shops, say_marked):
    conversation = shops["en"].conversation()
    say_marked(conversation, BLACK_GLOVES["es"])
    conversation = shops["en"].conversation(State.from_bytes(conversation.state.to_bytes()))
    reply = say_marked(conversation, "{r rojos}", Intent.REFINE)
    assert (reply.language, get_exact_ids(reply)) == ("es", {"gloves-red"})
    reply = say_marked(conversation, "olvida el {drop color}", Intent.RETRACT)
    assert [wish.label for wish in reply.wishes] == ["guantes"]
    assert say_marked(conversation, "me quedo {ref los de lana}", Intent.ACCEPT).accepted == "gloves-red"


WORDS = {
    "de": "Lederjacke Jacke ohne frei glutenfrei mit für oder die 1.200 € kg schwarze Set Holzschrauben M los Tochter",
    "en": "gloves without free with for or the 1,200 $ kg black set of non-stick M daughter",
    "es": "guantes sin de con para o la 1.200 € kg negros juego aceite oliva M 0% hija ¿",
    "fr": "gants sans d' l'eau avec pour ou le 1 200 € kg noirs lot huile or M fil fille",
}


@pytest.mark.parametrize("catalog_language", LANGUAGES)
def test_any_parse_gets_a_reply(shops, say_marked, catalog_language):
    generator, labels = (
        random.Random(1),
        ["t", "t", "r", "r", "x", "a", "p", "s", "b", "name", "own", "max", "who", "n", "drop", "ref"],
    )
    for language in LANGUAGES * 2:
        conversation, words = shops[catalog_language].conversation(State(language=language)), WORDS[language].split()
        for intent in generator.choices([Intent.SEARCH, Intent.REFINE, Intent.CORRECT, Intent.ACCEPT], k=4):
            phrases = [
                " ".join(generator.choices([*words, ",", "-", "字"], k=generator.randint(1, 3))) for _ in range(3)
            ]
            markup = " ".join(f"{{{generator.choice(labels)} {phrase}}}" for phrase in phrases)
            assert say_marked(conversation, markup, intent).message, markup
