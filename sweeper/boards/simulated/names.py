"""A kernel's name in the forms that the compiler and each profiler give it."""

from __future__ import annotations

import re
from typing import NamedTuple

_NAME = r"(?P<path>(?:[A-Za-z_]\w*::)*[A-Za-z_]\w*)(?:<(?P<template>.*?)>)?"
_SIGNATURE = re.compile(rf"(?:void )?{_NAME}\((?P<parameters>[^()]*)\)")
_ANONYMOUS, _MANGLED_ANONYMOUS = "(anonymous namespace)", "_GLOBAL__N_1"
_BUILT_IN = {
    "void": "v", "bool": "b", "char": "c", "unsigned char": "h", "short": "s",
    "unsigned short": "t", "int": "i", "unsigned int": "j", "long": "l", "unsigned long": "m",
    "long long": "x", "unsigned long long": "y", "float": "f", "double": "d",
}  # fmt: skip
_CONSTANT = re.compile(r"((?:unsigned )?\w+)=(\d+)")
_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"


class KernelNames(NamedTuple):
    mangled: str
    function: str  # Without namespaces, template arguments or parameters.
    demangled: str  # As nsys prints it, and as ncu matches it: `<(int)32>`.
    simplified: str  # As ncu prints it: `<32>`.


def names_of(name: str) -> KernelNames:
    """Derive each form from a name as nvprof prints it. A bare word is `extern "C"`."""
    whole = name if name.endswith(")") or name.isidentifier() else f"{name}()"
    signature = _SIGNATURE.fullmatch(whole.replace(_ANONYMOUS, _MANGLED_ANONYMOUS))
    if not signature:
        return KernelNames(name, name, name, name)
    path = signature["path"].split("::")
    spaced = re.sub(r"(?<=\w)\*", " *", re.sub(r"(\w[\w: ]*) const \*", r"const \1 *", name))
    return KernelNames(
        _Mangler().function(path, _listed(signature["template"]), _listed(signature["parameters"])),
        path[-1],
        _CONSTANT.sub(r"(\1)\2", spaced),
        _CONSTANT.sub(r"\2", spaced),
    )


class _Mangler:
    """The Itanium C++ ABI, as far as kernels use it. A part that repeats is referred back to."""

    def __init__(self) -> None:
        self._seen: list[str] = []
        self._template: list[str] = []

    def function(self, path: list[str], template: list[str], parameters: list[str]) -> str:
        name = self._name(path, template)
        self._template = template  # A parameter of such a type is taken to be declared as `T`.
        returns = "v" if template else ""
        return f"_Z{name}{returns}{''.join(map(self._type, parameters)) or 'v'}"

    def _name(self, path: list[str], template: list[str]) -> str:
        prefixes = ["::".join(path[:length]) for length in range(1, len(path) + 1)]
        known = sum(prefix in self._seen for prefix in prefixes)
        name = self._reference(prefixes[known - 1]) if known else ""
        name += "".join(f"{len(part)}{part}" for part in path[known:])
        self._seen += prefixes[known : None if template else -1]
        if template:
            name += f"I{''.join(map(self._type, template))}E"
        return f"N{name}E" if len(path) > 1 else name

    def _type(self, text: str) -> str:
        text = re.sub(r"^const ([^*&]*)", r"\1 const", re.sub(r"\s*([*&])", r"\1", text))
        if text in self._template and not _is_constant(text):
            index = self._template.index(text)
            return self._once(f"T{index}", f"T{index - 1 if index else ''}_")
        if text in self._seen:
            return self._reference(text)
        if _is_constant(text):
            kind, _, number = {"true": "bool=1", "false": "bool=0"}.get(text, text).rpartition("=")
            return f"L{_BUILT_IN.get(kind, 'i')}{number}E"
        for ending, letter in (("*", "P"), ("&", "R"), (" const", "K")):
            if text.endswith(ending):
                return self._once(text, letter + self._type(text[: -len(ending)]))
        if text in _BUILT_IN:
            return _BUILT_IN[text]
        named = re.fullmatch(_NAME, text)
        path = named["path"].split("::") if named else [re.sub(r"\W", "_", text)]
        return self._once(text, self._name(path, _listed(named and named["template"])))

    def _once(self, part: str, mangled: str) -> str:
        """Return a part's mangled form the first time, and a reference to it afterwards."""
        if part in self._seen:
            return self._reference(part)
        self._seen.append(part)
        return mangled

    def _reference(self, part: str) -> str:
        """Refer back to a part: S_ is the first, and then S0_, S1_ and so on in base 36."""
        number, digits = self._seen.index(part) - 1, ""
        while number >= 0:
            digits = _DIGITS[number % 36] + digits
            if number < 36:
                break
            number //= 36
        return f"S{digits}_"


def _is_constant(text: str) -> bool:
    return text.isdecimal() or text in ("true", "false") or bool(_CONSTANT.fullmatch(text))


def _listed(text: str | None) -> list[str]:
    """Split at the commas that are outside of angle brackets."""
    items: list[str] = []
    for piece in text.split(",") if text else ():
        if items and items[-1].count("<") > items[-1].count(">"):
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    return [item.strip() for item in items]
