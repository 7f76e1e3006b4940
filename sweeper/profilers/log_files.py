"""Read a log file without being told its encoding, its profiler or its form."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import IO, Iterator

from sweeper.errors import InputError
from sweeper.profilers.output.lines import MAX_LINE_CHARS, split_log
from sweeper.profilers.readings import Reading
from sweeper.profilers.registry import ONLY_IMPORTED, log_writers
from sweeper.text.files import encoding_of
from sweeper.text.words import any_of

MAX_FILE_MB = 256  # An attempt is stopped when its log grows past this.
MAX_IMPORT_MB = 1024

_BLOCK_CHARS = 2**16
_MESSAGE = re.compile(r"(.{0,80}?)(?:==(?:\d{1,10}|PROF)==|={8}) ")


def read_log(path: Path, decimal_mark: str | None = None) -> list[Reading]:
    """Read every run in a log of any profiler's. Raise InputError for any other file."""
    text = _LogText(path)
    try:
        readings = _readings_in(text, decimal_mark)
    except InputError as error:
        raise InputError(f"{path}: {error.cause}", error.fix) from error
    if not any(map(_is_recognised, readings)):
        unread = [reading.unread[0] for reading in readings if reading.unread]
        if unread:
            what = "holds no result that can be read"
        elif text.is_blank:
            what = "is empty"
        else:
            what = f"is not a log of {any_of(log_writers())}"
        raise InputError(
            " ".join([f"{path} {what}.", *unread[:1]]),
            "Give the profiler's own output, as text or CSV, with its header row.",
        )
    return [reading for reading in readings if _is_recognised(reading) or reading.unread]


def check_size(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_IMPORT_MB * 2**20:
        raise InputError(
            f"{path} is over the limit of {MAX_IMPORT_MB:,} MB for one file.",
            "Split the log, or export fewer kernels or metrics.",
        )


class _LogText:
    """A log's lines. A first pass finds its encoding, its margin and the profilers' words."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            check_size(path, path.stat().st_size)
            with path.open("rb") as file:
                self._encoding = encoding_of(file.read(512))
            try:
                self._look_through("strict" if self._encoding == "utf-8" else "replace")
            except UnicodeDecodeError:
                self._encoding = "cp1252"
                self._look_through("replace")
        except OSError as error:
            raise InputError(
                f"Cannot read the profiler log {path}: {error.strerror}.", "Check the path."
            ) from error

    def lines(self) -> Iterator[str]:
        margin = self._margin()
        with self._open("replace") as file:
            for line in split_log(file):
                found = margin.match(line) if margin else None
                yield line[found.end() :] if found else line

    def _open(self, errors: str) -> IO[str]:
        return self._path.open(encoding=self._encoding, errors=errors)

    def _look_through(self, errors: str) -> None:
        self.is_blank = True
        self.words: set[str] = set()
        self._margins: Counter[str] = Counter()
        wanted = {word for kind in log_writers().values() for word in kind.log_words}
        for block in self._blocks(errors):
            self.is_blank = self.is_blank and block.isspace()
            lower = block.lower()
            self.words.update(word for word in wanted - self.words if word in lower)
            if "==" in block:
                messages = (_MESSAGE.match(line) for line in block.split("\n") if "==" in line)
                self._margins.update(re.sub(r"\d+", "0", each[1]) for each in messages if each)

    def _blocks(self, errors: str) -> Iterator[str]:
        """Read the text in large blocks of whole lines, and refuse a line that is too long."""
        number = 1
        with self._open(errors) as file:
            while block := file.read(_BLOCK_CHARS):
                number += block.count("\n")
                rest = file.readline(MAX_LINE_CHARS + 1)
                if len(block.rpartition("\n")[2] + rest.rstrip("\n")) > MAX_LINE_CHARS:
                    raise InputError(
                        f"Line {number} of {self._path} is over {MAX_LINE_CHARS:,} characters.",
                        "Check that the file is a profiler's log.",
                    )
                number += 1
                yield block + rest

    def _margin(self) -> re.Pattern[str] | None:
        """Find what stands before every line: a comment sign, a time stamp or an MPI rank."""
        margin, count = self._margins.most_common(1)[0] if self._margins else ("", 0)
        if count < 2 or not margin.strip(" \t\"',;"):
            return None
        words = re.escape(margin.rstrip()).replace("0", r"\d+")
        return re.compile(rf"{words}\s{{0,{len(margin) - len(margin.rstrip())}}}")


def _readings_in(text: _LogText, decimal_mark: str | None) -> list[Reading]:
    """Parse a log with each profiler whose words it has.

    A script that tries one profiler and then another leaves both in its log.
    """
    readings: list[Reading] = []
    kinds = sorted(log_writers().values(), key=lambda kind: kind.has_wordless_logs)
    for kind in kinds:
        # tegrastats runs beside a profiler, so its lines do not say whose log it is.
        profiled = (each for each in readings if each.profiler not in ONLY_IMPORTED)
        is_last_resort = kind.has_wordless_logs and not any(map(_is_recognised, profiled))
        if is_last_resort or text.words.intersection(kind.log_words):
            readings += map(Reading.flushed, kind.parse(text.lines(), decimal_mark))
    return readings


def _is_recognised(reading: Reading) -> bool:
    return log_writers()[reading.profiler].recognises(reading)
