"""A shop that sells no clothes, and whose variants differ in amounts."""

import pytest

from floorwalker.catalog import Product, Variant

# id, title, category, description, the option's name, then each variant's value and price
PRODUCT_ROWS = """
flask|Ramble Flask|Flasks|Steel, and BPA free.|Capacity|350 ml:12|0.5 L:16|1 L:24
brush|Flask Brush|Cleaning|For narrow necks.|Pack|Single:3
cheap-flask|Picnic Flask|Flasks|Plastic.|Capacity|600 ml:7
rope|10 mm Rope|Ropes|Braided.|Length|5 m:9|20 m:30
saw|Cordless Saw|Saws|Light. Charger sold separately.|Voltage|18 V:80
mains-saw|Corded Saw|Saws|Not suitable for metal.|Voltage|230 V:60
hay|Rabbit Food|Pet Food|Dried grass.|Weight|1 kg:5
seed|Parrot Food|Pet Food|Mixed seed.|Weight|1 kg:6
hutch|Pine Hutch|Hutches|Weatherproof.|Size|S:50|L:90
m5|M5 Washer|Washers|Zinc.|Pack|Single:1
m7|M7 Washer|Washers|Zinc.|Pack|Single:1
pipe|1/2 in. Copper Pipe|Pipes|Rigid.|Pack|Single:4
wide-pipe|1-1/2 in. Copper Pipe|Pipes|Rigid.|Pack|Single:9
board|2 ft. W x 4 ft. H Cork Board|Boards|Thick.|Pack|Single:9
tiny-board|Memo Board, 2" x 4"|Boards|Thin.|Pack|Single:2
rug|Jute Rug|Rugs|Flat.|Dimensions|5' x 8':90|8' x 10':150|10' x 14':240
""".strip().splitlines()


@pytest.fixture(scope="module")
def shop(shop_of):
    def product(product_id, title, category, description, option, *offers):
        pairs = [offer.split(":") for offer in offers]
        variants = [
            Variant(sku=f"{product_id}-90{n}", options={option: value}, price=float(price))
            for n, (value, price) in enumerate(pairs)
        ]
        return Product(product_id, title, variants, categories=[category], description=[description])

    return shop_of([product(*row.split("|")) for row in PRODUCT_ROWS])


@pytest.mark.parametrize(
    ("messages", "skus"),
    [
        ("flask", ["cheap-flask-900", "flask-900"]),
        ("500ml flask", ["flask-901"]),
        ("flask, at least 800 ml", ["flask-902"]),
        ("flask, at least 800 ml, under 20", []),
        ("500ml flask|1 litre", ["flask-902"]),
        ("steel flask, 500ml|bigger", ["flask-902"]),
        ("bpa free flask", ["flask-900"]),
        ("10 mm rope, 20 m", ["rope-901"]),
        ("saw with a charger", []),
        ("metal saw", []),
        ("cordless saw|actually corded", ["mains-saw-900"]),
        ("food for my rabbit", ["hay-900"]),
        ("rabbit food|sorry, I meant parrot food", ["seed-900"]),
        ("large hutch", ["hutch-901"]),
        ("m5 washer|m7", ["m7-900"]),
        ("steel flask|do you have ropes?", ["rope-900"]),
        ("hutch-900|now I need a rope", ["rope-900"]),
        ("hutch-900|size L", ["hutch-901"]),
        ("1/2 inch pipe", ["pipe-900"]),
        ("1 1/2 in pipe", ["wide-pipe-900"]),
        ("1½'' pipe", ["wide-pipe-900"]),
        ("pipe, at least 1 1/4 inch", ["wide-pipe-900"]),
        ("2x4 board", ["board-900", "tiny-board-900"]),
        ("board, 2 feet by 4 feet", ["board-900"]),
        ("8x10 rug", ["rug-901"]),
        ("rug, 8′ × 10′", ["rug-901"]),
        ("5x10 rug", []),
        ("vopper pipe, 1/2 inch", ["pipe-900"]),
    ],
)
def test_exact_matches(shop, messages, skus):
    chat = shop.conversation()
    *_, reply = map(chat.say, messages.split("|"))
    assert sorted(match.variant.sku for match in reply.products if match.exact) == skus


def test_an_unconfirmed_purpose_is_reported(shop):
    assert "don't say “for terrazzo”" in shop.search("a saw for my terrazzo").message
