"""ncu's command line, refused where and as the real one refuses it."""

from __future__ import annotations

import re

_VALUED = """app-replay-buffer app-replay-match app-replay-mode apply-rules cache-control
    check-exit-code chips clock-control devices export filter-mode hostname import import-source
    injection-path-32 injection-path-64 kernel-id kernel-name kernel-name-base kill launch-count
    launch-skip launch-skip-before-match log-file max-connections metrics mode nvtx-exclude
    nvtx-include page port print-kernel-base print-metric-instances print-nvtx-rename print-source
    print-summary print-units profile-from-start query-metrics-mode range-replay-options
    replay-mode resolve-source-file rule section section-folder section-folder-recursive set
    target-processes target-processes-filter"""
_SWITCHES = """call-stack csv disable-profiler-start-stop force-overwrite help list-chips
    list-metrics list-rules list-sections list-sets null-stdin nvtx open-in-ui print-fp
    print-rule-details query-metrics quiet section-folder-restore support-32bit version"""
# What the binaries of 2023 and 2025 add. Those of other years are taken for the next older.
_ADDED_VALUED = {
    2023: """config-file config-file-path graph-profiling print-details print-metric-name
        range-filter source-folders""",
    2025: """call-stack-type import-sass native-exclude native-include nvtx-push-pop-scope
        pipeline-boost-state preload-library python-exclude python-include
        query-metrics-collection rename-kernels""",
}
_ADDED_SWITCHES = {2025: "disable-extra-suffixes forward-signals print-metric-attribution verbose"}
_LETTERS = {
    "h": "help", "v": "version", "p": "port", "k": "kernel-name", "c": "launch-count",
    "s": "launch-skip", "o": "export", "f": "force-overwrite", "i": "import",
}  # fmt: skip
_REPEATABLE = re.compile("section.*|rule|.*-(in|ex)clude|preload-library")
_YES, _NO = ("1", "on", "yes", "true"), ("0", "off", "no", "false")
_BASES = ("function", "demangled", "mangled")
_CHOICES = {
    "replay-mode": ("kernel", "application", "range", "app-range"),
    "target-processes": ("application-only", "all"),
    "cache-control": ("all", "none"),
    "clock-control": ("base", "none", "reset"),
    "filter-mode": ("global", "per-gpu", "per-launch-config"),
    "page": ("details", "raw", "source", "session"),
    "print-units": ("auto", "base"),
    "print-summary": ("none", "per-gpu", "per-kernel", "per-nvtx"),
    "query-metrics-mode": ("base", "suffix", "all"),
    **dict.fromkeys(("kernel-name-base", "print-kernel-base"), _BASES),
    **dict.fromkeys(("config-file", "profile-from-start", "kill", "check-exit-code"), _YES + _NO),
}
_COUNTS = ("launch-count", "launch-skip", "launch-skip-before-match")


class BadOption(Exception):
    """The parser's complaint, which ncu 2022 prints otherwise than its other errors."""


class NcuError(Exception):
    """Any other error that ends ncu before the workload starts."""


class Options:
    def __init__(self, words: list[str], version: str) -> None:
        self.release = tuple(map(int, version.split(".")))
        self.year = self.release[0]
        self._valued = self._known(_VALUED, _ADDED_VALUED)
        self.names = sorted(self._valued + self._known(_SWITCHES, _ADDED_SWITCHES))
        self._given: dict[str, list[str]] = {}
        self.workload = list(words)
        while self.workload and self.workload[0].startswith(("-", "@")):
            word = self.workload.pop(0)
            if word == "--" and self.year >= 2025:
                break
            if word.startswith("@"):
                self.workload[:0] = _response_file(word[1:])
            else:
                self._take(word)

    def __contains__(self, name: str) -> bool:
        return name in self._given

    def get(self, name: str, default: str = "") -> str:
        return self._given.get(name, [default])[0]

    def each(self, name: str) -> list[str]:
        return self._given.get(name, [])

    def is_off(self, name: str) -> bool:
        return self.get(name) in _NO

    @property
    def follows_children(self) -> bool:
        default = "all" if self.release >= (2023, 3) else "application-only"
        return self.get("target-processes", default) == "all"

    def _known(self, always: str, added: dict[int, str]) -> list[str]:
        lists = [always, *(names for year, names in added.items() if year <= self.year)]
        return " ".join(lists).split()

    def _take(self, word: str) -> None:
        name, value = self._split(word)
        if name in self._valued and value is None:
            if not self.workload:
                raise BadOption(f"the required argument for option '--{name}' is missing")
            value = self.workload.pop(0)
        if name in self._given and not _REPEATABLE.fullmatch(name):
            raise BadOption(f"option '--{name}' cannot be specified more than once")
        value = value or ""
        is_too_new = value in ("app-range", "per-launch-config") and self.year < 2023
        if name in _CHOICES and (value not in _CHOICES[name] or is_too_new):
            raise BadOption(f"the argument for option '--{name}' is invalid")
        if name in _COUNTS and not value.isdecimal():
            raise BadOption(f"the argument ('{value}') for option '--{name}' is invalid")
        self._given.setdefault(name, []).append(value)

    def _split(self, word: str) -> tuple[str, str | None]:
        """The option's whole name, which may be abbreviated, and a value that is joined to it."""
        if word[1:2] in _LETTERS:
            return _LETTERS[word[1]], word[2:] or None
        start, equals, value = word[2:].partition("=")
        fitting = [name for name in self.names if f"--{name}".startswith(word[:2] + start)]
        if start in fitting:
            fitting = [start]
        if not fitting:
            raise BadOption(f"unrecognised option '{word}'")
        if len(fitting) > 1:
            raise BadOption("option is ambiguous and matches " + ", ".join(map(repr, fitting)))
        return fitting[0], value if equals else None


def compiled(pattern: str, option: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise NcuError(f"Invalid regex provided to --{option} option. {error}") from None


def _response_file(path: str) -> list[str]:
    try:
        with open(path, encoding="utf-8") as file:
            return file.read().split()
    except OSError:
        raise BadOption(f"Failed to open response file '{path}'.") from None
