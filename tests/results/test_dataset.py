import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweeper.config.options import Config
from sweeper.journal.journal import Journal
from sweeper.journal.records import State, Stop
from sweeper.profilers.readings import Value
from sweeper.results import logs
from sweeper.results.cells import csv_line, value_cell
from sweeper.results.dataset import current_tables, rows, write_tables
from sweeper.results.discovery import open_sweep
from sweeper.results.flags import value_flag
from tests.in_process import table
from tests.sweeps import add_attempt, make_sweep, metric_log


def written(directory):
    return write_tables(directory, [open_sweep(directory)])


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (2**64 - 1, "18446744073709551615"),
        (8.9728e-08, "0.000000089728"),
        (-1.5, "-1.5"),
        (None, ""),
        ("=1+1", "'=1+1"),
        ("@k", "'@k"),
    ],
)
def test_cells(value, cell):
    assert value_cell(value) == cell


@given(st.lists(st.text(st.characters(exclude_characters="\0")), min_size=2))
def test_any_text_comes_back_from_a_line(cells):
    (back,) = csv.reader(io.StringIO(csv_line(cells), newline=""))
    assert back == [value_cell(cell) for cell in cells]


def test_a_formula_cannot_start_after_a_semicolon():
    assert csv_line(["k;=1+1", 1]) == '"k;=1+1",1\n'


def test_the_file_holds_the_rows(tmp_path):
    make_sweep(tmp_path, values={"a": "2.5GB/s", "b": 2**63 + 1}, kernels=['=k<"x", 2>', "é"])
    assert written(tmp_path).values == 4
    lines = (tmp_path / "dataset.csv").read_text(encoding="utf-8").splitlines(keepends=True)
    assert lines[1:] == [csv_line(row) for row in rows(open_sweep(tmp_path))]
    assert table(tmp_path / "dataset.csv", "value")[1:3] == [("2684354560",), (str(2**63 + 1),)]


@pytest.mark.parametrize(
    ("board", "metric", "value", "unit", "flag"),
    [
        ("nano", "sysmem_read_bytes", 0, "B", "known_false_zero"),
        ("Orin Nano", "sysmem_read_bytes", 0, "B", ""),
        ("Orin Nano", "dram__bytes.sum", 0, "B", "known_false_zero"),
        ("tx2", "sysmem_read_bytes", 0, "B", ""),
        ("tx2", "gld_efficiency", 400, "%", "over_100_percent"),
        ("agx-orin", "L2 Hit Rate", 100.34, "%", "over_100_percent"),
        ("agx-orin", "L2 Hit Rate", 100, "%", ""),
    ],
)
def test_flags(board, metric, value, unit, flag):
    assert value_flag(board, Value("", "k", None, metric, value, unit, None, None, 1)) == flag


def test_a_kernel_that_one_attempt_missed_is_warned_of_at_no_extra_parse(tmp_path, monkeypatch):
    make_sweep(tmp_path, values={"a": {"k()": 1, "rare()": 2}, "b": {"k()": 3}})
    opened, log_lines = [], logs.log_lines
    monkeypatch.setattr(logs, "log_lines", lambda path: opened.append(path) or log_lines(path))
    (warning,) = written(tmp_path).warnings
    assert "workload varies between runs" in warning
    assert "rare() was seen in 1 of 2 attempts" in warning
    assert len(opened) == 2


ONE_KERNEL = metric_log({"b": {"k()": 1}})
OVERFLOW = "======== Warning: One or more events or metrics overflowed.\n"
MORE_LAUNCHES = metric_log({"b": {"k()": 1, "other()": 1}}).replace(",2,", ",5,", 1)


@pytest.mark.parametrize(
    ("outcome", "log", "warning"),
    [
        ("ok", MORE_LAUNCHES, "k() was launched 2 to 5 times"),
        ("ok", ONE_KERNEL + OVERFLOW, None),
        ("error", ONE_KERNEL, None),
    ],
)
def test_only_whole_runs_are_compared(tmp_path, outcome, log, warning):
    make_sweep(tmp_path, {"a": "ok", "b": "pending"}, kernels=["k()", "other()"])
    with Journal(tmp_path) as journal:
        add_attempt(journal, ["b"], outcome, log, delivered=["b"])
    assert [warning in each for each in written(tmp_path).warnings] == ([True] if warning else [])


def test_a_deleted_log_is_warned_of(tmp_path):
    (make_sweep(tmp_path) / "attempts/0001/profiler.log").unlink()
    assert "log is missing" in written(tmp_path).warnings[0]
    assert table(tmp_path / "verdicts.csv", "verdict") == [("pending",)]


def test_tables_are_current_until_an_attempt_or_an_edit(tmp_path):
    make_sweep(tmp_path, {"a": "ok", "b": "pending"}, state=None)
    assert current_tables(open_sweep(tmp_path)) is None
    written(tmp_path)
    with Journal(tmp_path) as journal:
        journal.append(Stop(State.STOPPED))
        assert current_tables(open_sweep(tmp_path)).values == 1
        add_attempt(journal, ["b"], "ok", ONE_KERNEL)
    assert current_tables(open_sweep(tmp_path)) is None
    written(tmp_path)
    dataset = tmp_path / "dataset.csv"
    dataset.write_text(dataset.read_text().replace("1.5", "9.5"))
    assert current_tables(open_sweep(tmp_path)) is None


def test_a_sweep_that_never_reached_its_board(tmp_path):
    Journal.create(tmp_path, Config()).close()
    tables = written(tmp_path)
    assert (tables.values, tables.warnings) == (0, [])
