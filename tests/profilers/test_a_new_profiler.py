"""A profiler is one class and its entry in the registry. Nothing else has to know of it."""

import ast
import os
from pathlib import Path

import pytest

import sweeper as package
from sweeper.profilers.registry import PROFILERS
from tests.in_process import sweeper, table
from tests.profilers.toy import PROGRAM, Toy

VALUES = [("toyprof", "spin_kernel", "ticks", "5"), ("toyprof", "spin_kernel", "wobbles", "7")]


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    (tmp_path / "toyprof").write_text(PROGRAM)
    (tmp_path / "toyprof").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setitem(PROFILERS, Toy.name, Toy)


def values_in(directory):
    return table(Path(directory, "dataset.csv"), "profiler", "kernel", "metric", "value")


def report_of(directory):
    Path(directory, "report.html").unlink()
    sweeper("report", directory)
    return Path(directory, "report.html").read_text(encoding="utf-8")


def test_it_sweeps_and_its_failure_reaches_the_report_the_matrix_and_a_bundle():
    sweeper("run", "--profiler", "toyprof", "--watchdog", "off", "--out", "swept", "--", "true")

    assert values_in("swept") == VALUES
    verdicts = dict(table(Path("swept/verdicts.csv"), "metric", "verdict"))
    assert verdicts == {"ticks": "ok", "wobbles": "ok", "crashes": "error"}
    assert all(text in report_of("swept") for text in ("toyprof 1.2", "spin_kernel", "crashes"))
    assert ",toyprof,crashes,error," in sweeper("matrix", "swept", "--format", "csv").out

    sweeper("repro", "swept", "--metric", "crashes", "-o", "bug")
    replayed = sweeper(
        "replay", "bug", "--yes", "--retries", "0", "--watchdog", "off", "--", "true"
    )
    assert "reproduced 1 of 1" in replayed.out


def test_its_log_is_imported_and_reported():
    Path("old.log").write_text("toy spin_kernel ticks 5\ntoy spin_kernel wobbles 7\n")

    assert "toyprof, 1 run, 2 values" in sweeper("import", "old.log", "--out", "old").out

    assert values_in("old") == VALUES
    assert "spin_kernel" in report_of("old")


def test_no_other_package_tests_for_a_profilers_name():
    """data/ records which profiler listed a catalog, and a simulated board has a stand-in."""
    root = Path(package.__file__).parent
    allowed = {root / "profilers", root / "data", root / "boards/simulated"}
    naming = {
        str(path.relative_to(root))
        for path in root.rglob("*.py")
        if allowed.isdisjoint(path.parents)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and node.value in PROFILERS
    }
    assert not naming
