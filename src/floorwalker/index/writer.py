"""Builds the arrays of the embedded index."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np

from floorwalker.arrays import Array, Blobs, compute_offsets, find_run_starts, pack_blobs
from floorwalker.catalog import Product
from floorwalker.errors import CatalogError
from floorwalker.extraction.document_builder import DocumentBatch, VariantDocuments, build_documents
from floorwalker.extraction.fields import DOC_VALUES_DTYPE, OFFER_COLUMNS
from floorwalker.extraction.postings import MAX_DOCUMENT_COUNT, add_rows, merge_postings, pack_postings
from floorwalker.extraction.term_ids import MIN_HASHED_ID, get_product_keys
from floorwalker.index.embedded import unpack_products
from floorwalker.index.postings import ROW_SHIFT
from floorwalker.index.protocol import Progress, compute_static_features
from floorwalker.index.statistics import StatisticsAccumulator
from floorwalker.index.term_dictionary import build_dictionary_arrays
from floorwalker.lexicon import Lexicon
from floorwalker.parallel import map_in_parallel

BATCH_SIZE = 25_000
# A term in more documents than both of these is faster to read as one byte per document.
_MIN_COMMON_SHARE, _MIN_COMMON_COUNT = 1 / 24, 64
_MAX_SLICE_COUNT, _MIN_SLICE_SIZE = 32, 100_000  # postings are merged in slices of term ids, to bound memory


def pack_products(products: Sequence[Product]) -> dict[str, Array]:
    """Return `products` encoded as the index stores them, in a third of the memory that they take as objects."""
    if not 0 < len(products) <= MAX_DOCUMENT_COUNT:
        raise CatalogError(f"an index holds 1 to {MAX_DOCUMENT_COUNT:,} products; the catalog has {len(products):,}")
    if (variant_count := sum(len(product.variants) for product in products)) > MAX_DOCUMENT_COUNT:
        raise CatalogError(f"an index holds up to {MAX_DOCUMENT_COUNT:,} variants; the catalog has {variant_count:,}")
    # Rows are in product key order, so the order of the file has no effect.
    order = get_product_keys(product.id for product in products).argsort().tolist()
    records = list(map(msgspec.msgpack.Encoder().encode, products))
    ids = [product.id.encode() for product in products]
    return pack_blobs("products", [records[row] for row in order]) | pack_blobs("ids", [ids[row] for row in order])


def build_arrays(packed: dict[str, Array], lexicon: Lexicon, progress: Progress | None = None) -> dict[str, Array]:
    """Return the arrays of an `EmbeddedIndex` of `packed`, which is the result of `pack_products`."""
    product_count = len(Blobs(packed, "products"))

    def build_batch(batch_index: int) -> DocumentBatch:
        start = batch_index * BATCH_SIZE
        batch = build_documents(list(unpack_products(packed, slice(start, start + BATCH_SIZE))), lexicon, start)
        batch.postings.sort()
        return batch._replace(postings=batch.postings[find_run_starts(batch.postings)])

    accumulator, starts = StatisticsAccumulator(lexicon), range(0, product_count, BATCH_SIZE)
    postings, doc_value_batches, facet_rows, facet_ids, variant_batches = [], [], [], [], []
    if progress:
        progress(0, product_count)
    for start, batch in zip(starts, map_in_parallel(build_batch, len(starts)), strict=True):
        postings.append(batch.postings)
        variant_batches.append(batch.variants)
        doc_value_batches.append(batch.doc_values)
        facet_rows.append(batch.facets.rows + start)
        accumulator.fields.add_batch(batch.field_values)
        facet_ids.append(accumulator.add_batch(batch))
        if progress:
            progress(start + len(batch.doc_values), product_count)

    statistics = accumulator.build_statistics()
    doc_values = np.concatenate(doc_value_batches, out=np.zeros(product_count, DOC_VALUES_DTYPE))  # zeroed padding
    attribute_indices = {name: index for index, name in enumerate(statistics.attributes)}
    value_attributes = np.array([attribute_indices.get(name, -1) for name, _ in accumulator.value_ids], np.int16)
    rows, value_ids = np.concatenate(facet_rows), np.concatenate(facet_ids)
    is_askable = value_attributes[value_ids] >= 0
    return {
        **_build_posting_arrays(postings, product_count),
        **_build_variant_arrays(variant_batches),
        **build_dictionary_arrays(accumulator.word_counts),
        **accumulator.fields.build_arrays(BATCH_SIZE, product_count),
        **packed,
        **pack_blobs("labels", [label.encode() for _, label in accumulator.value_ids]),
        **{f"static_{name}": column for name, column in compute_static_features(doc_values).items()},
        **{name: np.ascontiguousarray(doc_values[name]) for name in ("product_key", *OFFER_COLUMNS)},
        "row": np.arange(product_count),
        "name": np.zeros(0, np.uint8),
        "doc_values": np.frombuffer(doc_values.tobytes(), np.uint8),
        "facets": value_ids[is_askable],
        "facets_offsets": compute_offsets(np.bincount(rows[is_askable], minlength=product_count)),
        "value_attributes": value_attributes,
        "statistics": np.frombuffer(msgspec.msgpack.encode(statistics), np.uint8),
    }


def _build_variant_arrays(batches: list[VariantDocuments]) -> dict[str, Array]:
    counts = np.concatenate([batch.counts for batch in batches])
    starts = compute_offsets([len(batch.prices) for batch in batches])
    postings = [add_rows(batch.postings, starts[index : index + 1]) for index, batch in enumerate(batches)]
    arrays = _build_posting_arrays(postings, int(starts[-1])) | {
        "offsets": compute_offsets(counts),
        "owner": np.arange(len(counts)).repeat(counts),
        "price": np.concatenate([batch.prices for batch in batches]),
        "in_stock": np.concatenate([batch.in_stock for batch in batches]),
    }
    return {f"variant_{name}": array for name, array in arrays.items()}


def _build_posting_arrays(batches: list[Array], document_count: int) -> dict[str, Array]:
    """Return the arrays of a `Postings`. Each of `batches` is sorted; the list is emptied to free its memory."""
    slice_count = min(sum(map(len, batches)) // _MIN_SLICE_SIZE + 1, _MAX_SLICE_COUNT)
    first_ids = [MIN_HASHED_ID + MIN_HASHED_ID * index // slice_count for index in range(1, slice_count)]
    bounds = pack_postings(np.array(first_ids, np.uint64), 0)
    slices = [np.split(batch, batch.searchsorted(bounds)) for batch in batches]

    def merge_slice(parts: Sequence[Array]) -> tuple[Array, ...]:
        posting_ids, rows, fields = merge_postings(np.sort(np.concatenate(parts)))
        starts = np.flatnonzero(find_run_starts(posting_ids))
        ids, counts = posting_ids[starts].view(np.int64), np.diff(starts, append=len(rows))
        is_common = (counts > max(document_count * _MIN_COMMON_SHARE, _MIN_COMMON_COUNT)) & (ids >= MIN_HASHED_ID)
        in_common = is_common.repeat(counts)
        common = np.zeros((is_common.sum(), document_count), np.uint8)
        common[np.arange(len(common)).repeat(counts[is_common]), rows[in_common]] = fields[in_common]
        rare_postings = (rows << ROW_SHIFT | fields)[~in_common]
        return ids[~is_common], counts[~is_common], rare_postings, ids[is_common], counts[is_common], common

    with ThreadPoolExecutor(2) as executor:
        merged = list(executor.map(merge_slice, zip(*slices, strict=True)))
    slices.clear()
    batches.clear()
    rare_ids, rare_counts, postings, common_ids, common_counts, common = map(np.concatenate, zip(*merged, strict=True))
    return {
        "term_ids": rare_ids,
        "postings_offsets": compute_offsets(rare_counts).astype(np.uint32),
        "postings": postings,
        "common_ids": common_ids,
        "common_counts": common_counts,
        "common": common,
    }
