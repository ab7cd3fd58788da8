"""The way in: open a catalog, and hold conversations over it."""

import os
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from floorwalker.answering import ShopInformation
from floorwalker.catalog import Product, ReadOptions, get_shop_files
from floorwalker.catalog.options import resolve_details
from floorwalker.catalog.shop_details import Contact, ShopDetails
from floorwalker.catalog.sizes import normalize_size
from floorwalker.dialogue import Conversation, Reply, State
from floorwalker.dialogue.manager import DialogueManager, OptionalComponents
from floorwalker.dialogue.state import DisplayedProduct
from floorwalker.errors import CatalogError, MessageError
from floorwalker.extraction import term_ids
from floorwalker.index import EmbeddedIndex, Index, array_file
from floorwalker.index.cache import INDEX_FILE, BuildHook, load_index_directory, load_or_build_index
from floorwalker.index.protocol import Progress
from floorwalker.lexicon import Lexicon, load_lexicon
from floorwalker.merchandising import Rule, RuleSet
from floorwalker.policy.rewards import PAGE_SIZE
from floorwalker.ranking import Weights, load_shipped_weights, load_weights
from floorwalker.storefront import ProductPage, ProductRequest, ProductSearch, RelatedProducts, Suggestions
from floorwalker.storefront.schemas import Prefix, SuggestionCount, validate_argument

type Filters = Mapping[str, str | Sequence[str]]
type StrPath = str | os.PathLike[str]


class Shop:
    """One catalog, ready to search. It holds no conversation's state, so threads may share it."""

    def __init__(
        self,
        index: Index,
        lexicon: Lexicon,
        weights: Weights | None = None,
        components: OptionalComponents | None = None,
    ) -> None:
        self.index = index
        self.manager = DialogueManager(
            index, lexicon, weights or load_shipped_weights(), components or OptionalComponents()
        )

    @classmethod
    def open(
        cls,
        source: StrPath,
        options: ReadOptions | None = None,
        *,
        lexicon: StrPath | None = None,
        weights: StrPath | None = None,
        language: str | None = None,
        pages: StrPath | None = None,
        pages_url: str | None = None,
        contact: Contact | None = None,
        semantic: bool | str = False,
        llm: Mapping[str, object] | Literal[False] | None = None,
        progress: Progress | None = None,
        build_hook: BuildHook | None = None,
    ) -> Shop:
        """Opens a catalog file, which is indexed once and cached by its content, an index folder or an OpenSearch URL.

        `language` is the code of the listings' language, such as "de"; by default it is detected.
        `pages` is a directory of the shop's delivery, returns and other pages, which are published under `pages_url`.
        `contact` says how shoppers reach a person; by default the contact page does.
        `semantic` adds embeddings: True for the default model, or another's hub name or folder.
        `llm` has a language model's settings; by default they come from the environment, and False ignores that.
        `build_hook` runs in another process while a catalog file is indexed, with the index's name and products,
        to fill a cache of its own. It is skipped when the index is cached or no core is free.
        """
        path, options, fitted = Path(source), options or ReadOptions(), None
        options = replace(options, language=language) if language else options
        details = ShopDetails(None if pages is None else os.fspath(pages), pages_url, contact or Contact())
        information = open_information(resolve_details(path, options, details))
        index: Index
        is_remote = str(source).startswith(("http://", "https://"))
        if (is_remote or path.is_dir()) and (lexicon or options != ReadOptions()):
            raise CatalogError(
                "An index is already built. Give the lexicon and reading options to `floorwalker index`."
            )
        if is_remote:
            from floorwalker.index.opensearch import open_index

            index, *stored = open_index(str(source))
            words, fitted = map(_decode_cached, stored, (Lexicon, Weights), strict=True)
        elif path.is_dir():
            index = EmbeddedIndex(arrays := load_index_directory(path))
            words = _decode_cached(arrays["lexicon"].tobytes(), Lexicon)
            fitted = _decode_cached(arrays["weights"].tobytes(), Weights)
        else:
            files = get_shop_files(path, options)
            get_lexicon = cache(partial(load_lexicon, Path(lexicon) if lexicon else files.get("lexicon")))
            index = EmbeddedIndex(load_or_build_index(path, options, get_lexicon, progress, build_hook))
            words = get_lexicon(index.statistics.language)
            weights = weights or files.get("weights")
        fitted = load_weights(Path(weights)) if weights else fitted
        components = _open_components(index, words, semantic, progress)._replace(shop_information=information)
        if llm is not False and (llm is not None or os.environ.get("FLOORWALKER_LLM_URL")):
            from floorwalker.llm import create_parser_factory

            components = components._replace(create_fallback_parser=create_parser_factory(llm, information))
        return cls(index, words, fitted, components)

    def with_weights(self, weights: Weights) -> Shop:
        return Shop(self.index, self.manager.lexicon, weights, self.manager.components)

    def with_rules(self, rules: Mapping[str, Rule]) -> Shop:
        """Return a shop on the same index with the merchant `rules`, by id, in place of this one's."""
        components = self.manager.components._replace(rules=RuleSet(rules, self.index.statistics.locale))
        return Shop(self.index, self.manager.lexicon, self.manager.weights, components)

    def save(self, folder: StrPath) -> None:
        """Writes an index folder, with the lexicon, weights and any vectors, that opens without the catalog."""
        if not isinstance(self.index, EmbeddedIndex):
            raise CatalogError("Only an embedded index can be saved to a folder.")
        parts = {"lexicon": self.manager.lexicon, "weights": self.manager.weights}
        extra = {name: np.frombuffer(msgspec.msgpack.encode(part), np.uint8) for name, part in parts.items()}
        extra |= scorer.export_arrays() if (scorer := self.manager.components.auxiliary_scorer) else {}
        array_file.save_arrays(Path(folder, INDEX_FILE), self.index.arrays | extra)

    def conversation(
        self,
        state: State | None = None,
        *,
        filters: Filters | None = None,
        objective: str = "page",
        page_size: int = PAGE_SIZE,
        product: str | None = None,
    ) -> Conversation:
        """Return a new conversation, or the one that `state` came from.

        Args:
            filters: Hard filters, such as {"region": ["EU", "UK"]}.
            objective: "page" fills each page; "score" shows only what is worth a rank.
            page_size: The number of products in a reply.
            product: The id of the product whose page the shopper is on, which "it" then refers to.
        """
        state = state or State()
        if filters is not None:
            state = replace(state, filters=_normalize_filters(filters))
        if product is not None:
            if self.product(product) is None:
                raise MessageError(f"product {product[:80]!r} is not in the catalog")
            key = term_ids.get_product_key(product)
            others = [displayed for displayed in state.page if displayed.product_key != key]
            state = replace(state, focus_key=key, page=[DisplayedProduct(key), *others])
        return Conversation(self.manager, state, objective, page_size)

    def search(self, text: str, *, filters: Filters | None = None, page_size: int = PAGE_SIZE) -> Reply:
        """One message, with nothing remembered."""
        return self.conversation(filters=filters, page_size=page_size).say(text)

    def find_products(
        self,
        query: str = "",
        *,
        filters: Mapping[str, object] | None = None,
        facets: Sequence[str] = (),
        sort: str = "relevance",
        offset: int = 0,
        limit: int = 24,
        facet_limit: int = 100,
    ) -> ProductPage:
        """Return one page of the products in stock that match, with their exact total and facet counts.

        Args:
            query: Keywords or natural language. An empty one matches every product.
            filters: By field, a label, a list of alternatives, or a mapping with "min", "max", "any", "all" or "not".
            facets: The fields whose labels to count, each without its own alternatives and bounds.
            sort: "relevance", "price_asc", "price_desc", "rating" or "popularity".
            offset: The number of matches to skip.
            limit: The greatest number of products.
            facet_limit: The greatest number of labels of each facet.
        """
        arguments: dict[str, object] = {"query": query, "filters": filters or {}, "facets": facets, "sort": sort}
        arguments |= {"offset": offset, "limit": limit, "facet_limit": facet_limit}
        return self.product_search.find_products(validate_argument("search", arguments, ProductRequest))

    def suggest_queries(self, prefix: str, limit: int = 8) -> Suggestions:
        """Return at most `limit` queries that complete `prefix` and have results, and a few products for the first."""
        return self.product_search.suggester.suggest_queries(
            validate_argument("prefix", prefix, Prefix), validate_argument("limit", limit, SuggestionCount)
        )

    def find_similar_products(
        self, product_id: str, *, filters: Mapping[str, object] | None = None, limit: int = 8
    ) -> RelatedProducts:
        """Return at most `limit` products in stock that pass `filters` and could replace `product_id`."""
        return self.product_search.find_related(product_id, filters or {}, limit, is_similar=True)

    def find_complementary_products(
        self, product_id: str, *, filters: Mapping[str, object] | None = None, limit: int = 8
    ) -> RelatedProducts:
        """Return at most `limit` products in stock that pass `filters` and go with `product_id`."""
        return self.product_search.find_related(product_id, filters or {}, limit, is_similar=False)

    @cached_property
    def product_search(self) -> ProductSearch:
        return ProductSearch(self.manager.searcher, self.manager.context)

    def product(self, product_id: str) -> Product | None:
        return self.index.get_products([term_ids.get_product_key(product_id)])[0]


