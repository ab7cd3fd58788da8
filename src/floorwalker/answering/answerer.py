"""The entry point for questions about products and about the shop."""

from collections.abc import Sequence
from textwrap import shorten
from typing import TYPE_CHECKING, NamedTuple

from floorwalker.answering.catalog_facts import CatalogFacts
from floorwalker.answering.comparison import compare_products
from floorwalker.answering.glossing import gloss_text
from floorwalker.answering.handoff import build_handoff
from floorwalker.answering.model import LISTING_SOURCE, MAX_ANSWER_LENGTH, Answer, Comparison, Handoff, Question
from floorwalker.answering.product_names import get_short_names, replace_references
from floorwalker.answering.product_qa import answer_from_listing
from floorwalker.answering.scoring.analysis import analyze_question
from floorwalker.answering.scoring.scorer import load_scorer
from floorwalker.answering.shop_qa import answer_from_pages, look_up_size
from floorwalker.catalog import Product
from floorwalker.catalog.shop_details import Contact
from floorwalker.constraints import Constraint
from floorwalker.linking import LinkingContext
from floorwalker.locales import DEFAULT_LANGUAGE
from floorwalker.matching import ConstraintCompiler
from floorwalker.nlg import load_localizer

if TYPE_CHECKING:
    from floorwalker.answering.pages.directory import PageDirectory, PageSet

_MAX_COMPARED_COUNT = 4


class ShopInformation(NamedTuple):
    """What is known of the shop apart from its catalog."""

    pages: PageDirectory | None = None
    contact: Contact = Contact()


class Answerer:
    """It holds no conversation's state, so threads may share it. Texts have at most MAX_ANSWER_LENGTH characters."""

    def __init__(
        self, context: LinkingContext, compiler: ConstraintCompiler, information: ShopInformation | None = None
    ) -> None:
        self._facts, self._information = CatalogFacts(context, compiler), information or ShopInformation()
        self._cached_handoffs: dict[str, tuple[PageSet | None, Handoff]] = {}  # by language

    def answer_product_question(
        self, question: Question, product: Product, active_constraints: Sequence[Constraint] = ()
    ) -> Answer:
        """Answer `question` from the listing of `product`. `active_constraints` say which variant is meant."""
        (name,), question = get_short_names([product], self._facts.locale), replace_references(question, [product])
        format_message = question.localizer.format_message
        sentence = answer_from_listing(question, product, active_constraints, self._facts)
        if not sentence and (pages := self._get_pages()):
            hint = gloss_text(" ".join([product.title, *product.categories[-1:]]), self._facts.locale.language)
            if answer := look_up_size(question, hint, pages):
                return Answer(answer.text, answer.source, product.id)
        text = format_message("product.answer", name=name, text=sentence or format_message("product.unknown"))
        return Answer(_limit_length(text), product.url or LISTING_SOURCE if sentence else None, product.id)

    def compare_products(
        self, question: Question, products: Sequence[Product], active_constraints: Sequence[Constraint] = ()
    ) -> tuple[Answer, Comparison]:
        """Return the answer to `question` for two to four `products`, and their table."""
        products = products[:_MAX_COMPARED_COUNT]
        question = replace_references(question, products)
        text, is_stated, comparison = compare_products(question, products, active_constraints, self._facts)
        return Answer(_limit_length(text), LISTING_SOURCE if is_stated else None), comparison

    def answer_shop_question(self, question: Question, type_hint: str = "", min_score: float = 0) -> Answer:
        """Answer `question` from the shop's pages.

        Args:
            type_hint: The shopper's name for a product type, which chooses among size charts.
            min_score: The answer has no source unless `score_shop_question` reaches it.
        """
        pages, handoff = self._get_pages(), self.get_handoff(question.language)
        hint, has_details = gloss_text(type_hint, question.language), handoff.email or handoff.phone or handoff.url
        answer, score = answer_from_pages(question, hint, pages) if pages else (None, 0)
        if score >= min_score:
            is_contact = has_details and analyze_question(question.gloss, load_scorer().topic_model).topic == "contact"
            if is_contact and (self._information.contact.is_reachable or not answer):
                return Answer(handoff.text, handoff.url or "settings")
            if answer:
                return answer
        format_message = question.localizer.format_message
        reason = format_message("page.unknown" if pages else "page.no_pages")
        return Answer(_limit_length(f"{reason} {handoff.text if has_details else format_message('page.ask_shop')}"))

    def score_shop_question(self, question: Question) -> float:
        """Return the probability that a page answers `question`, or 0 if `answer_shop_question` would quote none."""
        return answer_from_pages(question, "", pages)[1] if (pages := self._get_pages()) else 0

    def get_handoff(self, language: str = DEFAULT_LANGUAGE) -> Handoff:
        """Return the shop's contact details, with a sentence in `language` that gives them."""
        pages, cached = self._get_pages(), self._cached_handoffs.get(language)
        if cached is None or cached[0] is not pages:
            handoff = build_handoff(self._information.contact, pages, load_localizer(language))
            self._cached_handoffs[language] = cached = pages, handoff
        return cached[1]

    def _get_pages(self) -> PageSet | None:
        return self._information.pages.get_pages() if self._information.pages else None


def _limit_length(text: str) -> str:
    return shorten(text, MAX_ANSWER_LENGTH, placeholder="…") if len(text) > MAX_ANSWER_LENGTH else text
