"""Markdown in which someone else's text stays text."""

from __future__ import annotations

import re
from typing import Iterable

from sweeper.text.lines import one_line

# An underscore inside a word is no markup, and metric names are easier to search for unescaped.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<!\w)_+|(?<=[^\W_])_+(?!\w)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def table_row(texts: Iterable[str]) -> str:
    return f"| {' | '.join(map(escaped, texts))} |"


def section(heading: str, items: Iterable[str]) -> list[str]:
    """Make a heading and a list of bullets, or nothing if there are no items."""
    bullets = [f"- {escaped(item)}" for item in items]
    return ["", f"### {escaped(heading)}", "", *bullets] if bullets else []


def escaped(text: str) -> str:
    plain = one_line(text).translate(_ENTITIES)
    return _MARKUP.sub(lambda match: "".join("\\" + each for each in match[0]), plain)
