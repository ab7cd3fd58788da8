"""The trained vector of each product type, and the scores that listings and requests get from it."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from floorwalker.arrays import Array
from floorwalker.embeddings.native_model import load_native_model
from floorwalker.embeddings.static_model import StaticModel, normalize_rows, quantize_rows
from floorwalker.embeddings.tokenizer import BREAK, split_tokens
from floorwalker.locales import DEFAULT_LANGUAGE, ENGLISH
from floorwalker.taxonomy.model import DATA_DIRECTORY, Taxonomy, load_taxonomy
from floorwalker.taxonomy.name_matcher import NameMatcher
from floorwalker.taxonomy.stemmed_name_matcher import StemmedNameMatcher

TYPE_VECTORS_PATH = DATA_DIRECTORY / "type_vectors.npz"


class TypeModel:
    """Everything that maps text to types.

    Args:
        taxonomy: The types.
        embeddings: Encodes text in the space of the type vectors.
        trained_vectors: By type id. A type without one, added since training, gets the embedding of its words.
    """

    def __init__(self, taxonomy: Taxonomy, embeddings: StaticModel, trained_vectors: dict[str, Array]) -> None:
        self.taxonomy, self.embeddings = taxonomy, embeddings
        self.matcher = NameMatcher(taxonomy) if taxonomy.locale is ENGLISH else StemmedNameMatcher(taxonomy)
        untrained = [each for each in taxonomy.values() if each.id not in trained_vectors]
        texts = [", ".join([*each.names, *each.listing_terms[:4]]) for each in untrained]
        vectors = trained_vectors | dict(zip([e.id for e in untrained], embeddings.encode_texts(texts), strict=True))
        self.vectors = normalize_rows(np.array([vectors[type_id] for type_id in taxonomy], np.float32))

    def split_tokens(self, text: str) -> list[str]:
        """Return the tokens of `text` as the matcher and the embeddings read them."""
        return split_tokens(self.taxonomy.locale.expand_elisions(text))

    def split_words(self, text: str) -> list[str]:
        """Return `split_tokens` without the punctuation."""
        return [token for token in self.split_tokens(text) if token != BREAK]

    def score_names(self, token_lists: Sequence[Sequence[str]]) -> Array:
        """Return a [texts, types] matrix from 0 to 1: how surely each of `token_lists` names each type."""
        scores = np.zeros((len(token_lists), len(self.taxonomy)), np.float32)
        self.matcher.list_scores([self.matcher.find_matches(tokens) for tokens in token_lists]).add_to(scores, 1)
        return scores

    @cached_property
    def type_features(self) -> Array:
        """For each type: whether it is an accessory, a department or a parent, and whether its name is a compound."""
        rows = [
            (bool(each.accessory_of), not each.parent, len(subtree) > 1, "_" in each.id)
            for each, subtree in zip(self.taxonomy.values(), self.taxonomy.subtree_indices, strict=True)
        ]
        return np.array(rows, np.float32)


def load_type_model(language: str = DEFAULT_LANGUAGE) -> TypeModel:
    """Return the shipped model for texts in `language`."""
    return _read_type_model(language)


@cache
def _read_type_model(language: str) -> TypeModel:
    with np.load(TYPE_VECTORS_PATH) as stored:
        vectors = dict(zip(stored["type_ids"].tolist(), stored["vectors"], strict=True))
    taxonomy = load_taxonomy(language)
    embeddings = load_native_model(taxonomy.locale)
    return TypeModel(taxonomy, embeddings, vectors)


def save_type_vectors(path: Path, type_ids: Sequence[str], vectors: Array) -> None:
    """Write `vectors`, one for each of `type_ids`, to `path` as `load_type_model` reads them."""
    np.savez_compressed(path, type_ids=np.array(type_ids), vectors=quantize_rows(vectors)[0])
