"""Read `--capture NAME=REGEX`, and refuse a pattern that could never give a number."""

from __future__ import annotations

import re

from sweeper.model.figures import is_built_in
from sweeper.text import values

_EXAMPLE = r"qps='Throughput: ([\d.]+)'"


def captures(raw: values.Raw) -> dict[str, str]:
    """Parse a mapping or NAME=REGEX texts into patterns by name."""
    if isinstance(raw, dict):
        raw = [f"{name}={values.text(pattern)}" for name, pattern in raw.items()]
    patterns: dict[str, str] = {}
    for typed in values.texts(raw):
        name, equals, pattern = typed.partition("=")
        if not equals or not re.fullmatch(r"\w[\w./%-]*", name):
            raise ValueError(f"Give a name of one word and a pattern, as in {_EXAMPLE}.")
        if is_built_in(name):
            raise ValueError(f"sweeper has a figure of its own called {name}. Choose another name.")
        if name in patterns:
            raise ValueError(f"{name} is given twice. Give each pattern its own name.")
        if not re.compile(values.pattern(pattern)).groups:
            raise ValueError(f"Put parentheses around the number of {name}, as in {_EXAMPLE}.")
        patterns[name] = pattern
    return patterns
