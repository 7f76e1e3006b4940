"""A regular expression as a list of tokens, which can be cut at its choices and groups."""

from __future__ import annotations

import re
from typing import Iterator, List

Tokens = List[str]

_TOKEN = re.compile(
    r"""\\?:\\?:(?:[*+?]|\{[\d,]*\})* | \\x\w\w | \\. | \[\^?\]?(?:\\.|[^\]])*\] | \{\d*,?\d*\}
    | \((?:\?(?:[:=!]|<[=!]|P<\w+>))? | .""",
    re.VERBOSE | re.DOTALL,
)


def tokens_of(pattern: str) -> Tokens:
    """Cut a pattern into tokens: `::`, an escape, a class, a group's opening or a character.

    Whoever writes `net::*` means a glob, so a repeat of the second colon is left out.
    """
    return ["::" if re.match(r"\\?:\\?:", each) else each for each in _TOKEN.findall(pattern)]


def without_colons(pattern: str) -> str:
    """Spell a pattern with no colon, since the profilers cut their filters at colons."""
    return re.sub(r"\\?:", r"\\x3a", pattern.replace("(?:", "("))


def without_groups(tokens: Tokens) -> Iterator[Tokens]:
    """Expand groups into their choices: `^(a|b)$` is `^a$` and `^b$`, each of a known length."""
    for start in outside_groups(tokens, ("(", "(?:")):
        end = group_end(tokens, start)
        if not "".join(tokens[end + 1 : end + 2]).startswith(("?", "*", "+", "{")):
            for choice in split_at(tokens[start + 1 : end], "|"):
                yield from without_groups([*tokens[:start], *choice, *tokens[end + 1 :]])
            return
    yield tokens


def split_at(tokens: Tokens, separator: str) -> list[Tokens]:
    places = [-1, *outside_groups(tokens, (separator,)), len(tokens)]
    return [tokens[before + 1 : after] for before, after in zip(places, places[1:])]


def outside_groups(tokens: Tokens, wanted: tuple[str, ...]) -> list[int]:
    """Find these tokens outside all groups. A group's own brackets count as outside it."""
    places, depth = [], 0
    for place, token in enumerate(tokens):
        if token == ")" and depth:
            depth -= 1
        if token in wanted and not depth:
            places.append(place)
        if token.startswith("("):
            depth += 1
    return places


def group_end(tokens: Tokens, start: int) -> int:
    """Find the bracket that closes the group at `start`. Without one, give a place past the end."""
    closing = outside_groups(tokens[start:], (")",))
    return start + (closing[0] if closing else len(tokens))
