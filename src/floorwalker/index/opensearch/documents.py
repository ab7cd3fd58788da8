"""Encodes products as OpenSearch documents, and decodes the records that searches return."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import msgspec
import numpy as np
from msgspec import Struct

from floorwalker.arrays import Array, compute_lengths, compute_offsets, expand_ranges
from floorwalker.catalog import Product
from floorwalker.extraction.document_builder import DocumentBatch, VariantDocuments
from floorwalker.extraction.fields import DOC_VALUES_DTYPE
from floorwalker.extraction.postings import merge_postings
from floorwalker.index.clause_evaluator import ClauseEvaluator
from floorwalker.index.filters import Selection, Terms
from floorwalker.index.opensearch.client import Json
from floorwalker.index.opensearch.mappings import (
    ANY_FIELD,
    FIELD_MASKS,
    STATIC_FEATURE_OFFSET,
    TOKEN_BYTES,
    TOKEN_FIELD_SHIFT,
    get_rank_feature_name,
)
from floorwalker.index.protocol import compute_static_features

type FacetEntry = tuple[str, str, int]  # attribute, label, value id

_TERM_ID_SHIFT = 8  # a stored term is its id and then its field mask
_MIN_RANK_FEATURE = 1e-3
_VARIANT_DTYPE = np.dtype([("price", "f8"), ("in_stock", "?"), ("term_count", "u2")])


class CandidateRecord(Struct, array_like=True, gc=False):
    """What a turn needs of each candidate."""

    id: str
    doc_values: bytes
    terms: bytes
    variants: bytes  # of _VARIANT_DTYPE
    variant_terms: bytes  # like `terms`, variant after variant
    facets: msgspec.Raw  # a list of `FacetEntry`, decoded only for the top candidates


class StoredTerms:
    """The stored terms `data` of some documents, sorted for look-up. `term_counts` has each document's number."""

    def __init__(self, data: bytes, term_counts: Array) -> None:
        padded = np.zeros((len(data) // TOKEN_BYTES, 8), np.uint8)
        padded[:, -TOKEN_BYTES:] = np.frombuffer(data, np.uint8).reshape(-1, TOKEN_BYTES)
        terms = padded.view(">i8").ravel().astype(np.int64)
        order, self._size = terms.argsort(), len(term_counts)
        self._terms, self._rows = terms[order], np.arange(self._size).repeat(term_counts)[order]

    @classmethod
    def from_records(cls, records: Sequence[CandidateRecord]) -> StoredTerms:
        terms = [record.terms for record in records]
        return cls(b"".join(terms), compute_lengths(terms) // TOKEN_BYTES)

    def read_matrix(self, ranges: Array) -> Array:
        """Return [ranges, documents]: the fields in which each document has a term in each of `ranges`."""
        starts, ends = self._terms.searchsorted(ranges + np.array([0, 1]) << _TERM_ID_SHIFT).T
        positions = expand_ranges(starts, ends)
        fields = np.zeros((len(ranges), self._size), np.uint8)
        cells = np.arange(len(ranges)).repeat(ends - starts) * self._size + self._rows[positions]
        np.bitwise_or.at(fields.reshape(-1), cells, self._terms[positions].astype(np.uint8))
        return fields

    def match_terms(self, terms: Terms) -> Array:
        """Return an array that is nonzero for each document that matches `terms`."""
        fields: Array = np.bitwise_or.reduce(self.read_matrix(np.array(terms.ranges, np.int64)))
        return fields & terms.fields


def read_doc_values(records: Sequence[CandidateRecord]) -> Array:
    return np.frombuffer(bytearray().join([record.doc_values for record in records]), DOC_VALUES_DTYPE)


def build_selection(records: Sequence[CandidateRecord]) -> Selection:
    """Return the documents of `records`, which are in product key order."""
    variants = np.frombuffer(b"".join([record.variants for record in records]), _VARIANT_DTYPE)
    variant_terms = StoredTerms(b"".join([record.variant_terms for record in records]), variants["term_count"])
    terms = StoredTerms.from_records(records)
    return Selection(
        ClauseEvaluator(len(records), terms.match_terms, lambda key: read_doc_values(records)[key]).select_all(),
        ClauseEvaluator(len(variants), variant_terms.match_terms, lambda key: variants[key]).select_all(),
        compute_offsets([len(record.variants) // variants.itemsize for record in records]),
    )


def encode_documents(products: Sequence[Product], batch: DocumentBatch, value_ids: Array) -> Iterator[Json]:
    """Yield the document of each of `products`. `value_ids` numbers the facet entries of `batch` catalog-wide."""
    ids, rows, fields = _merge_by_row(np.sort(batch.postings))
    # Each term is indexed once for each of its fields, and once more for ANY_FIELD.
    has_token = np.column_stack([np.ones(len(rows), bool), fields[:, None] & np.array(FIELD_MASKS, np.uint8) > 0])
    token_terms, token_fields = has_token.nonzero()
    tokens = np.array([ANY_FIELD, *FIELD_MASKS], np.uint64)[token_fields] << TOKEN_FIELD_SHIFT | ids[token_terms]
    stored_terms, tokens = _to_token_bytes(ids << _TERM_ID_SHIFT | fields), _to_token_bytes(tokens)

    doc_values, values = batch.doc_values, batch.facets.values
    value_pairs = zip(batch.facets.value_indices.tolist(), value_ids.tolist(), strict=True)
    facets = [(*values[index], value_id) for index, value_id in value_pairs]
    rank_features = {
        get_rank_feature_name(name, sign): np.maximum(STATIC_FEATURE_OFFSET + sign * column, _MIN_RANK_FEATURE).tolist()
        for name, column in compute_static_features(doc_values).items()
        for sign in (1, -1)
    }
    term_slices, token_slices, facet_slices = (
        _slice_by_row(each, len(products)) for each in (rows, rows[token_terms], batch.facets.rows)
    )
    for row, (product, (nested, *variant_data)) in enumerate(
        zip(products, _encode_variants(batch.variants), strict=True)
    ):
        record = (
            product.id,
            doc_values[row : row + 1].tobytes(),
            stored_terms[term_slices[row]].tobytes(),
            *variant_data,
            facets[facet_slices[row]],
        )  # in the order of the fields of CandidateRecord
        yield {
            **{name: doc_values[name][row].item() for name in ("product_key", "min_price", "max_price")},
            **{f"sort_{name}": -np.nan_to_num(doc_values[name][row]).item() + 0.0 for name in ("rating", "popularity")},
            "variants": nested,
            "terms": tokens[token_slices[row]].tobytes().hex(" ", TOKEN_BYTES),
            "static_features": {name: column[row] for name, column in rank_features.items()},
            "record": msgspec.msgpack.encode(record),
            "product": msgspec.msgpack.encode(product),
        }


def _encode_variants(variants: VariantDocuments) -> Iterator[tuple[list[Json], bytes, bytes]]:
    """Yield, for each product, its nested documents, `CandidateRecord.variants` and `.variant_terms`."""
    ids, rows, fields = _merge_by_row(variants.postings)
    term_slices = _slice_by_row(rows, len(variants.prices))
    stored_terms, tokens = _to_token_bytes(ids << _TERM_ID_SHIFT | fields), _to_token_bytes(ids)
    term_counts = [each.stop - each.start for each in term_slices]
    records = np.rec.fromarrays([variants.prices, variants.in_stock, term_counts], dtype=_VARIANT_DTYPE)
    nested = [
        {"terms": tokens[term_slice].tobytes().hex(" ", TOKEN_BYTES), "price": price, "in_stock": in_stock}
        for term_slice, (price, in_stock, _) in zip(term_slices, records.tolist(), strict=True)
    ]
    for start, end in pairwise(compute_offsets(variants.counts).tolist()):
        own_terms = stored_terms[term_slices[start].start : term_slices[end - 1].stop]
        yield nested[start:end], records[start:end].tobytes(), own_terms.tobytes()


def _merge_by_row(sorted_postings: Array) -> tuple[Array, Array, Array]:
    ids, rows, fields = merge_postings(sorted_postings)
    order = rows.argsort(kind="stable")
    return ids[order], rows[order], fields[order]


def _to_token_bytes(values: Array) -> Array:
    return values.astype(">u8").view(np.uint8).reshape(-1, 8)[:, -TOKEN_BYTES:]


def _slice_by_row(sorted_rows: Array, row_count: int) -> list[slice]:
    return [slice(*bounds) for bounds in pairwise(sorted_rows.searchsorted(np.arange(row_count + 1)).tolist())]
