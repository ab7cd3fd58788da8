"""Splits one clause into constraints: attribute values, brands, amounts and plain words."""

from collections.abc import Iterator

from msgspec.structs import replace

from floorwalker.constraints import AnyPhraseConstraint, RangeConstraint, TermConstraint, ValueConstraint
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import BRAND_NAME
from floorwalker.lexicon import COLOR, KIND
from floorwalker.linking.context import LinkingContext
from floorwalker.linking.labels import relax_unattested, restore_source
from floorwalker.linking.query_tokens import QueryToken, join_tokens, tokenize_clause
from floorwalker.locales import NEGATION_STEM, Locale
from floorwalker.text import is_unspaced_script, parse_number

_MAX_PHRASE_LENGTH, _MAX_BRAND_LENGTH = 6, 4  # in words
_AMOUNT_TOLERANCE, _MEASURE_TOLERANCE = 1.01, 1.03  # a desk of 47.2 inches is sold as 48 inches wide
_ADJECTIVE_ATTRIBUTES = (COLOR, BRAND_NAME, "fit", "length")  # negated with "not", where others take "no"

type _Link = tuple[AnyPhraseConstraint, int]  # with the index of the first token after it


def link_clause(
    text: str, context: LinkingContext, *, is_negated: bool = False, asked_attribute: str | None = None
) -> list[AnyPhraseConstraint]:
    """Return the constraints that `text`, in the shopper's language, states.

    Args:
        asked_attribute: That of the pending question, which gives a bare "long" its meaning.
    """
    if not context.translator:
        return _ClauseLinker(text, context, asked_attribute).link_tokens(is_negated)
    translation = context.translator.translate_text(text)
    linked = _ClauseLinker(translation.text, context, asked_attribute).link_tokens(is_negated)
    linked = [restore_source(each, text, translation) for each in linked]
    return [relax_unattested(each, context.translator) for each in linked] if translation.is_composed else linked


