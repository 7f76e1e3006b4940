"""Metric lists as people type or paste them."""

from __future__ import annotations

import csv
import re
from typing import Iterator

from sweeper.text.values import Raw, texts

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\ufeff\u200b\x1a]")
_HEADING = re.compile(
    r"""available\ (metrics|events):? | device\ .* | domain\ \w+:? | chip\ .* | ==.* | [-\s]+
    | \$\ .* | sep=. | "?(metric\ )?name"?([\s,;]+"?(metric|description).*)?
    | list\ of\ pre-defined\ events.* | ```\w* | "?metrics?"?[,;\t]*""",
    re.IGNORECASE | re.VERBOSE,
)
_LISTING_ROWS = (
    re.compile(r"(\w+):(?:\s.*)?"),  # nvprof: "ipc:  Instructions executed per cycle"
    re.compile(r'"?(\w+__[\w.]+)"?[\s,;]+"?(?:Counter|Ratio|Throughput)\b.*'),  # ncu
    re.compile(r"(\w+__[\w.]+)\s{2,}(?!\S*__)\S+ .*"),  # Older ncu has no type column.
    re.compile(r"(\S+)(?: OR \S+)?\s+\[[\w ]+ event\]"),  # perf list
)
_LABEL = re.compile(r"^(?:(?:metrics|events)\s*[:=](?:\s|$)|\d+[.)]\s)", re.IGNORECASE)
_FLAG = re.compile(r"(?<!\S)(?:--(?:metrics|events)|-[me])(?:=|\s|$)")
_BRACKETS = re.compile(r"^[\[({]([^\[\]]*?)[\])}]?,?$|^([^\[\]]*)[\])}]$")
# perf's "cpu/event=0x11,umask=1/" holds commas, and a glob's "[a,b]" may.
_NAME = re.compile(r"\w+/[^/\s]*/\w*|(?:\[[^\]\s]*\]|[^\s,;|\"'`\u2018-\u201d\u2022\\])+")
_NARROWEST_TERMINAL = 60


def metric_list(raw: Raw) -> tuple[str, ...]:
    """Parse names, globs and presets, and return each once, in the order given."""
    names: dict[str, str] = {}
    for item in texts(raw):
        lines = _INVISIBLE.sub("", item).splitlines()
        for name in _names(_metric_column(lines)):
            names.setdefault(name.lower(), name)
    return tuple(names.values())


def metric_groups(raw: Raw) -> tuple[tuple[str, ...], ...]:
    """Parse a list of groups of metrics. A flat list of plain names is one group."""
    groups = [metric_list(group) for group in (raw if isinstance(raw, list) else [raw])]
    names = tuple(name for group in groups for name in group)
    if all(len(group) == 1 for group in groups) and not set("*?[") & set("".join(names)):
        groups = [names]
    return tuple(group for group in groups if group)


def _metric_column(lines: list[str]) -> list[str]:
    """Return the `metric` column of a table such as verdicts.csv, or all lines of other text."""
    for number, line in enumerate(lines):
        for delimiter in ",;\t|":
            header = [cell.strip(' "').lower() for cell in line.split(delimiter)]
            if "metric" in header and len(header) > 1:
                column = header.index("metric")
                try:
                    rows = list(csv.reader(lines[number + 1 :], delimiter=delimiter))
                except csv.Error as error:
                    raise ValueError(f"Its table is damaged: {error}.") from error
                return [row[column] for row in rows if len(row) > column]
    return lines


def _names(lines: list[str]) -> Iterator[str]:
    described = ""  # The line above, when it ends in a description that may go on.
    for whole in lines:
        line = _LABEL.sub("", whole.strip())
        above, described = described, ""
        # Alone, `metrics` is a preset; above other lines, it is their heading.
        if _HEADING.fullmatch(line) and (len(lines) > 1 or line.lower() != "metrics"):
            continue
        if listed := _listed_name(line):
            described = whole
            yield listed
        elif line and above and _continues(above, whole):
            described = whole
        else:
            yield from _typed_names(line)


def _listed_name(line: str) -> str:
    """The name in a row of a profiler's own listing, or "" for any other line."""
    for row in _LISTING_ROWS:
        if match := row.fullmatch(line):
            return match[1]
    return ""


def _continues(above: str, line: str) -> bool:
    """Whether a line is the rest of a description that was wrapped."""
    is_prose = not all("_" in word for word in line.split())
    is_aligned_with_descriptions = line.startswith(" " * _NARROWEST_TERMINAL)
    return is_aligned_with_descriptions or (is_prose and len(above) >= _NARROWEST_TERMINAL)


def _typed_names(line: str) -> list[str]:
    listed = _FLAG.sub(" ", re.split(r"#|(?:^|\s)//", line)[0]).strip()
    names = _NAME.findall(_BRACKETS.sub(lambda match: match[1] or match[2] or "", listed))
    if names == ["*"]:
        return names
    return [name.rstrip(".") for name in names if name.strip("-*.")]  # No bullets or full stops.
