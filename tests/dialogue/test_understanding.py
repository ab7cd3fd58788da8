import pytest

SANDALS, FLEECES = ["hide-sandals", "vegan-sandals"], ["crew", "hoodie"]


@pytest.mark.parametrize(
    ("messages", "exact"),
    [
        ("sandals", SANDALS),
        ("leather sandals", ["hide-sandals"]),
        ("fake leather sandals", ["vegan-sandals"]),
        ("sandals, no leather", ["vegan-sandals"]),
        ("sandals by anyone except tidewalk", ["vegan-sandals"]),
        ("sandels for less than fifty dollars", ["vegan-sandals"]),
        ("sandals|size 9", ["hide-sandals"]),
        ("sandals|9", ["hide-sandals"]),
        ("sandals under 10", []),
        ("a fleece with a hood", ["hoodie"]),
        ("a fleece, but I can't stand hoods", ["crew"]),
        ("dark red fleece", ["crew"]),
        ("black or burgundy fleece", FLEECES),
        ("black gilet", []),
        ("black cardigan", []),
        ("blue cardigan", ["her-cardigan"]),
        ("a cardigan for my dad", ["his-cardigan"]),
        ("women’s cardigan", ["her-cardigan"]),
        ("cardigan from oak and ember, not wool", ["her-cardigan"]),
        ("an anorak that doesn't let rain in", ["anorak"]),
        ("orange anorak in L", []),
        ("orange anorak under 70", ["anorak"]),
        ("teal anorak under 70", []),
        ("anorak, anything but orange", ["anorak"]),
        ("white polo size L", []),
        ("belt", []),
        ("beret", []),
        ("memory card, at least 16GB", ["big-card"]),
        ("8 gb memory card", ["small-card"]),
        ("memory card for a zx340", ["big-card"]),
        ("a drill for my husband", ["drill"]),
        ("drill bit", ["bit"]),
        ("501234500509", ["hide-sandals"]),
        ("QK7306", ["vegan-sandals"]),
        ("I'm after a fleece for my trip next month", FLEECES),
        ("kayaks", []),
        ("a cardigan|cotton is fine|it must be cotton", ["her-cardigan"]),
        ("tidewalk sandals|any other brands?", ["vegan-sandals"]),
        ("my sandals broke, I need new ones", SANDALS),
        ("cardigans on sale", ["his-cardigan"]),
        ("orange anorak on sale", []),
        ("sandals for a wedding in July", SANDALS),
        ("sandals for my mum's birthday", SANDALS),
        ("a black kayak", []),
        ("kayaks|ok, sandals then", SANDALS),
        ("sandals|I really couldn't say", SANDALS),
        ("sandals|cheers, I'm not fussed about price", SANDALS),
    ],
)
def test_exact_matches(send_messages, messages, exact):
    assert sorted(match.id for match in send_messages(messages).products if match.exact) == exact


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ("tan leather sandals|make that black", ["leather", "sandals", "black"]),
        ("black fleece|in burgundy", ["fleece", "burgundy"]),
        ("tan leather sandals|forget the leather", ["tan", "sandals"]),
        ("tan sandals|any colour is fine", ["sandals"]),
        ("sandals under 40|up to 80", ["sandals", "under 80"]),
        ("black sandals size 8, under 50|actually I need a fleece", ["black", "under 50", "fleece"]),
        ("black fleece|do you have sandals", ["sandals"]),
        ("sandals|black|undo", ["sandals"]),
        ("black sandals|start over", []),
        ("a cardigan for my wife|now some sandals for me", ["sandals"]),
        ("a fleece for my little girl|she'd like black", ["fleece", "for girl", "black"]),
        ("sandals|is the first one waterproof?", ["sandals"]),
    ],
)
def test_constraints_after_a_change(send_messages, messages, expected):
    assert [each.label for each in send_messages(messages).wishes] == expected


@pytest.mark.parametrize(
    ("messages", "first"),
    [
        ("cheapest cardigan", "her-cardigan"),
        ("most expensive sandals", "hide-sandals"),
        ("best rated fleece", "crew"),
        ("leather sandals|got something cheaper?", "vegan-sandals"),
        ("beret fume", "beret"),
        ("poloshirt", "polo"),
        ("tan sandals|like the first one but in black", "vegan-sandals"),
    ],
)
def test_first_result(send_messages, messages, first):
    assert send_messages(messages).products[0].id == first


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("is the first one waterproof?", "“Waterproof anorak with a hood.”"),
        ("is it machine washable?", "the listing doesn't say."),
        ("how much is the first one?", "64 to 79"),
        ("what colours does the first one come in?", "it comes in Orange and Teal."),
    ],
)
def test_a_question_about_a_product_is_answered_from_its_listing(send_messages, question, answer):
    reply = send_messages(f"anorak|{question}")
    assert reply.message.startswith("Squall Anorak: ")
    assert answer in reply.message
    assert [match.id for match in reply.products] == [match.id for match in send_messages("anorak").products]
