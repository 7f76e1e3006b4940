"""Salvage on simulated boards, as a user runs it."""

import json

import pytest

from sweeper import load
from sweeper.journal.journal import read_history
from sweeper.model.attempt import Purpose
from tests.campaign import labs
from tests.in_process import sweeper, table
from tests.user import fault, on_both_profilers, wait_until

FREEZERS = ["flop_count_sp_add", "flop_count_sp_mul"]
QUICK = ["--trace", "off", "--retries", "0", "--strategy", "isolate"]
KERNELS = ["scale(float*)", "sgemm(float*)", "relu(float*)"]


def freezing(user, *metrics, **details):
    faults = [fault("freeze", metric, kernel="sgemm", **details) for metric in metrics]
    return [*user.simulated(*faults, metrics=metrics, kernels=KERNELS), *QUICK]


def flagged(user):
    return {(row.metric, row.kernel.partition("(")[0], row.flags) for row in load(user.out).dataset}


@on_both_profilers
def test_the_hint_after_a_freeze_recovers_every_value_with_no_further_reset(user):
    said = user.types(*freezing(user, *FREEZERS, avoided_by_application_replay=True)).stdout
    before = [(row["verdict"], row["tries"], row["failures"]) for row in user.table("verdicts.csv")]
    assert "To salvage the missing values: sweeper resume sweep --salvage" in said

    said = user.types("resume", "sweep", "--salvage").stdout
    assert "Salvaged 2 metrics with application replay" in said and "To salvage" not in said
    assert len(user.history.resets) == 2 and user.history.is_finished
    assert [(r["verdict"], r["tries"], r["failures"]) for r in user.table("verdicts.csv")] == before
    assert user.reasons[FREEZERS[0]].endswith("salvaged: works with application replay")
    assert len(user.values) == 6
    assert "2 metrics salvaged</a> with application" in (user.out / "report.html").read_text()
    assert all("application_replay" in row["flags"] for row in user.table("dataset.csv"))
    status = json.loads(sweeper("status", user.out, "--json").out)
    assert status["salvaged"] == dict.fromkeys(FREEZERS, "works with application replay")


@on_both_profilers
def test_running_out_of_resets_leaves_a_finished_sweep_and_a_resume_goes_on(user):
    ran = user.types(*freezing(user, *FREEZERS), "--salvage", "--max-resets", 3)
    assert "Salvage stopped early. Reached --max-resets, with 3 resets." in ran.stderr
    assert f"Not salvaged yet: {', '.join(FREEZERS)}" in ran.stdout
    assert "To go on: sweeper resume sweep --salvage" in ran.stdout
    assert user.history.is_finished and len(user.history.resets) == 3

    assert "Salvaged 2 metrics without sgemm" in user.types("resume", "sweep").stdout
    assert len(user.history.resets) == 4
    assert {(metric, kernel) for metric, kernel, _ in flagged(user)} == {
        (metric, kernel) for metric in FREEZERS for kernel in ("scale", "relu")
    }
    assert all("kernels_left_out" in flags for _, _, flags in flagged(user))


def test_salvage_leaves_the_end_of_the_budget_to_the_tables(user, monkeypatch):
    monkeypatch.setattr("sweeper.runner.loop._TABLES_PER_READING", 1e12)
    ran = sweeper(*freezing(user, FREEZERS[0]), "--salvage", "--budget", "1h")

    assert "Salvage stopped early. The time budget is spent." in ran.err
    assert user.history.is_finished and len(user.history.resets) == 1


def test_a_kill_during_salvage_finds_the_tables_written_and_loses_nothing(user):
    metric = FREEZERS[0]
    faults = [
        fault("freeze", metric, kernel="sgemm", avoided_by_application_replay=True, only_first=1),
        fault("slow", metric, seconds=1),
    ]
    command = user.simulated(*faults, metrics=["ipc", metric], kernels=KERNELS)
    process = user.start(*command, *QUICK, "--salvage")

    def is_salvaging():
        running = (user.out / "journal.jsonl").exists() and user.history.open_attempt
        return running and running.purpose is Purpose.SALVAGE

    wait_until(is_salvaging)
    process.kill()
    process.communicate()
    assert user.verdicts == {"ipc": "ok", metric: "freeze"} and len(user.values) == 3
    assert (user.out / "report.html").exists()

    user.types("resume", "sweep")
    assert len(user.values) == 6 and len(user.history.resets) == 1


