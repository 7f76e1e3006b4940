"""A weak supply, and old kernel lines, on the simulated board."""

from tests.user import fault

METRICS = ["ipc", "branch"]


def test_a_brown_out_is_blamed_on_no_metric_and_its_alarm_is_kept(user):
    user.types(*user.simulated(fault("brownout", "branch", only_first=1), metrics=METRICS))

    (reset,) = user.history.resets
    folder = user.out / "attempts" / f"{reset.attempt:04d}"
    assert user.verdicts == {"ipc": "ok", "branch": "ok"}
    assert (reset.outcome, reset.excuse) == ("interrupted", "brown-out")
    assert "OC ALARM" in (folder / "kernel-log.txt").read_text()
    assert not (folder / "pstore.txt").exists()


def test_a_freezer_costs_no_more_resets_on_a_board_whose_supply_is_always_weak(user):
    faults = (fault("sag"), fault("freeze", "branch"))

    user.types(*user.simulated(*faults, metrics=METRICS), "--strategy", "isolate")

    assert user.verdicts == {"ipc": "ok", "branch": "freeze"}
    assert len(user.history.resets) == 2
    assert [each.conditions["over_current_events"] for each in user.history.attempts[:2]] == [0, 1]


def test_what_the_kernel_logged_before_an_attempt_is_kept_but_is_not_its_reason(user):
    killed = "3,1,1000,-;Out of memory: Kill process 77 (chromium)"
    kernel_log = user.out / "simulated-board/dev/kmsg"
    browser = fault("command", command=f"echo '{killed}' >> '{kernel_log}'", only_first=1)

    user.types(
        *user.simulated(browser, fault("freeze", "branch"), metrics=["branch"]), "--retries=0"
    )

    folder = user.out / "attempts" / f"{user.history.resets[0].attempt:04d}"
    assert "chromium" in (folder / "pstore.txt").read_text()
    assert "the GPU timed out" in user.reasons["branch"]
    assert "memory" not in user.reasons["branch"]
