"""A product's short name in an answer, and its removal from a question."""

import re
from collections.abc import Sequence
from itertools import takewhile

from floorwalker.answering.model import Question
from floorwalker.catalog import Product
from floorwalker.embeddings.tokenizer import normalize_text, split_words
from floorwalker.locales import Locale

_TITLE_BREAK = re.compile(r"[(|:]|,(?!\d)| [-–—] ")
_MAX_NAME_WORD_COUNT = 5
_POSITION = re.compile(r"\b(?:the )?(?:first|second|third|fourth|last|[1-4](?:st|nd|rd|th)) ones?\b|#\d\b", re.I)
_REPEATED_PRONOUN = re.compile(r"\b(?:the )?it(?: it)*(?: ones?)?\b", re.IGNORECASE)


def get_short_names(products: Sequence[Product], locale: Locale) -> list[str]:
    """Return the start of each title, with as many words as it takes to tell `products` apart."""
    names = [_shorten_title(product.title, locale) for product in products]
    if len(set(names)) < len(names):
        names = [product.title[:90] for product in products]
    return [f"{name} ({number})" if names.count(name) > 1 else name for number, name in enumerate(names, 1)]


def replace_references(question: Question, products: Sequence[Product]) -> Question:
    """Return `question` with "it" in place of the words that only say which of `products` is meant."""
    text = question.text
    for reference in question.references:
        text = re.sub(rf"(?<!\w){re.escape(reference)}(?!\w)", "it", text, count=1, flags=re.IGNORECASE)
    text, aspect_words = _POSITION.sub("it", text), set(split_words(question.aspect))
    if not question.references:
        for product in products:
            text = _replace_name(text, product, aspect_words)
    return question._replace(text=_REPEATED_PRONOUN.sub("it", text))


def _shorten_title(title: str, locale: Locale) -> str:
    first, *others = _TITLE_BREAK.split(title)[0].split()[:_MAX_NAME_WORD_COUNT] or [title]
    others = list(takewhile(lambda word: normalize_text(word) not in locale.words["object_prepositions"], others))
    while others and (others[-1] == "&" or (others[-1].islower() and normalize_text(others[-1]) in locale.stop_words)):
        others.pop()
    return " ".join([first, *others])[:60]


def _replace_name(text: str, product: Product, aspect_words: set[str]) -> str:
    """A name starts with the brand or the title's first word, and goes on while its words are in the title."""
    title_words, brand_words = split_words(product.title), split_words(product.brand or "")
    first_words = {*title_words[:1], *brand_words[:1]} - aspect_words - {"the", "a", "it"}
    name_words, tokens, is_in_name = {*title_words, *brand_words} - aspect_words, text.split(), False
    for index, token in enumerate(tokens):
        words = split_words(token)
        is_in_name = bool(words) and (words[0] in first_words or (is_in_name and name_words.issuperset(words)))
        tokens[index] = "it" if is_in_name else token
    return " ".join(tokens)
