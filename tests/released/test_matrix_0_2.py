"""The matrix file of sweeper 0.2 must open, whole, in every later release. Never edit the sample.

It is `matrix --latest` of three sweeps of a simulated TX2: one that salvaged two of its three
freezes, one in which the third passed, and one under application replay.
"""

import csv
import io
import json
from pathlib import Path

import pytest

from sweeper.matrix.lessons import lessons_of_file
from tests.in_process import sweeper

SAMPLE = Path(__file__).with_name("0.2.0") / "matrix.json"


@pytest.mark.parametrize("flags", [[], ["--latest"]])
def test_it_keeps_its_workarounds_and_its_earlier_freeze(flags):
    rows = csv.DictReader(io.StringIO(sweeper("matrix", SAMPLE, *flags, "--format", "csv").out))

    assert {row["metric"]: (row["status"], row["caveat"]) for row in rows} == {
        "flop_count_dp": ("freeze", "works without gelu"),
        "flop_count_sp": ("freeze", "works with application replay"),
        "gld_efficiency": ("offered", ""),
        "inst_executed": ("offered", ""),
        "ipc": ("ok", ""),
        "shared_efficiency": ("ok", "froze earlier, last on 2026-12-31, with net"),
    }


def test_it_loses_nothing_when_it_is_written_again():
    then = json.loads(SAMPLE.read_text())
    now = json.loads(sweeper("matrix", SAMPLE, "--latest", "--format", "json").out)

    assert now["catalogs"] == then["catalogs"]
    assert len(now["sources"]) == len(then["sources"])
    for stored, written in zip(then["sources"], now["sources"]):
        assert {key: written[key] for key in stored} == stored


def test_the_planner_learns_from_it():
    froze, passed, replayed = sorted(lessons_of_file(SAMPLE), key=lambda each: each.earliest)

    assert froze.froze == {"flop_count_dp", "flop_count_sp", "shared_efficiency"}
    assert {metric: each.without for metric, each in froze.workarounds.items()} == {
        "flop_count_dp": ("gelu",),
        "flop_count_sp": (),
    }
    assert (passed.passed, passed.scope_digest) == ({"ipc", "shared_efficiency"}, "")
    assert replayed.passed == {"flop_count_sp"} and replayed.scope_digest


def test_a_workaround_that_a_later_salvage_saw_fail_stays_refuted():
    sample = SAMPLE.with_name("matrix-refuted.json")
    said = sweeper("matrix", sample, "--metrics", "flop_count_sp", "--format", "csv").out

    assert '"workaround"' in sample.read_text()
    assert [(row["status"], row["caveat"]) for row in csv.DictReader(io.StringIO(said))] == [
        ("freeze", "another sweep failed with application replay too")
    ]


def test_a_salvage_in_vain_is_still_known():
    lessons = lessons_of_file(SAMPLE.with_name("matrix-in-vain.json"))

    assert {metric for each in lessons for metric in each.salvaged_in_vain} == {"flop_count_sp"}
