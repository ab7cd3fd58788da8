"""The few words of a listing that are embedded."""

from floorwalker.catalog import Product
from floorwalker.locales import ENGLISH
from floorwalker.text import split_words

_MAX_WORD_COUNT = 34
_MAX_LINE_LENGTH = 400
_APPEARANCE_ATTRIBUTES = ("color", "pattern")


def build_document_text(product: Product) -> str:
    """Each word once, from the title on. Price and stock are left out, so that a change in them embeds nothing."""
    appearance = [cell for column, cell in product.attributes.items() if column.lower() in _APPEARANCE_ATTRIBUTES]
    prose = (*product.features, *product.description, *product.attributes.values())
    word_by_stem: dict[str, str] = {}
    for line in (product.title, *product.categories[-1:], *appearance, *prose):
        for word in split_words(line[:_MAX_LINE_LENGTH]):
            if word not in ENGLISH.stop_words:
                word_by_stem.setdefault(ENGLISH.stem_word(word), word)
        if len(word_by_stem) >= _MAX_WORD_COUNT:
            break
    return " ".join(list(word_by_stem.values())[:_MAX_WORD_COUNT])
