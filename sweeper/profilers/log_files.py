"""Read a log file without being told its encoding, its profiler or its form."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from sweeper.errors import InputError
from sweeper.profilers.output.cells import MAX_LINE_CHARS
from sweeper.profilers.output.lines import split_log
from sweeper.profilers.readings import Reading
from sweeper.profilers.registry import PROFILERS
from sweeper.text.files import read_text
from sweeper.text.words import any_of

MAX_FILE_MB = 256

_SPLIT_IT = "Split the log, or export fewer kernels or metrics."
_MESSAGE = re.compile(r"(.{0,80}?)(?:==(?:\d{1,10}|PROF)==|={8}) ")


def read_log(path: Path, decimal_mark: str | None = None) -> list[Reading]:
    """Every run in a log of any profiler's. Any other file is an InputError."""
    text = _text_of(path)
    lines = split_log(text)
    longest = max(lines, key=len)
    if len(longest) > MAX_LINE_CHARS:
        raise InputError(
            f"Line {lines.index(longest) + 1} of {path} is over {MAX_LINE_CHARS:,} characters.",
            "Check that the file is a profiler's log.",
        )
    try:
        readings = _readings_in(text.lower(), _without_margin(lines), decimal_mark)
    except InputError as error:
        raise InputError(f"{path}: {error.cause}", error.fix) from error
    if not any(map(_is_recognised, readings)):
        unread = [sentence for reading in readings for sentence in reading.unread]
        what = f"is not a log of {any_of(PROFILERS)}" if text.strip() else "is empty"
        if unread:
            what = "holds no result that can be read"
        raise InputError(
            " ".join([f"{path} {what}.", *unread[:1]]),
            "Give the profiler's own output, as text or CSV, with its header row.",
        )
    return [reading for reading in readings if _is_recognised(reading) or reading.unread]


def _text_of(path: Path) -> str:
    try:
        size = path.stat().st_size
    except OSError:
        size = 0  # read_text names the cause.
    if size > MAX_FILE_MB * 2**20:
        raise InputError(f"{path} is over the limit of {MAX_FILE_MB} MB for a log.", _SPLIT_IT)
    return read_text(path, "profiler log", MAX_FILE_MB)


def _without_margin(lines: list[str]) -> list[str]:
    """Take off what stands before every line: a comment sign, a time stamp, an MPI rank."""
    messages = (_MESSAGE.match(line) for line in lines if "==" in line)
    margins = Counter(re.sub(r"\d+", "0", message[1]) for message in messages if message)
    margin, count = margins.most_common(1)[0] if margins else ("", 0)
    if count < 2 or not margin.strip(" \t\"',;"):
        return lines
    words = re.escape(margin.rstrip()).replace("0", r"\d+")
    pattern = re.compile(rf"{words}\s{{0,{len(margin) - len(margin.rstrip())}}}")
    return [line[found.end() :] if (found := pattern.match(line)) else line for line in lines]


def _readings_in(lower: str, lines: list[str], decimal_mark: str | None) -> list[Reading]:
    """A script that tries one profiler and then another leaves both in its log."""
    readings: list[Reading] = []
    kinds = sorted(PROFILERS.values(), key=lambda kind: kind.has_wordless_logs)
    for kind in kinds:
        is_last_resort = kind.has_wordless_logs and not any(map(_is_recognised, readings))
        if is_last_resort or any(word in lower for word in kind.log_words):
            readings += kind.parse(lines, decimal_mark)
    return readings


def _is_recognised(reading: Reading) -> bool:
    return PROFILERS[reading.profiler].recognises(reading)
