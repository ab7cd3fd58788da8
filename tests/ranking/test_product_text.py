"""The text of a message that the reranker reads."""

import pytest

from floorwalker.catalog import Product, Variant
from floorwalker.constraints import TermConstraint, TextConstraint
from floorwalker.linking.message_text import extract_product_text
from floorwalker.linking.span_repair import repair_spans
from floorwalker.nlu.protocol import SpanType
from floorwalker.ranking.query_words import collect_phrases
from floorwalker.training.parser.messages import parse_line


@pytest.fixture(scope="module")
def context(shop_of):
    return shop_of([Product(title, title, [Variant()]) for title in ("Oak Table", "Boots", "Socks")]).manager.context


def parse_markup(markup):
    message = parse_line(f"new | search | {markup}")
    return message.text, message.spans


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("I'm looking for a {r red} {t kettle} with gooseneck spout", "red kettle with gooseneck spout"),
        ("My sock drawer is in a sorry state, so I need some {t wool socks}", "wool socks"),
        ("I want {t boots} without {x suede}, for {max under $80}, zip closure", "boots, zip closure"),
        ("forget {drop orange}, I would really like {r navy} instead", "navy"),
        ("I need something because {n my fingers go numb}", ""),
    ],
)
def test_product_text_has_unmarked_words_and_no_other_spans(context, markup, expected):
    assert extract_product_text(*parse_markup(markup), context) == expected


@pytest.mark.parametrize(
    ("markup", "expected"),
    [("{t kitchen} {r wooden} {t table}", ["table"]), ("{t boots} and {r red} {t socks}", ["boots", "socks"])],
)
def test_type_name_in_a_compound_noun_is_a_modifier(context, markup, expected):
    spans = repair_spans(*parse_markup(markup), context, None)
    assert [span.text for span in spans if span.type == SpanType.PRODUCT_TYPE] == expected


def test_first_phrase_describes_the_product_and_keeps_its_number():
    exclusion = TermConstraint(label="no remote", excluded_text="remote", turn=1)
    phrases = collect_phrases([exclusion, TextConstraint(text="10,000 btu air conditioner, white", turn=1)])
    assert [each.text for each in phrases] == ["10,000 btu air conditioner", "white", "remote"]
