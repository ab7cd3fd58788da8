"""Chooses the words and bigrams that get a row of the embedding table."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, pairwise

from floorwalker.embeddings.tokenizer import BREAK, split_tokens
from floorwalker.embeddings.vocabulary import EmbeddingVocabulary
from floorwalker.taxonomy import Taxonomy
from floorwalker.training.models.corpus import Corpus

_ENGLISH_WORD_COUNT, _BIGRAM_COUNT = 46_000, 18_000
# What one occurrence counts for, against one in a listing.
_QUERY_WEIGHT, _NEED_WEIGHT, _TERM_WEIGHT, _COMMON_WORD_WEIGHT, _NAME_WEIGHT = 2, 8, 8, 6, 1000


def build_vocabulary(corpus: Corpus, taxonomy: Taxonomy, needs: Iterable[str]) -> EmbeddingVocabulary:
    """Return the commonest words and bigrams of `corpus`, `taxonomy` and `needs`."""
    names = [name for product_type in taxonomy.values() for name in product_type.names]
    sources = [
        (set(chain.from_iterable(corpus.listings)), 1),
        (corpus.queries, _QUERY_WEIGHT),
        (needs, _NEED_WEIGHT),
        ([term for product_type in taxonomy.values() for term in product_type.listing_terms], _TERM_WEIGHT),
        (corpus.common_words, _COMMON_WORD_WEIGHT),
        (names, _NAME_WEIGHT),
        ([f"{name}s" for name in names if " " in name and not name.endswith("s")], 0),
    ]
    word_counts, bigram_counts = Counter[str](), Counter[str]()
    for texts, weight in sources:
        for tokens in map(split_tokens, texts):
            for word in tokens:
                word_counts[word] += weight
            for bigram in map(" ".join, pairwise(tokens)):
                # The plural of a name counts as the name does, if listings use it.
                bigram_counts[bigram] += weight or _NAME_WEIGHT * (bigram_counts[bigram] > 2)
    del word_counts[BREAK]
    words = _select_most_common(word_counts, _ENGLISH_WORD_COUNT)
    bigrams = _select_most_common(Counter({b: n for b, n in bigram_counts.items() if BREAK not in b}), _BIGRAM_COUNT)
    return EmbeddingVocabulary([*sorted(words), *sorted(bigrams)])


def _select_most_common(counts: Counter[str], max_count: int) -> list[str]:
    """Of equally common entries the shorter are kept, since long words are often compounds of known ones."""
    return sorted(filter(counts.get, counts), key=lambda entry: (-counts[entry], len(entry), entry))[:max_count]
