"""Split the command lines of other tools. Tests compare each table with its tool's own help."""

from __future__ import annotations

import re
from typing import NamedTuple, Sequence

from sweeper.errors import InputError, did_you_mean

# Forums turn "--" into a dash, and straight quotes into curly ones.
_TYPESET_DASH = re.compile(r"^[\u2013\u2014]-?")
_CURLY_QUOTES = "\u2018\u2019\u201c\u201d"


class GivenOption(NamedTuple):
    """An option as it stood on a command line."""

    name: str  # The long one, without dashes.
    value: str | None
    typed: str  # As the user spelled the option, for messages.

    @property
    def words(self) -> tuple[str, ...]:
        return (f"--{self.name}",) if self.value is None else (f"--{self.name}", self.value)

    def __str__(self) -> str:
        return self.typed if self.value is None else f"{self.typed} {self.value}"


class OptionTable(NamedTuple):
    valued: dict[str, str]  # Each spelling, and the long name that it stands for.
    switches: dict[str, str]


def split_options(
    tool: str, table: OptionTable, words: Sequence[str]
) -> tuple[list[GivenOption], tuple[str, ...]]:
    """Part a tool's own options from the command that follows them."""
    options, rest = [], list(words)
    while rest and (word := _TYPESET_DASH.sub("--", rest[0])).startswith("-"):
        del rest[0]
        if word == "--":
            break
        is_long = word.startswith("--")
        if is_long:
            typed, equals, attached = word.partition("=")
            has_value = bool(equals)
        else:
            typed, attached = word[:2], word[2:]
            has_value = bool(attached)
        flag = _completed(typed, table)
        if flag in table.valued:
            if not has_value and not rest:
                raise InputError(f"{tool}'s option {typed} lacks its value.", "Give one.")
            value = attached if has_value else rest.pop(0)
            options.append(GivenOption(table.valued[flag], value.strip(_CURLY_QUOTES), typed))
        elif is_long and has_value:
            options.append(GivenOption(table.switches.get(flag, typed[2:]), attached, typed))
        elif flag in table.switches or flag.startswith("--no-"):
            options.append(GivenOption(table.switches.get(flag, typed[2:]), None, typed))
            if attached:  # The rest of several short options, as in -fo.
                rest.insert(0, f"-{attached}")
        else:
            raise InputError(
                f"sweeper does not know {tool}'s option {word}, so it cannot tell where the "
                "workload begins.",
                f"{_suggestion(word, table)}Leave it out, or pass it on with --profiler-args.",
            )
    return options, tuple(rest)


def take_option(
    name: str, table: OptionTable, words: Sequence[str]
) -> tuple[str | None, tuple[str, ...]]:
    """Take a long option out of the arguments. Return its value or None, and the rest."""
    for place, word in enumerate(words):
        typed, equals, attached = word.partition("=")
        if table.valued.get(_completed(typed, table)) == name:
            if equals:
                return attached, (*words[:place], *words[place + 1 :])
            value = words[place + 1] if place + 1 < len(words) else ""
            return value, (*words[:place], *words[place + 2 :])
    return None, tuple(words)


def _completed(typed: str, table: OptionTable) -> str:
    """Complete an abbreviated option, as ncu and perf do when only one fits."""
    fitting = [flag for flag in (*table.valued, *table.switches) if flag.startswith(typed)]
    return fitting[0] if len(fitting) == 1 else typed


def _suggestion(word: str, table: OptionTable) -> str:
    suggestion = did_you_mean(word, (*table.valued, *table.switches))
    return f"{suggestion} " if suggestion.endswith("?") else ""


def _spellings(options: str) -> dict[str, str]:
    """Read words such as `metrics/m`, where the letter is the short form."""
    spellings = {}
    for option in options.split():
        name, _, letter = option.partition("/")
        spellings[f"--{name}"] = name
        if letter:
            spellings[f"-{letter}"] = name
    return spellings


def option_table(valued: str, switches: str) -> OptionTable:
    return OptionTable(_spellings(valued), _spellings(switches))
