"""What sweeper 0.2 stored of several failures must work in every later release.

The samples are an archive, and a minimising and a replay that --max-resets stopped, all from a
simulated TX2. Never edit them.
"""

from pathlib import Path

import pytest

from sweeper.bundle.reader import read_manifest
from tests.in_process import sweeper, table
from tests.released.samples import copy_here

SAMPLES = Path(__file__).with_name("0.2.0") / "bundles"


@pytest.fixture(autouse=True)
def stored():
    copy_here(SAMPLES, "/tmp/sample/bundles", Path.cwd())


def failures_in_the_archive():
    return [
        (each.name, each.outcome.value, each.hits, each.tries, each.scope.kernels)
        for each in read_manifest(Path("bug.zip")).failures
    ]


def test_the_archive_has_every_failure():
    assert failures_in_the_archive() == [
        ("flop_count_sp", "freeze", 2, 2, "scale"),
        ("shared_efficiency", "freeze", 1, 1, ""),
        ("gld_efficiency", "error", 4, 4, "fill"),
    ]


def test_one_of_its_failures_replays_with_its_filter_and_the_included_workload():
    options = ["--metric", "gld*", "--simulate", "board.json", "--retries", "0", "--out", "new"]

    assert "reproduced 1 of 1" in sweeper("replay", "bug.zip", "--yes", *options).out
    command = Path("new/attempts/0003/command.txt").read_text()
    assert "--kernels ::fill:1 --metrics gld_efficiency ./app" in command


def test_minimising_goes_on_through_each_failure_to_its_archive():
    assert "partial answer" not in sweeper("resume", "minimize", "--max-resets", "9").out
    assert failures_in_the_archive() == [
        ("flop_count_sp", "freeze", 3, 3, "scale"),
        ("shared_efficiency", "freeze", 2, 2, "scale"),
        ("gld_efficiency", "error", 4, 4, "fill"),
    ]


def test_a_replay_goes_on_without_its_archive_and_counts_the_earlier_tries():
    Path("bug.zip").unlink()

    printed = sweeper("resume", "replay", "--max-resets", "9").out

    assert printed.count("reproduced 2 of 2") == 3
    assert table(Path("replay/verdicts.csv"), "metric", "verdict", "tries") == [
        ("flop_count_sp", "freeze", "2"),
        ("shared_efficiency", "freeze", "2"),
        ("gld_efficiency", "error", "2"),
    ]
