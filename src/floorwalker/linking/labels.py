"""Puts the labels of constraints in the shopper's own words, and relaxes those that may be mistranslated."""

from msgspec.structs import replace

from floorwalker.constraints import AnyPhraseConstraint, Constraint, PhraseConstraint, TermConstraint
from floorwalker.linking.translation import Translation, Translator
from floorwalker.locales import Locale


def restore_source(constraint: AnyPhraseConstraint, text: str, translation: Translation) -> AnyPhraseConstraint:
    """Return `constraint`, which was linked from the `translation` of `text`, labelled with the words of `text`."""
    subject = constraint.excluded_text or constraint.label
    segments = [each for each in translation.find_segments(subject) if each.is_content or constraint.stems]
    source = text[segments[0].start : segments[-1].end] if segments else subject
    # The shop cannot be said to lack what was not understood.
    is_unknown = isinstance(constraint, TermConstraint) and any(segment.is_unknown for segment in segments)
    return replace(
        constraint,
        label=constraint.label.removesuffix(subject) + source,
        excluded_text=constraint.excluded_text and source,
        translation=subject,
        is_optional=constraint.is_optional or is_unknown,
    )


def relax_unattested(constraint: AnyPhraseConstraint, translator: Translator) -> AnyPhraseConstraint:
    """Return `constraint`, a doubtful translation, as optional if no listing of the product's types has its words."""
    is_word = isinstance(constraint, TermConstraint) and constraint.is_required and not constraint.is_negated
    is_attested = not is_word or all(translator.count_listings(constraint.stems))
    return constraint if is_attested else replace(constraint, is_optional=True)


def restore_spelling(constraint: Constraint, text: str, locale: Locale) -> Constraint:
    """Return `constraint` with the accents, capitals and elisions that its words have in `text`."""
    if not isinstance(constraint, PhraseConstraint) or not constraint.label:
        return constraint
    subject, tokens = constraint.excluded_text or constraint.label, locale.tokenize(text)
    words, subject_tokens = [token.text for token in tokens], locale.tokenize(subject)
    for skipped in range(min(len(subject_tokens), 2)):  # the "para" of "para bebé" need not be in `text`
        expected = [token.text for token in subject_tokens[skipped:]]
        for start in range(len(tokens) - len(expected) + 1):
            if words[start : start + len(expected)] == expected:
                typed = subject[: subject_tokens[skipped].start]
                typed += text[tokens[start].start : tokens[start + len(expected) - 1].end]
                label = constraint.label.removesuffix(subject) + typed
                return replace(constraint, label=label, excluded_text=constraint.excluded_text and typed)
    return constraint
