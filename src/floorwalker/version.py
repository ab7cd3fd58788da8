"""The versions that decide whether a cached or saved index is still valid."""

PACKAGE_VERSION = "0.1.0"

# Increase it when a change to the code gives the same catalog a different index or lexicon. Data files need no
# increase, as their contents are in the cache key. tests/index/test_format.py detects most such changes.
INDEX_FORMAT_VERSION = 8