@lru_cache(maxsize=2)
def _decode_cached(data: bytes, shape: type) -> Any:
    """A server opens each new export beside the old one, and they nearly always share their lexicon and weights."""
    return msgspec.msgpack.decode(data, type=shape)


def _normalize_filters(filters: Filters) -> dict[str, list[str]]:
    """Sizes and the name of the colour are spelled as the readers spell them."""
    try:
        given = msgspec.convert(dict(filters), dict[str, str | list[str]])
    except msgspec.ValidationError as error:
        raise MessageError(f"A filter's values must be text: {error}") from error
    lists = {name.casefold(): [values] if isinstance(values, str) else values for name, values in given.items()}
    if "size" in lists:
        lists["size"] = list(dict.fromkeys([*lists["size"], *map(normalize_size, lists["size"])]))
    return {{"colour": "color"}.get(name, name): values for name, values in lists.items()}


def open_information(details: ShopDetails) -> ShopInformation:
    """Read the pages that `details` names, if any."""
    if not details.pages:
        return ShopInformation(None, details.contact)
    from floorwalker.answering.pages.directory import open_page_directory  # it loads the Markdown and HTML parsers

    return ShopInformation(open_page_directory(Path(details.pages), details.pages_url), details.contact)


def _open_components(
    index: Index, lexicon: Lexicon, semantic: bool | str, progress: Progress | None
) -> OptionalComponents:
    components = OptionalComponents()
    if semantic:
        from floorwalker.embeddings.transformer import open_similarity_scorer

        components = components._replace(
            auxiliary_scorer=open_similarity_scorer(index, lexicon, None if semantic is True else semantic, progress)
        )
    return components
