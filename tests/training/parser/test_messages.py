from pathlib import Path

import pytest

from floorwalker.nlu.protocol import Intent, Parse, Span, SpanType
from floorwalker.training.parser.evaluation import compute_scores
from floorwalker.training.parser.messages import format_markup, parse_line, parse_markup, read_messages

MESSAGES_DIRECTORY = Path(__file__).parents[3] / "training_data" / "en" / "messages"


def test_a_line_gives_text_and_offsets():
    message = parse_line("ask:color | refine thanks | thanks | no {x pale pink}")
    assert (message.stage, message.intents) == ("ask:color", {Intent.REFINE, Intent.THANKS})
    assert message.text == "thanks | no pale pink"
    assert message.spans == [Span(SpanType.EXCLUSION, 12, 21, "pale pink")]


def test_every_labelled_message_survives_a_round_trip():
    messages = read_messages(MESSAGES_DIRECTORY.glob("*/*.txt"))
    assert len(messages) > 10_000
    assert all(parse_markup(format_markup(message.text, message.spans)) == message.segments for message in messages)


@pytest.mark.parametrize(
    "line",
    [
        "new | search",
        "old | search | a",
        "new | buy | a",
        "new | search | {z a}",
        "new | search | {r {t a}}",
        "new | | a",
    ],
)
def test_a_malformed_line_is_reported_with_its_number(tmp_path, line):
    path = tmp_path / "shop.txt"
    path.write_bytes(f"\ufeff# comment\r\n\r\nnew | search | {{t hat}}\r\n{line}\r\n".encode())
    with pytest.raises(ValueError, match=r"shop\.txt, line 4"):
        read_messages([path])


def test_scores_count_boundaries_intents_and_inversions():
    expected = parse_line("page | refine thanks | {r dark blue}, no {x wool} or {x silk}, {t hat}")
    predicted = parse_line("page | refine | dark {r blue}, no {r wool} or silk, {t hat}")
    scores = compute_scores([expected], [Parse({Intent.REFINE: 1.0}, predicted.spans)])
    assert scores._asdict() == pytest.approx(
        {
            "intent_accuracy": 0,
            "top_intent_accuracy": 1,
            "span_f1": 2 / 7,
            "overlap_f1": 4 / 7,
            "negative_inversion_rate": 1 / 2,
            "positive_inversion_rate": 0,
            "calibration_error": 1 / 3,
        }
    )
