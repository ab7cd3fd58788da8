from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floorwalker import Shop
from floorwalker.answering import Question
from floorwalker.answering.glossing import detect_text_language, gloss_text
from floorwalker.answering.passages import split_sentences
from floorwalker.catalog import Product, Variant
from floorwalker.index import EmbeddedIndex
from floorwalker.index.writer import build_arrays, pack_products
from floorwalker.lexicon import load_lexicon
from floorwalker.locales import LANGUAGES, load_locale

PAGES = {
    "en": """# Help
## Shipping
Standard shipping costs 4.95. Parcels leave our warehouse on weekdays.
## Returns
You can return any item within 30 days.
## Contact
Call us on 020 7946 0123.""",
    "de": """# Hilfe
## Versand
Der Standardversand kostet 4,95 €. Pakete verlassen unser Lager an Werktagen.
## Rückgabe
Sie können jeden Artikel innerhalb von 30 Tagen zurückschicken.
## Kontakt
Rufen Sie uns unter 020 7946 0123 an.""",
    "es": """# Ayuda
## Envíos
El envío estándar cuesta 4,95 €. Los paquetes salen del almacén los días laborables.
## Devoluciones
Puedes devolver cualquier artículo en un plazo de 30 días.
## Contacto
Llámanos al 020 7946 0123.""",
    "fr": """# Aide
## Livraison
La livraison standard coûte 4,95 €. Les colis quittent l'entrepôt en semaine.
## Retours
Vous pouvez renvoyer tout article dans un délai de 30 jours.
## Nous contacter
Appelez-nous au 020 7946 0123.""",
}
QUESTIONS = {  # about shipping, returns, and what no page says
    "en": ("how much is shipping?", "how long do I have to send it back?", "do you offer engraving?"),
    "de": ("wie hoch sind die Versandkosten?", "wie lange kann ich etwas zurückgeben?", "bietet ihr Gravuren an?"),
    "es": ("¿cuánto son los gastos de envío?", "¿cuántos días tengo para devolverlo?", "¿hacéis grabados?"),
    "fr": ("c'est combien les frais de port ?", "j'ai combien de temps pour un retour ?", "vous faites la gravure ?"),
}
KETTLES = [
    Product(
        name.lower(),
        f"{name} Wasserkocher mit Kalkfilter",
        [Variant(price=price, options={"Color": color}) for color in ("Schwarz", "Rot")],
        description=["Der Deckel öffnet sich auf Knopfdruck.", f"Das Gerät wiegt ca. {weight} kg."],
        attributes={"Fassungsvermögen": "1,7 Liter"},
        currency="EUR",
    )
    for name, price, weight in (("Alva", 1234.5, "1,25"), ("Brisa", 39, "0,9"))
]


@pytest.fixture(scope="module")
def answerers(tmp_path_factory):
    answerers = {}
    for language, text in PAGES.items():
        (directory := tmp_path_factory.mktemp(language)).joinpath("help.md").write_text(text, "utf-8")
        answerers[language] = Shop.open(Path(__file__).with_name("english.csv"), pages=directory).manager.answerer
    return answerers


@pytest.fixture(scope="module")
def kettle_answerer(scratch_home):
    lexicon = load_lexicon(language="de")
    return Shop(EmbeddedIndex(build_arrays(pack_products(KETTLES), lexicon)), lexicon).manager.answerer


@pytest.mark.parametrize("page_language", LANGUAGES)
@pytest.mark.parametrize("language", LANGUAGES)
def test_any_language_is_answered_from_pages_in_any_language(answerers, language, page_language):
    questions = (Question(text, language=language) for text in QUESTIONS[language])
    shipping, returns, unknown = map(answerers[page_language].answer_shop_question, questions)
    lines = PAGES[page_language].splitlines()
    assert lines[2].split(". ")[0] in shipping.text
    assert lines[4] in returns.text
    assert unknown.source is None
    assert "020 7946 0123" in unknown.text


@pytest.mark.parametrize("language", LANGUAGES)
def test_detect_text_language(language):
    assert detect_text_language(PAGES[language]) == language


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "wie schwer ist der?", "Alva Wasserkocher: In der Beschreibung steht: „Das Gerät wiegt ca. 1,25 kg.“"),
        ("de", "was kostet der?", "Alva Wasserkocher: Der Artikel kostet 1.234,50 €."),
        ("de", "hat er Bluetooth?", "Alva Wasserkocher: Dazu steht nichts in der Beschreibung."),
        ("en", "how much does it hold?", "Alva Wasserkocher: the listing says “Fassungsvermögen: 1,7 Liter.”"),
        ("es", "¿lo tenéis en rojo?", "Alva Wasserkocher: sí, está disponible en Rot."),
        ("fr", "il existe en quelles couleurs ?", "Alva Wasserkocher : existe en Schwarz et Rot."),
    ],
)
def test_a_product_question_is_answered_in_its_language(kettle_answerer, language, text, expected):
    answer = kettle_answerer.answer_product_question(Question(text, language=language), KETTLES[0])
    assert " ".join(answer.text.split()) == expected


def test_a_comparison_reads_decimal_commas(kettle_answerer):
    answer, comparison = kettle_answerer.compare_products(Question("¿cuál pesa menos?", language="es"), KETTLES)
    assert answer.text.startswith("Brisa Wasserkocher pesa menos.")
    assert (comparison.winner, [row.attribute for row in comparison.rows[:2]]) == ("brisa", ["Peso", "Precio"])


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Schließen Sie es an?", "install you it?"),
        ("de", "Möbelmontage: 1.119,50 €", "furniture assembly: 1119.50 €"),
        ("es", "lo devolveremos", "it return"),
        ("fr", "frais d'expédition", "shipping cost"),
    ],
)
def test_gloss_text(language, text, expected):
    assert gloss_text(text, language) == expected


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(max_size=60), st.integers(0, 999), st.sampled_from(LANGUAGES))
def test_a_gloss_keeps_numbers(text, number, language):
    assert gloss_text(f"{text}; {number}", language).endswith(f" {number}")


def test_an_abbreviation_ends_no_sentence():
    text = "Versand bis zum 20. Dezember, inkl. MwSt. und Porto. Änderungen sind möglich."
    assert split_sentences(text, load_locale("de")) == [text[:52], text[53:]]
