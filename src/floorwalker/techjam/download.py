"""Downloads the official TechJam catalog and verifies its checksum."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import HTTPError, URLError
from urllib.request import urlopen

from floorwalker.errors import CatalogError

OFFICIAL_URL = (
    "https://github.com/TechJam2026/techjam-conversational-search/releases/download/participant-kit/catalog.jsonl.gz"
)
OFFICIAL_SHA256 = "07fd142631fd6b03e2b4d09988c3eb7d53720e9d57010c79db48eeaada50a8f8"

MAX_BYTES = 100_000_000  # five times the official file
READ_TIMEOUT_SECONDS = 30.0
TOTAL_TIMEOUT_SECONDS = 1800.0  # a slow server never reaches the read timeout


def download_catalog(
    destination: Path,
    url: str = OFFICIAL_URL,
    sha256: str = OFFICIAL_SHA256,
    progress: Callable[[int, int], None] | None = None,
) -> Path:
    """Download `url` to `destination` if its checksum is `sha256`. An identical existing file is kept.

    `progress` gets the bytes received and the bytes expected, which is 0 without a Content-Length header.
    """
    sha256 = sha256.lower()
    try:
        if destination.exists():
            # Only checked files are published, so any other file here is the user's own.
            if not destination.is_file() or _compute_checksum(destination) != sha256:
                raise CatalogError(f"{destination} exists and is not this catalog: move it or choose another path")
            return destination
        destination.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=destination.parent, prefix=".download-") as directory:
            partial = Path(directory, destination.name)
            with partial.open("wb") as file:
                for chunk, received, expected in _iterate_chunks(url):
                    file.write(chunk)
                    if progress:
                        progress(received, expected)
                file.flush()
                os.fsync(file.fileno())
            if (checksum := _compute_checksum(partial)) != sha256:
                raise _make_error(url, f"its SHA-256 is {checksum}, not {sha256}")
            partial.replace(destination)
    except OSError as error:
        raise CatalogError(f"cannot save {destination}: {error.strerror}") from error
    return destination


def _iterate_chunks(url: str) -> Iterator[tuple[bytes, int, int]]:
    """Yield each chunk of the body, with the bytes received so far and the bytes expected."""
    deadline = time.monotonic() + TOTAL_TIMEOUT_SECONDS
    try:
        with urlopen(url, timeout=READ_TIMEOUT_SECONDS) as response:
            received, expected = 0, int(response.headers.get("Content-Length", 0))
            while chunk := response.read1(1 << 16):
                received += len(chunk)
                if max(received, expected) > MAX_BYTES:
                    raise _make_error(url, f"it is larger than {MAX_BYTES:,} bytes")
                if time.monotonic() > deadline:
                    raise _make_error(url, f"it took more than {TOTAL_TIMEOUT_SECONDS:g} seconds")
                yield chunk, received, expected
    except HTTPError as error:
        error.close()
        raise _make_error(url, f"the server answered with status {error.code}") from error
    except URLError as error:
        raise _make_error(url, str(error.reason)) from error
    except HTTPException as error:  # its text can be the server's own bytes
        raise _make_error(url, f"the exchange is not valid HTTP ({type(error).__name__})") from error
    except (OSError, ValueError) as error:
        raise _make_error(url, str(error)) from error
    if received < expected:
        raise _make_error(url, f"it broke off after {received:,} of {expected:,} bytes")


def _make_error(url: str, reason: str) -> CatalogError:
    return CatalogError(f"cannot download {url!r}: {reason}")


def _compute_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
