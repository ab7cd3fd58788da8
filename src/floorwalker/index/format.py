"""Identifies the format of an index, so that one of another format is rebuilt or refused."""

from functools import cache
from pathlib import Path

from floorwalker.paths import hash_files
from floorwalker.version import INDEX_FORMAT_VERSION, PACKAGE_VERSION

_PACKAGE = Path(__file__).parents[1]
# Every shipped file that affects an index, but for the English lexicon's, which an index stores.
_DATA_PATTERNS = (
    "catalog/**/*.toml", "taxonomy/data/*", "embeddings/data/*", "locales/shared.toml", "locales/*/locale.toml",
    "locales/*/lexicon.toml", "locales/*/*.txt", "locales/*/embeddings.npz",
)  # fmt: skip


def list_data_files() -> list[Path]:
    return sorted(path for pattern in _DATA_PATTERNS for path in _PACKAGE.glob(pattern))


@cache
def get_format_key() -> str:
    """Return the index format number, the package version and a digest of the data files."""
    return f"{INDEX_FORMAT_VERSION}/{PACKAGE_VERSION}/{hash_files(list_data_files())}"
