"""Whether a passage settles a yes-or-no question. When in doubt it does not, and the answer is the quotation alone."""

import re

from floorwalker.locales import ENGLISH

_CLOSED_QUESTION = re.compile(
    r"(?:(?:hi|and|so|ok)\W+)?(?:is|are|does|do) (?:it|this|that|these|those|they) (?:(?:have|come with|include) )?(.+)"
)
_CLAUSE_BREAK = re.compile(r"[,.!] | and | & ")
_DOUBT = re.compile(r"\b(?:only|except|but|if|unless|when|option\w*|select|some|may|separately|or|than|unlike)\b|\?")
_NEGATION = re.compile(r"\b(?:no|not|non|never|without|nor)\b|n['’]t\b")
_INTENSIFIER = re.compile(r"^(?:(?:100 ?%|fully|completely|totally|it['’]s|they are)\s+)+")
_FLAG_ROW = re.compile(r"(.+?) ?\??: ?(yes|no|true|false)\.?")


def find_polarity(question: str, passage: str) -> bool | None:
    """Return True or False if `passage` asserts or denies exactly what `question` asks, and otherwise None."""
    question, passage = question.casefold().strip(" ?!."), passage.casefold()
    match = _CLOSED_QUESTION.fullmatch(question)
    if not match or _NEGATION.search(question) or _DOUBT.search(question) or not (asked := ENGLISH.stem_text(match[1])):
        return None
    if row := _FLAG_ROW.fullmatch(passage):
        return (
            row[2] in ("yes", "true")
            if ENGLISH.stem_text(row[1]) in (asked, (*asked, *ENGLISH.stem_text("included")))
            else None
        )
    if ENGLISH.stem_text(passage) == ("no", *asked):
        return False
    if _DOUBT.search(passage) or _NEGATION.search(passage) or ":" in passage or "free" in passage.replace(match[1], ""):
        return None
    # Later clauses may be the items of a list that is about something else: "fits leather, suede and canvas".
    return True if ENGLISH.stem_text(_INTENSIFIER.sub("", _CLAUSE_BREAK.split(passage)[0])) == asked else None
