import re
import subprocess
import sys
from pathlib import Path

import pytest

import sweeper
from tests.sweeps import make_sweep

BIG = 2**53 + 1


def test_load_gives_typed_rows_and_writes_nothing(tmp_path):
    make_sweep(tmp_path / "a", {"n": "ok", "x": "freeze"}, values={"n": BIG}, kernels=["=k()"])
    make_sweep(tmp_path / "b", board="nano", state=None)
    before = sorted(tmp_path.rglob("*"))
    results = sweeper.load(str(tmp_path / "a"), tmp_path / "b")
    assert [(row.board, row.value) for row in results.dataset] == [("tx2", BIG), ("nano", 1.5)]
    assert results.dataset[0].kernel == "=k()"
    assert [row.verdict for row in results.verdicts] == ["ok", "freeze", "ok"]
    assert "has not finished" in results.warnings[0]
    assert sorted(tmp_path.rglob("*")) == before


def test_errors(tmp_path):
    with pytest.raises(sweeper.SweeperError, match="holds no sweep"):
        sweeper.load(tmp_path)
    with pytest.raises(sweeper.SweeperError, match="Did you mean 'verdicts'"):
        sweeper.load(make_sweep(tmp_path)).to_pandas("verdict")


def test_pandas_keeps_integers_exact(tmp_path):
    pytest.importorskip("pandas")
    results = sweeper.load(make_sweep(tmp_path, values={"n": {"a": BIG}, "r": {"a": 0.5, "b": 1}}))
    dataset, wide = results.to_pandas(), results.to_pandas("wide")
    assert dataset["value"].dtype == "float64"
    assert list(dataset["value_text"]) == [str(BIG), None, None]
    assert int(wide["n"][0]) == BIG
    assert list(wide["n"].isna()) == [False, True]
    assert list(results.to_pandas("verdicts")["verdict"]) == ["ok", "ok"]


@pytest.mark.parametrize("name", ["dataset", "timings", "wide"])
def test_an_empty_table_has_its_columns(tmp_path, name):
    pytest.importorskip("pandas")
    frame = sweeper.load(make_sweep(tmp_path, {"a": "freeze"})).to_pandas(name)
    assert (len(frame), frame.columns[0]) == (0, "board")


def test_importing_the_package_loads_nothing_else():
    code = "import sys, sweeper; print([m for m in sys.modules if m.startswith('sweeper.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_the_examples_in_the_docs_run(tmp_path, monkeypatch, capsys):
    pytest.importorskip("pandas")
    page = (Path(__file__).parents[1] / "docs/reference/python.md").read_text(encoding="utf-8")
    make_sweep(tmp_path / "logs/overnight", {"ipc": "ok", "flop_count_sp": "freeze"})
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "flop_count_sp freeze" in capsys.readouterr().out
