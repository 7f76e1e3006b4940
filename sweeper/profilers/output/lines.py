"""The lines of a log, and what is known about how each one ended."""

from __future__ import annotations

import re
from enum import Enum
from typing import IO, Iterable, Iterator, Tuple

from sweeper.profilers.readings import Reading

MAX_LINE_CHARS = 8_000_000

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_EXCERPT_CHARS = 60
# A hole may have swallowed a header, a row of units or a kernel's name.
HOLE = "has NUL bytes in place of lost output, so the rest of its table is left out"


class LineEnd(Enum):
    WHOLE = "a newline follows"
    UNKNOWN = "nothing follows, and the newline may have been stripped"
    MISSING = "no newline follows"
    AFTER_HOLE = "whatever follows, NUL bytes stand where the line began"

    def cut(self) -> LineEnd:
        """The ending of a line's first part, when a message breaks into it."""
        return self if self is LineEnd.AFTER_HOLE else LineEnd.MISSING


Line = Tuple[int, str, LineEnd]  # Number, text, ending. A plain tuple, as there can be millions.


class UnreadableRow(Exception):
    """A row that gives no value. The text completes the sentence 'Line 7 ...'."""


def split_log(file: IO[str]) -> Iterator[str]:
    """A file's lines for a parser. The last one is empty if a newline ends the file.

    A line that is unfinished, or too long to hold, ends in NUL. That is what a file system leaves
    after a write that it did not finish.
    """
    while line := file.readline(MAX_LINE_CHARS + 1):
        if line[-1] == "\n":
            yield line[:-1]
            continue
        yield line + "\0"
        while line and line[-1] != "\n":
            line = file.readline(MAX_LINE_CHARS)
        if not line:
            return
    yield ""


def numbered(lines: Iterable[str]) -> Iterator[Line]:
    """Number the lines that are not blank, without what terminals and crashes add to them."""
    remaining, number = iter(lines), 0
    following = next(remaining, None)
    while following is not None:
        text, following = following, next(remaining, None)
        number += 1
        ending = LineEnd.UNKNOWN if following is None else LineEnd.WHOLE
        if not text.isascii():
            # Web pages keep their columns aligned with no-break spaces.
            text = text.replace("\ufeff", "").replace("\u00a0", " ")
        if "\0" in text or "\r" in text or "\x1b" in text:
            yield from _pieces(number, text, ending)
        elif text and not text.isspace():
            yield number, text, ending


def _pieces(number: int, text: str, ending: LineEnd) -> Iterator[Line]:
    plain = _TERMINAL_CODE.sub("", text)
    for hole, piece, stop in re.findall("(\0*)([^\0\r]*)(?=([\0\r]?))", plain):
        if hole and (piece or ending is LineEnd.WHOLE):
            yield number, piece, LineEnd.AFTER_HOLE
        elif piece and not piece.isspace():
            yield number, piece, {"\0": LineEnd.MISSING, "\r": LineEnd.WHOLE, "": ending}[stop]


def lines_from(prefix: re.Pattern[str], lines: Iterable[str]) -> Iterator[str]:
    """The lines that hold a prefix, from there on."""
    for _, text, _ in numbered(lines):
        if match := prefix.search(text):
            yield text[match.start() :]


def excerpt(text: str) -> str:
    words = " ".join(text[: 10 * _EXCERPT_CHARS].split())
    return words[:_EXCERPT_CHARS] + "..." if len(words) > _EXCERPT_CHARS else words


def note_unread(reading: Reading, number: int, why: object, text: str) -> None:
    reading.unread.append(f"Line {number} {why}: {excerpt(text)!r}.")
