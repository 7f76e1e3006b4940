"""One line of `perf stat`, as CSV, JSON or text."""

from __future__ import annotations

import re
from typing import NamedTuple

from sweeper.profilers.output.cells import split_cells
from sweeper.profilers.output.lines import LineEnd, UnreadableRow

NOT_SUPPORTED, NOT_COUNTED = "<not supported>", "<not counted>"
FOOTERS = ("time elapsed", "user", "sys")

_MAX_CHARS = 2000
_ABSENT = f"{NOT_SUPPORTED}|{NOT_COUNTED}"
_EVENT = r"[\w-]+/[^/\s]*/\w*|[A-Za-z_][\w.:=@-]*"
# A socket, die, cluster, cache, core or memory node. The number of its CPUs follows.
_GROUP = r"S\d+(?:-[A-Z]+\d+)*|N\d+"
_CGROUP = r"[A-Za-z/][\w/.@-]*"
_BY = r"[;,\t|]"
# [time;][place;]count;unit;event;[cgroup;][variance;]time on the counter;its share of the run
_CSV_ROW = re.compile(
    rf"\s*(?:(?:(?P<time>\d+\.\d+)|summary){_BY})?"
    rf"(?:(?:(?P<group>{_GROUP}){_BY}\d+|(?P<place>CPU\d+|[^;,\t|]{{1,64}}-\d+)){_BY})?"
    rf"(?P<count>(?!\d+\.\d{{9}})\d+(?:[.,]\d+)??|{_ABSENT})(?P<by>{_BY})(?P<unit>[A-Za-z]*)(?P=by)"
    rf"(?P<event>{_EVENT})(?: \[(?P<pmu>\w+)\])?(?P=by)(?:(?P<cgroup>{_CGROUP}|)(?P=by))?"
    r"(?:[\d.,]+%(?P=by))?\d+(?P=by)"
    r"(?P<share>\d+(?:(?P<mark>\.|,(?=\d\d(?![\d.])))\d+)?)"
)
_CSV_ROW_START = re.compile(rf"(?:[\d.]+|{_ABSENT})({_BY})(?:msec|ns|)\1")
_CSV_ROW_END = re.compile(rf"[A-Za-z/]({_BY})(?:[\d.,]+%\1)?\d+\1\d+[.,]\d\d(?:\1|$)")
_QUOTE_AT_A_CELL = re.compile(rf'"\s*({_BY})|({_BY})\s*"')
_SPACES_BEFORE_A_CELL = re.compile(rf"(?<={_BY}) +")
_JSON_PAIR = re.compile(r'"([\w-]+)"\s*:\s*(?:"([^"]*)"|([\d.]+(?:,\d+)?(?:[eE][-+]?\d+)?))')
_JSON_KEY = re.compile('"(?:counter-value|event-runtime|pcnt-running)"')
_JSON_PLACES = ("core", "cache", "cluster", "die", "socket", "node", "thread")
_TIME_UNITS = ("msec", "ns", "seconds")
_SPACERS = "' \u2019\u2009\u202f\u066c"  # Between groups of digits.
_TEXT_ROW = re.compile(
    r"\s*(?:(?P<time>\d+\.\d{9})\s+(?!seconds|\+-))?"
    rf"(?:(?:(?P<group>{_GROUP})\s+\d+|(?P<place>CPU\d+|\S.{{0,63}}?-\d+))\s+)?"
    rf"(?P<count>\d(?:[.,{_SPACERS}]?\d)*|{_ABSENT})(?: \+- [\d.,]+)?"
    # Only its distance tells an unknown unit from an event that a cgroup follows.
    rf"(?:(?:\s+(?=(?:{'|'.join(_TIME_UNITS)})\s)|\s)(?P<unit>[A-Za-z]+))?(?P<gap>\s+)"
    rf"(?P<event>time elapsed|{_EVENT})(?: \[(?P<pmu>\w+)\])?(?P<msec> \(msec\))?"
    rf"(?:\s\s+(?P<cgroup>{_CGROUP}))?\s*(?P<rest>[#(\[].*)?$"
)
_DERIVED_FIGURE = re.compile(
    rf"\s*(?:\d+\.\d{{9}}\s+)?(?:(?:(?:{_GROUP})\s+\d+|CPU\d+|\S+-\d+)\s+)?#"
    rf'|(?:[\w. -]*{_BY}){{1,4}}?{_BY}{{3}}|.*"metric-value"'
)
_TEXT_SHARE = re.compile(r"[(\[]\s*(\d+[.,]\d+)%[)\]]\s*$")
_WHOLE_NUMBER = re.compile(r"\d{1,4}(?:[.,]\d{2,4})*[.,]\d{3,4}")
_SPACER = re.compile(rf"[{_SPACERS}](?=\d)")
_TIME_STAMP = re.compile(r"\d+\.\d{9}")
_CLOCK = re.compile(r"(?:task|cpu)-clock(?::\w+)?")


