"""Memory does not grow with a log's rows, and no command parses a log more often than it must."""

import subprocess
import sys
import tempfile
import tracemalloc
from collections import Counter
from pathlib import Path

import pytest

from sweeper.large_tables import spool
from sweeper.profilers import log_files
from sweeper.results import logs
from sweeper.runner.judge import Judge
from tests.benchmarks.large_sweeps import prepare
from tests.benchmarks.log_shapes import NCU_METRICS, SHAPES, ncu_long, nvprof_launches, write_log
from tests.in_process import sweeper, table
from tests.profilers import samples
from tests.results.ncu_sweeps import raw_log
from tests.small_buffers import shrink_buffers, shrink_the_report

FEW, MANY = 900, 4500
MOST_BYTES_A_ROW = 70  # A row that stays in memory takes 150 or more.


def bytes_a_row(monkeypatch, command_for):
    """`command_for(folder, rows)` makes the input, and gives sweeper's arguments."""
    shrink_buffers(monkeypatch)
    shrink_the_report(monkeypatch)
    monkeypatch.setattr("sweeper.results.cells._MOST_REMEMBERED", 100)
    monkeypatch.setattr("sweeper.results.importer._MOST_COMPARED", 100)
    # Now and then Python moves its table of interned strings, which would count as megabytes.
    for module in ("sweeper.profilers.nvprof.tables", "sweeper.large_tables.spool"):
        monkeypatch.setattr(f"{module}.intern", str)
    found = growth(command_for)
    # What is allocated only once in a process is gone from a second measure. Held rows are not.
    return found if found < MOST_BYTES_A_ROW else growth(command_for)


def growth(command_for):
    peaks = {}
    for rows in (60, FEW, MANY):  # The first loads the modules and the templates.
        folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
        arguments = command_for(folder, rows)
        if rows >= FEW and arguments[0] != "run":  # A sweep is measured from its judge on.
            tracemalloc.start()
        try:
            sweeper(*arguments)
            peaks[rows] = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert peaks[FEW] > 0
    return (peaks[MANY] - peaks[FEW]) / (MANY - FEW)


def importing(shape):
    def command_for(folder, rows):
        return ["import", write_log(folder / "log", shape(rows)), "--out", folder / "sweep"]

    return command_for


def sorted_by_metric(rows):
    banner, header, *body = ncu_long(rows)
    return iter([banner, header, *sorted(body, key=lambda row: row.split('","')[3])])


