"""Find the numbers that `--capture` asks for in what a workload printed."""

from __future__ import annotations

import marshal
import re
import signal
import subprocess
import sys
from collections import deque
from pathlib import Path
from typing import Iterable, Mapping

from sweeper import durable
from sweeper.journal.directory import AttemptFolder
from sweeper.profilers.output.numbers import Numbers
from sweeper.profilers.readings import Number, Value
from sweeper.profilers.telemetry import figure
from sweeper.results.logs import lines_of

SEARCHED_BYTES = 32 * 2**20  # So much of each stream is fetched, whatever `max_output` keeps.
PARTIAL_MATCH = "partial_match"

_SEARCH_LIMIT_S = 20  # Of CPU time, so that a busy machine loses no value.
_SEARCH = """
import marshal, re, signal, sys
pattern, texts, limit_s = marshal.loads(sys.stdin.buffer.read())
signal.setitimer(signal.ITIMER_VIRTUAL, limit_s)
for text in texts:
    for _ in re.finditer(pattern, text, re.MULTILINE):
        pass
"""
_TAIL_BYTES = 64 * 1024
_CUT = re.compile(r"\n\[sweeper left out (\d+) bytes here\]\n")
# Colours and cursor moves, a window's title, and the choice of a character set.
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|\([A-Z0-9])")
_REST_OF_A_NUMBER = re.compile(r"\d|\.\d|,\d{3}(?!\d)|[eE][-+]?\d")
_START_OF_A_NUMBER = re.compile(r"(?:\d|\d[.,]|\d[eE][-+]?)$")


def read_captures(
    folder: AttemptFolder, patterns: Mapping[str, str]
) -> tuple[list[Value], list[str]]:
    """Give the captured values, and notes on them. stderr counts if stdout has no match."""
    values: list[Value] = []
    notes: list[str] = []
    if not patterns:
        return values, notes
    texts, slow = _output_in(folder), _slow_in(folder)
    for name, pattern in patterns.items():
        if name in slow:
            notes.append(
                f"--capture {name} has no value: its search was given up as too slow. "
                "Start the pattern with plain text, and avoid a repeat within a repeat, as in (a+)+"
            )
            continue
        matches = next(filter(None, (_last_matches(pattern, text) for text in texts)), None)
        if not matches:
            notes.append(f"--capture {name} has no value: nothing in the output matches {pattern}")
            continue
        value, note = _value_in(matches[-1], name)
        if value:
            values.append(value)
        if note:
            notes.append(note)
        if value and len(matches) > 1:
            notes.append(f"--capture {name} matches more than once. The last match counts.")
    return values, notes


def without_slow(
    folder: AttemptFolder, patterns: Mapping[str, str], limit_s: float = _SEARCH_LIMIT_S
) -> list[str]:
    """Give the patterns whose search ends in time. Record the others, so that no reader waits."""
    texts = _output_in(folder)
    slow = [name for name, pattern in patterns.items() if _is_slow(pattern, texts, limit_s)]
    if slow:
        durable.write(folder.slow_captures, "".join(f"{name}\n" for name in slow))
    return [pattern for name, pattern in patterns.items() if name not in slow]


def shorten(path: Path, limit_bytes: int, patterns: Iterable[str]) -> None:
    """Keep a stream's start and end within the limit, and between them the lines that count."""
    if not path.is_file() or path.stat().st_size <= limit_bytes:
        return
    data, tail_bytes = path.read_bytes(), min(limit_bytes // 2, _TAIL_BYTES)
    start = data.rfind(b"\n", 0, limit_bytes - tail_bytes) + 1
    end = data.find(b"\n", len(data) - tail_bytes) + 1 or len(data)
    middle = _plain_text(data[start:end])
    spans = {_line_span(match) for each in patterns for match in _last_matches(each, middle)}
    kept = "".join(f"{middle[first:last]}\n" for first, last in sorted(spans))
    never_fetched = sum(map(int, _CUT.findall(data[start:end].decode(errors="replace"))))
    cut = f"\n[sweeper left out {end - start + never_fetched} bytes here]\n\n"
    with durable.replacing(path, binary=True) as file:
        file.write(data[:start] + (cut + kept).encode() + data[end:])


def _is_slow(pattern: str, texts: list[str], limit_s: float) -> bool:
    """Try a pattern in a process that ends itself, as nothing interrupts a thread's search."""
    command, asked = [sys.executable, "-I", "-S", "-c", _SEARCH], (pattern, texts, limit_s)
    search = subprocess.run(
        command, input=marshal.dumps(asked), capture_output=True, start_new_session=True
    )
    return search.returncode == -signal.SIGVTALRM


def _slow_in(folder: AttemptFolder) -> list[str]:
    return [line.strip() for line in lines_of(folder.slow_captures)]


def _output_in(folder: AttemptFolder) -> list[str]:
    paths = (folder.stdout, folder.stderr)
    return [_plain_text(path.read_bytes()) for path in paths if path.is_file()]


def _plain_text(printed: bytes) -> str:
    """Decode output without terminal codes, or the half lines around a cut. A CR ends a line."""
    pieces = _CUT.split(printed.decode(errors="replace"))[::2]
    pieces = [re.sub("\r\n?", "\n", _TERMINAL_CODE.sub("", piece)) for piece in pieces]
    for index in range(len(pieces) - 1):
        pieces[index] = pieces[index].rpartition("\n")[0]
        pieces[index + 1] = pieces[index + 1].partition("\n")[2]
    return "\n".join(pieces)


def _last_matches(pattern: str, text: str) -> deque[re.Match[str]]:
    """Give the last two matches, which is enough to show that there were several."""
    matches = re.finditer(pattern, text, re.MULTILINE)
    return deque((match for match in matches if any(match.groups())), maxlen=2)


def _line_span(match: re.Match[str]) -> tuple[int, int]:
    text = match.string
    end = text.find("\n", match.end())
    return text.rfind("\n", 0, match.start()) + 1, len(text) if end < 0 else end


def _value_in(match: re.Match[str], name: str) -> tuple[Value | None, str]:
    """Give the number in the first group that holds one, and a note if it is in doubt."""
    for group, text in enumerate(match.groups(""), 1):
        number = read_number(text)
        if number is None:
            continue
        value, (start, end) = figure(name, 0)._replace(value=number), match.span(group)
        follows_digits = _START_OF_A_NUMBER.search(match.string[max(start - 3, 0) : start])
        lacks_start = follows_digits and text[0].isdigit() and match.start() == start
        lacks_end = match.end() == end and _REST_OF_A_NUMBER.match(match.string, end)
        if lacks_start or lacks_end:
            note = f"--capture {name} takes only a part of a longer number. Try ([-+\\d.,e]+)"
            return value._replace(flag=PARTIAL_MATCH), note
        return value, ""
    found = next(filter(None, match.groups()))
    return None, f"--capture {name} has no value: it found {found[:40]!r}, which is no number."


def read_number(text: str) -> Number | None:
    """Read 12, -.5, 1.2e+03, 1,234.5, 1_000 or 12,5. A sentence's full stop may follow."""
    plain = text.strip().rstrip(".,%").replace("_", "").replace("\u2212", "-")
    plain = re.sub(r"^([-+]?)\.", r"\g<1>0.", plain)
    plain = re.sub(r"\.?([eE][-+]?)0*(?=\d)", r"\1", plain)
    has_decimal_comma = re.fullmatch(r"[-+]?\d+,\d{4}", plain)
    return Numbers("," if has_decimal_comma else ".").read(plain)