class CountRow(NamedTuple):
    line_number: int
    time: str  # The end of its interval, with `perf stat -I`.
    place: str  # A CPU, a group of them, a thread or a cgroup. Empty for the whole run.
    event: str
    text: str
    unit: str
    share: float  # For how much of the run it had a counter, in percent.
    decimal_mark: str = ""  # Where the row shows it.

    @property
    def is_footer(self) -> bool:
        return self.unit == "seconds" and self.event in FOOTERS


def csv_count(number: int, text: str, ending: LineEnd) -> CountRow | None:
    line = _plain(text[:_MAX_CHARS])
    row = _CSV_ROW.match(line)
    if not row:
        return None
    if ending is not LineEnd.WHOLE and line[row.end() :] in ("", ".", ",") and _is_cut(row):
        raise UnreadableRow("may be cut short")
    return _count(number, row.groupdict(""))


def json_count(number: int, text: str) -> CountRow | None:
    """Read a row of `perf stat -j`. In some locales it has commas that no JSON reader takes."""
    if not _JSON_KEY.search(text):
        return None
    pairs = {key: word or figure for key, word, figure in _JSON_PAIR.findall(text[:_MAX_CHARS])}
    is_whole = text.rstrip(", ").endswith("}") and text.count("{") == 1 and "unit" in pairs
    if not (is_whole and pairs.get("counter-value") and pairs.get("event")):
        raise UnreadableRow("is not a whole row of counts")
    places = (pairs[key] for key in _JSON_PLACES if key in pairs)
    parts = {
        **pairs,
        "time": pairs.get("interval", ""),
        "place": f"CPU{pairs['cpu']}" if "cpu" in pairs else next(places, ""),
        "count": pairs["counter-value"].replace(",", "."),
        "share": pairs.get("pcnt-running", ""),
        "mark": ".",
    }
    return _count(number, parts)


class TextRow(NamedTuple):
    counted: CountRow
    is_aligned: bool  # It has perf's columns, as "3 apples" has not.
    is_unmistakable: bool  # No workload would print it.


def text_row(number: int, text: str) -> TextRow | None:
    row = _TEXT_ROW.match(text[:_MAX_CHARS])
    if not row:
        return None
    parts = row.groupdict("")
    if row["msec"]:
        parts["unit"] = "msec"
    parts["count"] = _SPACER.sub("", parts["count"])
    count = _count(number, parts)._replace(share=share_in(text))
    is_time = count.unit == "seconds" or _TIME_STAMP.fullmatch(count.text)
    if count.event in _TIME_UNITS or (is_time and not count.is_footer):
        return None
    if count.unit in ("", "ns") and _WHOLE_NUMBER.fullmatch(count.text):
        count = count._replace(text=re.sub(r"\D", "", count.text))
    is_absent = count.text in (NOT_SUPPORTED, NOT_COUNTED)
    is_unmistakable = is_absent or count.event == "time elapsed" or parts["rest"].startswith("# ")
    is_aligned = len(row["gap"]) > 1 or count.unit in ("msec", "seconds")
    return TextRow(count, is_aligned, is_unmistakable and (is_aligned or is_absent))


def may_have_lost_its_end(row: TextRow, text: str) -> bool:
    """Whether the event's name is the last thing on the line."""
    return not row.counted.is_footer and text.rstrip().endswith(row.counted.event)


def share_in(text: str) -> float:
    found = _TEXT_SHARE.search(text[-40:])
    return _percentage(found[1] if found else "")


def is_derived_figure(text: str) -> bool:
    """Whether a line is a comment, or only one more figure that perf worked out from a count."""
    return _DERIVED_FIGURE.match(_plain(text[:_MAX_CHARS])) is not None


def is_part_of_a_csv_row(text: str, *, is_due: bool) -> bool:
    """Whether a line has a row's end, or where a row is due its beginning."""
    line = _plain(text[:_MAX_CHARS])
    return bool((is_due and _CSV_ROW_START.match(line)) or _CSV_ROW_END.search(line))


def _is_cut(row: re.Match[str]) -> bool:
    """Whether a row's last cell, the share, lacks its two decimals.

    A spreadsheet may shorten 100.
    """
    return not re.fullmatch(r"100.*|\d+[.,]\d\d", row["share"])


def _plain(line: str) -> str:
    """Drop the quotes that a spreadsheet puts around cells, and the spaces before them."""
    line = _SPACES_BEFORE_A_CELL.sub("", line)
    quote = _QUOTE_AT_A_CELL.search(line) if '"' in line and "{" not in line else None
    try:
        return ";".join(split_cells(line, quote[1] or quote[2])) if quote else line
    except UnreadableRow:
        return line


def _count(number: int, parts: dict[str, str]) -> CountRow:
    event, unit = parts["event"], parts["unit"]
    if _CLOCK.fullmatch(event):
        unit = unit or "msec"  # perf up to 4.15 leaves it out.
    if pmu := parts.get("pmu"):
        name, _, modifiers = event.partition(":")
        event = f"{pmu}/{name}/{modifiers}"
    place = " ".join(filter(None, map(parts.get, ("group", "place", "cgroup"))))
    share, mark = _percentage(parts.get("share", "")), parts.get("mark", "")
    return CountRow(number, parts["time"], place, event, parts["count"], unit, share, mark)


def _percentage(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return 100.0
