"""Infers a product's audience from its columns, title, categories, handle and tags."""

import re

from floorwalker.catalog.model import Product

_SPELLINGS = {
    "Women": "women womens woman ladies female f w damen femme mujer donna",
    "Men": "men mens man gents male m herren homme hombre uomo",
    "Unisex": "unisex u",
    "Girls": "girls girl",
    "Boys": "boys boy",
    "Kids": "kids kid children childrens child youth junior juniors toddler toddlers",
    "Baby": "baby babies infant infants newborn",
}
_AUDIENCE_BY_WORD = {word: audience for audience, words in _SPELLINGS.items() for word in words.split()}
# In running text, "man", "baby", "boy" and "female" often mean something else: Iron Man, baby blue, a female plug.
_AUDIENCE_IN_TEXT = re.compile(r"\b(women|men|ladies|unisex|girls|boys|kids|children|youth)(?:['’]?s)?\b")
_TAG_PREFIX = re.compile(r"^(?:gender|for|audience|department)[ :_-]+|['’]")


def infer_audience(product: Product, declared_text: str, handle: str) -> str | None:
    """Return the audience of `product`, given its `handle` and its gender and age cells in `declared_text`."""
    displayed = _find_audiences(product.title) or _find_audiences(" ".join(product.categories))
    declared = {
        _AUDIENCE_BY_WORD[word] for word in re.findall(r"[a-z]+", declared_text.lower()) if word in _AUDIENCE_BY_WORD
    }
    if len(declared) == len(displayed) == 1 and declared | displayed == {"Women", "Men"}:
        declared = displayed  # errors in the public title and category get corrected, so they are more reliable
    tags = (_TAG_PREFIX.sub("", tag.lower()) for tag in product.tags)
    tagged = {_AUDIENCE_BY_WORD[tag] for tag in tags if len(tag) > 1 and tag in _AUDIENCE_BY_WORD}
    inferred = displayed or _find_audiences(handle.replace("_", "-")) or tagged
    return _merge_audiences(declared | inferred if declared == {"Kids"} else declared or inferred)


def _find_audiences(text: str) -> set[str]:
    return {_AUDIENCE_BY_WORD[word] for word in _AUDIENCE_IN_TEXT.findall(text.lower())}


def _merge_audiences(audiences: set[str]) -> str | None:
    if "Baby" in audiences:
        return "Baby"
    if audiences & {"Kids", "Girls", "Boys"}:
        has_girls, has_boys = bool(audiences & {"Girls", "Women"}), bool(audiences & {"Boys", "Men"})
        if audiences >= {"Women", "Men"}:
            return None  # for the whole family
        return "Kids" if has_girls == has_boys else "Girls" if has_girls else "Boys"
    return "Unisex" if len(audiences) > 1 else next(iter(audiences), None)
