import csv
import io

import pytest

from tests.browser import browser, page  # noqa: F401
from tests.in_process import sweeper
from tests.sweeps import make_sweep


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cells():
    """Gives the lines of the CSV form, by board and metric."""

    def read(*arguments):
        ran = sweeper("matrix", *arguments, "--format", "csv")
        return {(row["board"], row["metric"]): row for row in csv.DictReader(io.StringIO(ran.out))}

    return read


@pytest.fixture
def lab(tmp_path):
    """A TX2 with three workloads, of which one freezes it, and a Nano."""
    logs = tmp_path / "logs"
    passing = dict.fromkeys(["ipc", "flop_count_sp", "gld_efficiency"], "ok")
    catalog = [*passing, "stall_sync"]
    failing = {**passing, "flop_count_sp": "freeze", "dram_read_bytes": "unavailable"}
    make_sweep(logs / "a", failing, workload="./net", catalog=catalog)
    make_sweep(logs / "b", passing, workload="./saxpy", catalog=catalog)
    make_sweep(logs / "c", passing, workload="./sort", catalog=catalog)
    values = {"ipc": 1, "flop_count_sp": 9, "gld_efficiency": "104.2%", "sysmem_read_bytes": 0}
    make_sweep(logs / "d", values=values, board="nano", l4t="32.5.1")
    return logs
