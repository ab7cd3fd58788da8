"""The allowlist of tags. Shops use tags for internal purposes, so an unlisted tag is private."""

from collections.abc import Sequence
from fnmatch import fnmatchcase


class TagFilter:
    """Selects the tags that match one of `patterns`, ignoring case. In a pattern, `*` matches any text."""

    def __init__(self, patterns: Sequence[str]) -> None:
        normalized = [pattern.strip().lower() for pattern in patterns]
        self.literal_tags = frozenset(pattern for pattern in normalized if "*" not in pattern)
        self._globs = [pattern.replace("[", "[[]").replace("?", "[?]") for pattern in normalized if "*" in pattern]
        self.private_tags: set[str] = set()

    def select_public(self, tags: list[str]) -> list[str]:
        """Return the members of `tags` that are listed, and add the others to `private_tags`."""
        public_tags = []
        for tag in tags:
            lowercase = tag.lower()
            if lowercase in self.literal_tags or any(fnmatchcase(lowercase, glob) for glob in self._globs):
                public_tags.append(tag)
            else:
                self.private_tags.add(lowercase)
        return public_tags
