"""The labelled needs, and the shipped need model's accuracy on those that are held out."""

import random
from pathlib import Path

import pytest

from floorwalker.locales import LANGUAGES
from floorwalker.taxonomy import load_taxonomy
from floorwalker.taxonomy.need_model import load_need_model
from floorwalker.training.needs.corpus import parse_need, read_labelled_needs
from floorwalker.training.needs.evaluation import measure_accuracy

DIRECTORY = Path(__file__).parents[2] / "training_data"


def test_the_shipped_model_keeps_its_held_out_accuracy():
    needs = [need for language in LANGUAGES for need in read_labelled_needs(language, DIRECTORY)]
    scores = measure_accuracy(load_need_model(), needs)
    assert scores["accuracy_en"] > 0.57
    assert scores["phrase_accuracy"] > 0.25
    assert min(scores[f"accuracy_{language}"] for language in LANGUAGES) > 0.45


@pytest.mark.parametrize("seed", range(20))
def test_a_line_gives_back_its_parts(seed):
    generator = random.Random(seed)
    words = generator.choices(["my", "feet", "=>", "hurt:", "é", "a,b"], k=generator.randint(1, 6))
    type_ids = tuple(generator.sample(load_taxonomy().ids, generator.randint(1, 4)))
    phrases = tuple(generator.sample(["warm", "wide fit", "3/4 sleeve"], generator.randint(0, 3)))
    need = parse_need(f"so {{n {' '.join(words)}}} => {' '.join(type_ids)} : {', '.join(phrases)}")
    assert (need.text, need.type_ids, need.phrases) == (f"so {' '.join(words)}", type_ids, phrases)


@pytest.mark.parametrize(
    "line", ["no arrow", "{n cold => gloves : warm", "cold => no_such_type : warm", "cold =>  : x"]
)
def test_a_malformed_line_is_reported_with_its_position(tmp_path, line):
    path = tmp_path / "en/needs/a/shop.txt"
    path.parent.mkdir(parents=True)
    path.write_text(f"cold hands => gloves : warm\n{line}\n")
    with pytest.raises(ValueError, match=r"shop\.txt, line 2"):
        list(read_labelled_needs("en", tmp_path))
