"""Work that sweeper 0.1 left half done must go on in every later release. Never edit the samples.

They are a job of each kind and a lab with a shared list, on simulated TX2s, and an import.
"""

import json
from pathlib import Path

import pytest

from tests.in_process import sweeper, table
from tests.released.samples import copy_here

SAMPLES = Path(__file__).with_name("format-1-unfinished")


@pytest.fixture(autouse=True)
def stored():
    copy_here(SAMPLES, "/tmp/sample", Path.cwd())


def test_minimising_goes_on_to_its_bundle():
    printed = sweeper("resume", "minimize", "--max-resets", "9").out

    assert "Kernel: scale, one of 2" in printed
    assert json.loads(Path("bug/manifest.json").read_text())["scope"]["kernels"] == "scale"


def test_salvage_that_minimising_put_off_is_named_and_follows():
    printed = sweeper("resume", "minimize", "--max-resets", "9", "--salvage").out

    assert "Not salvaged yet: flop_count_sp\nTo go on: sweeper resume minimize --salvage" in printed
    assert "Salvaged 1 metric" in sweeper("resume", "minimize", "--salvage").out


def test_a_replay_goes_on_and_counts_the_earlier_try():
    assert "reproduced 3 of 3" in sweeper("resume", "replay", "--max-resets", "9").out
    assert json.loads(sweeper("status", "replay", "--json").out)["resets"] == 3


def test_a_native_export_goes_on_to_its_file():
    assert "Left out 1 metric" in sweeper("resume", "native").out
    assert "ipc" in Path("all.nvprof").read_text()


def test_a_shared_list_goes_on_and_collects_nothing_twice():
    sweeper("resume", "shared-lab", "--max-resets", "9")

    columns = ("metric", "kernel", "value", "attempt", "sweep")
    then, now = (table(each / "shared-lab/dataset.csv", *columns) for each in (SAMPLES, Path()))
    assert len(then) == 6 and now == then
    verdicts = table(Path("shared-lab/verdicts.csv"), "metric", "verdict", "tries")
    assert len(verdicts) == 4 and ("flop_count_sp", "freeze", "2") in verdicts


@pytest.mark.parametrize("name", ["dataset.csv", "verdicts.csv"])
def test_an_import_gives_the_same_tables(name):
    Path("import", name).unlink()

    sweeper("report", "import")

    columns = list(table(SAMPLES / "import" / name)[0])
    assert table(Path("import", name), *columns) == table(SAMPLES / "import" / name, *columns)


def test_the_status_of_an_import_is_that_of_its_table():
    verdicts = json.loads(sweeper("status", "import", "--json").out)["verdicts"]

    assert verdicts == dict(table(SAMPLES / "import/verdicts.csv", "metric", "verdict"))
    assert verdicts["inst_executed"] == "no_value"
