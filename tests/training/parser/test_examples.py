import gzip
import json
from random import Random

import numpy as np
import pytest

from floorwalker.locales import load_locale
from floorwalker.nlu.learned.decoding import TAG_COUNT, get_begin_tag, is_valid_sequence
from floorwalker.nlu.learned.features import FEATURE_COUNT
from floorwalker.nlu.learned.network import Network
from floorwalker.nlu.learned.tokenizer import tokenize_message
from floorwalker.nlu.protocol import SpanType
from floorwalker.training.parser.augmentation import SOURCE_WEIGHTS, MessageSampler
from floorwalker.training.parser.corpus import LABELLED
from floorwalker.training.parser.corpus_builder import build_corpus
from floorwalker.training.parser.examples import align_labels, sample_examples
from floorwalker.training.parser.grammar import list_plurals
from floorwalker.training.parser.messages import parse_line
from floorwalker.training.parser.native_corpus import build_native_corpus
from floorwalker.training.parser.sources import build_query

LINES = [
    "new | search | We are moving house soon. I need a {r red} {t kettle} under {max $30}",
    "page | refine | no {x wool}",
    "page | question | is {ref the first one} {q washable}?",
    "new | policy | {pol do you ship to Peru}?",
]
LISTING = {
    "title": "Acme Steel Kettle", "store": "Acme", "price": 20, "categories": ["Kitchen", "Kettles"],
    "features": ["Boils fast."], "details": {"Color": "Red"},
}  # fmt: skip
CARD = {"opening": "a kettle", "change": "make it blue", "answers": [["feature", "a whistle"]], "nudges": ["others?"]}


def write_records(path, records):
    path.parent.mkdir(exist_ok=True)
    content = "".join(json.dumps(record) + "\n" for record in records).encode()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    directory = tmp_path_factory.mktemp("data")
    records_by_name = {
        **{f"catalogs/{name}.jsonl.gz": [LISTING] for name in ("general", "apparel", "furniture")},
        **{f"cards/{name}.jsonl": [CARD] for name in ("general", "apparel-a", "apparel-b")},
        "judged/webshop-test-queries.jsonl": [{"query": "I need a desk, and price lower than 40.00 dollars"}],
        "language/webshop-requests.json": [["i need a desk", "i need a chair"]],
        "language/queryner.jsonl": [
            {"split": split, "tokens": [word], "labels": ["B-core_product_type"]}
            for split, word in (("train", "mug"), ("test", "cup"))
        ],
        "language/abcd-openings.jsonl": [{"text": "I lost my password", "flow": "account_access"}],
        "language/pscon-dialogues.jsonl": [[{"role": "user", "content": "Any hats?"}]],
    }
    for name, records in records_by_name.items():
        write_records(directory / name, records)
    return build_corpus(list(map(parse_line, LINES)), directory / "cards", directory)


def test_the_corpus_leaves_out_test_queries(corpus):
    assert [message.text for message in corpus.messages["webshop"]] == ["i need a chair"]
    assert [message.text for message in corpus.messages["queryner"]] == ["mug"]
    assert corpus.messages.keys() <= SOURCE_WEIGHTS.keys()


def test_augmentation_changes_words_and_keeps_polarity(corpus):
    sampler = MessageSampler(corpus._replace(messages={LABELLED: [parse_line(LINES[1])]}), Random(0))
    messages = [message for _ in range(300) if (message := sampler.sample_message()).text.lower().startswith("no ")]
    assert len({message.spans[0].text.lower() for message in messages}) > 20
    for message in messages:
        assert {span.type for span in message.spans} == {SpanType.EXCLUSION}
        assert all(message.text[: span.start].lower().endswith("no ") for span in message.spans)


def test_examples_are_reproducible_and_have_valid_tags(corpus):
    words, groups = sample_examples(corpus, 500, seed=1)
    assert words == sample_examples(corpus, 500, seed=1)[0]
    assert sum(len(group.word_ids) for group in groups) == 500
    for masks in (masks for group in groups for masks in group.allowed_tag_masks.tolist()):
        assert all(0 < mask < 1 << TAG_COUNT for mask in masks)
        if all(mask.bit_count() == 1 for mask in masks):
            assert is_valid_sequence([mask.bit_length() - 1 for mask in masks])


@pytest.mark.parametrize(
    ("language", "name", "plural"),
    [
        ("en", "car battery", "car batteries"),
        ("en", "watch", "watches"),
        ("en", "jeans", "jeans"),
        ("de", "Lampe", "Lampen"),
        ("es", "lápiz de color", "lápices de color"),
        ("fr", "couteau à pain", "couteaux à pain"),
    ],
)
def test_the_head_noun_is_pluralized(language, name, plural):
    assert list_plurals(name, load_locale(language)) == [plural]


def test_noise_keeps_an_elided_article_apart_from_its_span():
    french = parse_line("new | search | de l'{t huile} {b Acme} {name Vierge} pour {n la salade}")
    corpus = build_native_corpus([french], [], load_locale("fr"))
    sampler = MessageSampler(corpus._replace(messages={LABELLED: [french]}), Random(0))
    messages = [sampler.sample_message() for _ in range(300)]
    assert len({message.spans[0].text.lower() for message in messages}) > 50
    for message in messages:
        assert {span.start for span in message.spans} <= {token.start for token in tokenize_message(message.text)}


def test_a_query_word_must_be_in_a_span_unless_it_is_a_stop_word():
    query = build_query([("for", "who"), ("women", "who")])
    _, (stop_word_mask, word_mask) = align_labels(query.segments, tokenize_message(query.text))
    assert stop_word_mask == (1 << TAG_COUNT) - 1
    assert word_mask == 0b11 << get_begin_tag(SpanType.RECIPIENT)


def test_export_and_import_preserve_the_logits():
    torch = pytest.importorskip("torch")
    from floorwalker.training.parser.student import Student
    from floorwalker.training.parser.weight_conversion import export_weights, import_weights

    torch.manual_seed(0)
    words = ["a", "red", "dress", "unknown", "42"]
    student = Student(words, torch.randn(3, 8)).eval()
    features = torch.randint(1 << FEATURE_COUNT, (1, len(words)))
    expected = student(torch.arange(len(words))[None], features, torch.tensor([2]))
    imported = Student(words, torch.randn(3, 8))
    import_weights(imported, export_weights(student))
    actual = Network(export_weights(imported)).compute_logits(words, features[0].tolist(), 2)
    for actual_logits, expected_logits in zip(actual, expected, strict=True):
        np.testing.assert_allclose(actual_logits, expected_logits[0].detach(), atol=0.005)
