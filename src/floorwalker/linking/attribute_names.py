"""Which attribute a phrase such as "the colour" or "budget" names."""

from floorwalker.lexicon import Lexicon


def find_named_attribute(text: str, lexicon: Lexicon) -> str | None:
    """Return the attribute that `text`, in the language of `lexicon`, names."""
    locale = lexicon.locale
    built_in = {locale.stem_word(word): name for word, name in locale.tables["attribute_names"].items()}
    text_stems = locale.stem_text(text)
    names = [built_in.get(name) or lexicon.columns.get(name) for name in (" ".join(text_stems), *text_stems)]
    return next(filter(None, names), None)
