"""Reads the corpus from the repository and the data directory."""

import json
import tomllib
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from random import Random

from floorwalker.locales import DEFAULT_LANGUAGE, ENGLISH, Locale
from floorwalker.nlu.learned.tokenizer import tokenize_message
from floorwalker.nlu.protocol import Intent
from floorwalker.taxonomy.model import load_taxonomy, read_needs
from floorwalker.training.needs.corpus import read_labelled_needs
from floorwalker.training.parser import sources
from floorwalker.training.parser.corpus import ASPECTS, BRANDS, FEATURES, LABELLED, LABELLED_NEEDS, TYPE_NAMES, Corpus
from floorwalker.training.parser.messages import Message

_CATALOGS = ("general", "apparel", "furniture")
_LISTINGS_PER_CATALOG = 10_000
_CARD_FILES = ("apparel-a.jsonl", "apparel-b.jsonl", "general.jsonl")
_TECHJAM_MESSAGE_COUNT = 8_000
_MAX_TITLE_WORD_COUNT = 10
_KEY_WORD_COUNT = 12


def build_corpus(messages: Sequence[Message], cards_directory: Path, data_directory: Path) -> Corpus:
    """Return the labelled `messages` with all other training text.

    Args:
        messages: The fully labelled messages.
        cards_directory: Holds the shopper cards.
        data_directory: Holds catalogs/, judged/ and language/.
    """
    random = Random(0)
    catalogs = (sources.read_records(data_directory / "catalogs" / f"{name}.jsonl.gz") for name in _CATALOGS)
    listings = [listing for catalog in catalogs for listing in catalog[:_LISTINGS_PER_CATALOG] if listing["title"]]
    titles = [" ".join(listing["title"].split()[:_MAX_TITLE_WORD_COUNT]) for listing in listings]
    brands = [listing["store"] or "" for listing in listings]
    needs = [need for type_needs in read_needs().values() for need in type_needs]
    cards = [card for name in _CARD_FILES for card in sources.read_records(cards_directory / name)]
    by_source = {
        LABELLED: list(messages),
        LABELLED_NEEDS: read_need_messages(DEFAULT_LANGUAGE),
        "cards": list(sources.convert_cards(cards)),
        "needs": list(sources.convert_needs(needs)),
        "titles": list(sources.convert_titles(titles, random)),
        "techjam": list(sources.generate_techjam_messages(listings, _TECHJAM_MESSAGE_COUNT, random)),
    }
    phrases = read_phrases() | {BRANDS: sorted({brand for brand in brands if 0 < len(brand.split()) <= 3})}
    by_source |= _read_public_messages(data_directory)
    brand_frequencies = compute_frequencies([brand if brand.isalnum() else "" for brand in brands])
    return Corpus(by_source, phrases, titles, needs, compute_frequencies(titles), brand_frequencies)


def read_need_messages(language: str) -> list[Message]:
    """Return the labelled needs in `language` that are not held out, as opening messages."""
    needs = (need for need in read_labelled_needs(language) if not need.is_held_out)
    return [Message("new", frozenset({Intent.SEARCH}), need.segments) for need in needs]


def _read_public_messages(data_directory: Path) -> dict[str, list[Message]]:
    """Return the public data sets' messages, without QueryNER's test split and the queries that score the ranking."""
    paths = (path for path in (data_directory / "judged").glob("*-queries.jsonl") if "train" not in path.name)
    excluded_keys = {_get_key(record["query"]) for path in paths for record in sources.read_records(path)}
    directory = data_directory / "language"
    queries = [record for record in sources.read_records(directory / "queryner.jsonl") if record["split"] != "test"]
    requests = json.loads((directory / "webshop-requests.json").read_bytes())
    by_source = {
        "queryner": sources.convert_queryner(queries),
        "abcd": sources.convert_abcd(sources.read_records(directory / "abcd-openings.jsonl")),
        "pscon": sources.convert_pscon(sources.read_records(directory / "pscon-dialogues.jsonl")),
        "webshop": (sources.build_unlabelled("new", request, "search") for request in requests),
    }
    return {
        source: [message for message in messages if _get_key(message.text) not in excluded_keys]
        for source, messages in by_source.items()
    }


def _get_key(text: str) -> str:
    """Return the first words of `text`, without the price clause that WebShop appends to some copies of a request."""
    words = text.lower().partition(", and price lower than")[0].split()[:_KEY_WORD_COUNT]
    return "".join(filter(str.isalnum, "".join(words)))


def read_phrases() -> dict[str, list[str]]:
    """Return the English phrases of each class, without brands."""
    phrases: dict[str, list[str]] = {}
    for path in sorted(Path(str(files("floorwalker.lexicon"))).glob("data/*.toml")):
        for name, attribute in tomllib.loads(path.read_text("utf-8")).get("attributes", {}).items():
            if attribute.get("topic") in ("color", "material", "style", "feature"):
                values = attribute.get("values", {}).values()
                phrases.setdefault(name, []).extend(phrase for value in values for phrase in value.get("listed", ()))
    types = load_taxonomy().values()
    return {name: values for name, values in phrases.items() if values} | {
        ASPECTS: [aspect for each in types for aspect in each.attributes],
        TYPE_NAMES: [name for each in types for name in each.names],
        FEATURES: [term for each in types for term in each.listing_terms if term.islower()],
    }


def compute_frequencies(texts: Sequence[str], locale: Locale = ENGLISH) -> dict[str, float]:
    """Return the share of `texts` that have each word, but for the stop words of `locale`."""
    word_sets = (dict.fromkeys(token.word for token in tokenize_message(text)) for text in texts)
    counts = Counter(word for words in word_sets for word in words if word.isalnum() and word not in locale.stop_words)
    return {word: count / len(texts) for word, count in counts.items()}
