"""The append-only file that holds a sweep's whole state."""

from __future__ import annotations

import json
import logging
import os
import shlex
import time
import uuid
from pathlib import Path

from sweeper import durable, stored
from sweeper.config.options import Config
from sweeper.errors import InputError
from sweeper.journal import records
from sweeper.journal.directory import SweepDirectory
from sweeper.journal.history import History
from sweeper.journal.lock import lock_directory
from sweeper.journal.records import Created, End, Ready, Record, Reset, Start, Stop, Void, Wedge
from sweeper.text.words import some_of
from sweeper.version import __version__

FORMAT = 1
_log = logging.getLogger(__name__)


def read_history(directory: Path) -> History:
    """Read a journal without locking it, so also while its sweep runs."""
    return _replay(SweepDirectory(directory).journal)[0]


def new_id() -> str:
    return uuid.uuid4().hex[:12]


def first_record(config: Config, imported: bool = False) -> Created:
    return Created(FORMAT, new_id(), config, __version__, imported)


def make_out_directory(path: Path) -> None:
    try:
        durable.make_directory(path)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        cause = f"Cannot make the directory {path}: {error.strerror}."
        raise InputError(cause, "Give another --out.") from error


class Journal:
    """The one writer of a sweep directory. `history` always matches what is on disk."""

    def __init__(self, path: Path, created: Created | None = None, locks: bool = True) -> None:
        """A campaign has one lock for all of its sweeps, and opens them without `locks`."""
        self.directory = SweepDirectory(path.absolute())
        if not created and not self.directory.journal.is_file():
            raise _no_sweep(path)
        self._lock = lock_directory(path) if locks else None
        try:
            if created:
                self._begin(created)
            self.history, self._length, self._sequence = _replay(self.directory.journal)
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(cls, path: Path, config: Config, imported: bool = False) -> Journal:
        make_out_directory(path)
        return cls(path, first_record(config, imported))

    def append(self, record: Record) -> None:
        """Return once the record is on disk. One that could not be read back is not written."""
        line = _line(record, self._sequence + 1)
        read_back = stored.restore(type(record), json.loads(line))
        self._write(line)
        self._sequence += 1
        self.history.apply(read_back)
        _log.debug("Journal line %d: %s", self._sequence, _in_brief(read_back, line))

    def close(self) -> None:
        if self._lock is not None:
            os.close(self._lock)

    def __enter__(self) -> Journal:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _begin(self, created: Created) -> None:
        if any(path.exists() for path in self.directory.results):
            raise InputError(
                f"{self.directory} already holds a sweep's results.",
                f"Give another --out, or go on: sweeper resume {shlex.quote(str(self.directory))}",
            )
        durable.write(self.directory.journal, _line(created, 1))

    def _write(self, line: bytes) -> None:
        path = self.directory.journal
        if path.stat().st_size != self._length:
            # What a reset or a full disk left of a record was never acted on.
            os.truncate(path, self._length)
        durable.append(path, line)
        self._length += len(line)


class ScratchJournal(Journal):
    """Keeps its records in memory, for a look at a board that nothing will resume."""

    def _write(self, line: bytes) -> None:
        pass


def _line(record: Record, sequence: int) -> bytes:
    fields = records.to_json(record, sequence, round(time.time(), 3))
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


def _in_brief(record: Record, line: bytes) -> str:
    """Describe a record for the debug log, without configs and commands: they may hold secrets."""
    if isinstance(record, Start):
        metrics = some_of(record.metrics, 3) or "no metrics"
        return f"attempt {record.number} starts ({record.purpose.value}): {metrics}"
    if isinstance(record, End):
        return f"attempt {record.number} ends ({record.outcome.value}) {record.reason}".rstrip()
    if isinstance(record, (Ready, Wedge, Reset, Void, Stop)):
        return line.decode().rstrip()
    return type(record).__name__


def _no_sweep(path: Path) -> InputError:
    cause = f"{path} is no sweep directory: it has no readable {SweepDirectory(path).journal.name}."
    if not os.path.lexists(path):
        cause = f"{path} is no sweep directory: it does not exist."
    return InputError(cause, "Name a directory that `sweeper run` or `sweeper import` made.")


def _replay(path: Path) -> tuple[History, int, int]:
    """Give the history, the length of the whole lines, and the last sequence number."""
    history, length, sequence = History(), 0, 0
    try:
        file = path.open("rb")
    except OSError as error:
        raise _no_sweep(path.parent) from error
    with file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):
                break
            length += len(line)
            try:
                line_sequence = _apply(history, path, line.rpartition(b"\0")[2])
            except (stored.Malformed, KeyError):  # It may name an attempt whose start was lost.
                if line.strip():
                    history.damaged_lines.append(number)
                continue
            # A run of NULs can swallow whole records, and leave only a gap in the count.
            if b"\0" in line and line_sequence != sequence + 1:
                history.damaged_lines.append(number)
            sequence = line_sequence
    if not history.sweep_id:
        raise InputError(
            f"{path} does not begin as a sweep's journal does.",
            "Restore it from a copy, or read the logs under attempts/ with `sweeper import`.",
        )
    return history, length, sequence


def _apply(history: History, path: Path, line: bytes) -> int:
    """Fold one line into the history, and give its sequence number."""
    fields = stored.parse(line)
    header = stored.restore(records.LineHead, fields)
    kind = records.KINDS.get(header.type)  # A later release may add kinds.
    if kind is Created:
        stored.check_format(path, fields, FORMAT)
    if kind:
        history.apply(stored.restore(kind, fields))
    return header.seq
