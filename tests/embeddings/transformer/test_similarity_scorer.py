import pytest
from msgspec.structs import replace

from floorwalker import Agent
from floorwalker.embeddings.transformer import open_similarity_scorer, vector_index
from floorwalker.extraction import term_ids
from floorwalker.index import Index
from floorwalker.ranking import load_shipped_weights
from floorwalker.ranking import ranker as model

LINEAR_WEIGHTS = replace(load_shipped_weights(), uses_reranker=False)
NEEDS = {"for my dachshund": "leash", "to play mozart": "violin", "something to brew oolong": "kettle"}


def get_probabilities(shop, *messages):
    """By product id, as ranked, before the page puts exact matches first."""
    chat = shop.conversation()
    for message in messages:
        chat.say(message)
    ranking = shop.manager.ranker.compute_posterior(chat.state.constraints, {})
    return dict(
        zip(shop.index.get_product_ids(ranking.product_keys.tolist()), ranking.probabilities.tolist(), strict=True)
    )


def test_a_need_in_other_words_finds_its_product(open_shop):
    shop, default = open_shop(), open_shop(semantic=False)
    for need, product in NEEDS.items():
        assert next(iter(get_probabilities(shop, need))) == product
        assert get_probabilities(shop, need)[product] > get_probabilities(default, need)[product]
        assert not any(match.exact for match in shop.search(f"{need}, in purple").products)


def test_the_agent_takes_the_setting(open_shop, tmp_path):
    open_shop()
    reply = Agent(tmp_path / "shop.csv", semantic="on", objective="page").respond("one", "to play mozart", 1, 10)
    assert reply["recommendations"][0] == {"parent_asin": "violin"}


@pytest.mark.parametrize(
    ("constraint", "violator"), [("no wool", "woolly"), ("under $50", "costly"), ("in blue", "red")]
)
def test_no_amount_of_similarity_overrides_a_constraint(open_shop, constraint, violator):
    shop, default, need = open_shop(), open_shop(semantic=False), "a sweater for snowboarding in the mountains"
    shop.manager.components.auxiliary_scorer.weight = 200

    def compute_odds(of, *messages):
        result = get_probabilities(of, *messages)
        return result[violator] / result["plain"]

    assert compute_odds(shop, need) > 10 * compute_odds(default, need)
    assert compute_odds(shop, f"{need}, {constraint}") <= compute_odds(default, f"{need}, {constraint}") * 1.001


def test_excluded_or_retracted_words_add_no_similarity(open_shop):
    shop, default = open_shop(), open_shop(semantic=False)
    for messages in (["anything except a violin"], ["no wool"], ["violin", "forget the violin"]):
        assert get_probabilities(shop, *messages) == pytest.approx(get_probabilities(default, *messages))


def test_typed_values_alone_are_left_to_the_default(open_shop):
    assert get_probabilities(open_shop(), "blue sweater") == pytest.approx(
        get_probabilities(open_shop(semantic=False), "blue sweater")
    )


def test_a_product_that_no_word_retrieves_is_retrieved_by_vector(open_shop, listings, monkeypatch):
    monkeypatch.setattr(model, "CANDIDATE_COUNT", 40)
    listings += [(f"bolt{n}", f"Hex Bolt M{n}", "Silver", 1, "Zinc") for n in range(200)]
    shop, default = (each.with_weights(LINEAR_WEIGHTS) for each in (open_shop(), open_shop(semantic=False)))
    assert not all(product in get_probabilities(default, need) for need, product in NEEDS.items())
    assert all(product in get_probabilities(shop, need) for need, product in NEEDS.items())


def test_a_filter_holds_against_vector_retrieval(open_shop):
    shop = open_shop()
    assert {match.id for match in shop.search("mozart", filters={"color": "Green"}).products} == {"leash", "tent"}
    assert not shop.search("mozart", filters={"color": "Purple"}).products


def test_a_very_large_catalog_only_has_its_candidates_rescored(open_shop, monkeypatch):
    monkeypatch.setattr(vector_index, "MAX_SEARCHED_COUNT", 5)
    shop = open_shop()
    chat = shop.conversation()
    assert chat.say("to play mozart").products[0].id == "violin"
    assert not shop.manager.components.auxiliary_scorer.retrieve_candidates(
        shop.manager.ranker.build_features(chat.state.constraints)
    )


def test_it_needs_only_the_index_protocol(open_shop):
    shop = open_shop(semantic=False)
    names = [name for name in [*vars(Index), *Index.__annotations__] if not name.startswith("_")]
    bare = type("Bare", (), {name: getattr(shop.index, name) for name in names})
    chat = shop.conversation()
    chat.say("to play mozart")
    ranking = shop.manager.ranker.compute_posterior(chat.state.constraints, {})
    result = open_similarity_scorer(bare, shop.manager.lexicon).compute_log_likelihood(
        ranking.features, ranking.candidates
    )
    assert ranking.candidates.doc_values["product_key"][result.argmax()] == term_ids.get_product_key("violin")


@pytest.mark.parametrize("message", ["", "?!", "\x00 \ud800 kettle", "雨 🌧", "kettle " * 280])
def test_an_odd_message_gets_a_reply(open_shop, message):
    assert sum(get_probabilities(open_shop(), message).values()) == pytest.approx(1)
