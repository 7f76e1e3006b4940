"""Whichever line of a night's journal is damaged, the sweep opens and goes on. In virtual time."""

import json
import shutil

import pytest

from sweeper.journal.journal import Journal
from sweeper.planning.schedule import planner
from sweeper.report.page import write_report
from sweeper.results.dataset import write_tables
from sweeper.results.discovery import open_sweep
from sweeper.results.status import status_of
from sweeper.runner.context import Context
from sweeper.runner.observer import Observer
from sweeper.runner.runner import Runner
from tests.runner.nights import PaperBoard, night

METRICS = ["a_freezes", "b_wedges", "c_passes"]
VERDICTS = {"a_freezes": "freeze", "b_wedges": "freeze", "c_passes": "ok"}


def world(board, metrics):
    if "b_wedges" in metrics:
        board.wedged_boot = board.boots
    if getattr(board, "wedged_boot", None) == board.boots:
        return "error"
    return "freeze" if "a_freezes" in metrics else "fail" if board.runs in (3, 4) else "ok"


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "sweep"
    assert night(path, PaperBoard(METRICS, world), retries=0).verdicts == VERDICTS
    return path


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("reset", {"type": None}),
        ("reset", {"attempt": 999}),
        ("reset", {"outcome": "thawed"}),
        ("wedge", {"attempt": 999}),
        ("void", {"attempts": [999]}),
        ("start", {"number": None}),
    ],
)
def test_it_opens_and_resumes(sound, tmp_path, kind, damage):
    path = shutil.copytree(sound, tmp_path / "copy")
    records = list(map(json.loads, (path / "journal.jsonl").read_text().splitlines()))
    for record in records:
        if record["type"] == kind and record.get("purpose", "collect") == "collect":
            record.update(damage)
    (path / "journal.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))

    damaged = open_sweep(path)
    write_tables(path, [damaged])
    write_report(damaged)
    with Journal(path) as journal:
        board = PaperBoard(METRICS, world)
        board.boots, board.runs = 9, 9
        Runner(Context(journal, board, Observer())).run(planner)

    verdicts = status_of(open_sweep(path)).verdicts
    assert verdicts["c_passes"] == "ok"
    assert {verdicts["a_freezes"], verdicts["b_wedges"]} <= {"freeze", "error"}
