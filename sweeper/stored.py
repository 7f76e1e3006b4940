"""Check JSON against the dataclass that it should hold. Every stored format is read this way.

The annotations of such a class are evaluated, so for Python 3.8 they use `Optional` and `Tuple`.
"""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sweeper.errors import InputError
from sweeper.version import __version__

T = TypeVar("T")
# A value can take 3 bytes of the file, and 100 of memory. The largest matrix file holds fewer.
_MOST_VALUES = 5_000_000


class Malformed(ValueError):
    """The JSON is not what it should be. The text says where, and how."""


class TooLarge(Malformed):
    """Reading it would take more memory than a small board has."""


def restore(kind: type[T], stored: Any) -> T:
    """Convert parsed JSON to `kind`, or raise Malformed.

    Missing fields keep their defaults, and those of a later release are passed over.
    """
    try:
        return msgspec.convert(stored, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        fault, _, path = str(error).partition(" - at `$")
        place = repr(path.strip(".`")) if path else "it"
        raise Malformed(f"{place} is wrong: {fault[0].lower()}{fault[1:]}") from error


def check_size(text: str | bytes) -> None:
    """Raise `TooLarge` if the JSON holds more values than `parse` takes."""
    if len(text) > _MOST_VALUES and _most_values_in(text) > _MOST_VALUES:
        raise TooLarge(f"it holds more than {_MOST_VALUES:,} values")


def parse(text: str | bytes, **options: Any) -> Any:
    """Parse JSON, with the options of `json.loads`."""
    check_size(text)
    if not options:
        # msgspec is three times as quick, but refuses some of what json takes, and names no line.
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            return msgspec.json.decode(text)
    try:
        return json.loads(text, **options)
    except json.JSONDecodeError as error:
        raise Malformed(f"line {error.lineno} is not JSON ({error.msg})") from error
    except RecursionError as error:
        raise Malformed("it is nested too deeply") from error
    except ValueError as error:  # It is not UTF-8, or a number has endless digits.
        raise Malformed(str(error)) from error


def _most_values_in(text: str | bytes) -> int:
    if isinstance(text, bytes):
        return sum(map(text.count, (b",", b"[", b"{")))
    return sum(map(text.count, ",[{"))


def check_format(path: Path, document: Any, newest: int, key: str = "format") -> None:
    """Refuse a document whose format is missing, or newer than this release knows.

    Call this before `restore`, because a newer format may not fit today's classes.
    """
    version = document.get(key) if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise Malformed(f"'{key}' is wrong: it must be the number of a format")
    if version > newest:
        raise InputError(
            f"{path} has format {version}, newer than the {newest} of sweeper {__version__}.",
            "Upgrade sweeper to open it.",
        )
