"""What sweeper 0.2 stored must open, whole, in every later release. Never edit the samples.

All are from simulated boards: an Orin's sweep with --top, a trace and power; a TX2's sweep that
reached --max-resets during salvage; a campaign that was stopped; and a merge of two imports.
"""

import json
from pathlib import Path

import pytest

from tests.in_process import sweeper, table
from tests.released.samples import copy_here

SAMPLES = Path(__file__).with_name("0.2.0") / "sweeps"


@pytest.fixture(autouse=True)
def stored():
    copy_here(SAMPLES, "/tmp/sample-sweeps", Path.cwd())


def then_and_now(name):
    """A table's rows, in the columns that it had then."""
    columns = list(table(SAMPLES / name)[0])
    return table(SAMPLES / name, *columns), table(Path(name), *columns)


@pytest.mark.parametrize(
    ("directory", "tables"),
    [
        ("orin", ["dataset", "shapes", "verdicts", "attempts"]),
        ("salvage", ["dataset", "verdicts", "attempts"]),
        ("campaign", ["dataset", "verdicts", "summary"]),
    ],
)
def test_the_raw_logs_give_the_same_tables(directory, tables):
    names = [f"{directory}/{each}.csv" for each in tables]
    for name in names:
        Path(name).unlink()

    sweeper("report", directory)

    for name in names:
        then, now = then_and_now(name)
        assert now == then, name


def test_the_trace_and_the_power_samples_still_give_a_timeline():
    sweeper("export", "orin", "--format", "timeline", "-o", "timeline.json")

    events = json.loads(Path("timeline.json").read_text())["traceEvents"]
    assert sum(event["name"].startswith("copy(") for event in events) == 6


def test_salvage_goes_on_and_keeps_what_it_had():
    sweeper("resume", "salvage", "--max-resets", "9")

    then, now = then_and_now("salvage/dataset.csv")
    assert len(then) == 6 and set(then) < set(now)
    rows = table(Path("salvage/dataset.csv"), "metric", "kernel", "flags")
    assert {kernel: flags for metric, kernel, flags in rows if metric == "shared_efficiency"} == {
        "copy(float*)": "simulated;kernels_left_out",
        "fill(float*)": "simulated;kernels_left_out",
    }


def test_the_campaign_goes_on_and_keeps_what_it_had():
    sweeper("resume", "campaign", "--max-resets", "9")

    then, now = then_and_now("campaign/dataset.csv")
    assert len(then) == 3 and set(then) < set(now)
    repeats = set(table(Path("campaign/summary.csv"), "batch", "metric", "n"))
    assert {("1", "ipc", "2"), ("4", "ipc", "2")} <= repeats


def test_a_merge_stands_without_its_originals():
    sweeper("merge", "merged", "--out", "again")

    columns = ("metric", "kernel", "value", "sweep")
    then = table(SAMPLES / "merged/dataset.csv", *columns)
    assert "total_power" in dict(row[:2] for row in then)
    assert sorted(table(Path("again/dataset.csv"), *columns)) == sorted(then)
