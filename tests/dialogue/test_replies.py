import random

import pytest

from floorwalker import FloorwalkerError, State
from floorwalker.catalog import Product, Variant
from floorwalker.dialogue.conversation import MAX_MESSAGE_LENGTH


def test_the_matching_variant_gives_the_price(send_messages):
    best = send_messages("pink polo").products[0]
    assert (best.variant.options, best.price, best.reasons) == ({"Color": "Pink", "Size": "L"}, 26, ["pink", "polo"])


def test_a_sku_picks_its_variant(send_messages):
    assert send_messages("11-qk7300-lt").products[0].variant.options == {"Color": "Teal", "Size": "L"}


def test_a_near_miss_says_what_it_misses(send_messages):
    reply = send_messages("leather sandals under 50")
    assert reply.message.startswith("Nothing in stock matches")
    assert {match.id: match.misses for match in reply.products}["hide-sandals"] == ["costs 70, not under 50"]
    assert all(match.misses for match in reply.products)


def test_a_sold_out_size_is_reported(shop_of):
    variants = [Variant(options={"Size": "9"}), Variant(options={"Size": "10"}, in_stock=False)]
    reply = shop_of([Product("clog", "Garden Clog", variants)]).search("clogs, size 10")
    assert reply.message.endswith("is sold out.")
    assert reply.products[0].misses == ["sold out in 10"]


def test_an_unmentioned_exclusion_passes_with_a_reason(send_messages):
    assert "the listing does not mention wool" in send_messages("gilet, no wool").products[0].reasons


def test_a_type_that_is_not_sold_is_reported(send_messages):
    reply = send_messages("do you sell kayaks")
    assert reply.message.startswith("Sorry, we don't have “kayaks”.")
    assert reply.unknown_words == ["kayaks"]


@pytest.mark.parametrize("question", ["do you ship to Norway?", "What's your returns policy", "can I pay with cash"])
def test_a_policy_question_adds_no_constraint(send_messages, question):
    before, reply = send_messages("sandals"), send_messages(f"sandals|{question}")
    assert "ask the shop" in reply.message
    assert (reply.wishes, [match.id for match in reply.products]) == (before.wishes, [m.id for m in before.products])


def test_the_product_type_is_relaxed_last(send_messages):
    assert {match.id for match in send_messages("burgundy cotton sandals under 31").products[:2]} == {
        "hide-sandals",
        "vegan-sandals",
    }


def test_an_accepted_product_comes_first(send_messages):
    reply = send_messages("cheapest sandals|I'll take the second")
    assert (reply.accepted, reply.products[0].id) == ("hide-sandals", "hide-sandals")


def test_a_vague_opening_gets_a_question_about_the_type(send_messages):
    assert send_messages("hello, I need a gift").question.attribute in ("kind", "category")


def test_hard_filters_hold_for_products_and_counts(small_shop, send_messages):
    reply = send_messages("anything", filters={"region": "eu"})
    assert {small_shop.product(match.id).attributes["Region"] for match in reply.products} == {"EU"}
    assert sum(option.count for option in reply.question.options) <= 7
    assert send_messages("sandals", filters={"region": "Mars"}).products == []


def test_a_mention_does_not_pass_a_filter(send_messages):
    assert {match.id for match in send_messages("", filters={"Colour": "black"}).products} == {
        "vegan-sandals",
        "hoodie",
        "small-card",
        "big-card",
    }
    assert send_messages("", filters={"material": "cotton"}).products == []


def test_one_variant_must_pass_all_the_filters(send_messages):
    (anorak,) = send_messages("anorak under 70", filters={"color": "Teal", "size": "Large"}).products
    assert (anorak.price, anorak.exact) == (79, False)
    assert send_messages("polo", filters={"color": "White", "size": "L"}).products == []


def test_a_rejection_outlasts_a_change_of_mind(small_shop):
    chat = small_shop.conversation(page_size=1)
    rejected = chat.say("sandals under 500").products[0].id
    chat.reject(rejected)
    assert chat.say("under 400").products[0].id != rejected


def test_cheaper_means_cheaper_at_any_scale(shop_of):
    chat = shop_of([Product(name, "Sofa", [Variant(price=3e6)]) for name in "ab"]).conversation()
    chat.say("sofa")
    assert not any(match.exact for match in chat.say("cheaper").products)


def test_the_cheapest_goes_by_the_variant_that_fits(shop_of):
    def build_shirt(name, small, large):
        return Product(name, "Shirt", [Variant(options={"Size": s}, price=p) for s, p in (("S", small), ("L", large))])

    shop = shop_of([*(build_shirt(f"s{n}", 5.0, 50.0 + n) for n in range(40)), build_shirt("even", 20.0, 20.0)])
    assert shop.search("cheapest shirt in size L").products[0].id == "even"


@pytest.mark.parametrize("settings", [{"page_size": 0}, {"page_size": 51}, {"objective": "x"}, {"filters": {"a": 5}}])
def test_a_bad_setting_is_refused(small_shop, settings):
    with pytest.raises(FloorwalkerError):
        small_shop.conversation(**settings)


