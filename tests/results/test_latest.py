"""Which sweep a command means when it is given none."""

import os
import shutil
import time
from pathlib import Path

import pytest

from sweeper.journal.journal import Journal
from sweeper.results.discovery import latest_sweep, mark_as_latest
from tests.in_process import sweeper
from tests.sweeps import add_attempt, make_sweep, metric_log


@pytest.fixture
def set_clock(monkeypatch):
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: seconds)


def begin(name):
    path = make_sweep(Path("logs", name))
    os.utime(path / "journal.jsonl", (time.time(), time.time()))
    mark_as_latest(path)
    return path


def test_it_is_the_one_that_began_or_resumed_last_whatever_the_clock_did(set_clock):
    for name, seconds in (("b", 2e9), ("a", 1e9), ("c", 1e6)):
        set_clock(seconds)
        assert begin(name) == latest_sweep()

    mark_as_latest(Path("logs/a"))
    assert latest_sweep() == Path("logs/a")


def test_a_sweep_without_a_mark_goes_by_its_journals_age(set_clock):
    old = make_sweep(Path("logs/old"))
    os.utime(old / "journal.jsonl", (4e9, 4e9))
    make_sweep(Path("logs/older"))
    assert latest_sweep() == old

    assert begin("new") == latest_sweep()


def test_of_two_that_ran_at_once_it_is_the_one_that_went_on_longer(set_clock):
    set_clock(1e9)
    first, _ = begin("first"), begin("second")
    set_clock(1e9 + 60)
    with Journal(first) as journal:
        add_attempt(journal, ["ipc"], "ok")

    assert latest_sweep() == first


def test_copying_the_folder_changes_nothing():
    begin("b")
    latest = begin("a")
    shutil.copytree(Path("logs").rename("moved"), "logs", copy_function=shutil.copyfile)
    os.utime("logs/b/journal.jsonl", (4e9, 4e9))

    assert latest_sweep() == latest


@pytest.mark.parametrize("mark", ["", "nan", "inf", "\0\0"])
def test_a_damaged_mark_is_passed_over(mark):
    (begin("a") / ".last-run").write_text(mark)

    assert begin("b") == latest_sweep()


def test_a_run_and_an_import_come_after_a_sweep_from_the_future():
    os.utime(make_sweep(Path("logs/future")) / "journal.jsonl", (4e9, 4e9))
    Path("old.log").write_text(metric_log({"ipc": {"saxpy": 1}}))

    sweeper("run", "--simulate=nano", "--metrics=ipc", "--trace=off", "--out=logs/run")
    assert latest_sweep() == Path("logs/run")

    sweeper("import", "old.log", "--out=logs/import")
    assert latest_sweep() == Path("logs/import")
