"""The index protocol over one generation on a cluster."""

import threading
import time
from binascii import a2b_base64
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator, Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from floorwalker.arrays import Array, find_sorted_indices
from floorwalker.catalog import Product
from floorwalker.errors import CatalogError, MessageError
from floorwalker.extraction import term_ids
from floorwalker.index import term_dictionary
from floorwalker.index.filters import Filter, ProductKeys, Selection, TermRange
from floorwalker.index.format import get_format_key
from floorwalker.index.opensearch import facets, mappings, queries
from floorwalker.index.opensearch.client import ClusterClient, Json
from floorwalker.index.opensearch.documents import (
    CandidateRecord,
    FacetEntry,
    StoredTerms,
    build_selection,
    read_doc_values,
)
from floorwalker.index.opensearch.filters import (
    fits_clause_limit,
    match_product_keys,
    match_range,
    relax_filters,
    translate_filters,
)
from floorwalker.index.protocol import (
    CandidateSet,
    Facets,
    Query,
    SortOrder,
    ValueCounts,
    compute_sort_values,
    compute_static_features,
)

_RECORD_CACHE_SIZE, _PRODUCT_CACHE_SIZE, _SPELLING_CACHE_SIZE, _PAGE_SIZE = 10_000, 2_000, 2_000, 1_000
_ALIAS_POLL_SECONDS, _OPEN_TIMEOUT_SECONDS = 2.0, 10.0
_decode_record = msgspec.msgpack.Decoder(CandidateRecord).decode
_decode_facets = msgspec.msgpack.Decoder(list[FacetEntry]).decode
_decode_product = msgspec.msgpack.Decoder(Product).decode


def open_index(url: str) -> tuple[OpenSearchIndex, bytes, bytes]:
    """Return the generation that the alias of `url` names now, and its lexicon and weights as MessagePack."""
    client = ClusterClient(url)
    generation = _find_live_generation(client, _OPEN_TIMEOUT_SECONDS)
    path = f"{mappings.get_words_index_name(generation or '')}/_doc/{mappings.MANIFEST_ID}"
    source = generation and client.send_request("GET", path, None, _OPEN_TIMEOUT_SECONDS).get("_source")
    if not (generation and source):
        raise CatalogError(
            f"{client.description} has no catalog named {client.alias}. Run `floorwalker index --to URL`."
        )
    if source["layout"] != get_format_key():
        raise CatalogError(f"{url} was built by another version of Floorwalker. Run `floorwalker index` again.")
    manifest = msgspec.msgpack.decode(a2b_base64(source["manifest"]), type=mappings.Manifest)
    return OpenSearchIndex(client, generation, manifest), manifest.lexicon, manifest.weights


