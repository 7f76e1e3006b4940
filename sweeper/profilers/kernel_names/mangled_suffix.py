"""Patterns for the mangled form of a kernel's template arguments and parameters.

A printed name cannot be mangled for certain: ncu leaves out namespaces, and a type that comes twice
becomes a reference such as `S1_`. So what is in doubt matches anything, and the kernel itself is
never missed. The rules are those of the Itanium C++ ABI, which nvcc follows on Linux.
"""

from __future__ import annotations

import re
from typing import Sequence

from sweeper.profilers.kernel_names.signatures import Signature, parse_signature

_ANYTHING = ".*"
# A built-in type, or an enum's name, which must not run on into the next constant.
_TYPE_OF_A_CONSTANT = r"([a-z]|[NS\d]((?!\dEL[a-zNS\d]).)*)"
_REFERENCE = r"S\w?\w?_"
# fmt: off
_BUILT_IN = {
    "void": "v", "bool": "b", "char": "c", "signed char": "a", "unsigned char": "h",
    "short": "s", "unsigned short": "t", "int": "i", "unsigned": "j", "unsigned int": "j",
    "long": "l", "unsigned long": "m", "long long": "x", "unsigned long long": "y",
    "__int64": "x", "unsigned __int64": "y", "float": "f", "double": "d",
}
# fmt: on
# nvprof prints `int=4`, nsys `(int)4`, and ncu `4`.
_CONSTANT = re.compile(r"(?:[^=]+=|\([^()]+\))?(?P<minus>-?)(?P<digits>\d+|true|false)[ul]*")
_TYPE = re.compile(r"(?P<base>.*?) *(?P<pointer>[*&][*& ]*)?")
_QUALIFIERS = re.compile(r"\b(const|volatile|__restrict(__)?)\b")
# ncu's names for template parameters, typedefs, and what the ABI abbreviates.
_NOT_SPELLED_OUT = re.compile(r"T\d+|\w+_t|std|_Float\w+|__int128")
_OWNER_OF_A_LAMBDA = re.compile(r"(?:[\w ]+[ ])?(?:\w+::|<unnamed>::)*(\w+)[<(].*lambda")


def is_built_in(type_name: str) -> bool:
    return type_name in _BUILT_IN


def suffix_pattern(signature: Signature) -> str:
    """Make the pattern for a function's template arguments, or with none for its parameters."""
    types = _Types(signature.path)
    if signature.arguments is not None:
        pattern = types.template(signature.arguments)
    else:
        pattern = "".join(map(types.pattern, signature.parameters or ("void",))) + "$"
    return re.sub(r"((J\?|E\*)*\.\*)+", _ANYTHING, pattern)  # A run of these is slow to refute.


class _Types:
    """Gives patterns from left to right, since only a type's first use is spelled out."""

    def __init__(self, names: Sequence[str]) -> None:
        self._seen = set(names)

    def template(self, arguments: Sequence[str]) -> str:
        """Make the pattern for a template's arguments.

        J begins a parameter pack, which printed names do not show.
        """
        return "I" + "".join(f"J?{self.pattern(argument)}" for argument in arguments) + "J?E"

    def pattern(self, printed: str) -> str:
        if constant := _CONSTANT.fullmatch(printed):
            digits = {"true": "1", "false": "0"}.get(constant["digits"], constant["digits"])
            return f"L{_TYPE_OF_A_CONSTANT}{'n' if constant['minus'] else ''}{digits}E"
        parts = _TYPE.fullmatch(" ".join(_QUALIFIERS.sub("", printed).split()))
        assert parts
        if is_built_in(parts["base"]):
            pattern = self._built_in(_BUILT_IN[parts["base"]], parts["pointer"], printed)
        else:
            pattern = self._class(parts["base"])
        self._seen.update(re.findall(r"\w+", printed))
        self._seen.update(_BUILT_IN.get(word, "") for word in _BUILT_IN if word in printed)
        return pattern

    def _built_in(self, code: str, pointer: str | None, printed: str) -> str:
        if not pointer:
            return f"([KV]*{code}|{_REFERENCE})" if _QUALIFIERS.search(printed) else code
        return f"[PRKVr]*([PRKV]{code}|{_REFERENCE})" if code in self._seen else f"[PRKVr]+{code}"

    def _class(self, printed: str) -> str:
        if owner := _OWNER_OF_A_LAMBDA.match(printed):
            return self._name(owner[1]) + _ANYTHING if self._is_new(owner[1]) else _ANYTHING
        named = parse_signature(printed)
        if not named or named.parameters is not None or not self._is_new(*named.path):
            return _ANYTHING
        self._seen.update(named.path)
        arguments = "" if named.arguments is None else self.template(named.arguments)
        return f"{self._name(named.path[-1])}{arguments}E*"

    def _is_new(self, *path: str) -> bool:
        is_unclear = _NOT_SPELLED_OUT.fullmatch(path[0]) or _NOT_SPELLED_OUT.fullmatch(path[-1])
        return not is_unclear and path[-1] not in self._seen and not is_built_in(path[-1])

    def _name(self, name: str) -> str:
        return f"{_ANYTHING}{len(name)}{name}"
