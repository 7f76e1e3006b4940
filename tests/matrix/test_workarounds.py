import json
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest

from sweeper.journal.journal import Journal
from sweeper.journal.records import End, Start
from sweeper.matrix import labels
from sweeper.matrix.exchange import SCHEMA_FILE, as_json, read_matrix_file
from sweeper.matrix.latest import latest
from sweeper.matrix.sources import Result
from sweeper.matrix.sweeps import from_journal
from sweeper.model.attempt import Outcome, Purpose
from sweeper.model.setup import Scope
from sweeper.model.verdict import Verdict
from sweeper.model.workaround import APPLICATION_REPLAY, Workaround
from sweeper.results.discovery import open_sweep
from tests.in_process import sweeper
from tests.matrix.sources import cell_of, source
from tests.sweeps import add_attempt, make_sweep

FROZE = source(1, "freeze", launches={"gemm": 2, "relu": 4})
REPLAYED = source(2, "ok", replay="application")
CONFLICT = "freeze (1/2) *"


def test_a_freeze_in_an_older_file_gets_the_workaround_of_a_new_sweep():
    froze = replace(FROZE, program_digest="", launches={})
    assert cell_of([froze, REPLAYED]).workaround == "works with application replay"
    assert cell_of([froze, source(2, "ok", build=2, replay="application")]).workaround == ""


@pytest.mark.parametrize(
    ("passed", "label"),
    [
        (REPLAYED, "freeze (works with application replay)"),
        (source(2, "ok", kernels="relu", launches={"relu": 4}), "freeze (works without gemm)"),
        (source(2, "ok"), CONFLICT),
        (source(2, "ok", "./other", replay="application"), CONFLICT),
        (source(2, "ok", build=2, replay="application"), CONFLICT),
        (replace(REPLAYED, program_digest="another environment"), CONFLICT),
        (replace(REPLAYED, imported=True), CONFLICT),
        (source(2, "ok", "./other", kernels="relu", launches={"relu": 4}), CONFLICT),
        (source(2, "ok", kernels="relu", launches={"relu": 1}), CONFLICT),
        (source(2, "ok", kernels=".", launches={"gemm": 2, "relu": 4}), CONFLICT),
        (source(2, "ok", kernels="pool", launches={"pool": 1}), CONFLICT),
        (source(2, "no_value", replay="application"), CONFLICT),
    ],
)
def test_two_sweeps_show_a_workaround_only_if_it_is_all_that_they_differ_in(passed, label):
    assert labels.label(cell_of([FROZE, passed])) == label


def test_a_freeze_under_application_replay_refutes_it():
    salvaged = source(1, Result(Verdict.FREEZE, workaround=APPLICATION_REPLAY))
    refuted = source(3, "freeze", replay="application")
    assert cell_of([salvaged, refuted]).workaround == ""
    assert cell_of([FROZE, REPLAYED, refuted]).workaround == ""


@pytest.mark.parametrize("workaround", [APPLICATION_REPLAY, Workaround(("gemm",))])
def test_a_later_salvage_that_fails_under_it_refutes_it_until_one_works(workaround):
    path, shown = Path("kept.json"), []
    path.write_text(as_json([]))
    for night in (
        source(1, Result(Verdict.FREEZE, workaround=workaround)),
        source(2, Result(Verdict.SKIPPED, failed_workarounds=(workaround,))),
        source(3, "skipped"),
        source(4, "freeze"),
        source(5, Result(Verdict.SKIPPED, workaround=workaround)),
    ):
        path.write_text(as_json(latest([*read_matrix_file(path), night])))
        shown.append(cell_of(read_matrix_file(path)).workaround)
    assert shown == [str(workaround), "", "", "", str(workaround)]
    jsonschema.validate(json.loads(path.read_text()), json.loads(SCHEMA_FILE.read_text()))


@pytest.mark.parametrize(
    ("purpose", "step", "outcomes", "failed"),
    [
        ("salvage", {"workaround": APPLICATION_REPLAY}, ["timeout"], True),
        ("salvage", {"workaround": APPLICATION_REPLAY}, ["error", "ok"], False),
        ("narrow", {"scope": {"replay_mode": "application"}}, ["timeout"], True),
        ("narrow", {"scope": {"kernels": "gemm"}}, ["timeout"], False),
    ],
)
def test_a_sweep_records_the_workarounds_that_failed(tmp_path, purpose, step, outcomes, failed):
    with Journal(make_sweep(tmp_path / "s", {"m": "freeze"})) as journal:
        for number, outcome in enumerate(outcomes, 2):
            journal.append(Start(number, Purpose(purpose), ("m",), 1, **step))
            journal.append(End(number, Outcome(outcome)))
    result = from_journal(open_sweep(tmp_path / "s")).results["m"]
    assert (APPLICATION_REPLAY in result.failed_workarounds) == failed


