from msgspec import structs

from floorwalker.evaluation.ablations import list_ablations
from floorwalker.evaluation.experiment import Experiment
from floorwalker.evaluation.simulators import sample_users
from floorwalker.evaluation.splits import split_by_target


def test_all_ablations_run_and_neutral_ones_keep_metrics(catalog, cards, run_cli_json):
    results = {entry["name"]: entry for entry in run_cli_json("ablate", catalog, "--shoppers", cards, "--count", 3)}
    assert {"no-shopper-model", "no-open-questions", "no-popularity", "no-lexicon", "no-synonyms"} < set(results)
    for name in ("no-profile", "shuffled-catalog"):
        assert results[name]["figures"] == results["whole"]["figures"]
    assert results["full-lists"]["figures"]["list_length"] == 10 > results["whole"]["figures"]["list_length"]


def test_option_user_has_separate_ablations(catalog, run_cli, run_failing_cli):
    assert "fixed-questions" in run_cli("ablate", catalog, "--count", 5, "--only", "fixed-questions")
    assert "There are: no-popularity" in run_failing_cli("ablate", catalog, "--only", "full-lists")


def test_ablations_together_remove_every_weight(evaluation_catalog):
    experiment = Experiment(evaluation_catalog)
    for name, change in list_ablations(experiment, uses_options=False).items():
        if name not in ("no-lexicon", "shuffled-catalog"):
            experiment = change(experiment)
    weights = experiment.shop.manager.weights
    assert not any(part for scorer in (weights.retrieval, weights.likelihood) for part in structs.astuple(scorer))
    assert evaluation_catalog.shop.manager.weights.likelihood.table


def test_spelling_and_lexicon_ablations_disable_them(evaluation_catalog):
    experiment = Experiment(evaluation_catalog)
    changes = list_ablations(experiment, uses_options=True)
    for name, text in {"no-spelling": "a yelolw jacket", "no-lexicon": "a woolen scarf"}.items():
        ablated, whole = (shop.search(text) for shop in (changes[name](experiment).shop, evaluation_catalog.shop))
        assert whole.total > 0
        assert ablated.total != whole.total, name


def test_sweep_selects_and_reports_on_disjoint_targets(catalog, evaluation_catalog, run_cli_json, run_cli):
    arguments = ("sweep", catalog, "--shoppers", "popular", "--count", 40)
    result = run_cli_json(*arguments, "--vary", "objective=page,score", "--vary", "open_questions=on")
    selection, held_out = split_by_target(sample_users("popular", evaluation_catalog.products, 40), 0.5)
    assert (result["picked_on"], result["held_out"]["conversations"]) == (len(selection), len(held_out))
    assert [entry["settings"]["objective"] for entry in result["tried"]] == ["score", "page"]
    assert result["against_default"]["score"]["value"] == 0
    assert "objective=page" in run_cli(*arguments, "--vary", "objective=score,page", "--metric", "turns")


def test_dotted_setting_overrides_a_weight(evaluation_catalog):
    experiment = Experiment(
        evaluation_catalog, settings={"prior.popularity": "-3", "objective": "page"}
    ).resolve_settings()
    assert (experiment.shop.manager.weights.prior.popularity, experiment.settings) == (-3, {"objective": "page"})
    assert experiment.shop.manager.weights.likelihood == evaluation_catalog.shop.manager.weights.likelihood


def test_a_target_is_never_on_both_sides_of_a_split(evaluation_catalog):
    training, held_out = split_by_target(
        [
            *sample_users("uniform", evaluation_catalog.products, 300, 1),
            *sample_users("uniform", evaluation_catalog.products, 300, 2),
        ],
        0.2,
    )
    assert not {entry.target for entry in training} & {entry.target for entry in held_out}
    assert 0.12 < len(held_out) / 600 < 0.28
