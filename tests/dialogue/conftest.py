import pytest

from floorwalker.catalog import Product, Variant

# id, title, category, brand, description, then each variant's colour, size, price and whether it is in stock
PRODUCT_ROWS = """
anorak|Squall Anorak|Jackets|Fellside|Waterproof anorak with a hood.|Orange S 64 1|Orange L 79 0|Teal L 79 1
gilet|Quilted Gilet|Jackets|Fellside|Padded and warm. Also available in black.|Green M 48 1
polo|Court Polo Shirt|Shirts|Oak & Ember|Cotton piqué. Team it with sandals and a belt.|White S 22 1|Pink L 26 1
his-cardigan|Men's Cable Cardigan|Cardigans|Oak & Ember|Thick lambswool, with black buttons.|Cream M 95 1
her-cardigan|Women's Cable Cardigan|Cardigans|Oak & Ember|Soft cotton cables.|Navy M 85 1
hide-sandals|Strand Leather Sandals|Sandals|Tidewalk|Leather straps with a buckle.|Tan 8 70 1|Tan 9 70 1
vegan-sandals|Strand Vegan Sandals|Sandals|Lowmoor|Faux leather straps.|Black 8 35 1
sandal-socks|Sandal Socks|Socks|Lowmoor|Thin and seamless.|Grey M 6 1
hoodie|Yard Hooded Fleece|Fleeces|Fellside|With a lined hood.|Black M 40 1
crew|Yard Crew Fleece|Fleeces|Fellside|Round neck, no hood.|Burgundy M 30 1
beret|Béret Fumé|Hats|Tidewalk|Felted.|Grey M 18 0
small-card|Memory Card 8GB|Memory|Kilobit|For the ZX210 camera.|Black M 5 1
big-card|Memory Card 64 GB|Memory|Kilobit|For the ZX340 camera.|Black M 15 1
drill|Cordless Drill|Drills|Kilobit|18 V, with two batteries.|Yellow M 99 1
bit|Masonry Drill Bit|Drill Bits|Kilobit|Carbide tip.|Silver M 4 1
""".strip().splitlines()


def build_product(number, product_id, title, category, brand, description, *rows):
    variants = [
        Variant(
            sku=f"{number + 11}-QK{7300 + number}-{size}{color[0]}",
            barcode=f"5012345{number:03}{index}9",
            options={"Color": color, "Size": size},
            price=float(price),
            full_price=99.0 if color in ("Teal", "Cream") else None,
            in_stock=stock == "1",
        )
        for index, (color, size, price, stock) in enumerate(map(str.split, rows))
    ]
    attributes = {"Region": "EU" if number % 2 else "US"}
    return Product(
        product_id, title, variants, brand, [category], [], [description], attributes, rating=3 + number / 10
    )


@pytest.fixture(scope="session")
def small_shop(shop_of):
    return shop_of([build_product(number, *row.split("|")) for number, row in enumerate(PRODUCT_ROWS)])


@pytest.fixture
def send_messages(small_shop):
    """The last reply to messages that are separated by "|"."""

    def get_last_reply(messages, **settings):
        chat = small_shop.conversation(**settings)
        return [chat.say(message) for message in messages.split("|")][-1]

    return get_last_reply