@pytest.mark.parametrize(
    ("workaround", "launches", "build", "holds"),
    [
        (APPLICATION_REPLAY, {"gemm": 1}, 0, True),
        (Workaround(("gemm",)), {"gemm": 1}, 0, True),
        (Workaround(("gemm",)), {"relu": 1}, 0, False),
        (APPLICATION_REPLAY, {"gemm": 3}, 0, False),
        (APPLICATION_REPLAY, {"gemm": 1}, 2, False),
    ],
)
def test_it_outlasts_the_replay_of_a_minimised_bundle(workaround, launches, build, holds):
    salvaged = replace(FROZE, results={"m": Result(Verdict.FREEZE, workaround=workaround)})
    both = [salvaged, source(2, "freeze", kernels="one", launches=launches, build=build)]
    assert bool(cell_of(both).workaround) == bool(cell_of(latest(both)).workaround) == holds


def test_it_is_not_claimed_for_another_workload_that_froze():
    cell = cell_of([FROZE, REPLAYED, source(3, "freeze", "./other")])
    assert labels.label(cell) == "freeze *"
    assert cell.caveats == ["works with application replay for ./app"]


@pytest.mark.parametrize(
    ("others", "label"),
    [
        ([], "skipped (works with application replay)"),
        ([source(3, "skipped")], "skipped (works with application replay)"),
        ([FROZE], "freeze (works with application replay)"),
        ([source(3, "ok")], "ok"),
    ],
)
def test_a_sweep_that_skipped_a_freezer_and_salvaged_it_names_one(others, label):
    sources = [*others, source(2, Result(Verdict.SKIPPED, workaround=APPLICATION_REPLAY))]
    assert labels.label(cell_of(sources)) == label
    assert labels.label(cell_of(latest(sources))) == label


def test_a_real_conflict_stays_beside_it():
    cell = cell_of([FROZE, REPLAYED, source(3, "ok")])
    assert labels.label(cell) == "freeze (1/2, works with application replay) *"


def test_a_long_kernel_name_goes_to_the_notes():
    cell = cell_of([source(1, Result(Verdict.FREEZE, workaround=Workaround(("k" * 60,))))])
    assert labels.label(cell) == f"freeze (works without {'k' * 23}...) *"
    assert labels.cautions(cell) == [f"works without {'k' * 60}"]


@pytest.mark.parametrize("workaround", [APPLICATION_REPLAY, Workaround(("gemm", "relu"))])
def test_every_form_names_one_from_a_file(workaround):
    text = as_json([source(1, Result(Verdict.FREEZE, workaround=workaround))])
    jsonschema.validate(json.loads(text), json.loads(SCHEMA_FILE.read_text()))
    Path("m.json").write_text(text)
    assert sweeper("matrix", "m.json", "-f", "json").out == text
    for form in ("table", "md", "csv", "html"):
        assert str(workaround) in sweeper("matrix", "m.json", "-f", form).out


@pytest.mark.parametrize(
    ("differences", "caveat"),
    [
        ({"scope": Scope(replay_mode="application")}, "works with application replay"),
        ({"scope": Scope(kernels="relu")}, "works without gemm"),
        ({"scope": Scope(kernels="relu"), "files": {"./app": "rebuilt"}}, "froze with 1 of 2"),
        ({"scope": Scope(kernels="relu"), "config": {"env": {"N": "1"}}}, "froze with 1 of 2"),
    ],
)
def test_sweep_directories_and_their_file_show_the_same(cells, tmp_path, differences, caveat):
    launches = {"void net::gemm<float>(int)": 2, "relu(float*)": 4}
    for name, outcome, more in (("froze", "freeze", {}), ("passed", "ok", differences)):
        kernels = more.get("scope", Scope()).kernels
        seen = {kernel: count for kernel, count in launches.items() if kernels in kernel}
        with Journal(make_sweep(tmp_path / "logs" / name, {"m": outcome}, **more)) as journal:
            add_attempt(journal, ["ipc"], "ok", "a log", purpose="control", launches=seen)
    sweeper("matrix", "logs", "-o", "m.json")
    assert cells("logs") == cells("m.json")
    assert cells("logs")["tx2", "m"]["caveat"].startswith(caveat)
