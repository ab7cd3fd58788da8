"""Spelling correction by the catalog's words and word pairs."""

from string import ascii_lowercase

from floorwalker.extraction import term_ids
from floorwalker.index.term_dictionary import MIN_PREFIX_LENGTH, is_dictionary_word, rank_corrections
from floorwalker.linking.context import LinkingContext
from floorwalker.locales import ENGLISH, NEGATION_STEM

_MIN_PART_LENGTH, _MIN_COMPOUND_LENGTH = 4, 6
_MIN_UNSUPPORTED_LENGTH, _MIN_TWO_EDIT_LENGTH = 5, 8  # for a correction that no listing has
_MIN_ROOT_LENGTH = 7
_EDIT_DISCOUNT = 4  # a correction by edits needs this many times the support of one that inserts a space


def correct_spelling(word: str, context: LinkingContext, previous_stem: str = "", next_stem: str = "") -> list[str]:
    """Return `word`, or the one or two words that it is a typo for.

    Args:
        previous_stem, next_stem: Its neighbors in the message, which favor a correction that listings have beside them.
    """
    lexicon, terms, word_stem = context.lexicon, context.terms, context.locale.stem_word(word)
    if word in lexicon.filler or word in context.locale.stop_words or not is_dictionary_word(word):
        return [word]
    frequency = terms.get_phrase_frequency(word_stem)
    if frequency > context.config.max_typo_share * context.index.statistics.product_count:
        return [word]
    is_known = _is_known_word(word, context)
    if is_known and (len(word) < _MIN_COMPOUND_LENGTH or frequency):
        return [word]
    splits = {
        f"{context.locale.stem_word(word[:cut])} {context.locale.stem_word(word[cut:])}": [word[:cut], word[cut:]]
        for cut in range(1, len(word) - 2)
    }
    terms.prefetch_terms(map(term_ids.get_phrase_id, splits))
    corrections = [] if is_known else context.index.suggest_spellings(word)
    if not (frequency or is_known):
        corrections = _find_collocated(word, corrections, previous_stem, next_stem, context) or corrections
    options: list[tuple[float, list[str]]] = [
        (terms.get_phrase_frequency(pair) + (not is_known and lexicon.has_phrase(pair)), parts)
        for pair, parts in splits.items()
    ]
    options += [
        (terms.get_phrase_frequency(context.locale.stem_word(other)) / _EDIT_DISCOUNT, [other])
        for other in corrections[:1]
    ]
    support, best = max(options, default=(0, [word]))
    if support > context.config.min_correction_ratio * frequency * max(1, frequency / _EDIT_DISCOUNT):
        return best
    is_compound = context.locale.has_compounds and not (frequency or lexicon.has_phrase(word_stem))
    if is_compound and not context.types.find_exact_types(word) and (parts := _split_compound(word, context)):
        return parts  # "Lederarmband" is an "Armband aus Leder"
    if frequency or len(word) < _MIN_UNSUPPORTED_LENGTH or is_known or complete_word(word, context):
        return [word]
    # No listing supports a correction to a word of the lexicon, so it must be closer. The word may be foreign.
    common_words = lexicon.spellings.get(word[0], "").split()
    max_edits = 1 + (len(word) >= _MIN_TWO_EDIT_LENGTH)
    corrections = rank_corrections(word, common_words, [1] * len(common_words), max_edits)
    if context.locale is not ENGLISH:  # whose lexicon has far more of the words that are no typos
        corrections = list(filter(context.types.find_exact_types, corrections))
    return corrections[:1] or _split_compound(word, context) or [word]


def complete_word(word: str, context: LinkingContext) -> tuple[str, ...]:
    """Return the stems of the catalog's words that start or end with `word`, if it is not a word itself.

    It may be unfinished ("moistur"), or the head of compounds ("Schrauben" of "Holzschrauben"), or share a
    long root with them ("polarized" with "polarization").
    """
    if len(word) < MIN_PREFIX_LENGTH or word in context.lexicon.filler or not is_dictionary_word(word):
        return ()
    stem = context.locale.stem_word(word)
    is_derived = len(stem) >= _MIN_ROOT_LENGTH and stem != word and word.startswith(stem)
    if context.terms.get_phrase_frequency(stem) or (_is_known_word(word, context) and not is_derived):
        return ()
    completions = context.index.complete_word(word) or (context.index.complete_word(stem) if is_derived else [])
    return tuple(dict.fromkeys(map(context.locale.stem_word, completions)))


def _is_known_word(word: str, context: LinkingContext) -> bool:
    """A word of the lexicon or the name of a product type is no typo, though the shop may not sell it."""
    if (stem := context.locale.stem_word(word)) in context.lexicon.stems or context.types.find_named_types(word):
        return True
    if context.locale is not ENGLISH and word in context.types.model.embeddings.vocabulary:  # its lexicon is smaller
        return True
    return context.terms.get_phrase_frequency(f"{NEGATION_STEM} {stem}") > 0  # listings only say that they lack it


def _find_collocated(
    word: str, corrections: list[str], previous_stem: str, next_stem: str, context: LinkingContext
) -> list[str]:
    """Return the correction that listings have beside a neighbor. With that evidence, the first letter may change."""
    if len(word) < 4 or not (previous_stem or next_stem):
        return []
    alphabet = ascii_lowercase if word.isascii() else ""
    first_letter_edits = [word[1:], *(letter + rest for rest in (word[1:], word) for letter in alphabet)]
    pairs = [
        (other, f"{first} {second}")
        for other in (*corrections, *first_letter_edits)
        for first, second in (
            (previous_stem, context.locale.stem_word(other)),
            (context.locale.stem_word(other), next_stem),
        )
        if first and second
    ]
    context.terms.prefetch_terms(term_ids.get_phrase_id(pair) for _, pair in pairs)
    return [other for other, pair in pairs if context.terms.get_phrase_frequency(pair)][:1]


def _split_compound(word: str, context: LinkingContext) -> list[str]:
    """Return two of the catalog's words that make up `word`, though no listing has them side by side."""
    terms = context.terms
    splits = [[word[:cut], word[cut:]] for cut in range(_MIN_PART_LENGTH, len(word) - _MIN_PART_LENGTH + 1)]
    terms.prefetch_terms(term_ids.get_phrase_id(context.locale.stem_word(part)) for parts in splits for part in parts)
    supports = (
        (min(terms.get_phrase_frequency(context.locale.stem_word(part)) for part in parts), parts) for parts in splits
    )
    support, best = max(supports, default=(0, []))
    return best if support > terms.smoothing else []
