"""Loads a file: decompresses it within the limits, and converts text to UTF-8."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections import deque

import chardet

from floorwalker.catalog import limits
from floorwalker.catalog.read_context import ReadContext

ZIP, OLD_EXCEL, PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_CHUNK_BYTES = 2**14  # small enough that each chunk reuses the memory of the previous one
_SAMPLE_BYTES = 200_000
_UNSUPPORTED_SIGNATURES = {
    b"%PDF": "a PDF", b"\x89PNG": "an image", b"\xff\xd8\xff": "an image", b"SQLite ": "a database",
}  # fmt: skip
# Unrestricted, chardet takes English text with a few accents for a DOS code page.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1250", "cp1251",
              "cp1252", "cp1253", "cp1254", "iso8859-2", "cp932", "cp949", "gb18030")  # fmt: skip


def load_content(context: ReadContext) -> bytes:
    """Return the content of `context.path`: a workbook or Parquet file unchanged, and text as UTF-8 without a BOM."""
    try:
        data = _read_decompressed(context)
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise context.make_error(f"the compressed file is cut short, corrupt or encrypted ({error})") from error
    except OSError as error:
        raise context.make_error(error.strerror or str(error)) from error
    if data.startswith((ZIP, OLD_EXCEL, PARQUET)):
        return data
    for signature, file_type in _UNSUPPORTED_SIGNATURES.items():
        if data.startswith(signature):
            raise context.make_error(f"this is {file_type}, not a catalog")
    data = _convert_to_utf8(data, context).removeprefix(codecs.BOM_UTF8)
    if not data or data.isspace():
        raise context.make_error("the file is empty")
    return data


def detect_encoding(data: bytes) -> str | None:
    """Return the encoding of `data`, or None if it is binary. UTF-8 with a few invalid bytes is still UTF-8."""
    encoding = chardet.detect(data, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None or encoding.lower().startswith(("utf", "ascii")):
        return encoding
    # chardet rules out UTF-8 at the first invalid byte, and a code page would then garble every accented letter.
    text = data.decode("utf-8", "replace")
    non_ascii_count = len(text) - len(text.encode("ascii", "ignore"))
    return "utf-8" if non_ascii_count > 2 * text.count("\ufffd") else encoding


def check_decompressed_size(size: int, compressed_size: int, context: ReadContext) -> None:
    """Raise CatalogError if `size`, or its ratio to `compressed_size`, exceeds the limits."""
    if size > limits.MAX_FILE_BYTES:
        raise context.make_error(f"the content is larger than {limits.MAX_FILE_BYTES / 2**30:g} GB")
    if size > max(limits.COMPRESSION_CHECK_MIN_BYTES, compressed_size * limits.MAX_COMPRESSION_RATIO):
        raise context.make_error(
            f"the file decompresses to more than {limits.MAX_COMPRESSION_RATIO} times its size. "
            "Save it as plain CSV or JSON"
        )


def _read_decompressed(context: ReadContext) -> bytes:
    size = context.path.stat().st_size
    check_decompressed_size(size, size, context)
    data = context.path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        compressed, content = io.BytesIO(data), io.BytesIO()
        with gzip.open(compressed) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                content.write(chunk)
                check_decompressed_size(content.tell(), compressed.tell(), context)
        return content.getvalue()
    if data.startswith(ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_decompressed_size(sum(member.file_size for member in archive.infolist()), size, context)
            names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
            if not {"[Content_Types].xml", "mimetype"}.isdisjoint(names):  # a workbook
                return data
            if len(names) != 1:
                raise context.make_error(f"the archive has {len(names)} files. Extract it and pass one of them")
            return archive.read(names[0])
    return data


def _convert_to_utf8(data: bytes, context: ReadContext) -> bytes:
    offsets = range(0, len(data), _CHUNK_BYTES)
    # The sample starts where the ASCII ends, because examining a whole large file costs a third of its read time.
    start = next((offset for offset in offsets if not data[offset : offset + _CHUNK_BYTES].isascii()), 0)
    encoding = context.options.encoding or detect_encoding(data[start : start + _SAMPLE_BYTES + 1])
    if encoding is None:
        raise context.make_error("this is a binary file, not a catalog. If it is text, pass --encoding")
    if not context.options.encoding and not encoding.lower().startswith(("utf", "ascii")):
        context.report.notes.append(f"The text was read as {encoding}. If letters look wrong, pass --encoding.")
    try:
        if encoding not in ("ascii", "utf-8"):
            return data.decode(encoding).encode()
        deque(codecs.iterdecode((data[offset : offset + _CHUNK_BYTES] for offset in offsets), encoding), maxlen=0)
    except UnicodeDecodeError as error:
        row = data.decode(encoding, "replace").partition("\ufffd")[0].count("\n") + 1
        raise context.make_error(
            f"this is not {encoding} text. Correct the row, or name the encoding with --encoding", row
        ) from error
    except (LookupError, UnicodeError) as error:
        raise context.make_error(f"{encoding} is not a known text encoding") from error
    return data