class _ClauseLinker:
    def __init__(self, text: str, context: LinkingContext, asked_attribute: str | None) -> None:
        self._context, self._lexicon, self._asked_attribute = context, context.lexicon, asked_attribute
        self._locale, self._units = context.locale, context.locale.units
        self._get_frequency = context.terms.get_phrase_frequency
        self._tokens = tokenize_clause(text, context)
        self._stems = [token.stem for token in self._tokens]
        context.terms.prefetch_terms(self._list_term_ids())

    def link_tokens(self, is_negated: bool) -> list[AnyPhraseConstraint]:
        constraints: list[AnyPhraseConstraint] = []
        start = 0
        if is_negated and (opposite := self._link_opposite()):
            constraints, start = [opposite[0]], opposite[1]
        while start < len(self._tokens):
            draft, end = self._link_typed(start) or self._link_words(start)
            if constraint := self._add_context(draft, start, end, is_negated):
                previous = constraints[-1] if constraints and self._follows_word(start, "or") else None
                if previous and not is_negated and _are_alternatives(previous, constraint):
                    constraint = _join_alternatives(constraints.pop(), constraint, self._context.message_locale)
                constraints.append(constraint)
            start = end
        return constraints

    def _list_term_ids(self) -> Iterator[int]:
        for start in range(len(self._stems)):
            yield term_ids.get_phrase_id(" ".join(self._stems[start : start + 2]))
            yield from (term_ids.get_brand_id(phrase) for _, phrase in self._list_phrases(start, _MAX_BRAND_LENGTH))

    def _list_phrases(self, start: int, max_length: int = _MAX_PHRASE_LENGTH) -> list[tuple[int, str]]:
        """Return the (end, phrase) pairs that begin at `start`, longest first."""
        ends = range(min(len(self._stems), start + max_length), start, -1)
        return [(end, " ".join(self._stems[start:end])) for end in ends]

    def _link_opposite(self) -> _Link | None:
        """Link an exclusion to the value that it asks for: "no sleeves" to Sleeveless."""
        for end, phrase in self._list_phrases(0):
            denial = f"{NEGATION_STEM} {phrase}"
            phrases = (denial,) if denial in self._lexicon.related or denial in self._lexicon.synonyms else ()
            if denial not in self._lexicon.query_phrases and not phrases:
                continue
            draft: AnyPhraseConstraint = TermConstraint()
            for name, value in self._lexicon.query_phrases.get(denial, [])[:1]:
                draft = ValueConstraint(attribute=name, values=(value,))
            label = self._negate_label(0, join_tokens(self._tokens[:end]))
            return replace(draft, label=label, lexicon_phrases=phrases, is_ranking_only=True), end if end > 1 else 0
        return None

    def _link_typed(self, start: int) -> _Link | None:
        if completions := self._tokens[start].completions:
            return TermConstraint(stems=completions, match_any=len(completions) > 1), start + 1
        link = self._link_pack_size(start) or self._link_value(start)
        is_model = link and link[1] < len(self._tokens) and self._tokens[link[1]].is_attached
        if link and is_model and link[0].attribute != BRAND_NAME:
            link = None  # "Pearl2" is a model, and no color
        return link or self._link_dimensions(start) or self._link_amount(start)

    def _link_value(self, start: int) -> _Link | None:
        asked = self._lexicon.attributes.get(self._asked_attribute or "")
        for end, phrase in self._list_phrases(start):
            meanings = self._lexicon.query_phrases.get(phrase, [])
            if self._asked_attribute and asked and phrase in asked.column_values and len(self._stems) <= 3:
                meanings = [(self._asked_attribute, asked.column_values[phrase])]
            if meanings:
                attribute = meanings[0][0]
                labels = tuple(label for name, label in meanings if name == attribute)
                is_need = self._lexicon.attributes[attribute].topic == "use_case"
                return ValueConstraint(attribute=attribute, values=labels, is_ranking_only=is_need), end
            if end - start <= _MAX_BRAND_LENGTH and self._is_brand(start, end, phrase):
                return ValueConstraint(attribute=BRAND_NAME, values=(phrase,)), end
        return None

    def _is_brand(self, start: int, end: int, phrase: str) -> bool:
        """A brand's name may be an ordinary word too, so it must be the brand in a share of its listings."""
        brand_count, first = self._context.get_brand_frequency(phrase), self._tokens[start]
        if not brand_count or self._asked_attribute == BRAND_NAME or self._follows_word(start, "brand_prepositions"):
            return bool(brand_count)
        is_particle = first.text in self._locale.words["particles"]  # "On"
        is_name = first.is_capitalized and (start > 0 or len(self._tokens) == 1 or is_particle)
        if end - start == 1 and ((first.is_filler and not is_name) or self._lexicon.has_phrase(phrase)):
            return False
        if end - start == 1 and first.is_corrected and len(phrase) < 6:
            return False
        frequency = self._get_frequency(" ".join(self._stems[start:end][:2]))
        return brand_count >= self._context.config.min_brand_share * frequency

    def _link_dimensions(self, start: int) -> _Link | None:
        if not self._tokens[start].is_number or self._tokens[start].is_attached:
            return None
        texts, end = [self._tokens[start].text], start + 1
        for token in self._tokens[end:]:
            is_next_number = token.is_number and (texts[-1], *token.stop_words)[-1] in self._units.dimension_separators
            texts += token.stop_words
            is_part = token.text in self._units.dimension_separators or token.text in self._units.dimension_words
            if not (is_next_number or is_part):
                break
            texts.append(token.text)
            end += 1
        terms = self._units.extract_dimension_terms(texts)
        return (TermConstraint(stems=tuple(terms)), end) if terms else None

    def _link_amount(self, start: int) -> _Link | None:
        first, following = self._tokens[start], self._tokens[start + 1 : start + 3]
        if not first.is_number or first.is_attached or not following:
            return None
        unit = following[0]
        if len(unit.stop_words) == 1 and unit.stop_words[0] in self._units.in_listings and not unit.is_number:
            unit_words, length = [*unit.stop_words], 1  # "30 in wide"
        elif unit.stop_words or not (unit.text in self._units.in_messages or unit.text in self._units.fluid_words):
            return None
        else:
            unit_words, length = [token.text for token in following], 2 + (unit.text in self._units.fluid_words)
        amounts = self._units.read_amounts([first.stem, *unit_words], 0)
        if not amounts:
            return None
        (dimension, amount), end = amounts[0], start + length
        following_words = [token.text for token in self._tokens[end : end + 1]]
        if measure := self._context.locale.measures.find_message_measure([], following_words, dimension):
            return _build_amount(measure, amount, _MEASURE_TOLERANCE), end + 1
        return _build_amount(dimension, amount), end

    def _link_pack_size(self, start: int) -> _Link | None:
        """Link "pack of 6", which is the count that "6-pack" and "6 x 330 ml" state too."""
        if self._tokens[start].text not in self._units.pack_words or start + 1 == len(self._tokens):
            return None
        count = self._tokens[start + 1]
        is_partitive = len(count.stop_words) == 1 and self._follows_word(start + 1, "partitives")
        if not (is_partitive and count.is_number) or self._link_amount(start + 1):
            return None
        return _build_amount("count", parse_number(count.stem)), start + 2

    def _link_words(self, start: int) -> _Link:
        for end, phrase in self._list_phrases(start):
            if phrase in self._lexicon.vague:
                return TermConstraint(is_ranking_only=True), end
        pair = " ".join(self._stems[start : start + 2])
        is_leading_particle = start == 0 and self._stems[0] in self._locale.words["leading_particles"]
        if is_leading_particle and len(self._stems) > 2 and self._get_frequency(pair):
            return TermConstraint(stems=(pair,)), 2  # "over ear headphones"
        end = start + 1
        while end < len(self._tokens) and self._continues_phrase(end):
            end += 1
        return TermConstraint(is_ranking_only=" ".join(self._stems[start:end]) in self._lexicon.columns), end

    def _continues_phrase(self, index: int) -> bool:
        first, second = self._tokens[index - 1 : index + 1]
        if second.is_attached:
            return True
        if is_unspaced_script(second.text):
            return False
        if second.stop_words or first.is_filler or second.is_filler or self._link_typed(index):
            return False
        pair = f"{first.stem} {second.stem}"
        max_frequency = max(self._get_frequency(first.stem), self._get_frequency(second.stem))
        if not max_frequency:
            return True
        if second.is_number and first.stem.isalpha():  # a model: "iPhone 12"
            return self._get_frequency(pair) > 0
        min_frequency = self._context.config.min_collocation_share * max_frequency
        return pair in self._lexicon.synonyms or self._get_frequency(pair) > min_frequency

    def _add_context(
        self, draft: AnyPhraseConstraint, start: int, end: int, is_negated: bool
    ) -> AnyPhraseConstraint | None:
        """Add what a constraint takes from its position in the clause. Filler alone makes no constraint."""
        tokens, stems, first = self._tokens, self._stems, self._tokens[start]
        particles, is_term = self._locale.words["particles"], isinstance(draft, TermConstraint)
        content = [token for token in tokens[start:end] if not (is_term and token.is_filler) or token.is_attached]
        phrases = self._list_lexicon_phrases(start, end, content)
        is_particle = first.text in particles and start > 0 and self._get_frequency(" ".join(stems[start - 1 : end]))
        content = [token for token in content if token.text not in particles or end - start > 1 or len(tokens) == 1]
        if not (content or phrases or is_particle):
            return None
        is_coordinated = self._follows_word(start, "and") or self._follows_word(start, "or")
        follows_word = start > 0 and (not tokens[start - 1].is_filler or stems[start - 1] in particles)
        text = join_tokens(tokens[start:end]) if content else ""
        is_related_type = draft.attribute == KIND and first.connective is not None and not is_negated
        return replace(
            draft,
            label=self._negate_label(start, text) if is_negated and text else text,
            stems=draft.stems or tuple(token.stem for token in content) or ((first.stem,) if is_particle else ()),
            lexicon_phrases=tuple(phrases),
            previous_stem=stems[start - 1] if follows_word and not is_coordinated else None,
            excluded_text=text if is_negated else None,
            is_ranking_only=draft.is_ranking_only or not content or is_related_type,
            is_postmodifier=first.connective is not None,
            is_corrected=any(token.is_corrected for token in content),
        )

    def _list_lexicon_phrases(self, start: int, end: int, content: list[QueryToken]) -> list[str]:
        """Return the lexicon's phrases that end in the tokens from `start` to `end`. One word must be in `content`."""
        related, synonyms = self._lexicon.related, self._lexicon.synonyms
        return [
            phrase
            for last in range(start + 1, end + 1)
            for begin in range(max(0, last - _MAX_PHRASE_LENGTH), last)
            if (phrase := " ".join(self._stems[begin:last])) in related or phrase in synonyms
            if last - begin > 1 or self._tokens[begin] in content
        ]

    def _follows_word(self, index: int, list_name: str) -> bool:
        """Return True if a stop word of the locale's list `list_name` is just before token `index`."""
        return not self._locale.words[list_name].isdisjoint(self._tokens[index].stop_words)

    def _negate_label(self, start: int, text: str) -> str:
        value = self._link_value(start)
        is_adjective = self._stems[start] in self._locale.stems["adjectives"]
        is_adjective |= bool(self._locale.patterns["adjective_ending"].search(self._tokens[start].text))
        is_adjective |= bool(value and value[0].attribute in _ADJECTIVE_ATTRIBUTES)
        return self._context.message_locale.format_label("not" if is_adjective else "no", text)


