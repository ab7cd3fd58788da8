"""Adds what the shipped models say of each listing to its doc values and terms."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from floorwalker.arrays import Array
from floorwalker.catalog import Product
from floorwalker.embeddings.static_model import quantize_rows
from floorwalker.embeddings.vocabulary import pad_rows
from floorwalker.extraction.fields import TITLE_WORD_COUNT
from floorwalker.extraction.term_ids import ANY, get_type_term_id, get_value_id
from floorwalker.taxonomy import load_taxonomy
from floorwalker.taxonomy.classifier import classify_listings
from floorwalker.taxonomy.resolver import TypeResolver
from floorwalker.taxonomy.type_model import load_type_model

ENRICHED_TERM_ID = get_value_id("\0enriched", ANY)  # of a product that has a row in the enrichment file


def extract_types(products: Sequence[Product], doc_values: Array, language: str) -> tuple[Array, Array]:
    """Fill in the model's columns of `doc_values`. Return `(rows, term_ids)` of the types and their ancestors."""
    model = load_type_model(language)
    result = classify_listings(products, model)
    get_word_id = cache(model.embeddings.vocabulary.get_word_id)
    word_ids = pad_rows(([*map(get_word_id, tokens)] for tokens in result.title_tokens), TITLE_WORD_COUNT)
    doc_values["type"], doc_values["likeliest_type"] = result.types, result.likeliest_types
    doc_values["type_confidence"], doc_values["vector"] = result.confidences, quantize_rows(result.vectors)[0]
    doc_values["title_words"][:, : word_ids.shape[1]] = word_ids
    doc_values["title_head"] = np.where(result.title_heads < TITLE_WORD_COUNT, result.title_heads, -1)
    lineages = model.taxonomy.lineage_matrix[result.types]
    rows, depths = (lineages < len(model.taxonomy)).nonzero()
    return rows.astype(np.uint64), get_type_term_ids()[lineages[rows, depths]].astype(np.uint64)


def apply_inferred_types(products: Sequence[Product], doc_values: Array, language: str) -> Array:
    """Put inferred types in the column of `doc_values` that only ranks. Return the rows of the enriched `products`."""
    rows, taxonomy = [row for row, product in enumerate(products) if product.inferred_text], load_taxonomy()
    find_types, types = cache(TypeResolver({}, language).find_named_types), doc_values["likeliest_type"]
    for row in rows:
        indices = [taxonomy.index_by_id[each] for each in find_types(products[row].inferred_type)]
        # The classifier's type stays if it is the inferred one, or a kind of it.
        if indices and not products[row].product_type and set(indices).isdisjoint(taxonomy.lineage_matrix[types[row]]):
            types[row] = indices[0]
    return np.array(rows, np.uint64)


@cache
def get_type_term_ids() -> Array:
    """Return the term id of each type of the taxonomy."""
    return np.array([get_type_term_id(type_id) for type_id in load_taxonomy()], np.int64)
