"""Find a kernel under the name that another tool gives it.

nsys prints `at::native::fill<(int)4, (bool)1>(float *)` where ncu prints `at::fill<4, 1>(float *)`:
ncu leaves out the types of constants, and from 2023 some of the namespaces.
"""

from __future__ import annotations

import re
from typing import Iterable

_CAST = re.compile(r"(?<=[<,]) ?\((?:[^()]|\([^()]*\))+\)(?=-?\d)")
_NAMESPACE = re.compile(r"(?:\w+|<unnamed>|\(anonymous namespace\))::")


class Spellings:
    """One tool's kernel names, among which another tool's name can be looked up."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)
        self._by_key: list[dict[str, list[str]]] = [{} for _ in _SIMPLIFIERS]
        for name in self._names:
            for key, index in zip(_SIMPLIFIERS, self._by_key):
                index.setdefault(key(name), []).append(name)

    def of(self, name: str) -> str | None:
        """Find the name of the same kernel. None if there is none, or if several fit."""
        if name in self._names:
            return name
        # The last simplifier drops the signature, so it is only for a name that has none.
        has_signature = "(" in name or "<" in name
        for key, index in zip(_SIMPLIFIERS[:-1] if has_signature else _SIMPLIFIERS, self._by_key):
            if found := index.get(key(name)):
                return found[0] if len(found) == 1 else None
        return None


def _plain(name: str) -> str:
    return _CAST.sub("", name).replace(" ", "")


def _unqualified(name: str) -> str:
    return _NAMESPACE.sub("", _CAST.sub("", name)).replace(" ", "")


def _function(name: str) -> str:
    """Reduce a name to its function, as ncu does under `--print-kernel-base function`."""
    words = re.split(r"[<(]", _NAMESPACE.sub("", name), maxsplit=1)[0].split()
    return words[-1] if words else name


_SIMPLIFIERS = (_plain, _unqualified, _function)
