import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from sweeper.journal.journal import Journal
from tests.in_process import sweeper, table
from tests.sweeps import add_attempt, make_sweep, metric_log

BIG = 2**63 + 1
TRACE = """\
==1== Profiling result:
"Start","Duration","Device","Context","Stream","Name","Correlation_ID"
ns,ns,,,,,
0,1000,,,,"cudaLaunchKernel",5
2000,4000,"X (0)","1","7","k()",5
"""


@pytest.fixture
def sweep(tmp_path):
    return tmp_path / "sweep"


def exported(sweep, form):
    path = sweep.parent / "new" / f"out.{form}"
    return path, sweeper("export", sweep, "--format", form, "-o", path).err


def test_wide_is_an_outer_join(sweep):
    make_sweep(sweep, values={"a": {"k()": 0, "=rare()": BIG}, "b": {"k()": 2.5}})
    path, said = exported(sweep, "wide")
    assert table(path, "board", "kernel", "a", "b") == [
        ("tx2", "k()", "0", "2.5"),
        ("tx2", "'=rare()", str(BIG), ""),
    ]
    assert [cell.partition(":")[2] for (cell,) in table(path, "attempts")] == ["1,2", "1"]
    assert "workload varies between runs" in said


def test_wide_keeps_repeats_and_what_was_measured_together(sweep):
    make_sweep(sweep, {"a": "ok", "b": "pending"}, values={"a": 1}, kernels=["k()"])
    with Journal(sweep) as journal:
        add_attempt(journal, ["a", "b"], "ok", metric_log({"a": {"k()": 2}, "b": {"k()": 3}}))
        add_attempt(journal, ["b"], "ok", metric_log({"b": {"k()": 4}}))
    rows = table(exported(sweep, "wide")[0], "repeat", "a", "b")
    assert rows == [("1", "1", ""), ("2", "2", "3"), ("3", "", "4")]


def test_wide_mixes_neither_boards_nor_units(sweep):
    make_sweep(sweep / "a", values={"m": "5%", "kernel": 1, "gld_efficiency": "400%"})
    make_sweep(sweep / "b", values={"m": "2B/s"}, board="nano")
    assert table(exported(sweep, "wide")[0], "board", "m [%]", "m [B/s]", "kernel []", "flags") == [
        ("tx2", "5", "", "1", "gld_efficiency:over_100_percent"),
        ("nano", "", "2", "", ""),
    ]


def test_json(sweep):
    make_sweep(sweep, {"a": "ok", "b": "freeze"}, values={"a": BIG}, kernels=["=k()"])
    document = json.loads(exported(sweep, "json")[0].read_text())
    assert [(row["kernel"], row["value"]) for row in document["dataset"]] == [("=k()", BIG)]
    assert [row["verdict"] for row in document["verdicts"]] == ["ok", "freeze"]
    assert document["sweeps"][0]["jetpack"] == "4.6.1"
    assert document["warnings"] == document["timings"] == []


def test_junit(sweep):
    failing = {"b": "freeze", "c": "timeout", "d": "no_value", "e": ["error", "ok"]}
    outcomes = {"a": "ok", **failing, "f": "unavailable", "g": "pending"}
    make_sweep(sweep, outcomes, workload="./app <&>]]>\x1b\udcff")
    root = ElementTree.parse(exported(sweep, "junit")[0]).getroot()
    assert [root.get(name) for name in ("tests", "failures", "skipped")] == ["7", "4", "2"]
    kinds = [failure.get("type") for failure in root.iter("failure")]
    assert kinds == ["freeze", "timeout", "no_value", "flaky"]
    assert root[0].get("name").endswith("./app <&>]]>\ufffd\ufffd")


def test_junit_does_not_pass_a_broken_set_up(sweep):
    make_sweep(sweep, {"a": "pending"}, state="failed")
    assert ElementTree.parse(exported(sweep, "junit")[0]).getroot().get("errors") == "1"


def test_junit_does_not_pass_an_imported_error(sweep, tmp_path):
    (tmp_path / "log").write_text("======== Error: CUDA profiling error.\n")
    sweeper("import", tmp_path / "log", "--out", sweep)
    (error,) = ElementTree.parse(exported(sweep, "junit")[0]).iter("error")
    assert error.text == "CUDA profiling error."


def test_parquet(sweep):
    parquet = pytest.importorskip("pyarrow.parquet")
    make_sweep(sweep, values={"a": BIG, "b": 2.5}, workload="./\udcff")
    columns = parquet.read_table(exported(sweep, "parquet")[0]).to_pydict()
    assert columns["value"] == [float(BIG), 2.5]
    assert columns["value_text"] == [str(BIG), None]
    assert columns["attempt"] == [1, 2]


def test_parquet_names_its_extra(sweep, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    ran = sweeper("export", make_sweep(sweep), "--format", "parquet", "-o", sweep / "x", exits=2)
    assert "jetson-sweeper[parquet]" in ran.err


def test_a_timeline_is_of_one_sweep(sweep):
    make_sweep(sweep / "a", trace=TRACE)
    events = json.loads(exported(sweep, "timeline")[0].read_text())["traceEvents"]
    assert "k()" in [event["name"] for event in events]
    make_sweep(sweep / "b")
    for form in ("timeline", "native"):
        ran = sweeper("export", sweep, "--format", form, "-o", sweep / "x", exits=2)
        assert str(sweep / "b") in ran.err


@pytest.mark.parametrize(
    "name", ["journal.jsonl", "dataset.csv", "attempts/0001/profiler.log", "."]
)
def test_the_sweeps_own_files_are_safe(sweep, name):
    log = (make_sweep(sweep) / "attempts/0001/profiler.log").read_bytes()
    assert "-o" in sweeper("export", sweep, "--format", "json", "-o", sweep / name, exits=2).err
    assert (sweep / "attempts/0001/profiler.log").read_bytes() == log


def test_stdout_links_and_pipes_are_written_through(sweep, tmp_path):
    command = ["export", make_sweep(sweep), "--format", "json", "-o"]
    printed = subprocess.check_output([sys.executable, "-m", "sweeper", *command, "-"])
    assert json.loads(printed)["format"] == 1
    (tmp_path / "link").symlink_to("target")
    sweeper(*command, tmp_path / "link")
    assert (tmp_path / "target").read_bytes() == printed
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        sweeper(*command, tmp_path / "pipe")
        assert pipe.read() == printed
