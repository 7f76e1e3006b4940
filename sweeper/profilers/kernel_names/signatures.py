"""Take apart a kernel's name as a profiler prints it: `void net::pool<float, 2>(float*, int)`."""

from __future__ import annotations

import re
from typing import NamedTuple

ANONYMOUS = "_GLOBAL__N_"  # How the mangled name of a namespace without a name begins.
_ANONYMOUS_SPELLINGS = re.compile(rf"\(anonymous namespace\)|<unnamed>|{ANONYMOUS}\w*")
_CLOSING = {"<": ">", "(": ")", "[": "]", "{": "}"}
_INSIDE = "\0"
_OUTLINE = re.compile(
    rf"""(?P<returned>[\w:<>{_INSIDE}\ ]+\ )?
    (?P<name>(\w+::)*[A-Za-z_]\w*)
    (?P<arguments><{_INSIDE}*>?)? (?P<parameters>\({_INSIDE}*\)?)?
    (\ \[{_INSIDE}*\])?  # nvprof's trace adds a correlation id.""",
    re.VERBOSE | re.ASCII,
)
UNKNOWN = "..."  # Stands for the rest of a list that was cut short.


class Signature(NamedTuple):
    path: tuple[str, ...]  # The namespaces, and then the function or the class.
    arguments: tuple[str, ...] | None  # Of its template; None if it shows none.
    parameters: tuple[str, ...] | None
    has_return_type: bool


def parse_signature(printed: str) -> Signature | None:
    text = _ANONYMOUS_SPELLINGS.sub(ANONYMOUS, printed.strip())
    parts = _OUTLINE.fullmatch(_outline(text))
    if not parts:
        return None
    arguments, parameters = (
        _items(text[parts.start(group) : parts.end(group)]) if parts[group] else None
        for group in ("arguments", "parameters")
    )
    path = tuple(parts["name"].split("::"))
    return Signature(path, arguments, parameters, has_return_type=bool(parts["returned"]))


def _outline(text: str) -> str:
    """The text with all that stands in brackets blanked out."""
    awaited: list[str] = []
    outline = []
    for character in text:
        if awaited and character == awaited[-1]:
            awaited.pop()
        outline.append(_INSIDE if awaited else character)
        if character in _CLOSING:
            awaited.append(_CLOSING[character])
    return "".join(outline)


def _items(bracketed: str) -> tuple[str, ...]:
    is_whole = _outline(bracketed).endswith(_CLOSING[bracketed[0]])
    inside = bracketed[1:-1] if is_whole else bracketed[1:]
    pieces = re.finditer("[^,]+", _outline(inside))
    items = [inside[piece.start() : piece.end()].strip() for piece in pieces]
    return tuple(items if is_whole else [*items[:-1], UNKNOWN])
