"""The files of -o and --import. They are JSON, which only the stand-in opens."""

from __future__ import annotations

import json
import os
import re

from ..state import Json, write
from .options import NcuError

_FIRST_LINE = "A simulated report, which no viewer opens.\n"
_SUFFIX = ".ncu-rep"


def report_path(given: str, may_overwrite: bool) -> str:
    path = os.path.abspath(given if given.endswith(_SUFFIX) else given + _SUFFIX)

    def expand(macro: re.Match[str]) -> str:
        known = {"%%": "%", "%p": str(os.getpid()), "%h": os.uname().nodename, "%i": "1"}
        if macro[1]:
            return os.environ.get(macro[1], "")
        if macro[0] not in known:
            raise NcuError(f"Unknown macro '{macro[0]}' in {path}.")
        return known[macro[0]]

    expanded = re.sub(r"%(?:q\{(\w+)\}|.)", expand, path)
    if os.path.exists(expanded) and not may_overwrite:
        raise NcuError(f"File {expanded} already exists. Use '-f' for overwriting the file.")
    return expanded


def save(path: str, report: Json) -> None:
    write(path, _FIRST_LINE + json.dumps(report))


def load(path: str) -> Json:
    if not os.path.isfile(path):
        raise NcuError(f"Could not open report file '{path}'.")
    with open(path, encoding="utf-8", errors="replace") as file:
        first_line, rest = file.readline(), file.read()
    try:
        report: Json = json.loads(rest if first_line == _FIRST_LINE else "")
    except ValueError:
        raise NcuError(f"Failed to load report file '{path}'.") from None
    return report
