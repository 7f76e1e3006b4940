import itertools
import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

from sweeper.matrix import labels
from sweeper.matrix.exchange import as_json, read_matrix_file
from sweeper.matrix.grid import Matrix
from sweeper.matrix.latest import latest, misdated
from sweeper.matrix.lessons import Lesson
from sweeper.matrix.sources import Basis, Result
from sweeper.model.identity import Identity
from sweeper.model.setup import Setup, Tool, Workload
from sweeper.model.verdict import Verdict
from sweeper.model.workaround import APPLICATION_REPLAY
from sweeper.runner.earlier import learn_from
from tests.in_process import sweeper
from tests.matrix.sources import DAY_S, cell_of, source
from tests.sweeps import make_sweep


def nights(*statuses):
    return [source(day, status) for day, status in enumerate(statuses, 1)]


@pytest.mark.parametrize(
    ("statuses", "label"),
    [
        (["freeze", "ok"], "ok (froze earlier) *"),
        (["ok", "freeze"], "freeze"),
        (["freeze", "freeze"], "freeze"),
        (["error", "ok"], "ok"),
        (["timeout", "ok"], "ok"),
        (["freeze", "error"], "error (froze earlier) *"),
        (["ok", "unavailable"], "unavailable"),
        (["freeze", "skipped"], "freeze"),
        (["ok", "pending", "skipped"], "ok"),
        (["skipped", "pending"], "pending"),
    ],
)
def test_the_newest_evidence_wins_in_any_order(statuses, label):
    orders = itertools.permutations(nights(*statuses))
    assert {labels.label(cell_of(latest(order))) for order in orders} == {label}


def test_the_note_says_when_it_froze_and_with_what():
    sources = [source(1, "freeze", "./net"), source(2, "freeze", "./fft"), source(3, "ok")]
    assert cell_of(latest(sources)).caveats == [
        "froze earlier, last on 1970-01-03, with ./fft, ./net"
    ]


def test_a_clock_that_jumped_back_changes_nothing():
    later = replace(source(9, "ok"), date="1970-01-01")
    assert cell_of(latest([source(8, "freeze"), later])).status == "ok"


def test_with_only_a_date_a_pass_outweighs_a_freeze_of_the_same_day():
    passed = replace(source(3, "ok"), planned_at=0.0)
    assert cell_of(latest([passed, source(3.5, "freeze")])).status == "ok"
    assert cell_of(latest([passed, source(4.5, "freeze")])).status == "freeze"


def test_a_measurement_supersedes_a_report_without_a_date():
    report = replace(source(0, "freeze"), evidence=Basis.REPORTED, date="")
    assert labels.label(cell_of(latest([report, source(1, "ok")]))) == "ok (froze earlier) *"


def test_a_pass_under_a_workaround_does_not_clear_the_freeze():
    sources = [source(1, "freeze"), source(2, "ok", replay="application")]
    assert labels.label(cell_of(latest(sources))) == "freeze (works with application replay)"
    sources += [source(3, "ok"), source(4, "ok", replay="application")]
    assert labels.label(cell_of(latest(sources))) == "ok (froze earlier) *"


def test_a_workaround_outlives_a_later_freeze_that_did_not_look_for_one():
    salvaged = source(1, Result(Verdict.FREEZE, workaround=APPLICATION_REPLAY))
    cell = cell_of(latest([salvaged, source(2, "freeze")]))
    assert labels.label(cell) == "freeze (works with application replay)"


def test_a_file_that_is_fed_back_stays_small_and_keeps_every_workload_that_froze():
    path, chance, every = Path("kept.json"), random.Random(1), []
    path.write_text(as_json([]))
    for day in range(1, 90):
        status = chance.choice(["ok", "freeze", "freeze", "skipped"])
        every.append(source(day, status, chance.choice(["./a", "./b"]), build=day))
        path.write_text(as_json(latest([*read_matrix_file(path), every[-1]])))
    kept = read_matrix_file(path)
    assert len(kept) <= 21
    assert as_json(kept) == as_json(latest(every)) == as_json(latest(kept))
    assert {each.workload for each in kept if any(r.froze for r in each.results.values())} == {
        "./a",
        "./b",
    }


def test_the_file_keeps_the_pass_that_cleared_a_freeze_for_the_planner():
    kept = latest([*nights("freeze", "ok"), source(3, "ok", "./other")])
    assert [(each.results["m"].status, each.results["m"].superseded) for each in kept] == [
        ("freeze", True),
        ("ok", True),
        ("ok", False),
    ]