@pytest.fixture(scope="module")
def scarves(shop_of):
    random_source = random.Random(2)
    return shop_of([
        Product(
            f"scarf-{number}",
            f"Scarf {number}",
            [
                Variant(options={"Color": color, "Size": size}, price=20.0, in_stock=random_source.random() < 0.6)
                for color in random_source.sample(["Red", "Green", "Blue", "Black"], 2)
                for size in ("S", "M", "L")
            ],
            categories=["Scarves"],
            attributes={"Fringe depth": random_source.choice(["Shallow", "Middling", "Deep"])},
        )
        for number in range(80)
    ])  # fmt: skip


def test_an_options_count_is_what_choosing_it_finds(scarves):
    chat, asked = scarves.conversation(), []
    reply = chat.say("a scarf in size M")
    while reply.question and reply.question.options:
        asked.append(reply.question.attribute)
        option = reply.question.options[0]
        reply = chat.choose(option.label)
        assert sum(match.exact for match in reply.products) == min(option.count, 10)
    assert sorted(asked) == ["color", "fringe depth"]


def test_a_declined_question_is_not_asked_again(scarves):
    chat = scarves.conversation()
    questions = [chat.say(text).question for text in ["a scarf", *["no preference"] * 5]]
    asked = [question.attribute for question in questions if question]
    assert len(asked) == len(set(asked))
    assert questions[-1] is None


def test_more_shows_others_and_reject_removes_one(scarves):
    chat = scarves.conversation()
    first = {match.id for match in chat.say("a scarf").products}
    second = [match.id for match in chat.more().products]
    assert not first & set(second)
    assert second[0] not in {match.id for match in chat.reject(second[0]).products}


def test_an_exact_match_outside_the_candidates_is_found(shop_of):
    features = ["Quilted, reversible, embroidered, reflective and insulated"]
    coats = [
        Product(f"coat-{n}", "Quilted Reversible Coat", [Variant(price=90.0)], features=features) for n in range(400)
    ]
    shop = shop_of([*coats, Product("gloves", "Gloves", [Variant(price=9.0)])])
    assert shop.search("cheap gloves, ideally quilted and reversible").products[0].id == "gloves"


def test_the_cheapest_is_the_cheapest_of_the_whole_shop(shop_of):
    gloves = [Product(f"g{n}", "Gloves", [Variant(price=20.0 + n / 100)], popularity=9000) for n in range(600)]
    wordy = Product("cheapest", "Gloves", [Variant(price=19.0)], description=["Very fine indeed. " * 200])
    assert shop_of([*gloves, wordy]).search("the cheapest gloves").products[0].id == "cheapest"


def test_exhausted_results_are_reported_and_keep_the_type(send_messages):
    reply = send_messages("sandals|show me more")
    assert reply.message.startswith("You have seen all")
    assert reply.products[0].id.endswith("sandals")


def test_a_product_family_is_collapsed(shop_of):
    hats = [Product(c, "Dock Hat", [Variant()], attributes={"Color": c}, family="dock") for c in ("Red", "Blue")]
    (tile,) = shop_of(hats).search("blue hat").products
    assert (tile.id, tile.colors) == ("Blue", ["Blue", "Red"])


def test_a_restored_conversation_gives_the_same_reply(scarves):
    chat = scarves.conversation()
    chat.say("a red scarf")
    resumed = scarves.conversation(State.from_bytes(chat.state.to_bytes()))
    assert resumed.say("the first one") == chat.say("the first one")


def test_bad_input_is_refused_and_loses_nothing(small_shop):
    chat = small_shop.conversation()
    chat.say("sandals")
    saved = chat.state.to_bytes()
    for action, argument in [
        (chat.say, "x" * (MAX_MESSAGE_LENGTH + 1)),
        (chat.choose, "?"),
        (chat.remove, "?"),
        (chat.like, "?"),
    ]:
        with pytest.raises(FloorwalkerError):
            action(argument)
    assert chat.state.to_bytes() == saved


@pytest.mark.parametrize("seed", range(8))
def test_any_conversation_keeps_replies_honest_and_the_state_small(small_shop, seed):
    random_source, chat = random.Random(seed), small_shop.conversation()
    parts = [
        "sandals", "fleece", "black", "not", "no", "or", "with", "under 50", "size 8", "2 kg", "1/0 inch", "cheaper",
        "bigger", "the second one", "like the first", "undo", "actually", "forget", "is it", "?", ",", "for my son",
        "I'll take", "more", "yes", "QK7306", "on sale", "٣", "\ud83d", "\0", "<b>", "tidewalk", "hood", "9" * 400,
    ]  # fmt: skip
    for _ in range(120):
        reply = chat.say(" ".join(random_source.choices(parts, k=random_source.randint(0, 6))))
        assert reply.message
        assert all(match.exact != bool(match.misses) for match in reply.products)
        assert len({match.id for match in reply.products}) == 10
        assert len(chat.state.to_bytes()) < 100_000


def test_a_column_name_without_spaces_answers_a_question(shop_of):
    stool = Product("stool", "Elm Stool", [Variant()], attributes={"seatheight": "45 cm", "basecolor": "Brown"})
    chat = shop_of([stool]).conversation(product="stool")
    assert "seat height: 45 cm" in chat.say("what is the seat height?").message
