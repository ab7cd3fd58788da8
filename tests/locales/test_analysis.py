"""Stems, numbers, positions and recipients in each language."""

import random

import pytest
from babel.numbers import format_currency

from floorwalker.locales import LANGUAGES, load_locale
from floorwalker.nlu.amounts import parse_amount
from floorwalker.nlu.positions import parse_positions
from floorwalker.nlu.recipients import parse_recipient


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("de", "schwarz schwarze schwarzen Schwarzes"), ("de", "Gürtel Guertel gurtel"), ("de", "Sofa Sofas"),
        ("de", "weiß weisse"), ("es", "negro negra negros"), ("es", "collar collares"), ("es", "lápiz lapices"),
        ("es", "uva uvas"), ("es", "luz luces"), ("fr", "parfumé parfumée parfumées"), ("fr", "cheval chevaux"),
        ("fr", "bleu bleus bleues"), ("fr", "olive d'olive l’olive"), ("fr", "manteau manteaux"),
    ],
)  # fmt: skip
def test_forms_of_a_word_have_one_stem(language, forms):
    assert len(set(map(load_locale(language).stem_text, forms.split()))) == 1


@pytest.mark.parametrize(
    ("language", "pair"), [("de", "Leder LED"), ("es", "sal salado"), ("es", "tinte tinto"), ("fr", "lait laitue")]
)
def test_other_words_have_other_stems(language, pair):
    assert len(set(map(load_locale(language).stem_text, pair.split()))) == 2


@pytest.mark.parametrize(
    ("language", "text", "values", "unit"),
    [
        ("de", "49,99 €", [49.99], None), ("de", "1.500 Euro", [1500], None), ("de", "1.200 Watt", [1200], "watt"),
        ("de", "1,250 kg", [1.25], "kg"), ("de", "zweihundertfünfzig Euro", [250], None),
        ("de", "50 bis 80 Euro", [50, 80], None), ("es", "1.200 €", [1200], None), ("es", "un litro", [1], "litro"),
        ("es", "treinta y cinco euros", [35], None), ("es", "2 mil pesos", [2000], None),
        ("es", "entre 20 y 30", [20, 30], None), ("fr", "1 200,50 €", [1200.5], None), ("fr", "128 Go", [128], "go"),
        ("fr", "quatre-vingt-dix euros", [90], None), ("fr", "une cinquantaine d'euros", [50], None),
    ],
)  # fmt: skip
def test_parse_amount(language, text, values, unit):
    amount = parse_amount(text, load_locale(language))
    assert (amount.values, amount.unit, amount.noun) == (values, unit, "")


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_formatted_price_is_read_back(language):
    generator = random.Random(1)
    for price in (round(10 ** generator.uniform(0, 6), generator.choice([0, 2])) for _ in range(200)):
        text = format_currency(price, "EUR", locale=language)
        assert parse_amount(text, load_locale(language))[::2] == ([price], ("EUR",)), text


@pytest.mark.parametrize("language", LANGUAGES)
def test_token_offsets_are_in_the_typed_text(language):
    generator, locale = random.Random(2), load_locale(language)
    for _ in range(300):
        text = "".join(generator.choices(["l'", "d’", "qu'", "eau", "É", " ", "'", "5,5", "ß"], k=6))
        tokens = locale.tokenize(text)
        assert [token.start for token in tokens] == sorted({token.start for token in tokens}), text
        assert all(text[token.start : token.end].strip() for token in tokens), text


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "den zweiten", [2]), ("de", "die ersten zwei", [1, 2]), ("de", "Nummer 3", [3]), ("de", "den da", []),
        ("de", "die von Candy", None), ("es", "la última", [-1]), ("es", "los dos primeros", [1, 2]),
        ("es", "ese", []), ("fr", "le troisième", [3]), ("fr", "les deux derniers", [-2, -1]), ("fr", "celle-là", []),
    ],
)  # fmt: skip
def test_parse_positions(language, text, expected):
    assert parse_positions(text, load_locale(language)) == expected


@pytest.mark.parametrize(
    ("language", "text", "audiences", "pet"),
    [
        ("de", "meine 6-jährige Tochter", ("Girls",), None), ("de", "Herren", ("Men",), None),
        ("de", "unseren Welpen", (), "Hund"), ("es", "mi hijo de ocho años", ("Boys",), None),
        ("es", "mi madre", ("Women",), None), ("fr", "mon fils de 10 mois", ("Baby",), None),
        ("fr", "l'enfant", ("Girls", "Boys"), None), ("fr", "mon chaton", (), "chat"),
    ],
)  # fmt: skip
def test_parse_recipient(language, text, audiences, pet):
    recipient = parse_recipient(text, load_locale(language))
    assert (recipient.audiences, recipient.pet) == (audiences, pet)
