"""ncu's text output: tables between rules of dashes, under a heading for each launch."""

from __future__ import annotations

import re

from sweeper.profilers.ncu.results import KernelResult, Label, PrintedRun
from sweeper.profilers.ncu.rules import rule_in_line
from sweeper.profilers.ncu.shapes import extent_in
from sweeper.profilers.output.lines import LineEnd, UnreadableRow
from sweeper.profilers.output.skipped_lines import NO_HEADER, NO_ROW
from sweeper.profilers.output.units import ncu_unit

_PROCESS = re.compile(r"\s*\[\d+\] (.*)@[\w.:-]+\s*$")
_DEVICE = re.compile(r"\s*Device (\d+)(?:, CC [\d.]+)?\s*$")
_LISTED_DEVICE = re.compile(r"Device (.+) \(G[A-Z]\d+\w*\)$")  # As in "Device Orin (GA10B)".
_CAPABILITY = re.compile(r", CC (\d+\.\d+)")
# What follows the kernel's name in a heading: its sizes, or in old versions the date.
_HEADING = re.compile(
    r"(?: \(\d+, \d+, \d+\)x\(\d+, \d+, \d+\)|, \d{4}-\w+-\d+ [\d:]+|, Block Size \d+)?"
    r"(?:, (?:Context|Stream|Device|CC|Invocations|Grid Size) [\d.]+|, \d+ invocations?){1,6}$"
)
_INVOCATIONS = re.compile(r"Invocations (\d{1,12})|(\d{1,12}) invocation")
_GRID = re.compile(r"(\([\d, ]+\))x|Grid Size (\d+)")
_BLOCK = re.compile(r"x(\([\d, ]+\))|Block Size (\d+)")
_SECTION = re.compile(r"\s*(?:Section:|Table Name :) (.*)")
_RULE = re.compile(r"\s*-{3,}(?: +-{3,})+\s*$")
_ONE_RULE = re.compile(r"\s*-{3,}$|Device ")
_TITLES = re.compile(r"\s*Metric Name\s+Metric Unit\s+(Metric Value|Minimum\s+Maximum\s+Average)$")
_CATALOG_TITLES = re.compile(r"Metric Name\s.*Metric Description")
_CATALOG_ROW = re.compile(r"(?=\w+__)([\w.]+)(?![\w.])(?:\s+(Counter|Ratio|Throughput))?(\s.*)?$")
_WORD = re.compile(r"\d{1,3}(?:\s\d{3}){1,7}(?:,\d+)?(?!\S)|(?:\(!\) )?\S+")  # French: 89 728,50
_UNIT_WORD = re.compile(r"%|SM|[KMGT]?(?:byte|hz)(?:/\w+)?|[a-z]+(?:/[a-z]+)?")
_ADVICE = ("Note: ", "INF ", "OPT ", "WRN ", "ERR ")
# Also where runs of spaces collapse. Advice is longer, and NVTX ranges and frames have signs.
_LOOSE_ROW = re.compile(r"\s*(?:[\w./()%-]+\s+){1,10}(?:\(!\) )?(?:-?\d(?:[\d.,]*\d)?|n/a|nan)$")
_OTHER_TABLE = "belonged to a table that is not one of metrics"
_NO_KERNEL = "stood under no kernel's heading"
_LONGEST_ROW = 300
_WORDS_TO_THE_UNIT = 4  # A catalog's name, type and unit are whole once a word follows them.
_MAX_WRAPPED_CHARS = 32_000  # About what a spreadsheet's cell holds.


