import random
import re
from itertools import pairwise

import pytest

from floorwalker.locales import ENGLISH
from floorwalker.nlu.protocol import Span, SpanType
from floorwalker.nlu.span_rules import apply_span_rules
from floorwalker.training.parser.messages import format_markup


def correct_markup(markup, **options):
    text, spans = "", []
    for label, marked, plain in re.findall(r"\{(\w+) ([^}]*)\}|([^{]+)", markup):
        spans += [Span(SpanType(label), len(text), len(text) + len(marked), marked, 0.8)] if label else []
        text += marked + plain
    return format_markup(text, apply_span_rules(text, spans, ENGLISH, **options))


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("at least {min 2} {r 3/4 inch}", "at least {min 2 3/4 inch}"),
        ("under {max EUR} {max 40}", "under {max EUR 40}"),
        ("under {max 40} in red", "under {max 40} in red"),
        ("up to {max 3} kg", "up to {max 3 kg}"),
        ("a {t lamp} {r without a shade}", "a {t lamp} without {x a shade}"),
        ("{r no-iron} {t shirt}", "{r no-iron} {t shirt}"),
        ("{x soy}-free {t milk}", "{a soy}-free {t milk}"),
        ("{cheapest priciest} {t rug}", "{priciest priciest} {t rug}"),
        ("the least {priciest expensive}", "the least {cheapest expensive}"),
        ("{t vitamin} E", "{t vitamin E}"),
        ("{t vitamin} I think", "{t vitamin} I think"),
        ("any colour but {r white}", "any colour but {x white}"),
        ("why not {r white}", "why not {r white}"),
        ("{drop wool} is out", "{x wool} is out"),
        ("{r wool} is out of my budget", "{r wool} is out of my budget"),
        ("{x teal} suits her", "{p teal} suits her"),
        ("{x teal} looks awful on her", "{x teal} looks awful on her"),
        ("{f $70 total}", "{max $70} total"),
    ],
)
def test_corrected_spans(markup, expected):
    assert correct_markup(markup) == expected


def test_a_bare_number_is_a_price_only_after_a_budget_question():
    assert (correct_markup("70"), correct_markup("70", expects_price=True)) == ("70", "{max 70}")


@pytest.mark.parametrize("seed", range(5))
def test_spans_stay_ordered_and_match_the_text(seed):
    random_source = random.Random(seed)
    words = ["5", "1/2", "kg", "$9", "without", "free", "a", "B", "usd", "wool", "expensive", "not", "inch"]
    for _ in range(400):
        text = " ".join(random_source.choices(words, k=random_source.randint(1, 6)))
        chunks = list(re.finditer(r"\S+(?: \S+)?" if seed % 2 else r"\S+", text))
        spans = [Span(random_source.choice([*SpanType][:16]), *each.span(), each[0]) for each in chunks]
        corrected = apply_span_rules(text, [span for span in spans if random_source.random() < 0.7], ENGLISH)
        assert all(span.text and span.text == text[span.start : span.end] for span in corrected)
        assert all(first.end <= second.start for first, second in pairwise(corrected))
