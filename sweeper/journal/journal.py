"""The append-only file that holds a sweep's whole state, and the lock on its directory."""

from __future__ import annotations

import fcntl
import json
import os
import shlex
import time
import uuid
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sweeper import durable
from sweeper.config.options import Config
from sweeper.errors import InputError, SetupError
from sweeper.journal.history import History
from sweeper.version import __version__

JOURNAL = "journal.jsonl"
FORMAT = 1


def attempt_directory(sweep_directory: Path, number: int) -> Path:
    return sweep_directory / "attempts" / f"{number:04d}"


def read_history(directory: Path) -> History:
    """Read a journal without locking it, so also while its sweep runs."""
    return _replay(directory / JOURNAL)[0]


def is_running(directory: Path) -> bool:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


class Journal:
    """The one writer of a sweep directory. `history` always matches what is on disk."""

    def __init__(self, directory: Path, first_record: dict[str, Any] | None = None) -> None:
        self.directory = directory.absolute()
        self._path = self.directory / JOURNAL
        if not first_record and not self._path.is_file():
            raise _no_sweep(directory)
        self._lock = lock_directory(directory)
        try:
            if first_record:
                self._begin(first_record)
            self.history, self._length, self._sequence = _replay(self._path)
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(cls, directory: Path, config: Config, imported: bool = False) -> Journal:
        try:
            durable.make_directory(directory)
        except (FileExistsError, NotADirectoryError, PermissionError) as error:
            raise InputError(
                f"Cannot make the directory {directory}: {error.strerror}.", "Give another --out."
            ) from error
        first = {"type": "sweep", "format": FORMAT, "sweeper": __version__, "imported": imported}
        return cls(directory, {**first, "id": uuid.uuid4().hex[:12], "config": asdict(config)})

    def append(self, kind: str, **fields: Any) -> None:
        line = _line(self._sequence + 1, {"type": kind, **fields})
        if self._path.stat().st_size != self._length:
            # What a reset or a full disk left of a record was never acted on.
            os.truncate(self._path, self._length)
        durable.append(self._path, line)
        self._length += len(line)
        self._sequence += 1
        self.history.apply(json.loads(line))

    def close(self) -> None:
        os.close(self._lock)

    def __enter__(self) -> Journal:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _begin(self, first_record: dict[str, Any]) -> None:
        taken = (JOURNAL, "attempts", "dataset.csv", "verdicts.csv", "report.html")
        if any((self.directory / name).exists() for name in taken):
            raise InputError(
                f"{self.directory} already holds a sweep's results.",
                f"Give another --out, or go on: sweeper resume {shlex.quote(str(self.directory))}",
            )
        durable.write(self._path, _line(1, first_record))


def _line(sequence: int, record: dict[str, Any]) -> bytes:
    stamped = {"seq": sequence, "time": round(time.time(), 3), **record}
    return json.dumps(stamped, separators=(",", ":")).encode() + b"\n"


def lock_directory(directory: Path) -> int:
    """The kernel drops this lock when the process ends, however it ends."""
    descriptor = os.open(directory, os.O_RDONLY)
    for _ in range(5):  # `status` holds the lock for an instant to see whether it is free.
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.05)
        else:
            return descriptor
    os.close(descriptor)
    raise SetupError(
        f"Another sweep is already running in {directory} and holds its lock.",
        f"Follow it with `sweeper status {shlex.quote(str(directory))}`.",
    )


def _no_sweep(directory: Path) -> InputError:
    return InputError(
        f"{directory} is no sweep directory: it has no readable {JOURNAL}.",
        "Name a directory that `sweeper run` or `sweeper import` made.",
    )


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
                record = json.loads(line.rpartition(b"\0")[2])
                if record["type"] == "sweep":
                    _check_format(path, record["format"])
                history.apply(record)
                # A run of NULs can swallow whole records, and leave only a gap in the count.
                if b"\0" in line and record["seq"] != sequence + 1:
                    history.damaged_lines.append(number)
                sequence = record["seq"]
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                if line.strip():
                    history.damaged_lines.append(number)
    if not history.sweep_id:
        raise InputError(
            f"{path} does not begin as a sweep's journal does.",
            "Restore it from a copy, or read the logs under attempts/ with `sweeper import`.",
        )
    return history, length, sequence


def _check_format(path: Path, version: int) -> None:
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, newer than the {FORMAT} of sweeper {__version__}.",
            "Upgrade sweeper to open it.",
        )
