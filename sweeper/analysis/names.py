"""Kernels' names, cut to a width so that they still differ."""

from __future__ import annotations

import re
from collections import defaultdict
from os.path import commonprefix
from typing import Iterable, Iterator

from sweeper.profilers.kernel_names.signatures import parse_signature
from sweeper.text.words import clipped

_NAMESPACE = re.compile(r"(?:\b\w+|\(anonymous namespace\)|<unnamed>)::")
_CAST = re.compile(r"\([a-z ]+\)(?=-?\d)")  # nsys prints `(int)64`.
_START_OF_A_WORD = re.compile(r"[A-Za-z0-9]{0,12}$")


def short_names(names: Iterable[str], width: int) -> dict[str, str]:
    """By name, a text of at most `width` characters that no other of the names has."""
    texts = {name: name if len(name) <= width else _abbreviated(name) for name in names}
    for twins in list(_clashes(texts)):
        texts.update({name: name for name in twins})
    short = {name: clipped(text, width) for name, text in texts.items()}
    for _ in texts:  # Each round parts at least one name from the others of its group.
        groups = list(_clashes(short))
        if not groups:
            break
        for twins in groups:
            shared = commonprefix([texts[name] for name in twins])  # noqa: RUF071
            short.update({name: _where_it_differs(texts[name], shared, width) for name in twins})
    for twins in list(_clashes(short)):
        for number, name in enumerate(twins, 1):
            short[name] = f"{clipped(short[name], width - len(str(number)) - 2)} #{number}"
    return short


def _abbreviated(name: str) -> str:
    """The function and its template's arguments, without namespaces and casts."""
    signature = parse_signature(name)
    if not signature:
        return name
    arguments = f"<{', '.join(signature.arguments)}>" if signature.arguments else ""
    return signature.path[-1] + _CAST.sub("", _NAMESPACE.sub("", arguments))


def _clashes(texts: dict[str, str]) -> Iterator[list[str]]:
    """Give each group of names that share one text."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name, text in texts.items():
        groups[text].append(name)
    return (names for names in groups.values() if len(names) > 1)


def _where_it_differs(text: str, shared: str, width: int) -> str:
    """The start of the text, and then the part from the word in which it leaves the others."""
    head = width // 2 - 1
    start = min(len(_START_OF_A_WORD.sub("", shared)), len(text) - (width - head - 1))
    start = max(start, len(shared) - (width - head - 3))
    if start <= head:
        return clipped(text, width)
    return clipped(f"{text[:head]}…{text[start:]}", width)
