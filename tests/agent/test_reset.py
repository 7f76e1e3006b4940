"""The order and the times of the steps by which the keeper resets the board."""

import errno
import json

import pytest

from sweeper.agent.reset import ResetSequence
from tests.agent.fakes import BOOT_ID, RESET_NOTE, RESETTING, failure

NOTE = {"reason": "stuck", "orderly_s": 30}
REBOOT = "systemctl reboot"


def begin(system, clock):
    reset = ResetSequence(system, clock, NOTE)

    def tick():
        while True:
            reset.advance()
            clock.sleep(0.5)

    clock.in_thread(tick)
    return reset


def steps(system, clock):
    begin(system, clock)
    clock.sleep(100)
    return [(time, act) for time, act in system.acts if "is-system-running" not in act]


def sysrq_from(time):
    return [(time, "sysrq s"), (time + 3, "sysrq u"), (time + 6, "sysrq b")]


def test_an_orderly_reboot_comes_first_and_sysrq_syncs_before_it_boots(system, clock):
    assert steps(system, clock) == [(0, REBOOT), *sysrq_from(30)]


def test_without_systemd_it_calls_reboot(system, clock):
    system.remove_systemd()

    assert steps(system, clock) == [(0, "reboot"), *sysrq_from(30)]


def test_the_reason_is_recorded_before_the_reboot(system, clock):
    seen = []
    system.programs[REBOOT] = lambda: seen.extend([system.reset_note, *system.kernel_log])

    steps(system, clock)

    assert seen == [{**NOTE, "boot_id": BOOT_ID}, "<2>sweeper-keeper: resetting the board: stuck\n"]
    assert json.loads(system.read(RESETTING)) == NOTE


def test_a_blocked_disk_delays_it_by_five_seconds(system, clock):
    system.disk_is_blocked = True

    assert steps(system, clock) == [(5, REBOOT), *sysrq_from(35)]
    assert not system.exists(RESET_NOTE)


def test_a_reboot_that_hangs_does_not_hold_up_sysrq(system, clock):
    system.programs[REBOOT] = lambda: clock.sleep(1000)

    assert steps(system, clock) == [(0, REBOOT), *sysrq_from(30)]


def test_a_reboot_that_fails_is_not_waited_for(system, clock):
    system.programs[REBOOT] = lambda: 1

    assert steps(system, clock) == [(0, REBOOT), (0.5, "sysrq s"), *sysrq_from(0)[1:]]


def test_a_reboot_that_cannot_start_is_not_waited_for(system, clock):
    def fork():
        raise failure(errno.ENOMEM)

    system.programs[REBOOT] = fork

    assert steps(system, clock)[-1] == (6, "sysrq b")


def test_a_reboot_that_fails_because_one_has_begun_is_waited_for(system, clock):
    system.programs[REBOOT] = lambda: 1
    system.begin_shutdown()

    assert steps(system, clock) == [(0, REBOOT), *sysrq_from(30)]


def test_the_feeding_ends_before_the_last_step_which_may_hang(system, clock):
    system.programs["sysrq b"] = lambda: clock.sleep(1000)
    reset = begin(system, clock)

    clock.sleep(35.9)
    assert reset.wants_feeding
    clock.sleep(0.2)
    assert not reset.wants_feeding


@pytest.mark.parametrize("mark", [None, "", '{"reason": "st'])
def test_only_a_whole_mark_is_a_reset_to_take_over(system, clock, mark):
    if mark is not None:
        system.put(RESETTING, mark)

    assert ResetSequence.left_unfinished(system, clock) is None
