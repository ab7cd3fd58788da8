"""Loads a catalog as a new generation, and points the alias at it once it is complete."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count

import msgspec

from floorwalker.catalog import Product
from floorwalker.errors import CatalogError, FloorwalkerError, UnavailableError
from floorwalker.extraction import term_ids
from floorwalker.extraction.document_builder import build_documents
from floorwalker.index.format import get_format_key
from floorwalker.index.opensearch import mappings
from floorwalker.index.opensearch.client import RETRYABLE_STATUSES, ClusterClient, Json, encode_lines, get_error_reason
from floorwalker.index.opensearch.documents import encode_documents
from floorwalker.index.opensearch.facets import add_values
from floorwalker.index.protocol import CatalogStatistics, Progress
from floorwalker.index.statistics import StatisticsAccumulator
from floorwalker.index.term_dictionary import is_dictionary_word
from floorwalker.lexicon import Lexicon

BATCH_SIZE = 5_000
PRODUCTS_PER_SHARD = 250_000
RETRY_DELAYS_SECONDS = (0.25, 0.5, 1, 2, 4, 8, 15, 30, 30, 30)
_MAX_BULK_BYTES = 4 << 20
_MAX_VARIANT_COUNT = 1_000_000  # of one product; the engine's default is 10,000
_MAX_ZONE_COUNT = 12
_TIMEOUT_SECONDS, _REPLICATION_TIMEOUT_SECONDS, _MERGE_TIMEOUT_SECONDS, _LISTING_TIMEOUT_SECONDS = 360, 300, 3600, 10


def publish_index(
    url: str,
    products: Sequence[Product],
    lexicon: Lexicon,
    weights: bytes,
    *,
    shards: int | None = None,
    progress: Progress | None = None,
) -> CatalogStatistics:
    """Index `products` on the cluster of `url`. Unless that succeeds, the alias keeps its present generation.

    Args:
        weights: Stored with the generation, for `open_index` to return.
        shards: The number of primary shards; by default one for every PRODUCTS_PER_SHARD products.
        progress: Called after each batch with the number of products done, and their total.
    """
    if not products:
        raise CatalogError("The catalog has no products to index.")
    generation = _PendingGeneration(ClusterClient(url))
    try:
        routing_values = generation.create_indexes(shards or -(-len(products) // PRODUCTS_PER_SHARD))
        accumulator = StatisticsAccumulator(lexicon)
        documents = _generate_product_documents(products, lexicon, accumulator, progress)
        generation.load_documents(generation.name, documents, len(products))
        statistics = accumulator.build_statistics()
        manifest = mappings.Manifest(statistics, msgspec.msgpack.encode(lexicon), weights, routing_values)
        word_counts = {word: total for word, total in accumulator.word_counts.items() if is_dictionary_word(word)}
        documents = _generate_word_documents(word_counts, manifest)
        generation.load_documents(generation.words_name, documents, len(word_counts) + 1)
    except BaseException:
        generation.delete_indexes()
        raise
    generation.switch_alias()  # outside the try: a switch whose response was lost may still have happened
    return statistics


def _generate_product_documents(
    products: Sequence[Product], lexicon: Lexicon, accumulator: StatisticsAccumulator, progress: Progress | None
) -> Iterator[tuple[str, Json]]:
    # Values are numbered in order of appearance, which must not depend on the order of the file.
    ordered = sorted(products, key=lambda product: term_ids.get_product_key(product.id))
    for start in range(0, len(ordered), BATCH_SIZE):
        batch_products = ordered[start : start + BATCH_SIZE]
        batch = build_documents(batch_products, lexicon)
        documents = encode_documents(batch_products, batch, accumulator.add_batch(batch))
        for document in add_values(documents, batch.field_values, accumulator.fields):
            yield str(document["product_key"]), document
        if progress:
            progress(start + len(batch_products), len(ordered))


def _generate_word_documents(word_counts: Mapping[str, int], manifest: mappings.Manifest) -> Iterator[tuple[str, Json]]:
    for index, (word, total) in enumerate(word_counts.items()):
        yield str(index), {"word": word, "reversed": word[::-1], "count": total}
    yield mappings.MANIFEST_ID, {"layout": get_format_key(), "manifest": msgspec.msgpack.encode(manifest)}


class _PendingGeneration:
    """A generation that the alias does not name yet."""

    def __init__(self, client: ClusterClient) -> None:
        self._client, self._alias = client, client.alias
        if any(not mappings.parse_generation_number(self._alias, name) for name in self._list_indexes(self._alias)):
            raise CatalogError(f"{client.description} has something else named {self._alias}. Choose another name.")
        number = max(self._list_generations().values(), default=0) + 1
        self.name = mappings.format_generation_name(self._alias, number, os.urandom(6).hex())
        self.words_name = mappings.get_words_index_name(self.name)
        self._min_replica_count = 0

    def create_indexes(self, shard_count: int) -> list[str]:
        """Create the two indexes, and return a routing value for each of the `shard_count` product shards."""
        self._create_index(self.name, mappings.PRODUCT_MAPPINGS, shard_count)
        self._create_index(self.words_name, mappings.WORD_MAPPINGS, 1)
        routing_values: dict[int, str] = {}
        candidates = map(str, count())
        while len(routing_values) < shard_count:
            response = self._send_request(
                "GET", f"{self.name}/_search_shards?routing={(candidate := next(candidates))}"
            )
            routing_values[response["shards"][0][0]["shard"]] = candidate
        return list(routing_values.values())

    def load_documents(self, index_name: str, documents: Iterable[tuple[str, Json]], expected_count: int) -> None:
        """Index the (id, source) pairs `documents`, and check that `index_name` then holds `expected_count`."""
        pending, byte_count = [], 0
        for document_id, document in documents:
            pending.append(encode_lines([{"create": {"_id": document_id}}, document]))
            if (byte_count := byte_count + len(pending[-1])) > _MAX_BULK_BYTES:
                self._send_bulk(index_name, pending)
                pending, byte_count = [], 0
        self._send_bulk(index_name, pending)
        self._merge_and_replicate(index_name)
        stored_count = self._client.require_complete(self._send_request("GET", f"{index_name}/_count")).get("count", 0)
        if stored_count != expected_count:
            raise CatalogError(
                f"{self._client.description} holds {stored_count:,} of the {expected_count:,} documents that were sent."
            )

    def switch_alias(self) -> None:
        """Switch atomically. The replaced generation stays, for servers that still use it; older ones are deleted."""
        replaced = self._list_indexes(self._alias)
        retained = {*replaced, *map(mappings.get_words_index_name, replaced)}
        obsolete = [name for name in self._list_generations() if name < self.name and name not in retained]
        actions = [
            *({"remove": {"index": name, "alias": self._alias, "must_exist": True}} for name in replaced),
            {"add": {"index": self.name, "alias": self._alias}},
            *({"remove_index": {"index": name}} for name in obsolete),
        ]
        if not self._send_request("POST", "_aliases", {"actions": actions}).get("acknowledged"):
            raise UnavailableError(f"{self._client.description} did not confirm the switch to the new index.")

    def delete_indexes(self) -> None:
        with suppress(FloorwalkerError):  # the next load that succeeds deletes them
            self._client.send_request("DELETE", f"{self.name},{self.words_name}?ignore_unavailable=true")

    def _create_index(self, index_name: str, index_mappings: Json, shard_count: int) -> None:
        """Create it with as few replicas as the cluster accepts. A zone-balanced one needs a copy for each zone.

        Trying each count needs no permission to read the cluster's settings.
        """
        settings = {"number_of_shards": shard_count, "refresh_interval": -1}
        settings["mapping.nested_objects.limit"] = _MAX_VARIANT_COUNT
        # Writes go through an alias, so that they fail if the index is deleted, rather than create it again.
        body = {"settings": settings, "mappings": index_mappings, "aliases": {f"{index_name}.new": {}}}
        while True:
            settings["number_of_replicas"] = self._min_replica_count
            try:
                self._send_request("PUT", index_name, body)
                return
            except CatalogError as error:
                if "awareness" not in str(error) or self._min_replica_count + 1 == _MAX_ZONE_COUNT:
                    raise
                self._min_replica_count += 1

    def _send_bulk(self, index_name: str, pending: list[bytes]) -> None:
        path = f"{index_name}.new/_bulk?require_alias=true&filter_path=items.*.status,items.*.error.reason"
        for delay in (0, *RETRY_DELAYS_SECONDS):
            if not pending:
                return
            time.sleep(delay)
            response = self._send_with_retries("POST", path, b"".join(pending))
            results = [item["create"] for item in self._client.get_items(response, "items")]
            # 409: an earlier attempt stored the document, and its response was lost.
            if refused := [result for result in results if result["status"] not in (201, 409, *RETRYABLE_STATUSES)]:
                raise CatalogError(f"{self._client.description} refused a document: {get_error_reason(refused[0])}")
            pending = [
                data for data, item in zip(pending, results, strict=True) if item["status"] in RETRYABLE_STATUSES
            ]
        if pending:
            raise UnavailableError(f"{self._client.description} rejected {len(pending):,} documents on every retry.")

    def _merge_and_replicate(self, index_name: str) -> None:
        """Merge each shard to one segment, which speeds up look-ups, and then copy it to other nodes, if any."""
        for action in ("_refresh", "_forcemerge?max_num_segments=1", "_refresh"):
            response = self._send_with_retries("POST", f"{index_name}/{action}", None, _MERGE_TIMEOUT_SECONDS)
            self._require_no_failure(response)
        self._send_request(
            "PUT", f"{index_name}/_settings", {"auto_expand_replicas": f"0-{self._min_replica_count or 1}"}
        )
        wait = f"wait_for_status=green&timeout={_REPLICATION_TIMEOUT_SECONDS}s"
        self._send_with_retries("GET", f"_cluster/health/{index_name}?{wait}")

    def _require_no_failure(self, response: Json) -> None:
        """An unassigned replica counts in a refresh's total, but is no failure."""
        if response.get("_shards", {}).get("failed"):
            raise UnavailableError(f"{self._client.description} failed to refresh or merge a shard.")

    def _list_generations(self) -> dict[str, int]:
        names = self._list_indexes(f"{self._alias}.floorwalker.*")
        return {name: number for name in names if (number := mappings.parse_generation_number(self._alias, name))}

    def _list_indexes(self, pattern: str) -> list[str]:
        return list(self._send_request("GET", f"{pattern}/_alias", None, _LISTING_TIMEOUT_SECONDS))

    def _send_with_retries(
        self, method: str, path: str, body: bytes | None = None, timeout_seconds: float = _TIMEOUT_SECONDS
    ) -> Json:
        """The request must be idempotent."""
        for delay in RETRY_DELAYS_SECONDS:
            with suppress(UnavailableError):
                return self._send_request(method, path, body, timeout_seconds)
            time.sleep(delay)
        return self._send_request(method, path, body, timeout_seconds)

    def _send_request(
        self, method: str, path: str, body: Json | bytes | None = None, timeout_seconds: float = _TIMEOUT_SECONDS
    ) -> Json:
        return self._client.send_request(method, path, body, timeout_seconds)