class TextPages:
    """Reads text output line by line, and adds its results to a run."""

    def __init__(self, run: PrintedRun) -> None:
        self._run = run
        self._result: KernelResult | None = None
        self._device = ""
        self._section = ""
        self._catalog_titles = ""
        self._has_titles = False  # Old versions print none, and no tables other than of metrics.
        self._last_number = 0
        self._advice_indent: int | None = None  # Set while the lines are those of a rule's result.
        self._line_step = 1  # 2 in a log whose line ends were doubled.
        self._close_table()

    def _close_table(self) -> None:
        self._column_ends: list[int] = []
        self._value_count = 0
        self._rows = 0
        self._indent = 0

    @property
    def has_begun(self) -> bool:
        return bool(self._has_titles or self._result or self._catalog_titles)

    @staticmethod
    def starts_at(text: str) -> bool:
        return text.startswith("[") and _PROCESS.match(text) is not None

    def take(self, number: int, text: str, ending: LineEnd) -> bool:
        """Take a line, and say whether it was part of a page."""
        line = text.rstrip()
        step, self._last_number = number - self._last_number, number
        if not self._rows:
            self._line_step = step
        elif step > self._line_step:
            self._close_table()  # The raw page ends in a blank line, not a rule.
        if self._continues_advice(line, step):
            return True
        if _RULE.match(line):
            self._take_rule(line)
        elif titles := _TITLES.match(line):
            if self._result is None:
                self._run.skipped_lines.extend(number, text, _NO_KERNEL)
            self._has_titles = True
            self._rows = 0
            self._value_count = 1 if titles[1] == "Metric Value" else 3
        elif device := _LISTED_DEVICE.match(line):
            self._run.reading.gpus.add(device[1])
        elif _CATALOG_TITLES.match(line):
            self._catalog_titles = line
        elif self._take_heading(number, line):
            self._catalog_titles = ""
            self._close_table()
        else:
            return self._take_body(number, text, ending)
        return True

    def _take_body(self, number: int, text: str, ending: LineEnd) -> bool:
        line = text.rstrip()
        if self._catalog_titles:
            if ending is LineEnd.MISSING and len(line.split()) < _WORDS_TO_THE_UNIT:
                raise UnreadableRow("may be cut short")
            self._take_listed(number, line)
        elif line.lstrip().startswith(_ADVICE):
            self._close_table()
            if self._result and (rule := rule_in_line(line, self._section)):
                self._result.rules.append(rule)
                self._advice_indent = _indent_of(line)
        elif self._column_ends and (self._result or self._value_count or self._rows):
            if ending is not LineEnd.WHOLE and len(text) < self._column_ends[-1]:
                raise UnreadableRow("may be cut short")
            self._take_row(number, text)
        elif self._result and len(line) < _LONGEST_ROW and _LOOSE_ROW.match(line):
            self._run.skipped_lines.add(number, text, NO_HEADER)
        else:
            return False
        return True

    def _continues_advice(self, line: str, step: int) -> bool:
        """Add a line to the last rule's text if it belongs there, and say whether it did.

        Its lines are indented further, or where spaces have collapsed, follow with no gap.
        """
        indent, self._advice_indent = self._advice_indent, None
        if indent is None or not self._result or _RULE.match(line):
            return False
        if _indent_of(line) <= indent:
            is_other = _SECTION.match(line) or _HEADING.search(line[-200:]) or _PROCESS.match(line)
            if indent > 1 or step > 1 or is_other or line.lstrip().startswith(_ADVICE):
                return False
        rules = self._result.rules
        if len(rules[-1].text) > _MAX_WRAPPED_CHARS:
            return False
        rules[-1], self._advice_indent = rules[-1].continued(line), indent
        return True

    def _take_heading(self, number: int, line: str) -> bool:
        if process := _PROCESS.match(line):
            self._run.reading.command = self._run.reading.command or process[1].strip()
        elif section := _SECTION.match(line):
            self._section = section[1]
        elif device := _DEVICE.match(line):
            self._device = device[1]
            self._run.reading.capabilities.update(_CAPABILITY.findall(line))
        elif ", " in line and (heading := _HEADING.search(line, max(0, len(line) - 200))):
            details = heading[0]
            if "Stream" not in details and "nvocation" not in details:
                return False
            device = re.search(r"Device (\d+)", details)
            count = _INVOCATIONS.search(details)
            kernel = line[: heading.start()].strip()
            invocations = max(int(count[1] or count[2]), 1) if count else None
            grid, block = (_extent(pattern, details) for pattern in (_GRID, _BLOCK))
            on = device[1] if device else self._device
            launch = (number, on, kernel, invocations, grid, block)
            self._result = KernelResult(*launch, [], [], [], [])
            self._run.add(self._result)
            self._run.reading.capabilities.update(_CAPABILITY.findall(details))
            self._section = ""
        else:
            return False
        return True

    def _take_rule(self, line: str) -> None:
        ends = [dashes.end() for dashes in re.finditer("-+", line)]
        if self._rows or len(ends) < 3:  # Rules of two parts separate pieces of advice.
            self._close_table()
        else:
            self._column_ends = ends
            self._indent = line.index("-")

    def _take_row(self, number: int, text: str) -> None:
        line, result = text.rstrip(), self._result
        self._rows += 1
        if result is None:
            self._run.skipped_lines.extend(number, text, _NO_KERNEL)
            return
        value_count = 1 if result.invocations is None else 3
        titled = self._value_count == value_count or not self._has_titles
        if not titled or len(self._column_ends) != 2 + value_count:
            self._run.skipped_lines.extend(number, text, _OTHER_TABLE)
            return
        self._run.skipped_lines.row_follows(number)
        name, unit, *values = self._split(line, value_count, len(text) >= self._column_ends[-1])
        if not name:
            if unit or self._rows == 1 or not result.cells:
                raise UnreadableRow("names no metric")
            result.cells[-1] = _continued(result.cells[-1], values[-1], self._value_width())
            return
        if not unit and not any(values) and self._name_was_wrapped(result):
            result.labels[-1] = result.labels[-1]._replace(name=result.labels[-1].name + name)
            return
        label = Label(name, ncu_unit(unit), self._section)
        if self._rows == 1 and result.labels[:1] == [label]:
            self._result = None  # The next launch begins, and its heading is lost.
            self._run.skipped_lines.extend(number, text, _NO_KERNEL)
            return
        result.labels.append(label)
        result.cells.append(values[-1])
        if result.invocations is not None:
            result.ranges.append((values[0], values[1]))

    def _value_width(self) -> int:
        return self._column_ends[-1] - self._column_ends[-2] - 1

    def _name_was_wrapped(self, result: KernelResult) -> bool:
        name_width = self._column_ends[0] - self._indent
        last = result.labels[-1].name if result.labels else ""
        return self._rows > 1 and "__" in last and len(last) % name_width == 0

    def _split(self, line: str, value_count: int, is_padded: bool) -> list[str]:
        ends = self._column_ends[:-1]
        is_aligned = all(line[end : end + 1] in ("", " ") for end in ends)
        # A row without a value keeps its trailing spaces, unless an editor took them.
        has_one_cell = " " not in line.strip() or (is_padded and len(line) <= ends[0])
        if is_aligned and (len(line) > ends[-1] or has_one_cell):
            return [line[start:end].strip() for start, end in zip([0, *ends], [*ends, len(line)])]
        # Pasted where runs of spaces collapse, or a name overflows its column.
        words = _WORD.findall(line)
        name, values = words[:-value_count], words[-value_count:]
        if not name or not (re.search(r"\d|n/a|nan|[a-z][A-Z]", values[0]) or "__" in name[0]):
            raise UnreadableRow("has no readable value")
        unit = name.pop() if len(name) > 1 and _UNIT_WORD.fullmatch(name[-1]) else ""
        return [" ".join(name), unit, *values]

    def _take_listed(self, number: int, line: str) -> None:
        catalog = self._run.reading.catalog
        description_at = self._catalog_titles.index("Metric Description")
        if row := _CATALOG_ROW.match(line):
            rest, unit = row[3] or "", ""
            if row[2] and "Metric Unit" in self._catalog_titles:
                # The unit may be empty, so its place is counted from the type's.
                width = description_at - self._catalog_titles.find("Metric Type") - len(row[2])
                unit, rest = rest[:width].strip(), rest[width:]
            self._run.list_metric(row[1], unit, rest.strip())
            self._run.skipped_lines.row_follows(number)
        elif catalog and line[:description_at].isspace():
            description = f"{catalog[-1].description} {line.strip()}"[:_MAX_WRAPPED_CHARS]
            catalog[-1] = catalog[-1]._replace(description=description)
        elif not _ONE_RULE.match(line):
            self._run.skipped_lines.add(number, line, NO_ROW, is_sure=False)


def _indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def _extent(pattern: re.Pattern[str], heading: str) -> str:
    found = pattern.search(heading)
    return extent_in(found[1] or found[2]) if found else ""


def _continued(cell: str, more: str, width: int) -> str:
    """Join a wrapped value to its next piece.

    Long values wrap: words and lists at a space, numbers anywhere.
    """
    if len(cell) > _MAX_WRAPPED_CHARS:
        raise UnreadableRow("goes on with a value that is too long to keep")
    if " (" in cell:
        return cell  # Of a list with a total, only the total is needed.
    is_number = re.fullmatch(r"[\d.,]+", cell + more) and not cell.endswith(",")
    if is_number and len(cell) % width:
        raise UnreadableRow("names no metric")
    return cell + more if is_number else f"{cell} {more}".strip()
