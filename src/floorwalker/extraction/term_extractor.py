"""Extracts terms from the lines of listings: stems, stem pairs, head nouns, negations, whole lines and amounts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array, compute_offsets, expand_ranges, find_sorted_indices
from floorwalker.extraction import term_ids
from floorwalker.extraction.amount_extractor import find_amounts, find_measures
from floorwalker.extraction.batch_tokenizer import BOUNDARIES, LINE_END, SENTENCE_END, TokenBatch, find_phrases
from floorwalker.extraction.compound_terms import CompoundTable
from floorwalker.extraction.fields import AUXILIARY, BRAND, CATEGORY, DESCRIPTION, FEATURE, TITLE, TITLE_HEAD
from floorwalker.extraction.negation import find_negations
from floorwalker.lexicon import Lexicon
from floorwalker.locales import ENGLISH, NEGATION_STEM, Locale

_PROSE_FIELDS = FEATURE | DESCRIPTION
_MIN_HEAD_LENGTH = 3


class Occurrences(NamedTuple):
    """Terms, phrases or values that occur in lines, in the order of the lines."""

    lines: Array
    ids: Array
    fields: Array


class TermExtractor:
    """Analyzes `lines` at once. `line_fields` has the field of each line.

    Content tokens are all but the stop words, so "cover for phone" has the pair "cover phone".
    """

    def __init__(self, lines: Sequence[str], line_fields: Array, lexicon: Lexicon) -> None:
        self._tokens = tokens = TokenBatch(_expand_contractions(lines, lexicon.locale))
        self._line_fields, self._locale = line_fields, lexicon.locale
        self._is_line_end = tokens.match_words([LINE_END])
        self._token_lines = (self._is_line_end.cumsum(dtype=np.int32) - self._is_line_end).astype(np.int32)
        self._token_fields = line_fields[self._token_lines]
        self._token_fields[self._find_auxiliary_tokens(lexicon)] = AUXILIARY
        stems = list(map(self._locale.stem_word, tokens.vocabulary))
        self._stem_hashes = term_ids.hash_texts(stems)
        self._is_number = np.array([stem[0].isdecimal() for stem in stems], bool).take(tokens.ids)
        self._is_suffix_by_word = np.array([stem in self._locale.stems["model_suffixes"] for stem in stems], bool)

        # The arrays below have one entry for each content token.
        self._positions = positions = np.flatnonzero(~tokens.match_words(self._locale.stop_words))
        self._word_ids, self._lines = tokens.ids[positions], self._token_lines[positions]
        self._fields, self._is_head = self._token_fields[positions], self._find_title_heads()[positions]
        self._hashes = self._stem_hashes[self._word_ids]
        self._is_word = ~tokens.match_words(BOUNDARIES, positions)
        follows_negator, self._is_free_of, self._is_cancelled = find_negations(
            tokens, positions, self._fields != BRAND, self._locale
        )
        self._follows_negator = follows_negator & ~self._is_number[positions]  # "No 2 pencil"
        self._compounds = CompoundTable(tokens.vocabulary, lexicon) if self._locale.has_compounds else None
        self.line_lengths = np.bincount(self._lines[self._is_word], minlength=len(lines))

    def count_words(self) -> dict[str, int]:
        """Return the number of occurrences of each token's text."""
        return dict(zip(self._tokens.vocabulary, np.bincount(self._tokens.ids).tolist(), strict=True))

    def extract_terms(self) -> list[Occurrences]:
        """Return the term ids of the lines. A negated word ("no hood", "wire-free") gives only the pair "no" + word."""
        hashes, is_word = self._hashes, self._is_word & ~self._is_cancelled
        words = np.flatnonzero(is_word & ~self._follows_negator & ~self._is_free_of)
        seconds = np.flatnonzero(is_word & np.roll(is_word & ~self._follows_negator, 1))
        pair_hashes = term_ids.chain_hashes(hashes[seconds - 1], hashes[seconds])
        ends_model = self._find_model_ends()[seconds]
        heads = words[self._is_head[words] | (self._fields[words] == CATEGORY) & self._find_phrase_heads()[words]]
        in_name = words[self._fields[words] & (TITLE | CATEGORY | BRAND) > 0]
        absent = np.flatnonzero(self._is_free_of)
        absent_hashes = term_ids.chain_hashes(term_ids.hash_texts([NEGATION_STEM]), hashes[absent])
        amounts = find_amounts(self._tokens, self._token_lines, self._is_number, self._locale.units)
        amounts.append(find_measures(self._tokens, self._token_lines, self._is_number, self._locale))
        return [
            self._locate_content(words, term_ids.to_term_id(hashes[words])),
            self._locate_content(seconds, term_ids.to_term_id(pair_hashes)),
            self._locate_content(seconds[ends_model], term_ids.get_model_end_id(pair_hashes[ends_model])),
            self._locate_content(in_name, term_ids.get_name_word_id(hashes[in_name])),
            self._locate_content(heads, term_ids.get_head_noun_id(hashes[heads])),
            self._locate_content(absent, term_ids.to_term_id(absent_hashes)),
            self._extract_line_terms(),
            *self._extract_letter_terms(),
            *(self._extract_compound_terms(self._compounds, words) if self._compounds else ()),
            *(self._locate_tokens(*group) for group in amounts),
        ]

    def find_phrases(self, phrases: Sequence[str]) -> Occurrences:
        """Return the occurrences of `phrases` (stems joined by spaces) that are not negated, by their indices."""
        starts, lengths, indices = find_phrases(self._stem_hashes, self._word_ids, list(map(str.split, phrases)))
        lasts = starts + lengths - 1
        is_negated = self._follows_negator[starts] | self._is_free_of[lasts]
        is_stated = ~(is_negated | self._is_cancelled[starts] | self._is_cancelled[lasts])
        ends, indices = lasts[is_stated], indices[is_stated]
        if self._compounds:  # "Lederjacke" has the phrase "Leder"
            words = np.setdiff1d(np.flatnonzero(~self._follows_negator & ~self._is_free_of), lasts)
            parts = (
                table.gather_parts(self._word_ids[words])
                for table in (self._compounds.heads, self._compounds.modifiers)
            )
            owners, hashes = map(np.concatenate, zip(*parts, strict=True))
            phrase_hashes = term_ids.hash_texts(phrases)
            order = phrase_hashes.argsort()
            ranks, is_phrase = find_sorted_indices(phrase_hashes[order], hashes)
            ends, indices = np.append(ends, words[owners[is_phrase]]), np.append(indices, order[ranks[is_phrase]])
        return self._locate_content(ends, indices)

    def _extract_compound_terms(self, compounds: CompoundTable, words: Array) -> Iterator[Occurrences]:
        """Yield the terms for the parts of the content tokens `words`, and the pair "no" + word for "glutenfrei"."""
        for table in (compounds.heads, compounds.modifiers):
            owners, hashes = table.gather_parts(self._word_ids[words])
            in_name = self._fields[words[owners]] & (TITLE | CATEGORY | BRAND) > 0
            parts = self._locate_content(words[owners], term_ids.to_term_id(hashes))
            if table is compounds.modifiers:  # a "Kaffeemaschine" is not called "Kaffee"
                parts.fields[in_name] = FEATURE
            yield parts
            yield self._locate_content(words[owners[in_name]], term_ids.get_name_word_id(hashes[in_name]))
        owners, hashes = compounds.absent_parts.gather_parts(self._word_ids[words])
        pair_hashes = term_ids.chain_hashes(term_ids.hash_texts([NEGATION_STEM]), hashes)
        yield self._locate_content(words[owners], term_ids.to_term_id(pair_hashes))

    def _find_phrase_heads(self) -> Array:
        """Return a mask of the content tokens that end a phrase, or start one in a head-initial language."""
        is_word = self._is_word & ~self._is_cancelled
        if not self._locale.is_head_initial:
            return ~np.roll(is_word, -1)
        follows_conjunction = self._tokens.match_words(self._locale.words["and"], self._positions - 1)
        mask: Array = ~np.roll(is_word, 1) | follows_conjunction
        return mask

    def _locate_content(self, indices: Array, ids: Array) -> Occurrences:
        fields = self._fields[indices]
        fields[self._is_head[indices]] = TITLE_HEAD
        return Occurrences(self._lines[indices], ids, fields)

    def _locate_tokens(self, positions: Array, ids: Array) -> Occurrences:
        return Occurrences(self._token_lines[positions], ids, self._token_fields[positions])

    def _extract_line_terms(self) -> Occurrences:
        running_sums = np.append(np.uint64(0), (self._hashes * self._is_word).cumsum())
        hash_sums = np.diff(running_sums[compute_offsets(np.bincount(self._lines))])
        return Occurrences(np.arange(len(hash_sums)), term_ids.get_line_id(hash_sums), self._line_fields)

    def _extract_letter_terms(self) -> list[Occurrences]:
        """Index the stop word "a" where it is a letter: after a word, in a name or with no noun to follow."""
        tokens, function_words = self._tokens, [*self._locale.stop_words, *BOUNDARIES]
        letters = np.flatnonzero(tokens.match_words(self._locale.words["letter_stop_words"]))
        letters = letters[~tokens.match_words(function_words, letters - 1)]
        is_prose = self._token_fields[letters] & (_PROSE_FIELDS | AUXILIARY) > 0
        letters = letters[~is_prose | tokens.match_words(function_words, letters + 1)]
        previous_hashes, hashes = self._stem_hashes[tokens.ids[[letters - 1, letters]]]
        pair_hashes = term_ids.chain_hashes(previous_hashes, hashes)
        return [self._locate_tokens(letters, term_ids.to_term_id(each)) for each in (hashes, pair_hashes)]

    def _find_model_ends(self) -> Array:
        """Return a mask of the content tokens that are a number or a model suffix, with no such suffix after them."""
        ends = self._is_number[self._positions] | self._is_suffix_by_word[self._word_ids]
        indices = np.flatnonzero(ends)
        ends[indices] = ~self._is_suffix_by_word[self._tokens.ids[self._positions[indices] + 1]]
        mask: Array = ends
        return mask

    def _find_auxiliary_tokens(self, lexicon: Lexicon) -> Array:
        """Return the positions from a cross-sell trigger to the end of its sentence, and of a disclaimer's clause."""
        tokens, triggers = self._tokens, lexicon.cross_sell_triggers + lexicon.disclaimers
        starts, _, indices = find_phrases(term_ids.hash_texts(tokens.vocabulary), tokens.ids, triggers)
        is_prose = self._token_fields[starts] & _PROSE_FIELDS > 0
        starts, is_disclaimer = starts[is_prose], indices[is_prose] >= len(lexicon.cross_sell_triggers)
        sentence_ends = np.flatnonzero(tokens.match_words([LINE_END, SENTENCE_END]))
        clause_ends = np.flatnonzero(tokens.match_words(BOUNDARIES))
        clauses = clause_ends.searchsorted(starts)
        return expand_ranges(
            np.where(is_disclaimer, np.append(-1, clause_ends)[clauses] + 1, starts),
            np.where(is_disclaimer, clause_ends[clauses], sentence_ends[sentence_ends.searchsorted(starts)]),
        )

    def _find_title_heads(self) -> Array:
        """Return a mask of each title's head noun. In "Storm Parka with Hood, Green" it is "parka"."""
        tokens = self._tokens
        if self._locale.is_head_initial:
            heads = np.flatnonzero(tokens.match_predicate(self._can_be_head) & (self._token_fields == TITLE))
        else:
            heads = self._find_final_nouns()
        _, firsts = np.unique(self._token_lines[heads], return_index=True)
        is_head = np.zeros(len(tokens.ids), bool)
        is_head[heads[firsts]] = True
        return is_head

    def _find_final_nouns(self) -> Array:
        """Return the positions of the words that end a noun phrase of a title."""
        tokens = self._tokens
        ends = np.flatnonzero(
            tokens.match_words([*BOUNDARIES, *self._locale.words["head_ends"]]) & (self._token_fields == TITLE)
        )
        is_noun = tokens.match_predicate(self._can_be_head, ends - 1)
        is_unit = tokens.match_words(self._locale.units.in_listings, ends - 1) & self._is_number.take(
            ends - 2, mode="wrap"
        )  # "2 gal."
        has_two_words = self._token_lines[np.maximum(ends - 2, 0)] == self._token_lines[ends]
        nouns: Array = ends[is_noun & ~is_unit & (has_two_words | self._is_line_end[ends])] - 1
        return nouns

    def _can_be_head(self, word: str) -> bool:
        return len(word) >= _MIN_HEAD_LENGTH and word[0].isalpha() and word not in self._locale.stop_words


def _expand_contractions(lines: Sequence[str], locale: Locale) -> Sequence[str]:
    """Return `lines` with "d'olive" as "de olive" and "0% azúcar" as "sin azúcar"."""
    if locale is ENGLISH:
        return lines
    zero_percent, negator = locale.patterns["zero_percent"], locale.format_label("no", "")
    return [zero_percent.sub(negator, locale.expand_elisions(line)) for line in lines]
