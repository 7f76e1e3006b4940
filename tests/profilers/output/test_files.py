"""Logs as people save and paste them, and files that are no logs."""

import csv
import io
import re

import pytest

from sweeper.errors import InputError
from sweeper.profilers import log_files
from tests.profilers import samples
from tests.profilers.output.reading import results, runs_in

GPU_CSV = [name for name in samples.CSV_LOGS if not name.startswith("PERF")]
GPU_TEXT = [name for name in samples.TEXT_LOGS if not name.startswith("PERF")]


def through_a_spreadsheet(log, delimiter, decimal_comma=False, **style):
    rows = [["Results of Monday"], [], *csv.reader(log.splitlines())]
    if decimal_comma:
        swap = str.maketrans(".,", ",.")
        is_number = re.compile(r"[\d.,]+%?").fullmatch
        rows = [[it.translate(swap) if is_number(it) else it for it in row] for row in rows]
    width = max(map(len, rows))
    saved = io.StringIO()
    padded = (row + [""] * (width - len(row)) for row in rows)
    csv.writer(saved, delimiter=delimiter, **style).writerows(padded)
    return saved.getvalue()


@pytest.mark.parametrize("name", samples.LOGS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_saved_on_windows(name, encoding):
    log = samples.LOGS[name]
    saved = f"Caf\u00e9\n{log}".replace("\n", "\r\n").encode(encoding)
    assert results(runs_in(saved)) == results(runs_in(log))


@pytest.mark.parametrize("name", GPU_CSV)
@pytest.mark.parametrize(
    "style",
    [
        {"delimiter": ","},
        {"delimiter": "\t"},
        {"delimiter": ";", "decimal_comma": True},
        {"delimiter": ",", "decimal_comma": True, "quoting": csv.QUOTE_ALL},
    ],
    ids=str,
)
def test_saved_by_a_spreadsheet(name, style):
    log = samples.LOGS[name]
    assert results(runs_in(through_a_spreadsheet(log, **style))) == results(runs_in(log))


PASTES = {
    "indented": lambda number, line: f"    {line}",
    "comment": lambda number, line: f" * {line}".rstrip(),
    "quoted": lambda number, line: f"> {line}",
    "time stamps": lambda number, line: f"2026-01-05T10:00:{number}Z {line}",
    "no-break spaces": lambda number, line: line.replace(" ", "\u00a0"),
    "squeezed": lambda number, line: " ".join(line.split()),
    "coloured": lambda number, line: f"\x1b[32m{line}\x1b[0m",
    "double spaced": lambda number, line: f"{line}\n",
}


@pytest.mark.parametrize("name", GPU_TEXT + GPU_CSV)
@pytest.mark.parametrize("paste", PASTES)
def test_pasted(name, paste):
    log = samples.LOGS[name]
    lines = (PASTES[paste](*line) + "\n" for line in enumerate(log.splitlines()))
    assert results(runs_in("".join(lines))) == results(runs_in(log))


def test_one_file_can_hold_several_profilers():
    log = samples.NVPROF_METRICS_TEXT + samples.NCU_TEXT + samples.PERF_TEXT
    found = [(run.profiler, len(run.values)) for run in runs_in(log)]
    assert found == [("nvprof", 4), ("ncu", 3), ("perf", 3)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"name,age\nAda,36\n", "is not a log"),
        (b"make: Killed\n", "is not a log"),
        (b"==7== Memcheck, a memory error detector\n", "is not a log"),
        (bytes(range(256)) * 4, "is not a log"),
        (b"Start,Duration,Name\nMonday,long,Ada\n", "holds no result that can be read. Line 2"),
    ],
)
def test_other_files_are_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        runs_in(content)


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path, tmp_path / "gone"):
        with pytest.raises(InputError, match="Cannot read"):
            log_files.read_log(path)


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as sparse:
        sparse.truncate(log_files.MAX_IMPORT_MB * 2**20 + 1)
    with pytest.raises(InputError, match="over the limit of 1,024 MB"):
        log_files.read_log(tmp_path / "huge")


def test_a_line_over_the_limit_is_refused():
    with pytest.raises(InputError, match=r"Line 2 of .* is over 8,000,000 characters"):
        runs_in("first\n" + "x" * (log_files.MAX_LINE_CHARS + 1) + "\n")


def test_what_only_a_late_line_shows_holds_for_the_whole_file():
    """The file is looked through in blocks, for its encoding, its profiler and its margin."""
    chatter = "Loading the model.\n" * 10_000
    log = "".join(f"> {line}\n" for line in samples.NVPROF_METRICS_CSV.splitlines())
    (reading,) = runs_in((chatter + log.replace("blur", "caf\u00e9")).encode("cp1252"))
    assert [value.kernel for value in reading.values[:1]] == ["caf\u00e9(int, int)"]

    with pytest.raises(InputError, match="Line 10001 of"):
        runs_in(chatter + "x" * (log_files.MAX_LINE_CHARS + 1))