class OpenSearchIndex:
    """A generation never changes, so results may be cached, and a turn never mixes two catalogs.

    Filters that exceed the engine's clause limit are sent in part, and evaluated in full on the records that match.
    """

    is_remote, report = True, None
    expires: float | None = None

    def __init__(self, client: ClusterClient, generation: str, manifest: mappings.Manifest) -> None:
        self.client, self.name, self.statistics = client, generation, manifest.statistics
        self._routing_values = manifest.routing_values
        self._attribute_indices = {name: index for index, name in enumerate(manifest.statistics.attributes)}
        self._records = _LruCache[int, CandidateRecord](_RECORD_CACHE_SIZE)
        self._products = _LruCache[int, bytes](_PRODUCT_CACHE_SIZE)
        self._spellings = _LruCache[str, list[str]](_SPELLING_CACHE_SIZE)
        self._is_replaced, self._next_poll_time = False, 0.0

    def is_replaced(self) -> bool:
        if time.monotonic() >= self._next_poll_time:
            self._next_poll_time = time.monotonic() + _ALIAS_POLL_SECONDS
            self._is_replaced = _find_live_generation(self.client) not in (self.name, None)
        return self._is_replaced

    def get_frequencies(self, ranges: Sequence[TermRange]) -> list[int]:
        counts = self._count_tokens({mappings.format_token(low) for low, high in ranges if low == high})
        searches = [queries.build_count_search(match_range(each)) for each in ranges if each[0] != each[1]]
        range_counts = map(_get_total, self.client.run_searches(self.name, searches))
        return [counts[mappings.format_token(low)] if low == high else next(range_counts) for low, high in ranges]

    def search(self, query: Query) -> CandidateSet:
        if not fits_clause_limit(query.filters):
            pages = self._evaluate_locally(query.filters)
            keys = [values["product_key"][page.find_product_rows(passes)].tolist() for page, passes, values in pages]
            query = replace(query, filters=[Filter(ProductKeys(tuple(key for each in keys for key in each)))])
        count_searches = [queries.build_count_search(translate_filters(query.filters))] if query.filters else []
        response, *counts = self.client.run_searches(
            self.name, [queries.build_retrieval_search(query), *count_searches]
        )
        eligible_count = _get_total(counts[0]) if counts else self.statistics.product_count
        by_key = {hit["sort"][1]: _decode_record(_get_field(hit, "record")) for hit in response["hits"]["hits"]}
        self._records.put_items(by_key)
        records = [by_key[product_key] for product_key in sorted(by_key)]
        doc_values, fields = read_doc_values(records), StoredTerms.from_records(records).read_matrix(query.term_ranges)
        matches = np.zeros((query.slot_count, len(records)), np.uint8)
        for slot, row in zip(query.slots.tolist(), fields, strict=True):
            matches[slot] |= row
        scores = _compute_scores(query, doc_values, fields)
        return CandidateSet(doc_values, matches, scores, eligible_count - len(records))

    def get_facets(self, product_keys: Array) -> Facets:
        entries = [
            (owner, self._attribute_indices[name], value_id, label)
            for owner, record in enumerate(self._get_records(product_keys.tolist()))
            for name, label, value_id in (_decode_facets(record.facets) if record else ())
            if name in self._attribute_indices
        ]
        owners, attributes, values = np.array([entry[:3] for entry in entries], np.int64).reshape(-1, 3).T
        return Facets(owners, attributes, values, {value_id: label for _, _, value_id, label in entries}.__getitem__)

    def select_products(self, product_keys: Array) -> Selection:
        return build_selection(list(filter(None, self._get_records(product_keys.tolist()))))

    def count_products(self, filters: Sequence[Filter], options: Sequence[Filter]) -> list[int]:
        if not all(fits_clause_limit([*filters, option]) for option in options):
            counts = np.zeros(len(options), int)
            for page, passes, _ in self._evaluate_locally(filters):
                counts += [page.count_products(passes & page.evaluate_filter(option)) for option in options]
            return list(map(int, counts))
        # An option that tests variants must hold for the same variant as `filters`, so it needs a search of its own.
        per_variant = [translate_filters([*filters, option]) for option in options if option.is_per_variant]
        per_product = [translate_filters([option]) for option in options if not option.is_per_variant]
        searches = list(map(queries.build_count_search, per_variant))
        searches += [queries.build_option_count_search(translate_filters(filters), per_product)] if per_product else []
        responses = self.client.run_searches(self.name, searches)
        totals = map(_get_total, responses)
        buckets = iter(responses[-1]["aggregations"]["options"]["buckets"] if per_product else [])
        return [next(totals) if option.is_per_variant else next(buckets)["doc_count"] for option in options]

    def count_values(self, filters: Sequence[Filter], names: Sequence[str], limit: int) -> list[ValueCounts]:
        if not fits_clause_limit(filters):
            raise MessageError("The search has too many constraints and filters to count its facets. Remove some.")
        fields = {name: info for name in names if (info := self.statistics.fields.get(name)) and info.is_facet}
        responses = self.client.run_searches(self.name, facets.build_searches(filters, fields, limit))
        return [facets.read_counts(responses, name, limit) for name in names]

    def sort_products(self, filters: Sequence[Filter], order: SortOrder, limit: int) -> list[tuple[float, int]]:
        if not fits_clause_limit(filters):
            entries: list[tuple[float, int]] = []
            for page, passes, doc_values in self._evaluate_locally(filters):
                rows, values = page.find_product_rows(passes), compute_sort_values(order, page, passes, doc_values)
                entries += zip(values[rows].tolist(), doc_values["product_key"][rows].tolist(), strict=True)
            return sorted(entries)[:limit]
        responses = self.client.run_searches(self.name, queries.build_sort_searches(filters, order, limit))
        sign = -1 if order == SortOrder.PRICE_DESCENDING else 1
        hits = [hit["sort"] for response in responses for hit in response["hits"]["hits"]]
        return sorted((sign * float(value), product_key) for value, product_key in hits)[:limit]

    def suggest_spellings(self, word: str) -> list[str]:
        edit_count = term_dictionary.get_max_edits(word)
        if not (edit_count and term_dictionary.is_dictionary_word(word, edit_count)):
            return []
        return list(self._spellings.get_items([word], self._fetch_spellings)[0] or ())

    def complete_word(self, fragment: str) -> list[str]:
        if len(fragment) < term_dictionary.MIN_PREFIX_LENGTH or not term_dictionary.is_dictionary_word(fragment):
            return []
        return list(self._search_words(queries.build_completion_search(fragment)))

    def get_product_ids(self, product_keys: Sequence[int]) -> list[str]:
        return [record.id for record in self._get_records(product_keys) if record]

    def get_products(self, product_keys: Sequence[int]) -> list[Product | None]:
        encoded = self._products.get_items(list(map(int, product_keys)), self._fetch_products)
        return [_decode_product(data) if data else None for data in encoded]

    def scan_products(self) -> Iterator[Product]:
        for hits in self._scan_pages(queries.PRODUCT_FIELDS):
            yield from (_decode_product(_get_field(hit, "product")) for hit in hits)

    def _evaluate_locally(self, filters: Sequence[Filter]) -> Iterator[tuple[Selection, Array, Array]]:
        """Yield pages that hold every match of `filters`: a selection, which of its variants pass, its doc values."""
        for hits in self._scan_pages(queries.RECORD_FIELDS | {"query": translate_filters(relax_filters(filters))}):
            records = [_decode_record(_get_field(hit, "record")) for hit in hits]
            selection = build_selection(records)
            yield selection, selection.evaluate_filters(filters), read_doc_values(records)

    def _scan_pages(self, search: Json) -> Iterator[list[Json]]:
        search = search | {"size": _PAGE_SIZE, "sort": ["product_key"], "search_after": [-1], "track_total_hits": False}
        while hits := self._search_hits(self.name, search):
            yield hits
            if len(hits) < _PAGE_SIZE:
                return
            search["search_after"] = hits[-1]["sort"]

    def _search_words(self, search: Json) -> dict[str, int]:
        hits = self._search_hits(mappings.get_words_index_name(self.name), search)
        return {word: count for count, word in (hit["sort"] for hit in hits)}

    def _search_hits(self, index_name: str, search: Json) -> list[Json]:
        hits: list[Json] = self.client.run_searches(index_name, [search])[0]["hits"]["hits"]
        return hits

    def _count_tokens(self, tokens: set[str]) -> Counter[str]:
        """Read each shard's term dictionary. A search for each token would cost tokens times shards."""
        counts: Counter[str] = Counter()
        if tokens:
            request = {
                "doc": {"terms": " ".join(tokens)},
                "term_statistics": True,
                "positions": False,
                "offsets": False,
            }
            body = {"docs": [{**request, "routing": value} for value in self._routing_values]}
            response = self.client.send_request("POST", f"{self.name}/_mtermvectors", body)
            for shard in self.client.get_items(response, "docs"):
                terms = self.client.require_complete(shard)["term_vectors"].get("terms", {}).get("terms", {})
                counts.update({token: statistics.get("doc_freq", 0) for token, statistics in terms.items()})
        return counts

    def _get_records(self, product_keys: Sequence[int]) -> list[CandidateRecord | None]:
        return self._records.get_items(list(map(int, product_keys)), self._fetch_records)

    def _fetch_spellings(self, words: list[str]) -> dict[str, list[str]]:
        counts = {word: self._search_words(queries.build_spelling_search(word)) for word in words}
        return {
            word: term_dictionary.rank_corrections(word, list(each), list(each.values()))
            for word, each in counts.items()
        }

    def _fetch_records(self, product_keys: list[int]) -> dict[int, CandidateRecord]:
        hits = self._fetch_hits(product_keys, queries.RECORD_FIELDS)
        records = [_decode_record(_get_field(hit, "record")) for hit in hits]
        return {term_ids.get_product_key(record.id): record for record in records}

    def _fetch_products(self, product_keys: list[int]) -> dict[int, bytes]:
        hits = self._fetch_hits(product_keys, queries.PRODUCT_FIELDS)
        return {int(hit["_id"]): _get_field(hit, "product") for hit in hits}

    def _fetch_hits(self, product_keys: list[int], fields: Json) -> Iterator[Json]:
        for start in range(0, len(product_keys), _PAGE_SIZE):
            query = match_product_keys(product_keys[start : start + _PAGE_SIZE])
            yield from self._search_hits(self.name, {"size": _PAGE_SIZE, "query": query, **fields})


