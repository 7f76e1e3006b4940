"""Each way in which a metric can fail, on a simulated board."""

import re

import pytest

from sweeper.boards.simulated.scenario import load_scenario
from sweeper.model.attempt import Purpose
from tests.user import HARMLESS, fault, on_both_profilers

BAD, *GOOD = HARMLESS
ALL_GOOD = dict.fromkeys(GOOD, "ok")
LIMIT = ["--timeout", "3"]


# Each has the fault, the verdict, the number of resets and a pattern for the reason.
LASTING = [
    (fault("error", BAD), "error", 0, r"\(2 of 2\)"),
    (fault("overflow", BAD), "no_value", 0, "overflow|nan"),
    (fault("hang", BAD), "timeout", 0, "limit of 3s"),
    (fault("freeze", BAD), "freeze", 2, r"the GPU timed out \(2 of 2\)"),
]
PASSING = [  # What a second try makes of these does not depend on the profiler.
    (fault("error", BAD, only_first=1), "flaky", 0, "passed 1 of 2"),
    (fault("freeze", BAD, only_first=1), "flaky", 1, "seen once"),
    (fault("thermal", BAD, only_first=1), "ok", 1, ""),
]


@pytest.mark.parametrize(
    ("user", "trouble", "verdict", "resets", "reason"),
    [("tx2", *case) for case in LASTING + PASSING] + [("orin-nano", *case) for case in LASTING],
    indirect=["user"],
)
def test_a_failing_metric_gets_its_verdict_and_spoils_no_other(
    user, trouble, verdict, resets, reason
):
    user.types(*user.simulated(trouble), *LIMIT)

    assert user.verdicts == {BAD: verdict, **ALL_GOOD}
    assert re.search(reason, user.reasons[BAD])
    assert len(user.history.resets) == resets


def test_a_freeze_keeps_its_evidence_with_the_attempt(user):
    user.types(*user.simulated(fault("freeze", BAD)), "--retries", "0")

    folder = user.out / "attempts" / f"{user.history.resets[0].attempt:04d}"
    assert "WATCHDOG" in (folder / "reset-reason.txt").read_text()
    assert "nvgpu" in (folder / "pstore.txt").read_text()
    assert BAD in (folder / "command.txt").read_text()


@on_both_profilers
def test_a_metric_that_wedges_the_gpu_is_charged_with_the_reset(user):
    user.types(*user.simulated(fault("wedge", BAD)), *LIMIT, "--retries", "0")

    assert user.verdicts == {BAD: "freeze", **ALL_GOOD}
    assert "the control after it timed out" in user.reasons[BAD]
    assert [reset.by for reset in user.history.resets] == ["keeper"]


def test_with_the_watchdog_off_a_wedge_waits_for_a_reboot_by_hand(user):
    from sweeper.boards.simulated.files import reset

    command = [*user.simulated(fault("wedge", BAD)), *LIMIT, "--retries", "0", "--watchdog", "off"]
    assert "reboot the board" in user.types(*command, exits=3).stderr
    assert set(user.verdicts.values()) == {"pending"}

    reset(user.out / "simulated-board")
    user.types("resume", user.out)

    assert user.verdicts == {BAD: "freeze", **ALL_GOOD}


def test_a_dead_board_is_brought_back_by_the_power_command(user):
    power = f"rm '{user.out}/simulated-board/run/dead'"
    options = ["--power-command", power, "--power-after", "1", "--retries", "0"]

    user.types(*user.simulated(fault("dead", BAD)), *options)

    assert user.verdicts == {BAD: "freeze", **ALL_GOOD}
    assert [reset.by for reset in user.history.resets] == ["power command"]


def test_without_a_power_command_the_operator_is_asked(user):
    sweep = user.start(*user.simulated(fault("dead", BAD)), "--power-after", "1", "--retries", "0")
    assert any("power-cycle" in line for line in sweep.stderr)

    (user.out / "simulated-board/run/dead").unlink()
    user.finish(sweep)

    assert user.verdicts == {BAD: "freeze", **ALL_GOOD}


def test_max_resets_stops_the_sweep_and_resume_goes_on(user):
    command = user.simulated(fault("freeze", BAD), fault("freeze", GOOD[0]))

    user.types(*command, "--max-resets", "1", "--retries", "0", exits=4)
    assert list(user.verdicts.values()) == ["freeze", "pending", "pending", "pending"]

    user.types("resume", user.out, "--max-resets", "5")
    assert list(user.verdicts.values()) == ["freeze", "freeze", "ok", "ok"]


@on_both_profilers
def test_a_batch_keeps_what_it_delivered_and_convicts_only_the_culprit(user):
    user.types(*user.simulated(fault("crash_after", BAD)), "--strategy", "batch")

    assert user.verdicts == {BAD: "error", **ALL_GOOD}
    kernels = {kernel.name for kernel in load_scenario(user.board).kernels}
    assert len(user.values) == len(set(user.values)) == len(kernels) * len(GOOD)


@on_both_profilers
def test_metrics_that_fail_only_together_stay_ok(user):
    printed = user.types(*user.simulated(fault("error", BAD, GOOD[0])), "--strategy", "batch")

    assert user.verdicts == {BAD: "ok", **ALL_GOOD}
    pair = re.search(r"the combination (\w+) \+ (\w+) failed", printed.stdout)
    assert set(pair.groups()) == {BAD, GOOD[0]}


@on_both_profilers
def test_a_second_sweep_batches_what_is_proven_and_skips_what_froze(user):
    user.out = user.home / "logs/first"
    user.types(*user.simulated(fault("freeze", BAD)))
    user.out = user.home / "logs/second"
    user.types(*user.simulated(fault("freeze", BAD)))

    assert user.verdicts == {BAD: "skipped", **ALL_GOOD}
    assert "logs/first" in user.reasons[BAD]
    collected = [each for each in user.history.attempts if each.purpose is Purpose.COLLECT]
    assert [set(each.metrics) for each in collected] == [set(GOOD)]
