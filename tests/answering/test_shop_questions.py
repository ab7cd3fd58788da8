import pytest

from floorwalker import Contact, FloorwalkerError, Shop, demo
from floorwalker.answering import Question
from floorwalker.answering.pages import directory

SHIPPING = "# Shipping\n\nStandard shipping costs €5.\n"
QUESTION = "how much is shipping?"


@pytest.fixture
def demo_answerer(catalog_file):
    return Shop.open(catalog_file, pages=demo.PAGES_DIRECTORY).manager.answerer


@pytest.fixture
def disable_check_interval(monkeypatch):
    monkeypatch.setattr(directory, "CHECK_INTERVAL_SECONDS", 0)


@pytest.mark.parametrize(
    ("text", "expected", "source"),
    [
        ("what does postage cost?", ["$6"], "shipping.md"),
        ("can you send it to Germany?", ["$19"], "shipping.md"),
        ("how long do I have to send something back?", ["30 days"], "returns.md"),
        ("can I pay in instalments?", ["four interest-free"], "faq.md"),
        ("are you open on Saturday?", ["10 am to 4 pm"], "contact.md"),
        ("women's, what size am I with a 30 inch waist?", ["Size M"], "size-guide.md"),
        ("do you gift wrap, and how long do refunds take?", ["$4", "5 business days"], "faq.md"),
    ],
)
def test_answer_quotes_the_page(demo_answerer, text, expected, source):
    answer = demo_answerer.answer_shop_question(Question(text))
    assert all(part in answer.text for part in expected), answer.text
    assert answer.source == source
    assert demo_answerer.score_shop_question(Question(text)) > 0


@pytest.mark.parametrize("text", ["do you price match?", "is there a student discount?", "do gift cards expire?", ""])
def test_silent_pages_give_contact_details_and_no_source(demo_answerer, text):
    answer = demo_answerer.answer_shop_question(Question(text))
    assert (answer.source, demo_answerer.score_shop_question(Question(text))) == (None, 0)
    assert "couldn't find" in answer.text and "212-555-0142" in answer.text


def test_list_item_is_quoted_with_its_lead_in(open_pages):
    shop = open_pages({"returns.md": "# Returns\n\nWe cannot take back:\n\n- Underwear\n- Earrings\n"})
    answer = shop.manager.answerer.answer_shop_question(Question("can I return earrings?"))
    assert "We cannot take back:" in answer.text and "Earrings" in answer.text


def test_source_is_a_link_when_the_pages_url_is_known(open_pages):
    shop = open_pages({"help/ship it.md": SHIPPING}, pages_url="https://shop.example/pages/")
    assert (
        shop.manager.answerer.answer_shop_question(Question(QUESTION)).source
        == "https://shop.example/pages/help/ship%20it"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encoding_does_not_change_the_answer(open_pages, encoding):
    shop = open_pages({"shipping.md": SHIPPING.encode(encoding)})
    assert "Standard shipping costs €5." in shop.manager.answerer.answer_shop_question(Question(QUESTION)).text


def test_invalid_byte_does_not_garble_a_utf8_page(open_pages):
    shop = open_pages({"shipping.md": f"{SHIPPING}\nGrüße, Zoë ".encode() + b"\xff"})
    assert "Standard shipping costs €5." in shop.manager.answerer.answer_shop_question(Question(QUESTION)).text


def test_unsupported_document_is_reported(open_pages, caplog):
    open_pages({"shipping.md": SHIPPING, "Warranty.DOCX": b"PK", "_draft.pdf": b"%PDF", "logo.png": b"\x89PNG"})
    assert caplog.messages == ["The page Warranty.DOCX is left out. Save it as text or HTML."]


def test_private_files_and_links_out_of_the_directory_are_not_read(open_pages, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "shipping.md").write_text(SHIPPING)
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "file.md").symlink_to(tmp_path / "outside" / "shipping.md")
    (tmp_path / "pages" / "linked").symlink_to(tmp_path / "outside")
    files = {".old.md": SHIPPING, "_drafts/a.md": SHIPPING, "a.md.bak": SHIPPING, "about.md": "Founded in 1990."}
    assert open_pages(files).manager.answerer.answer_shop_question(Question(QUESTION)).source is None


