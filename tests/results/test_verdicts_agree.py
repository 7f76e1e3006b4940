"""`status`, verdicts.csv, the matrix and `sweeper.load` give one verdict for each metric."""

import csv
import io
import json
import re

import pytest

from sweeper import load
from sweeper.results import logs
from tests.in_process import sweeper, table
from tests.sweeps import metric_log
from tests.user import HARMLESS

MIXED_LOG = metric_log({"ipc": {"add": 1.5}, "inst_executed": {"add": "<OVERFLOW>"}}) + (
    '==100== Warning: Metric "dram_read_bytes" cannot be found on device 0.\n'
)
IMPORTED = {"ipc": "ok", "inst_executed": "no_value", "dram_read_bytes": "unavailable"}


def status_of(directory):
    return json.loads(sweeper("status", directory, "--json").out)["verdicts"]


def assert_all_say(directory, expected):
    assert status_of(directory) == expected
    assert {row.metric: row.verdict for row in load(directory).verdicts} == expected
    cells = csv.DictReader(io.StringIO(sweeper("matrix", directory, "--format", "csv").out))
    assert {row["metric"]: row["status"] for row in cells}.items() >= expected.items()
    sweeper("report", directory)
    assert dict(table(directory / "verdicts.csv", "metric", "verdict")) == expected


@pytest.fixture
def imported(tmp_path):
    (tmp_path / "log.csv").write_text(MIXED_LOG)
    sweeper("import", tmp_path / "log.csv", "--out", tmp_path / "imported")
    return tmp_path / "imported"


def test_after_an_import(imported):
    assert_all_say(imported, IMPORTED)


def test_after_an_import_whose_journal_holds_no_gaps_or_stamps(imported):
    reasons = table(imported / "verdicts.csv", "metric", "reason")
    journal = imported / "journal.jsonl"
    newer_fields = r',"gaps":.*?"denials":{.*?}|,"log_stamp":".*?"'
    older, count = re.subn(newer_fields, "", journal.read_text())
    assert count == 4  # The log holds two runs.
    journal.write_text(older)

    assert_all_say(imported, IMPORTED)
    assert table(imported / "verdicts.csv", "metric", "reason") == reasons


def test_after_one_log_was_deleted_and_another_emptied(user):
    sweeper(*user.simulated())
    log_of = {
        each.metrics: user.out / f"attempts/{each.number:04d}/profiler.log"
        for each in user.history.attempts
    }
    log_of[HARMLESS[0],].unlink()
    log_of[HARMLESS[1],].write_text("")

    assert_all_say(user.out, dict(zip(HARMLESS, ["pending", "no_value", "ok", "ok"])))


def test_status_parses_no_log_that_is_as_the_journal_knows_it(user, monkeypatch):
    """On the board, that would take time and memory from the attempt that is running."""
    sweeper(*user.simulated())
    monkeypatch.setattr(logs, "log_lines", None)

    assert status_of(user.out) == dict.fromkeys(HARMLESS, "ok")
