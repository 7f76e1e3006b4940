"""Which launches ncu's filters admit."""

from __future__ import annotations

import re
from collections import Counter
from typing import Callable

from ..state import Json
from .options import NcuError, Options, compiled


def admitted(launches: list[Json], options: Options) -> list[Json]:
    """List the launches that ncu would profile.

    Unlike nvprof's, the skip and the count are of all launches that match, of any kernel.
    """
    base = options.get("kernel-name-base", "function")
    is_named = _matcher(options.get("kernel-name"))
    launches = launches[int(options.get("launch-skip-before-match", "0")) :]
    matching = [launch for launch in launches if is_named(launch[base])]
    if "kernel-id" in options:
        matching = _identified(matching, options.get("kernel-id"), base, options.year)
    if ranges := options.each("nvtx-include"):
        if "nvtx" not in options:
            raise NcuError("--nvtx-include requires --nvtx")
        matching = [launch for launch in matching if any(_is_in(it, launch) for it in ranges)]
    skip, count = int(options.get("launch-skip", "0")), int(options.get("launch-count", "0"))
    by_shape = options.get("filter-mode") == "per-launch-config"
    seen: dict[str, int] = {}
    kept = []
    for launch in matching:
        group = str(launch["shape"]) if by_shape else ""
        seen[group] = seen.get(group, 0) + 1
        if seen[group] > skip and (not count or seen[group] <= skip + count):
            kept.append(launch)
    return kept


def _identified(launches: list[Json], identifier: str, base: str, year: int) -> list[Json]:
    """Apply --kernel-id context:stream:[regex:]name:invocation, of which any part may be empty.

    The manual of 2025 says that each shape of a kernel is numbered apart.
    """
    parts = re.fullmatch(r"([^:]*):([^:]*):((?:regex:)?[^:]*):([^:]*)", identifier)
    if not parts:
        raise NcuError(f"Invalid option --kernel-id {identifier}.")
    context, stream, name, invocation = parts.groups()
    is_named, is_counted = _matcher(name), compiled(invocation or ".*", "kernel").fullmatch
    seen: Counter[tuple[str, str]] = Counter()
    kept = []
    for launch in launches:
        if context in ("", "1") and stream in ("", str(launch["stream"])):
            series = launch["mangled"], str(launch["shape"]) if year >= 2023 else ""
            seen[series] += 1
            if is_named(launch[base]) and is_counted(str(seen[series])):
                kept.append(launch)
    return kept


def _is_in(included: str, launch: Json) -> bool:
    """Whether a launch lies in the range that --nvtx-include names.

    Slashes mark push/pop ranges, from the outermost. Any other name is a start/end range.
    """
    *pushed, last = (re.sub(r"\\(.)", r"\1", it) for it in re.split(r"(?<!\\)/", included))
    if not pushed:
        return bool(last == launch["started"])
    stack = iter(launch["pushed"])
    return all(name in stack for name in (*pushed, last) if name not in ("", "*"))


def _matcher(name: str) -> Callable[[str], object]:
    if name.startswith("regex:"):
        return compiled(name[len("regex:") :], "kernel").search
    return lambda other: name in ("", other)
