"""What linking knows of one shop: its lexicon, its term statistics and the thresholds on them."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property

from msgspec import Struct

from floorwalker.constraints import Constraint, TermConstraint
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import SIZE_NAME
from floorwalker.index import TermStatistics
from floorwalker.lexicon import Lexicon, load_lexicon
from floorwalker.lexicon.language_detection import LanguageDetector
from floorwalker.linking.bilingual_dictionary import BilingualDictionary
from floorwalker.linking.translation import Translator
from floorwalker.locales import DEFAULT_LANGUAGE, LANGUAGES
from floorwalker.taxonomy.resolver import NeedScorer, TypeResolver

_TYPO_SCORE = 0.4  # of a word that is rare in the catalog or near one of its words, as evidence of a language


class LinkingConfig(Struct, frozen=True, forbid_unknown_fields=True):
    min_brand_share: float = 0.4  # of a phrase's listings in which it is the brand
    min_collocation_share: float = 0.5  # of the commoner word's listings that have the pair
    min_sized_share: float = 0.2  # of products that have a size, for a size to be a value and not a word
    min_head_noun_ratio: float = 0.25  # from which a word is taken to name a product, even a filler word
    min_sense_ratio: float = 0.1  # of the probability of a name's likeliest sense, for another sense to be kept
    min_span_confidence: float = 0.4  # below this a requirement or an exclusion is optional
    min_unknown_type_confidence: float = 0.7  # for a type that neither the taxonomy nor the catalog names
    max_required_word_count: int = 2  # a longer phrase of plain words is a paraphrase, which only ranks
    max_typo_share: float = 6e-4  # listings have typos too, so a word this rare may be one
    max_typo_count: int = 3  # or this rare, if it is meant as a type and no type has that name
    min_correction_ratio: float = 5  # how many times commoner a correction is than the typed word


class LinkingContext:
    """`locale`, `lexicon` and `types` are of the catalog's language, in which every stem is.

    The attributes that start with "message" are of the shopper's language, in which messages and labels are.
    """

    def __init__(
        self,
        terms: TermStatistics,
        lexicon: Lexicon,
        config: LinkingConfig | None = None,
        score_need: NeedScorer | None = None,
    ) -> None:
        self.terms, self.index, self.lexicon, self.config = terms, terms.index, lexicon, config or LinkingConfig()
        self.locale = self.message_locale = lexicon.locale
        self.types = self.message_types = TypeResolver(terms.index.statistics.type_counts, lexicon.language, score_need)
        self.message_lexicon = lexicon
        self.translator: Translator | None = None  # if the two languages differ
        self._contexts: dict[str, LinkingContext] = {}  # by the shopper's language

    def get_language_context(self, language: str | None) -> LinkingContext:
        """Return the context for a shopper who writes in `language`, or in the catalog's if it is None."""
        language = language if language in LANGUAGES else self.locale.language
        if language == self.message_locale.language:
            return self
        if language not in self._contexts:
            context, is_own = copy(self), language == self.locale.language
            lexicon = self.lexicon if is_own else load_lexicon(language=language)
            types = self.types if is_own else TypeResolver(self.types.type_counts, language, self.types.score_need)
            context.message_lexicon, context.message_locale, context.message_types = lexicon, lexicon.locale, types
            dictionary = BilingualDictionary(lexicon, types, self.lexicon, self.types)
            context.translator = None if is_own else Translator(dictionary, self.terms)
            context._contexts = {}  # a reference cycle would keep a replaced index mapped
            self._contexts[language] = context
        return self._contexts[language]

    def restrict_to_types(self, type_ids: Sequence[str]) -> LinkingContext:
        """Return the context for a message about `type_ids`, which choose among a word's translations."""
        if not (self.translator and type_ids):
            return self
        context = copy(self)
        context.translator = Translator(self.translator.dictionary, self.terms, type_ids)
        return context

    @property
    def catalog_context(self) -> LinkingContext:
        """The context for names and other text that is in the catalog's language already."""
        return self.get_language_context(None)

    def translate_text(self, text: str) -> str:
        """Return the shopper's `text` in the words of the catalog."""
        return self.translator.translate_text(text).text if self.translator else text

    def detect_language(self, text: str, current: str | None) -> str | None:
        """Return the language of the message `text`, UNSUPPORTED, or None. `current` is that of the conversation."""
        detector = LanguageDetector(self.get_language_context(DEFAULT_LANGUAGE).message_lexicon)
        language = current if current in LANGUAGES else self.locale.language
        return detector.detect_message_language(text, language, self._score_catalog_word, is_settled=bool(current))

    def _score_catalog_word(self, word: str) -> float | None:
        frequency = self.terms.get_phrase_frequency(stem := self.locale.stem_word(word))
        if frequency and self.get_brand_frequency(stem) >= self.config.min_brand_share * frequency:
            return None
        product_count = self.index.statistics.product_count
        if frequency > max(self.config.max_typo_share * product_count, self.terms.smoothing):
            return 1
        return _TYPO_SCORE if frequency or self.index.suggest_spellings(word) else 0

    @cached_property
    def has_sizes(self) -> bool:
        """Whether enough products come in sizes for "large" to be one."""
        sized_count = self.terms.get_frequency(term_ids.get_value_id(SIZE_NAME, term_ids.ANY))
        return sized_count >= self.config.min_sized_share * self.index.statistics.product_count

    def get_brand_frequency(self, phrase: str) -> int:
        """Return the number of listings whose brand is the normalized `phrase`."""
        return self.terms.get_frequency(term_ids.get_brand_id(phrase))

    def is_head_noun(self, stem: str) -> bool:
        """Return True if listings use `stem` as the name of a product."""
        return self.terms.get_head_noun_ratio(stem) > self.config.min_head_noun_ratio

    def is_common_word(self, stem: str) -> bool:
        """Return True if the lexicon has `stem`, or too many listings do for it to be a typo."""
        return stem in self.lexicon.stems or self.terms.get_phrase_frequency(stem) > self.config.max_typo_count

    def is_filler(self, word: str) -> bool:
        """Return True for a filler word. "Bit" and "can" are filler, except in a shop that sells them."""
        is_listed = word in self.lexicon.filler
        return (
            is_listed and self.terms.get_head_noun_ratio(self.locale.stem_word(word)) < self.config.min_head_noun_ratio
        )

    def is_unknown(self, constraint: Constraint) -> bool:
        """Return True if no listing has the stems that `constraint` asks for, or a synonym of them."""
        if not isinstance(constraint, TermConstraint) or not constraint.stems or constraint.is_negated:
            return False
        if any(map(self.terms.get_phrase_frequency, constraint.stems)):
            return False
        if constraint.is_ranking_only:
            return not constraint.lexicon_phrases and " ".join(constraint.stems) not in self.lexicon.vague
        synonyms = (other for phrase in constraint.lexicon_phrases for other in self.lexicon.synonyms.get(phrase, ()))
        return not any(map(self.terms.get_phrase_frequency, synonyms))