class _LruCache[K, T]:
    """A thread-safe least-recently-used cache."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._items, self._lock = capacity, OrderedDict[K, T](), threading.Lock()

    def get_items(self, keys: Sequence[K], fetch: Callable[[list[K]], dict[K, T]]) -> list[T | None]:
        """Return the item of each of `keys`. `fetch` is called with the keys that are not cached."""
        with self._lock:
            items = {key: self._items[key] for key in keys if key in self._items}
        items |= fetch([key for key in dict.fromkeys(keys) if key not in items])
        self.put_items(items)
        return [items.get(key) for key in keys]

    def put_items(self, items: dict[K, T]) -> None:
        with self._lock:
            for key, item in items.items():
                self._items[key] = item
                self._items.move_to_end(key)
            while len(self._items) > self._capacity:
                self._items.popitem(last=False)


def _find_live_generation(client: ClusterClient, timeout_seconds: float | None = None) -> str | None:
    """Read the node's local state, which is available even while the cluster has no manager."""
    names = client.send_request("GET", f"_alias/{client.alias}?local=true", None, timeout_seconds)
    return max((name for name in names if mappings.parse_generation_number(client.alias, name)), default=None)


def _compute_scores(query: Query, doc_values: Array, fields: Array) -> Array:
    """Return the exact scores. The engine's scores only have the same order."""
    scores: Array = (query.weights.astype(np.float32)[:, None] * (fields > 0)).sum(axis=0)
    static_features = compute_static_features(doc_values)
    for name, weight in query.static_boosts.items():
        scores += static_features[name] * weight
    for prices, weight in query.price_boosts:
        scores += prices.overlaps(doc_values["min_price"], doc_values["max_price"]) * weight
    rows, is_present = find_sorted_indices(doc_values["product_key"], np.fromiter(query.document_boosts, np.int64))
    scores[rows[is_present]] += np.fromiter(query.document_boosts.values(), np.float32)[is_present]
    return scores


def _get_field(hit: Json, name: str) -> bytes:
    return a2b_base64(hit["fields"][name][0] + "==")  # the engine may leave out the padding


def _get_total(response: Json) -> int:
    return int(response["hits"]["total"]["value"])
