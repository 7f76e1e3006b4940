"""Turn what people type into values. Each parser raises ValueError with what it expected."""

from __future__ import annotations

import re
import shlex
from typing import Any, Callable, Dict, List, TypeVar, Union

from sweeper.errors import did_you_mean

# YAML scalars stay text, so that `off`, `010` and `1:30` mean what they do on a command line.
Raw = Union[str, List[Any], Dict[str, Any]]
T = TypeVar("T")

_SECONDS = {
    **dict.fromkeys(("ms", "msec"), 0.001),
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), 86400.0),
}
_DURATION_PART = re.compile(r"(\d+(?:\.\d*)?|\.\d+)\s*([a-z]*)\s*")
_CONTINUATION = re.compile(r"(?<=\s)\\\s|\\\n")  # YAML folds a line's end into a space.
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_SHELL_OPERATOR = re.compile(r"(?<!\S)(?:\d?[<>]+|[|&;]+)|;(?!\S)")
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}
_NOTHING = ("none", "off", "no", "false")


def text(raw: Raw) -> str:
    if not isinstance(raw, str):
        raise ValueError(f"Give one value, not a {'list' if isinstance(raw, list) else 'mapping'}.")
    if "\0" in raw:
        raise ValueError("Remove the NUL character.")
    return raw


def texts(raw: Raw) -> tuple[str, ...]:
    return tuple(text(item) for item in (raw if isinstance(raw, list) else [raw]))


def words(raw: Raw) -> tuple[str, ...]:
    """Parse a command: a list of arguments, or one line that is split as a shell would."""
    if isinstance(raw, list):
        return texts(raw)
    line = _CONTINUATION.sub(" ", text(raw))
    try:
        split = tuple(shlex.split(line))
    except ValueError as error:
        raise ValueError(f"{error}. Give a command line, or a list of its arguments.") from error
    if operator := _SHELL_OPERATOR.search(_QUOTED.sub("_", line)):
        raise ValueError(
            f"No shell runs it, so `{operator[0]}` would be a plain argument. Quote it, use the "
            "`stdin` key for input, or write sh -c '...' and set child_processes."
        )
    return split


def variables(raw: Raw) -> dict[str, str]:
    if isinstance(raw, dict):
        raw = [f"{name}={text(value)}" for name, value in raw.items()]
    pairs = [item.partition("=") for item in texts(raw)]
    if not all(re.fullmatch(r"\S+", name) and equals for name, equals, _ in pairs):
        raise ValueError("Give each variable as NAME=VALUE.")
    return {name: value for name, _, value in pairs}


def boolean(raw: Raw) -> bool:
    word = text(raw).strip().lower()
    if word not in _BOOLEANS:
        raise ValueError("Give true or false.")
    return _BOOLEANS[word]


def count(raw: Raw) -> int:
    # "1.0" is how some programs write 1, but "1.000" may be a thousand.
    match = re.fullmatch(r"([0-9]{1,15})(?:\.0)?", text(raw).strip())
    if not match:
        raise ValueError("Give a whole number, 0 or more.")
    return int(match[1])


def duration_s(raw: Raw) -> float:
    typed = text(raw).strip().lower()
    parts = _DURATION_PART.findall(typed)
    units = [unit for _, unit in parts]
    # In "1h30" the bare number could be minutes or seconds.
    is_clear = all(unit in _SECONDS for unit in units) and (len(parts) == 1 or all(units))
    if not parts or _DURATION_PART.sub("", typed) or not is_clear:
        raise ValueError("Give a duration such as 90, 90s, 1m30s or 8h.")
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    if not 0 < seconds < 1e9:
        raise ValueError("Give a duration longer than 0 and shorter than 30 years.")
    return seconds


def nvtx_range(raw: Raw) -> str:
    name = text(raw)
    if name and not (name.isprintable() and re.fullmatch(r"[^@-][^@]*(@.+)?", name)):
        raise ValueError("Give a range's name, or DOMAIN@NAME. Neither may begin with @ or -.")
    return name


def size_bytes(raw: Raw) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*([kmg]?)(?:i?b)?", text(raw).strip().lower())
    if not match:
        raise ValueError("Give a size such as 200MB or 1.5GB.")
    return int(float(match[1]) * {"": 1, "k": 2**10, "m": 2**20, "g": 2**30}[match[2]])


def pattern(raw: Raw) -> str:
    try:
        re.compile(text(raw))
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"It is no regular expression: {error}.") from error
    return text(raw)


def choice(*choices: str) -> Callable[[Raw], str]:
    """Make a parser for one of these words. Where "off" is one, true and false work too."""

    def parse(raw: Raw) -> str:
        word = text(raw).strip().lower()
        if "off" in choices and word in _BOOLEANS:
            return "on" if _BOOLEANS[word] else "off"
        if word not in choices:
            raise ValueError(did_you_mean(word, choices))
        return word

    return parse


def unless(word: str, parse: Callable[[Raw], T]) -> Callable[[Raw], T | None]:
    """Make a parser that gives None for `word`, and passes all else to `parse`.

    If `word` is a way to say no, such as "off", the other ways count too.
    """
    spellings = _NOTHING if word in _NOTHING else (word,)
    return lambda raw: None if text(raw).strip().lower() in spellings else parse(raw)
