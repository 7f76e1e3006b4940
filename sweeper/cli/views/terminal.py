"""Results go to stdout, and everything else to stderr."""

from __future__ import annotations

import io
import json
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from sweeper.model.identity import Identity
from sweeper.model.verdict import Verdict

VERDICT_STYLES = {
    Verdict.OK: "green",
    Verdict.UNAVAILABLE: "dim",
    Verdict.NO_VALUE: "yellow",
    Verdict.ERROR: "red",
    Verdict.TIMEOUT: "red",
    Verdict.FREEZE: "bold red",
    Verdict.FLAKY: "yellow",
    Verdict.SKIPPED: "dim",
    Verdict.PENDING: "dim",
}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_PIPE_WIDTH = 200


def plain(text: str, style: str = "") -> Text:
    """Wrap untrusted text so that neither markup nor an escape sequence has any effect."""
    return Text(_CONTROL_CHARACTERS.sub("\ufffd", text), style)


def tolerate_any_text() -> None:
    """Escape what stdout cannot encode, since a unit or a cron job may have an ASCII locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def tolerate_lost_output() -> None:
    """From now on, drop what a closed terminal, a broken pipe or a full disk does not take."""
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        sys.stdout = _lossy(sys.__stdout__)
    if sys.__stderr__ and sys.stderr is sys.__stderr__:
        sys.stderr = _lossy(sys.__stderr__)


class _LossyFile(io.FileIO):
    def write(self, data: Any, /) -> int:
        with suppress(OSError):
            if written := super().write(data):  # None if it is full and does not block.
                return written
        return len(data)


def _lossy(stream: TextIO) -> io.TextIOWrapper:
    with suppress(OSError):
        stream.flush()
    buffer = io.BufferedWriter(_LossyFile(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True)


def stdout() -> Console:
    return _console(sys.stdout)


def stderr() -> Console:
    return _console(sys.stderr)


def show(text: str = "", style: str = "") -> None:
    """Print a line of a result."""
    stdout().print(plain(text, style), soft_wrap=True)


def show_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def show_table(table: Table) -> None:
    """Print a table whose lines end where their text does."""
    console = stdout()
    for segments in console.render_lines(table, pad=False):
        line = Text.assemble(*((each.text, each.style or "") for each in segments))
        line.rstrip()
        console.print(line, soft_wrap=True)


def tell(text: str, style: str = "") -> None:
    """Print a message."""
    stderr().print(plain(text, style), soft_wrap=True)


def warn(text: str) -> None:
    tell(f"warning: {text}", "yellow")


def _console(stream: IO[str]) -> Console:
    width = None if stream.isatty() else _PIPE_WIDTH
    return Console(file=stream, width=width, markup=False, highlight=False, emoji=False)


def short_path(path: Path) -> str:
    """Write a path relative to the current directory, if it lies below it."""
    with suppress(ValueError, OSError):
        return str(path.absolute().relative_to(Path.cwd()))
    return str(path)


def is_live() -> bool:
    """Whether messages go to a terminal that can redraw its lines."""
    return sys.stderr.isatty() and not stderr().is_dumb_terminal


def mark_of(identity: Identity) -> str:
    """Give the mark that follows each result of a simulated board."""
    return " (simulated)" if identity.simulated else ""
