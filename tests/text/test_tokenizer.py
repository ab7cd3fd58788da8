import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floorwalker.extraction.batch_tokenizer import BOUNDARIES, LINE_END, TokenBatch
from floorwalker.locales import ENGLISH
from floorwalker.text import parse_number, split_words, tokenize

FRAGMENTS = [*"acxÉé -&.,;!()|'’\"/+#01258½²×\n\x01\u0301緑。，٣™", " 1/2", ",000", "-line"]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=20).map("".join)
seeded = settings(derandomize=True, max_examples=400, deadline=None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Men’s CRÊPE A-line, 16GB", "mens crepe aline 16 gb"),
        ("24\" x 6' from the 80's", "24 inch x 6 ft from the 80 s"),
        ("5,5 mm, .33 l, 0,750 kg", "5.5 mm 0.33 l 0.750 kg"),
        ("1,200.50 1.200,50 1,00,000 1.000.000", "1200.50 1200.50 100000 1000000"),
        ("sizes 6,7,8 or 6/7/8", "sizes 6 7 8 or 6 7 8"),
        ("205/55R16 24/7 3/4", "205 55 r 16 24 7 3/4"),
        ("1-1/2 1 1/2 1½ 1 ½", "1-1/2 1-1/2 1-1/2 1-1/2"),
        ("R9+ C++ C# salt+pepper", "r 9 + c++ c# salt pepper"),
        ("Kelvo™ Ridge® № 5", "kelvo ridge 5"),
        ("Spieß Işık İZMİR Łódź Œuf piñata", "spiess isik izmir lodz oeuf pinata"),
        ("Йод ёлка", "йод елка"),
        ("किताबें जूते", "किताबें जूते"),
        ("حِذاء ٣٥", "حذاء 35"),
        ("ガラス ｶﾞﾗｽ 緑茶５ＧＢ", "ガ ラ ス ガ ラ ス 緑 茶 5 gb"),
        ("water\xadproof", "waterproof"),
    ],
)
def test_tokens_are_normalized(text, expected):
    assert split_words(text) == expected.split()
    assert split_words(unicodedata.normalize("NFD", text)) == expected.split()


def test_offsets_refer_to_the_original_text():
    text = "Große Men’s 1 ½″, 5,5kg"
    assert [text[start:end] for _, start, end in tokenize(text)] == ["Große", "Men’s", "1 ½", "″", "5,5", "kg"]


@seeded
@given(TEXTS | st.text())
def test_tokens_are_ordered_and_have_a_stem_and_a_value(text):
    tokens = tokenize(text)
    assert split_words(text) == [token.text for token in tokens]
    assert all(first.end <= second.start for first, second in pairwise(tokens))
    for word, start, end in tokens:
        assert 0 <= start < end <= len(text)
        assert word.split() == [word] and ENGLISH.stem_word(word)
        assert not word[0].isdecimal() or parse_number(word) >= 0


def test_every_character_gives_well_formed_tokens():
    characters = (chr(code_point) for code_point in range(0x3400))
    for word in split_words(" ".join(f"{each} a{each} 1{each}2" for each in characters)):
        assert word.split() == [word]
        assert not word[0].isdecimal() or parse_number(word) >= 0


@seeded
@given(st.integers(0, 10**10), st.integers(0, 99))
def test_formatted_numbers_parse_to_their_value(whole, cents):
    english = f"{whole:,}.{cents:02}"
    for text in (english, english.translate(str.maketrans(",.", ".,")), f"{whole}.{cents:02}", f"{whole},{cents:02}"):
        assert list(map(parse_number, split_words(text))) == [float(f"{whole}.{cents:02}")]


@seeded
@given(st.integers(1, 99), st.sampled_from([2, 4, 8, 16, 32, 64]), st.integers(0, 31))
def test_mixed_numbers_parse_to_their_value(whole, denominator, step):
    numerator = (2 * step + 1) % denominator
    assert list(map(parse_number, split_words(f"{whole}-{numerator}/{denominator}"))) == [
        whole + numerator / denominator
    ]


@seeded
@given(st.lists(TEXTS, max_size=5))
def test_a_batch_has_the_same_tokens_as_single_texts(lines):
    batch = TokenBatch(lines)
    words = [word for index in batch.ids if (word := batch.vocabulary[index]) not in BOUNDARIES[1:]]
    assert [line.split() for line in " ".join(words).split(LINE_END)[:-1]] == list(map(split_words, lines))
