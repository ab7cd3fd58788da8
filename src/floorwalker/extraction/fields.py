"""The fields in which a term can occur, and the doc values that every product has."""

import numpy as np

from floorwalker.embeddings.static_model import DIMENSION_COUNT

# TITLE_HEAD is the head noun of the title. AUXILIARY is tags, cross-selling and boilerplate, which never satisfy a
# constraint.
TITLE_HEAD, TITLE, CATEGORY, BRAND, ATTRIBUTE, FEATURE, DESCRIPTION, AUXILIARY = (1 << bit for bit in range(8))
NAME_FIELDS = TITLE_HEAD | TITLE | CATEGORY
ALL_FIELDS = 0xFF
PRIMARY_FIELDS = ALL_FIELDS & ~AUXILIARY

OFFER_COLUMNS = "min_price", "max_price", "in_stock"  # the doc values that prices and stock determine
TITLE_WORD_COUNT = 28
DOC_VALUES_DTYPE = np.dtype([
    ("product_key", "i8"),
    ("collapse_key", "i8"),  # shared by the color variants that are listed as separate products
    ("content_hash", "i8"),  # shared by listings with the same text
    ("category_hash", "i8"),  # shared by listings in the same category; 0 for none
    ("min_price", "f4"),  # over the variants in stock; NaN when unknown
    ("max_price", "f4"),
    ("popularity", "f4"),
    ("rating", "f4"),
    ("length", "f4"),  # in words
    ("in_stock", "?"),
    ("type", "i2"),  # an index in the taxonomy; its length for none
    ("likeliest_type", "i2"),  # however unsure the classifier is
    ("type_confidence", "f4"),
    ("title_head", "i4"),  # the position in `title_words` of the last word of the type's name, or -1
    ("title_words", "i4", (TITLE_WORD_COUNT,)),  # word ids of the embedding vocabulary, padded with 0
    ("vector", "i1", (DIMENSION_COUNT,)),  # the embedding of the title and the category, in any scale
], align=True)  # fmt: skip
