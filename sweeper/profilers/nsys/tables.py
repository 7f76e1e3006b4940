"""The tables of `nsys stats`. Their columns tell what they hold, as a CSV file has no title."""

from __future__ import annotations

import re
from typing import Sequence

from sweeper.profilers.nsys import names
from sweeper.profilers.output.lines import UnreadableRow
from sweeper.profilers.output.numbers import Numbers, mark_shown_by, read_count
from sweeper.profilers.output.units import Unit
from sweeper.profilers.readings import Number, Side, Span, Timing

_NANOSECONDS = Unit("s", per=10**9)
_UNITS = {
    **{
        prefix + second: Unit("s", per=1000**power)
        for prefix, power in (("", 0), ("m", 1), ("u", 2), ("\u00b5", 2), ("\u03bc", 2), ("n", 3))
        for second in ("s", "sec")
    },
    **{f"{prefix}b": Unit("B", 1000**power) for power, prefix in enumerate(("", "k", "m", "g"))},
    **{f"{prefix}ib": Unit("B", 1024**power) for power, prefix in enumerate("kmg", 1)},
}
_TITLE = re.compile(r"(.*?) ?(?:\((.*)\))?")
_SYNONYMS = {
    **dict.fromkeys(("num calls", "instances", "operations", "count"), "calls"),
    **dict.fromkeys(("operation", "range"), "name"),
    "minimum": "min",
    "maximum": "max",
}
_CATEGORIES = {"CUDA_API": Side.API, "CUDA_KERNEL": Side.GPU, "MEMORY_OPER": Side.GPU}
_NAMES = {Side.GPU: names.gpu_work, Side.API: names.call, Side.NVTX: names.nvtx_range}
_CUDA_CALL = re.compile(r"cuda|cu[A-Z]")


class NsysTable:
    """Reads the rows under one header. Columns go by their titles, in lower case without units."""

    def __init__(self, titles: Sequence[str], decimal_mark: str | None) -> None:
        self.titles = tuple(titles)
        self._printed: set[str] = set()
        self._places: dict[str, int] = {}
        self._units: dict[str, Unit] = {}
        for place, title in enumerate(titles):
            match = _TITLE.fullmatch(" ".join(title.lower().replace("_", " ").split()))
            assert match
            key = _SYNONYMS.get(match[1], match[1])
            self._printed.add(match[1])
            self._places.setdefault(key, place)
            if match[2] in _UNITS:
                self._units[key] = _UNITS[match[2]]
        self._decimal_mark = decimal_mark
        self.is_summary = self._has("total time", "calls", "min", "max", "name")
        self.is_trace = self._has("start", "duration", "name") and "start" in self._units

    @property
    def is_of_nsys(self) -> bool:
        """Whether the titles are those of one of nsys's tables, and not another profiler's."""
        has_sizes = self._has("total", "calls") and "operation" in self._printed
        return self.is_summary or self.is_trace or has_sizes or self._has("api name", "tavg")

    def name_in(self, cells: Sequence[str]) -> str:
        return self._cell(cells, "name") or self._cell(cells, "api name")

    def side_of(self, cells: Sequence[str]) -> Side | None:
        """Tell what a row is about. None if not CUDA or NVTX, as with the C library's calls."""
        printed = self._printed
        if self.is_trace:
            if "strm" in printed:
                return Side.GPU
            if "corrid" in printed:
                return Side.API
            return Side.NVTX if printed & {"lvl", "style"} else None
        if not self.is_summary:
            return None
        if "category" in printed:
            return _CATEGORIES.get(self._cell(cells, "category"))
        if "range" in printed:
            return Side.NVTX
        if printed & {"num calls", "calls"}:
            return Side.API if _CUDA_CALL.match(self._cell(cells, "name")) else None
        is_kernel = "instances" in printed and "source" not in printed
        return Side.GPU if is_kernel or "operation" in printed else None

    def timing(self, side: Side, cells: Sequence[str]) -> Timing:
        calls = self._count(cells, "calls")
        if not calls:
            raise UnreadableRow("has no number of calls")
        total_s, min_s, max_s = (self._seconds(cells, key) for key in ("total time", "min", "max"))
        return Timing(side, self._name(side, cells), calls, total_s, total_s / calls, min_s, max_s)

    def span(self, side: Side, cells: Sequence[str]) -> Span:
        is_gpu = side is Side.GPU
        return Span(
            side,
            self._name(side, cells),
            self._seconds(cells, "start"),
            self._seconds(cells, "duration"),
            correlation=self._count(cells, "corrid"),
            device=(self._cell(cells, "device") or names.UNNAMED_GPU) if is_gpu else "",
            stream=self._id(cells, "strm" if is_gpu else "tid"),
            size_bytes=self._size(cells) if is_gpu else None,
            process=self._count(cells, "pid") or 0,
            grid=self._shape(cells, "grd") if is_gpu else "",
            block=self._shape(cells, "blk") if is_gpu else "",
        )

    def _has(self, *keys: str) -> bool:
        return all(key in self._places for key in keys)

    def _cell(self, cells: Sequence[str], key: str) -> str:
        place = self._places.get(key, len(cells))
        return cells[place] if place < len(cells) else ""

    def _name(self, side: Side, cells: Sequence[str]) -> str:
        return _NAMES[side](self.name_in(cells))

    def _count(self, cells: Sequence[str], key: str) -> int | None:
        text = self._cell(cells, key)
        return read_count(text) if text else None

    def _id(self, cells: Sequence[str], key: str) -> str:
        number = self._count(cells, key)
        return "" if number is None else str(number)

    def _shape(self, cells: Sequence[str], prefix: str) -> str:
        sizes = [self._id(cells, prefix + axis) for axis in "xyz"]
        return "x".join(sizes) if all(sizes) else ""

    def _seconds(self, cells: Sequence[str], key: str) -> float:
        """Read a time. Releases before 2021 name no unit, and print nanoseconds."""
        text, unit = self._cell(cells, key), self._units.get(key, _NANOSECONDS)
        if unit == _NANOSECONDS and (whole := read_count(text)) is not None:
            return whole / unit.per
        seconds = Numbers(self._decimal_mark, lambda: mark_shown_by(cells)).read(text, unit)
        if seconds is None or (seconds < 0 and key != "start"):
            raise UnreadableRow(f"has no time under '{self.titles[self._places[key]]}'")
        return seconds

    def _size(self, cells: Sequence[str]) -> int | None:
        text, unit = self._cell(cells, "bytes"), self._units.get("bytes")
        if not text:
            return None
        if not unit or unit.times == 1:
            size: Number | None = read_count(text)
        else:  # Larger units always have decimals.
            size = Numbers("," if text.rfind(",") > text.rfind(".") else ".").read(text, unit)
        if size is None:
            raise UnreadableRow("has a size that is no number")
        return round(size) or None  # A small copy is rounded to 0.000 MB.