def of_several_shapes(rows):
    launches = [("k", 1 + n % 7, 1, dict.fromkeys(NCU_METRICS, n)) for n in range(rows // 30)]
    return iter(raw_log(*launches).splitlines(keepends=True))


def unreadable(rows):
    for number, line in enumerate(nvprof_launches(rows)):
        yield line.replace("\n", "x\n") if number > 2 else line


@pytest.fixture
def measured_from_the_judge_on(monkeypatch):
    """The link holds a piece of a file at a time, and these logs are smaller than one piece."""
    judge = Judge.__init__

    def measuring(self, profiler, attempt, *arguments):
        if not attempt.purpose.is_control:
            tracemalloc.start()
        judge(self, profiler, attempt, *arguments)

    monkeypatch.setattr(Judge, "__init__", measuring)


@pytest.mark.usefixtures("measured_from_the_judge_on")
@pytest.mark.parametrize("shape", SHAPES)
def test_a_sweep_holds_no_rows(monkeypatch, shape):
    def command_for(folder, rows):
        return prepare(folder, shape, rows)

    assert bytes_a_row(monkeypatch, command_for) < MOST_BYTES_A_ROW


@pytest.mark.parametrize(
    "shape", [nvprof_launches, sorted_by_metric, of_several_shapes, unreadable]
)
def test_an_import_holds_no_rows(monkeypatch, shape):
    assert bytes_a_row(monkeypatch, importing(shape)) < MOST_BYTES_A_ROW


@pytest.mark.parametrize(
    ("shape", "command", "options"),
    [
        ("nvprof_trace", "report", []),
        ("nvprof_trace", "export", ["--format", "timeline", "-o", "out"]),
        ("nvprof_launches", "export", ["--format", "wide", "-o", "out"]),
    ],
)
def test_what_is_made_from_a_sweep_holds_no_rows(monkeypatch, shape, command, options):
    def command_for(folder, rows):
        sweeper(*importing(SHAPES[shape])(folder, rows))
        return [command, folder / "sweep", *options]

    assert bytes_a_row(monkeypatch, command_for) < MOST_BYTES_A_ROW


@pytest.mark.usefixtures("measured_from_the_judge_on")
def test_the_judge_holds_none_of_the_workloads_output(monkeypatch):
    def command_for(folder, rows):
        (folder / "output").write_text(f"{'Step done. ' * 20}\n" * rows)
        return prepare(folder, "nvprof_launches", 10)

    assert bytes_a_row(monkeypatch, command_for) < MOST_BYTES_A_ROW


def test_the_measure_notices_rows_that_are_held(monkeypatch):
    monkeypatch.setattr(spool, "CHUNK_ROWS", 10**6)
    monkeypatch.setattr(spool.Spool, "flush", lambda self: None)
    assert growth(importing(nvprof_launches)) > 2 * MOST_BYTES_A_ROW


@pytest.mark.parametrize("shape", SHAPES)
def test_outputs_do_not_depend_on_what_fits_in_memory(monkeypatch, shape):
    def outputs():
        sweeper("report", "sweep")
        sweeper("export", "sweep", "-f", "timeline" if "trace" in shape else "wide", "-o", "out")
        return [
            Path(name).read_bytes() for name in ("sweep/dataset.csv", "sweep/report.html", "out")
        ]

    sweeper(*importing(SHAPES[shape])(Path(), 600))
    usual = outputs()
    shrink_buffers(monkeypatch, chunk_rows=7, sorted_at_once=23)

    assert outputs() == usual


def test_a_page_that_was_sorted_by_metric_gives_the_same_dataset(monkeypatch):
    shrink_buffers(monkeypatch, chunk_rows=7, sorted_at_once=23)
    datasets = []
    for shape in (ncu_long, sorted_by_metric):
        folder = Path(shape.__name__)
        folder.mkdir()
        sweeper(*importing(shape)(folder, 300))
        datasets.append(table(folder / "sweep/dataset.csv", "kernel", "launch", "metric", "value"))

    assert sorted(datasets[0]) == sorted(datasets[1]) != []


@pytest.fixture
def parses(monkeypatch):
    """By attempt and file name, how often a parser has been given a log."""
    counts = Counter()

    def count(owner, name, path_of):
        original = getattr(owner, name)

        def counted(argument):
            counts[path_of(argument).parts[-2:]] += 1
            return original(argument)

        monkeypatch.setattr(owner, name, counted)

    count(logs, "log_lines", lambda path: path)
    count(log_files._LogText, "lines", lambda text: text._path)
    return counts


@pytest.mark.parametrize("options", [[], ["--child-processes", "--per-launch"]])
def test_a_run_parses_each_log_twice_and_a_report_once(user, parses, options):
    metrics = ["ipc", "l2_read_transactions", "gld_transactions"]
    sweeper(*user.simulated(metrics=metrics), *options)

    assert {each.purpose for each in user.history.attempts} >= {"timing", "trace", "collect"}
    assert len(parses) == len(list(user.out.glob("attempts/*/profiler*.log")))
    assert max(parses.values()) == 2

    parses.clear()
    assert "Memory traffic" in sweeper("report", user.out).out
    assert set(parses.values()) == {1}


def test_an_import_parses_each_log_at_most_twice(parses):
    """A log that has the words of two profilers goes to both."""
    for name, log in samples.LOGS.items():
        Path(name).write_text(log)
    sweeper("import", *samples.LOGS, "--out", "sweep")

    assert len(parses) == len(samples.LOGS)
    assert max(parses.values()) <= 2


def test_the_run_command_starts_without_what_only_pages_need():
    code = "import sys, sweeper.cli.main, sweeper.cli.commands.run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert "sweeper.runner.run" in loaded
    assert not {"jinja2", "pandas", "pyarrow", "markdown_it"} & set(loaded)
