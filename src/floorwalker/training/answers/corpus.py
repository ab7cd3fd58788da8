"""Reads the training files, whose format is in training_data/en/answers/README.md."""

from pathlib import Path
from typing import NamedTuple

from floorwalker.answering.passages import Passage


class Topic(NamedTuple):
    name: str
    questions: list[str]
    statements: list[str]


class Document(NamedTuple):
    """A listing, whose first passage is its title, or all the pages of a shop."""

    group: str  # the file's name; a group is held out whole
    is_listing: bool
    passages: list[Passage]
    answers: dict[str, set[int]]  # the indices of the passages that answer each question; empty if none does


def read_topics(directory: Path) -> list[Topic]:
    topics: list[Topic] = []
    for path in sorted(directory.glob("topics/*.txt")):
        for line in path.read_text("utf-8").splitlines():
            marker, _, text = line.partition(" ")
            if marker == "#":
                topics.append(Topic(text, [], []))
            else:
                (topics[-1].questions if marker == "?" else topics[-1].statements).extend(text.split(" | "))
    return topics


def read_documents(directory: Path) -> list[Document]:
    listings = [
        _parse_document(path.stem, text.splitlines(), is_listing=True)
        for path in sorted(directory.glob("listings/*.txt"))
        for text in path.read_text("utf-8").split("\n\n")
    ]
    return listings + [
        _parse_document(path.stem, path.read_text("utf-8").splitlines(), is_listing=False)
        for path in sorted(directory.glob("pages/*.txt"))
    ]


def read_titles(directory: Path) -> list[Document]:
    """Return the listings that are only a title."""
    texts = (directory / "titles.txt").read_text("utf-8").split("\n\n")
    return [_parse_document("titles", text.splitlines(), is_listing=True) for text in texts]


def _parse_document(group: str, lines: list[str], *, is_listing: bool) -> Document:
    document, title, heading, block = Document(group, is_listing, [], {}), "", "", 0
    for line in filter(None, lines):
        marker, _, rest = line.partition(" ")
        if marker == "!":
            document.answers.update({question: set() for question in rest.split(" | ")})
        elif marker in ("#", "##"):
            title, heading, block = rest if marker == "#" else title, rest, block + 1
        else:
            text, _, questions = line.partition(" ?? ")
            for question in filter(None, questions.split(" | ")):
                document.answers.setdefault(question, set()).add(len(document.passages))
            document.passages.append(Passage(text, heading, title, len(document.passages) if is_listing else block))
    return document