def test_a_later_sweep_skips_the_freezer_and_salvages_it_as_the_first_did(user):
    command = [*freezing(user, "l2_tex_read_transactions"), "--salvage", "--strategy", "auto"]
    sweeper(*command)
    later = user.home / "later"
    said = sweeper(*command, "--history", user.out, "--out", later).out

    assert not read_history(later).resets
    assert table(later / "verdicts.csv", "verdict", "tries") == [("skipped", "0")]
    assert len(table(later / "dataset.csv")) == 2
    assert "Memory traffic of 2 kernels" in said
    assert "l2_tex_read_transactions was salvaged without sgemm." in said
    lacking = "No value for l2_tex_read_transactions: salvage had to leave this kernel out."
    assert lacking in sweeper("show", later, "--kernel", "sgemm").out
    assert lacking not in sweeper("show", later, "--kernel", "relu").out


def test_a_search_in_vain_is_not_repeated_each_night_but_on_request(user):
    hopeless = fault("freeze", FREEZERS[0])
    run = user.simulated(hopeless, metrics=FREEZERS[:1], kernels=KERNELS[:1])
    run += ["--trace", "off", "--retries", "0", "--salvage"]

    def night(name, *more):
        said = sweeper(*run, "--out", user.home / name, *more).out
        return len(read_history(user.home / name).resets), " ".join(said.split())

    assert night("first")[0] == 2
    sweeper("matrix", user.home / "first", "--latest", "-o", "table.json")
    resets, said = night("second", "--history", "table.json")
    assert resets == 0 and "an earlier sweep found no way; `run --retest` searches again" in said
    assert night("third", "--history", "table.json", "--retest")[0] == 2


def test_a_figure_says_that_its_counter_was_salvaged(user):
    command = freezing(user, "l2_tex_read_transactions", avoided_by_application_replay=True)
    assert (
        "It was salvaged by application replay"
        in sweeper(*command, "--salvage").out.partition("Memory traffic")[2]
    )


@pytest.mark.parametrize("more", [(), ("--repeat", 2)], ids=["sweep", "campaign"])
def test_a_board_that_salvage_cannot_use_leaves_the_sweeps_finished(user, more):
    sweeper(*freezing(user, FREEZERS[0]), *more)
    (user.home / "board.json").unlink()

    assert "board.json" in sweeper("resume", user.out, "--salvage", exits=2).err
    assert all(read_history(path.parent).is_finished for path in user.out.rglob("journal.jsonl"))


def test_a_campaign_salvages_after_its_last_sweep_and_searches_only_once(user):
    ran = user.types(*freezing(user, FREEZERS[0]), "--salvage", "--repeat", 2)
    paths = sorted(path.parent for path in user.out.rglob("journal.jsonl"))
    assert "(0%, salvaged)" in ran.stdout
    assert ran.stdout.endswith(f"{paths[0].name} -o bug.zip\n")
    assert (ran.stderr.count(": finished in"), ran.stderr.count(": salvage finished")) == (2, 2)
    first, second = map(read_history, paths)

    began_at = min(each.started_at for each in first.attempts if each.purpose is Purpose.SALVAGE)
    assert second.first_passed(Purpose.CONTROL).started_at < began_at
    assert (len(first.resets), len(second.resets)) == (3, 0)
    assert first.is_finished and second.is_finished
    rows = [row for row in user.table("summary.csv") if row["metric"] == FREEZERS[0]]
    assert [(row["n"], row["flags"]) for row in rows] == [("2", "simulated;kernels_left_out")] * 2


def test_boards_that_share_a_list_salvage_their_own_freezers(user):
    faults = [fault("freeze", each, avoided_by_application_replay=True) for each in FREEZERS]
    boards = [labs.simulated(user, name, *faults, kernels=KERNELS) for name in ("one", "two")]
    command = labs.lab(user, *boards, metrics=FREEZERS, share=True, retries=0, salvage=True)

    assert "with 2 resets" in user.types(*command).stdout
    assert user.verdicts == dict.fromkeys(FREEZERS, "freeze") and len(user.values) == 6


def test_a_lab_says_on_which_board_a_metric_was_salvaged(user):
    freeze = fault("freeze", FREEZERS[0], avoided_by_application_replay=True)
    boards = [labs.simulated(user, "one", freeze), labs.simulated(user, "two")]
    command = labs.lab(user, *boards, metrics=FREEZERS[:1], retries=0, salvage=True)

    said = user.types(*command).stdout
    assert f"Salvaged 1 metric with application replay: {FREEZERS[0]} (on one)" in said