def convert_to_term(constraint: AnyPhraseConstraint) -> TermConstraint:
    """Return `constraint` as plain words, without its attribute and its values."""
    fields = {name: getattr(constraint, name) for name in TermConstraint.__struct_fields__}
    return replace(TermConstraint(**fields), attribute=None)


def _build_amount(dimension: str, amount: float, tolerance: float = _AMOUNT_TOLERANCE) -> RangeConstraint:
    return RangeConstraint(attribute=dimension, low=amount / tolerance, high=amount * tolerance)


def _are_alternatives(first: AnyPhraseConstraint, second: AnyPhraseConstraint) -> bool:
    if RangeConstraint in (type(first), type(second)):
        return False
    return (type(first), first.attribute) == (type(second), second.attribute) or len(first.stems + second.stems) == 2


def _join_alternatives(first: AnyPhraseConstraint, second: AnyPhraseConstraint, locale: Locale) -> AnyPhraseConstraint:
    if (type(first), first.attribute) != (type(second), second.attribute):  # the lexicon has bronze, and not chrome
        first = convert_to_term(first)
    joined = replace(
        first,
        label=locale.format_label("any", first.label, second.label),
        stems=first.stems + second.stems,
        lexicon_phrases=first.lexicon_phrases + second.lexicon_phrases,
        match_any=True,
    )
    return replace(joined, values=first.values + second.values) if first.values else joined