def test_pages_reload_when_they_change(open_pages, tmp_path, disable_check_interval, caplog):
    answerer, path = open_pages({"shipping.md": SHIPPING}).manager.answerer, tmp_path / "pages" / "shipping.md"
    path.write_text(SHIPPING.replace("€5", "€17"))
    assert "€17" in answerer.answer_shop_question(Question(QUESTION)).text
    path.write_bytes(b"x" * (directory.MAX_PAGE_BYTES + 1))
    assert answerer.answer_shop_question(Question(QUESTION)).source is None
    assert "A page is left out" in caplog.text
    path.unlink()
    path.with_name("new.txt").write_text("Shipping costs $9.")
    assert answerer.answer_shop_question(Question(QUESTION)).source == "new.txt"


@pytest.mark.parametrize(
    ("files", "expected"),
    [({}, "No such file"), ({"a.pdf": "x"}, "has no file that ends in"), ({"a.md": bytes(range(256)) * 9}, "binary")],
)
def test_unusable_directory_is_refused(open_pages, files, expected):
    with pytest.raises(FloorwalkerError, match=expected):
        open_pages(files)


def test_contact_details_come_from_the_contact_page(open_pages):
    contact = "<h1>Contact</h1><p>Fax 020 7946 0999.<p>Open since 2020-01-31. Ring +44 20 7946 0018 or "
    files = {
        "about.md": "Press: press@shop.example",
        "contact.html": f'{contact}<a href="mailto:hi@shop.example">write</a>.',
    }
    handoff = open_pages(files).manager.answerer.get_handoff()
    assert (handoff.phone, handoff.email) == ("+44 20 7946 0018", "hi@shop.example")


@pytest.mark.parametrize("phone", ["030 / 123 456 78", "08421/9876", "+49 (0)30/1234-56", "+49 30 1234567"])
def test_contact_details_come_from_the_imprint_without_a_contact_page(open_pages, phone):
    imprint = (
        "Impressum\n\nDie Laden GmbH ist seit dem 01/02/2020 im Register.\nSteuernummer: 12 345 678 901\n"
        f"Telefon: {phone}\nTelefax: 030 7654321\nE-Mail: info@laden.example\nUSt-IdNr.: DE 123456789\n"
    )
    handoff = open_pages({"Impressum.txt": imprint}).manager.answerer.get_handoff()
    assert (handoff.phone, handoff.email) == (phone, "info@laden.example")


def test_arguments_override_the_config_file_which_overrides_the_pages(catalog_file):
    config = f'pages = "{demo.PAGES_DIRECTORY}"\n[contact]\nemail = "toml@shop.example"\nhours = "weekdays"\n'
    catalog_file.with_name("floorwalker.toml").write_text(config)
    answerer = Shop.open(catalog_file, contact=Contact(phone="555-0100")).manager.answerer
    expected = "To reach a person at the shop, call 555-0100 or email toml@shop.example (weekdays)."
    assert (
        answerer.get_handoff().text
        == answerer.answer_shop_question(Question("what's your phone number?")).text
        == expected
    )
    assert answerer.answer_shop_question(Question(QUESTION)).source == "shipping.md"


def test_invalid_contact_url_is_refused(catalog_file):
    with pytest.raises(FloorwalkerError, match=r"contact url 'shop\.example' is not valid"):
        Shop.open(catalog_file, contact=Contact(url="shop.example"))


FAQ = {"faq.md": "# FAQ\n## Gift cards\nGift cards are valid for 4 years.\n## Canada\nShipping to Canada costs $12.75."}


def test_a_topic_that_no_page_names_is_declined(open_pages):
    answerer = open_pages(FAQ).manager.answerer
    assert "4 years" in answerer.answer_shop_question(Question("how long are gift cards valid?")).text
    assert answerer.answer_shop_question(Question("how long are loyalty points valid?")).source is None


def test_a_statement_before_the_question_does_not_hide_the_answer(open_pages):
    question = Question("My aunt lives near Toronto with her husband. What do you charge for shipping to Canada?")
    assert "$12.75" in open_pages(FAQ).manager.answerer.answer_shop_question(question).text
