"""Read text files as people really save them."""

from __future__ import annotations

import codecs
from pathlib import Path

from sweeper.errors import InputError

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def encoding_of(head: bytes) -> str:
    """Tell a file's encoding from its first bytes."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # UTF-16 without a mark has a NUL in every other byte.
    sample = head[:512]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 3 and min(even, odd) < len(sample) / 20:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def decode(data: bytes) -> str:
    """Decode any common encoding, and end every line with a plain newline."""
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252" if encoding == "utf-8" else encoding, errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, what: str, limit_mb: int = 16) -> str:
    """Read a file that the user named. `what` says in errors what it should have been."""
    try:
        with path.open("rb") as file:
            data = file.read(limit_mb * 2**20 + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read the {what} {path}: {error.strerror}.", "Check the path."
        ) from error
    if len(data) > limit_mb * 2**20:
        raise InputError(f"{path} is over {limit_mb} MB.", f"Check that it is a {what}.")
    return decode(data)