def night_by_night(sources):
    kept = []
    for each in sources:
        kept = latest([*kept, each])
    return kept


def skipped_by_planner(sources, build=0):
    setup = Setup(Identity("tx2", "32.7.1"), Tool("nvprof"), Workload(f"./app {build}"))
    return list(learn_from([(Path(), Lesson.of(each)) for each in sources], setup).froze)


def test_the_file_protects_the_board_from_each_workload_that_shares_a_label():
    kept = night_by_night([source(day, "freeze", build=day) for day in (1, 2, 3)])
    assert [skipped_by_planner(kept, build) for build in (1, 2, 3, 4)] == [["m"], ["m"], ["m"], []]


def test_an_error_does_not_bring_back_a_freeze_that_a_pass_has_cleared():
    assert skipped_by_planner(night_by_night(nights("freeze", "ok", "error"))) == []


@pytest.mark.parametrize(
    ("failure", "label"), [("freeze", "ok (froze earlier) *"), ("error", "ok")]
)
def test_a_pass_under_a_workaround_does_not_bring_back_a_failure(failure, label):
    replayed = [source(day, "ok", replay="application") for day in (3, 4)]
    sources = [source(1, failure), source(2, "ok", "./other"), *replayed]
    assert night_by_night(sources) == latest(sources)
    assert labels.label(cell_of(latest(sources))) == label


def test_the_workaround_of_an_earlier_freeze_is_not_offered_for_an_error():
    salvaged = source(1, Result(Verdict.FREEZE, workaround=APPLICATION_REPLAY))
    cell = cell_of(latest([salvaged, source(2, "error")]))
    assert labels.label(cell) == "error (froze earlier) *"


@pytest.mark.parametrize(
    "scope", [{"replay": "application"}, {"kernels": "relu", "launches": {"relu": 4}}]
)
def test_a_scope_that_has_failed_before_is_no_workaround(scope):
    froze = source(2, "freeze", launches={"gemm": 2, "relu": 4})
    sources = [source(1, "error", **scope), froze, source(3, "ok", **scope)]
    assert labels.label(cell_of(latest(sources))) == "freeze (1/2) *"


def test_dates_that_cannot_be_true_are_named_where_they_have_rivals():
    today = 20_500
    unreadable = replace(source(7, "freeze"), planned_at=0.0, date="31/01/2025")
    undated = replace(source(8, "freeze"), planned_at=0.0, date="")
    sources = [source(1, "freeze"), source(today, "ok"), source(today + 9, "ok")]
    found = misdated([*sources, unreadable, undated], today * DAY_S)
    assert {each.id for each in found} == {"day-1", "day-7", "day-20509"}
    assert not list(misdated(nights("freeze", "ok"), today * DAY_S))
    Path("m.json").write_text(as_json(sources[:1]))
    make_sweep(Path("new"), {"m": "ok"})
    assert (
        "believe those of day-1 (1970-01-02)." in sweeper("matrix", "m.json", "new", "--latest").err
    )


def test_only_the_newest_catalog_counts():
    old = replace(source(1, "ok"), catalog=frozenset(["m", "gone"]))
    new = replace(source(2, "pending"), catalog=frozenset(["m", "fresh"]))
    assert [row.metric for row in Matrix.of(latest([old, new])).rows] == ["fresh", "m"]


def test_one_command_makes_a_file_and_keeps_it_current(cells, tmp_path):
    def keep(night, outcome):
        make_sweep(tmp_path / str(night), {"ipc": outcome})
        sweeper("matrix", night, "-o", "night.json")
        document = json.loads(Path("night.json").read_text())
        document["sources"][0]["planned_at"] = night * DAY_S
        Path("night.json").write_text(json.dumps(document))
        return sweeper("matrix", "kept.json", "night.json", "--latest", "-o", "./kept.json")

    assert "kept.json does not exist yet" in keep(1, "freeze").err
    keep(2, "ok")
    for form in ("table", "md", "html"):
        assert "froze earlier" in sweeper("matrix", "kept.json", "-f", form).out
    assert cells("kept.json")["tx2", "ipc"]["status"] == "ok"
    assert cells("kept.json")["tx2", "ipc"]["caveat"].startswith("froze earlier, last on ")
    assert cells("kept.json", "1")["tx2", "ipc"]["status"] == "freeze"
    assert "1 regression" in sweeper("diff", "kept.json", "1", exits=1).out
    refused = sweeper("matrix", "kept.json", "--board", "tx2", "-o", "kept.json", exits=2)
    assert "would lose the results of its other boards" in refused.err
