"""What ncu prints of a report: the raw and details pages and their summaries, as CSV or text."""

from __future__ import annotations

import math
import re
from typing import Iterator, Sequence

from ..state import Json
from .options import Options

_HOST, _SECTION = "127.0.0.1", "Command line profiler metrics"
_LABELS = ("Metric Name", "Metric Unit")
_NAME_KEYS = {"demangled": "simplified", "function": "function", "mangled": "mangled"}
_LARGER_TIMES = {"nsecond": ("usecond", "msecond", "second"), "ns": ("us", "ms", "s")}


class Pages:
    """Prints a report, which has a process, a unit for each metric, and launches with values."""

    def __init__(self, report: Json, options: Options) -> None:
        self._report, self._options = report, options
        self._is_old = options.year < 2023
        self._is_raw = options.get("page") == "raw"
        self._scales = {name: self._scale(name, unit) for name, unit in report["units"].items()}

    def lines(self) -> Iterator[str]:
        is_summary = self._options.get("print-summary", "none") != "none"
        if "csv" not in self._options:
            return self._text_summary() if is_summary else self._text()
        if is_summary:
            return map(csv_line, self._summary())
        return map(csv_line, self._raw() if self._is_raw else self._details())

    def _raw(self) -> Iterator[list[str]]:
        headings = [self._heading(*each) for each in enumerate(self._report["launches"])]
        yield [*headings[0], *self._scales]
        yield [""] * len(headings[0]) + [unit for unit, _ in self._scales.values()]
        for heading, launch in zip(headings, self._report["launches"]):
            yield [*heading.values(), *(row[-1] for row in self._rows(launch))]

    def _details(self) -> Iterator[list[str]]:
        for number, launch in enumerate(self._report["launches"]):
            heading = self._heading(number, launch)
            if not number:
                yield [*heading, "Section Name", *_LABELS, "Metric Value"]
            yield from ([*heading.values(), _SECTION, *row] for row in self._rows(launch))

    def _summary(self) -> Iterator[list[str]]:
        for number, launches in enumerate(self._by_shape()):
            heading = {"Process ID": str(self._report["pid"]), "Process Name": " "}
            heading.update({"Host Name": _HOST, "Kernel Name": self._name(launches[0])})
            heading.update(self._place(launches[0]), Invocations=str(len(launches)))
            if not self._is_raw:
                heading["Section Name"] = _SECTION
            if not number:
                yield [*heading, *_LABELS, "Minimum", "Maximum", "Average"]
            yield from ([*heading.values(), *row] for row in self._summary_rows(launches))

    def _text(self) -> Iterator[str]:
        yield f"[{self._report['pid']}] {self._report['process']}@{_HOST}"
        for launch in self._report["launches"]:
            name, where = self._name(launch), f"Context 1, Stream {launch['stream']}"
            if self._is_old:
                yield f"  {name}, {self._report['time']}, {where}"
            else:
                yield f"  {name} {_extents(launch)}, {where}, Device 0, CC {self._report['cc']}"
            yield from self._table([*_LABELS, "Metric Value"], list(self._rows(launch)))

    def _text_summary(self) -> Iterator[str]:
        yield f"[{self._report['pid']}]  @{_HOST}"
        for launches in self._by_shape():
            first, count = launches[0], len(launches)
            if self._is_old:
                sizes = f"Block Size {first['shape'][3]}, Grid Size {first['shape'][0]}"
                yield f"  {self._name(first)}, {sizes}, Device 0, {count} invocations "
            else:
                device = f"Device 0, CC {self._report['cc']}"
                yield f"  {self._name(first)} {_extents(first)}, {device}, Invocations {count}"
            header = [*_LABELS, "Minimum", "Maximum", "Average"]
            yield from self._table(header, list(self._summary_rows(launches)))

    def _table(self, header: list[str], rows: list[list[str]]) -> Iterator[str]:
        widths = [max(map(len, column)) for column in zip(header, *rows)]
        rule = ["-" * width for width in widths]
        if not self._is_raw:
            yield f"    Section: {_SECTION}"
        for row in [header, rule, *rows] if self._is_raw else [rule, header, rule, *rows, rule]:
            cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
            yield ("  " if self._is_raw else "    ") + " ".join(cells)
        yield ""

    def _heading(self, number: int, launch: Json) -> dict[str, str]:
        heading = {"ID": str(number), "Process ID": str(self._report["pid"])}
        heading.update({"Process Name": self._report["process"], "Host Name": _HOST})
        heading["Kernel Name"] = self._name(launch)
        where = {"Context": "1", "Stream": str(launch["stream"])}
        if self._is_old:
            return {**heading, "Kernel Time": self._report["time"], **where}
        return {**heading, **where, **self._place(launch)}

    def _place(self, launch: Json) -> dict[str, str]:
        grid, block = tuple(launch["shape"][:3]), tuple(launch["shape"][3:])
        if self._is_old:
            sizes = {"Block Size": str(math.prod(block)), "Grid Size": str(math.prod(grid))}
            return {**sizes, "Device Id": "0"}
        sizes = {"Block Size": str(block), "Grid Size": str(grid)}
        return {**sizes, "Device": "0", "CC": self._report["cc"]}

    def _name(self, launch: Json) -> str:
        return str(launch[_NAME_KEYS[self._options.get("print-kernel-base", "demangled")]])

    def _by_shape(self) -> list[list[Json]]:
        groups: dict[tuple[str, ...], list[Json]] = {}
        for launch in self._report["launches"]:
            groups.setdefault((self._name(launch), *launch["shape"]), []).append(launch)
        return list(groups.values())

    def _rows(self, launch: Json) -> Iterator[list[str]]:
        """Give each metric's name, unit and value.

        Only the raw page's CSV keeps six decimals, and only in units that it chose.
        """
        has_six = self._is_raw and "csv" in self._options and self._scales_units
        for name, (unit, factor) in self._scales.items():
            value = launch["values"][name]
            is_whole = isinstance(value, int) and factor == 1 and not has_six
            if isinstance(value, str) or is_whole:
                yield [name, unit, str(value)]
            else:
                yield [name, unit, f"{value / factor:.{6 if has_six else 2}f}"]

    def _summary_rows(self, launches: list[Json]) -> Iterator[list[str]]:
        """Give each metric's name, unit, minimum, maximum and mean. A summary drops words."""
        decimals = 6 if self._is_raw else 2
        for name, (unit, factor) in self._scales.items():
            values = [launch["values"][name] for launch in launches]
            if values[0] == "n/a":
                yield [name, unit, *["n/a"] * 3]
            elif not isinstance(values[0], str):
                figures = (min(values), max(values), sum(values) / len(values))
                yield [name, unit, *(f"{figure / factor:.{decimals}f}" for figure in figures)]

    @property
    def _scales_units(self) -> bool:
        return self._options.get("print-units") != "base"

    def _scale(self, name: str, unit: str) -> tuple[str, int]:
        """The unit to print, and how many of the base unit it holds."""
        larger: Sequence[str] = _LARGER_TIMES.get(unit, ())
        if re.match("byte|hz", unit):
            larger = [prefix + unit for prefix in "KMG"]
        if not larger or not self._scales_units:
            return unit, 1
        values = [launch["values"][name] for launch in self._report["launches"]]
        highest = max((value for value in values if not isinstance(value, str)), default=0)
        power = sum(highest >= 1000**n for n in (1, 2, 3))
        return [unit, *larger][power], 1000**power


def csv_line(cells: Sequence[str]) -> str:
    return ",".join('"' + cell.replace('"', '""') + '"' for cell in cells)


def _extents(launch: Json) -> str:
    return f"{tuple(launch['shape'][:3])}x{tuple(launch['shape'][3:])}"
