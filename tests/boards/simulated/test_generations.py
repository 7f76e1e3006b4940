"""What depends on the profiler, from end to end, on a board of each generation."""

import json

import pytest

from sweeper.journal.journal import read_history
from tests.in_process import sweeper, table

FREEZER = "flop_count_sp_fma"
FREEZE = {"metrics": [FREEZER], "effect": "freeze", "kernel": "max_pool", "launch": 3}
KERNELS = ["net::softmax(float*)", "max_pool_backward(float*)", "void net::max_pool<float>(float*)"]
BOARDS = {
    "nvprof": {"board": "nano"},
    "ncu 2022": {"board": "xavier-nx", "l4t": "35.6.0"},
    "ncu 2025": {"board": "thor"},
}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_a_freeze_is_survived_minimised_replayed_and_left_out_of_an_export(tmp_path, board):
    fault = {**FREEZE, "kernel": "max_pool<"}
    (tmp_path / "board.json").write_text(
        json.dumps({**board, "kernels": KERNELS, "faults": [fault]})
    )
    options = ["--simulate", "board.json", "--metrics", f"ipc,{FREEZER}", "--trace", "off"]

    sweeper("run", *options, "--max-resets", "1", "--out", "sweep", exits=4)
    sweeper("resume", "sweep", "--max-resets", "20")
    verdicts = dict(table(tmp_path / "sweep/verdicts.csv", "metric", "verdict"))
    assert verdicts == {"ipc": "ok", FREEZER: "freeze"}
    values = table(tmp_path / "sweep/dataset.csv")
    assert len(values) == 3 and all("simulated" in row["flags"] for row in values)
    assert "net::softmax" in (tmp_path / "sweep/report.html").read_text()

    sweeper("export", "sweep", "--format", "native", "-o", "native")
    (report,) = tmp_path.glob("native*")
    assert "ipc" in report.read_text() or "inst_executed.avg" in report.read_text()
    assert "fma" not in report.read_text().replace('"ffma"', "")

    said = sweeper("repro", "sweep", "--metric", FREEZER, "--minimize", "-o", "bug").out
    assert "Kernel: max_pool, one of 3" in said
    assert "launch 3 of 6 is enough" in (tmp_path / "bug/REPORT.md").read_text()

    replayed = sweeper("replay", "bug", "--simulate", "board.json", "--yes", "--out", "again")
    assert "reproduced 3 of 3" in replayed.out
    assert len(read_history(tmp_path / "again").resets) == 3


def test_the_demo_of_an_unknown_board():
    assert "Did you mean 'thor'" in sweeper("demo", "--board", "thorr", exits=2).err
