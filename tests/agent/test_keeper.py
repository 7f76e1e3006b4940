"""The keeper's whole loop, from its socket to the watchdog's driver."""

import errno
import os

import pytest

from sweeper.agent import places
from sweeper.agent.keeper import Keeper
from tests.agent.fakes import BOOT_ID, STATE, FakeProcess

REBOOT = "systemctl reboot"
ATTEMPT = {"sweep_id": "abc", "attempt": 7}
GUARDED = {
    "protocol": 2,
    "armed": True,
    "timeout_s": 10,
    "stays": False,
    "is_new": True,
    "identity": "Tegra WDT",
    "trouble": "",
}


@pytest.fixture
def agent(connect):
    """An agent whose sweep is guarded with a timeout of 10 s."""
    agent = connect()
    agent.guard()
    return agent


def show_agent(system, state, switches=1):
    status = f"Name:\tpython3\nState:\t{state}\nvoluntary_ctxt_switches:\t{switches}\n"
    system.put(f"/proc/{os.getpid()}/status", status)


def test_a_healthy_board_is_fed_and_left_alone(system, clock, keeper, connect):
    protection = connect().guard(timeout_s=1)
    assert protection == {**GUARDED, "timeout_s": 1}
    agent = connect()
    agent.guard(timeout_s=1)

    clock.sleep(100)

    assert keeper.is_running and keeper.is_hardened
    assert system.watchdog.is_counting and not system.watchdog.has_fired
    assert system.acts == agent.heard() == []


def test_the_agent_hears_the_timeout_that_the_driver_granted(system, connect):
    system.watchdog.steps = (2, 16, 64, 128)

    assert connect().guard(timeout_s=20)["timeout_s"] == 64


def test_a_release_stops_the_watchdog_and_ends_the_keeper(system, keeper, agent):
    agent.tell("release")

    assert agent.heard() == [{}]
    assert not system.watchdog.is_counting
    assert not keeper.is_running and not keeper.has_twin


@pytest.mark.parametrize("is_stated", [True, False])
def test_under_nowayout_it_feeds_on_and_guards_the_next_sweep(system, clock, connect, is_stated):
    system.set_nowayout(True)
    if not is_stated:
        system.file("/sys/class/watchdog/watchdog0/nowayout").unlink()
    first = connect()
    assert first.guard()["stays"]

    first.tell("release")
    first.vanish()
    clock.sleep(150)

    assert (system.watchdog.timeout_s, system.watchdog.has_fired) == (120, False)
    assert connect().guard() == {**GUARDED, "stays": True, "is_new": False}


def test_an_idle_keeper_never_shortens_the_timeout(system, connect):
    system.set_nowayout(True)
    agent = connect()
    agent.guard(timeout_s=200)

    agent.tell("release")

    assert system.watchdog.timeout_s == 200


def test_an_idle_keeper_does_not_reset_a_board_whose_disk_blocks(system, clock, connect):
    system.set_nowayout(True)
    agent = connect()
    agent.guard()
    agent.tell("release")

    system.disk_is_blocked = True
    clock.sleep(60)

    assert not system.is_resetting


def test_it_lingers_after_an_agent_that_vanished(system, clock, keeper, agent):
    agent.vanish()

    clock.sleep(10)
    assert keeper.is_running
    clock.sleep(1)
    assert not keeper.is_running and not system.watchdog.is_counting
    assert not system.watchdog.has_fired


def test_it_waits_a_minute_for_its_first_agent(system, clock, keeper):
    keeper.start()

    clock.sleep(60)
    assert keeper.is_running
    clock.sleep(1)
    assert not keeper.is_running and not system.watchdog.is_counting


def test_a_new_agent_takes_the_place_of_the_last(clock, keeper, agent, connect):
    successor = connect()
    assert not successor.guard()["is_new"]

    agent.vanish()
    clock.sleep(20)

    assert keeper.is_running


def test_a_planned_reset_comes_on_time_and_names_its_attempt(system, clock, agent):
    agent.tell("attempt", attempt=ATTEMPT)
    agent.tell("reset", reason="stuck", after_s=20)

    clock.sleep(19.5)
    assert not system.is_resetting
    clock.sleep(1)

    assert agent.heard() == [{"resetting": "stuck"}]
    assert system.times_of(REBOOT) == [20]
    assert system.reset_note == {**ATTEMPT, "reason": "stuck", "orderly_s": 30, "boot_id": BOOT_ID}


@pytest.mark.parametrize("leave", [lambda agent: agent.tell("release"), lambda a: a.vanish()])
def test_an_agent_that_leaves_does_not_call_off_a_reset(system, clock, agent, leave):
    agent.tell("reset", reason="stuck", after_s=20)

    leave(agent)
    clock.sleep(21)

    assert system.times_of(REBOOT) == [20]
    assert system.watchdog.is_counting


@pytest.mark.parametrize(("timeout_s", "orderly_s"), [(10, 30), (60, 60), (200, 90)])
def test_the_watchdog_is_fed_until_sysrq_has_had_its_turn(
    system, clock, connect, timeout_s, orderly_s
):
    agent = connect()
    agent.guard(timeout_s)

    agent.tell("reset", reason="stuck", after_s=0)
    clock.sleep(orderly_s + 6 + timeout_s - 1)
    assert not system.watchdog.has_fired
    clock.sleep(1)

    assert system.watchdog.has_fired
    assert system.times_of(REBOOT) == [0]
    assert system.times_of("sysrq b") == [orderly_s + 6]


@pytest.mark.parametrize(("timeout_s", "patience_s"), [(5, 30), (20, 64), (600, 128)])
def test_blocked_writes_reset_the_board(system, clock, connect, timeout_s, patience_s):
    system.watchdog.steps = (2, 16, 64, 128)
    agent = connect()
    agent.guard(timeout_s)
    clock.sleep(4.75)  # The next write is at 5 s.

    system.disk_is_blocked = True
    clock.sleep(patience_s - 1)
    assert not system.is_resetting
    clock.sleep(2)

    assert agent.heard() == [{"resetting": f"writes to the disk were blocked for {patience_s} s"}]
    assert not system.watchdog.has_fired


def test_a_disk_that_blocks_as_the_agent_vanishes_still_resets_the_board(system, clock, agent):
    system.disk_is_blocked = True

    agent.vanish()
    clock.sleep(40)

    assert system.is_resetting


def test_a_slow_disk_that_completes_other_writes_is_left_alone(system, clock, agent):
    system.disk_is_blocked = True

    for completed in range(5):
        system.put(system.disk_statistics, f"0 0 0 0 {completed}")
        clock.sleep(20)

    assert not system.is_resetting


def test_a_full_disk_is_left_alone_and_still_watched(system, clock, agent):
    system.disk_is_full = True
    clock.sleep(60)
    assert not system.is_resetting

    system.disk_is_blocked = True
    clock.sleep(40)
    assert system.is_resetting


def test_a_network_share_or_a_missing_directory_is_not_watched(system, clock, connect):
    system.file(system.disk_statistics).unlink()
    system.disk_is_blocked = True
    agent = connect()
    agent.guard(directories=[STATE, "/gone"])

    clock.sleep(60)

    assert not system.is_resetting


def test_an_agent_that_is_stuck_in_the_kernel_resets_the_board(system, clock, agent):
    show_agent(system, "D (disk sleep)")

    clock.sleep(30)
    assert not system.is_resetting
    clock.sleep(2)

    assert agent.heard() == [{"resetting": "the agent was stuck inside the kernel for 30 s"}]


@pytest.mark.parametrize(
    ("state", "switches", "paged_kb"),
    [("S (sleeping)", 0, 0), ("T (stopped)", 0, 0), ("D", 1, 0), ("D", 0, 16 * 1024)],
)
def test_an_agent_that_rests_or_is_only_slow_is_left_alone(
    system, clock, agent, state, switches, paged_kb
):
    for step in range(4):
        show_agent(system, state, step * switches)
        system.put("/proc/vmstat", f"pgpgin 0\npgpgout {step * paged_kb}\n")
        clock.sleep(20)

    assert not system.is_resetting


def test_a_new_keeper_finishes_the_reset_of_one_that_died(system, clock, keeper, agent):
    agent.tell("attempt", attempt=ATTEMPT)
    agent.tell("reset", reason="stuck", after_s=0)
    note = system.reset_note
    clock.sleep(5)

    keeper.kill()
    keeper.start()
    clock.sleep(70)

    assert system.times_of(REBOOT) == [0, 5.5]
    assert system.times_of("sysrq b") == [41.5]
    assert system.reset_note == note
    assert keeper.is_running and system.watchdog.has_fired


def test_a_twin_that_takes_over_locks_its_memory_and_feeds_on(system, clock, keeper, connect):
    system.set_nowayout(True)
    connect().guard()

    keeper.twin_takes_over = True
    clock.sleep(30)

    assert keeper.is_hardened and not system.watchdog.has_fired
    assert connect().guard()["is_new"]


def test_sigterm_is_ignored_while_the_system_runs(system, clock, keeper, agent):
    keeper.sigterm()
    clock.sleep(20)

    assert keeper.is_running and not system.watchdog.has_fired


@pytest.mark.parametrize("nowayout", [False, True])
def test_the_last_sigterm_of_a_shutdown_ends_it(system, clock, keeper, connect, nowayout):
    system.set_nowayout(nowayout)
    agent = connect()
    agent.guard()
    system.put("/proc/1/comm", "systemd-shutdow")

    keeper.sigterm()
    clock.sleep(1)

    assert not keeper.is_running
    clock.sleep(100)  # The shutdown has this long to finish.
    assert not system.watchdog.has_fired


def test_the_last_sigterm_hurries_a_reset(system, clock, keeper, agent):
    agent.tell("reset", reason="stuck", after_s=0)
    keeper.sigterm()
    clock.sleep(4)
    system.put("/proc/1/comm", "systemd-shutdow")

    keeper.sigterm()
    clock.sleep(10)

    assert system.times_of("sysrq s") == [4.5]
    assert keeper.is_running


def test_a_request_that_it_does_not_know_is_refused_and_holds_up_no_other(keeper, agent):
    agent.send({"op": "of_a_later_release"}, {"op": "release", "a_later_field": 1})

    refusal, farewell = agent.heard()
    assert (refusal["failed"], farewell) == ("of_a_later_release", {})
    assert not keeper.is_running


def test_an_agent_that_sends_no_json_is_dropped(clock, keeper, agent):
    agent.send_bytes(b"nonsense\n")

    clock.sleep(11)

    assert not keeper.is_running


def test_a_reset_comes_although_no_thread_can_start(system, clock, agent, monkeypatch):
    def refuse(work):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(clock, "in_thread", refuse)

    agent.tell("reset", reason="stuck", after_s=0)
    clock.sleep(16)

    assert agent.heard() == [{"resetting": "stuck"}]
    assert system.acts == [(0, "sysrq s"), (3, "sysrq u"), (6, "sysrq b")]
    assert system.watchdog.has_fired


def test_a_reset_comes_although_every_tick_fails(system, clock, agent, monkeypatch):
    agent.tell("reset", reason="stuck", after_s=20)
    monkeypatch.setattr(Keeper, "_listen", lambda self: 1 / 0)

    clock.sleep(60)

    assert (system.times_of(REBOOT), system.times_of("sysrq b")) == ([20], [56])


def test_the_watchdog_ends_a_reset_of_which_every_step_fails(system, clock, agent, monkeypatch):
    def no_memory(*_):
        raise MemoryError

    monkeypatch.setattr(system, "try_write", no_memory)

    agent.tell("reset", reason="stuck", after_s=0)
    clock.sleep(51)

    assert system.watchdog.has_fired


@pytest.mark.parametrize(
    "error", [errno.EBUSY, errno.ENOENT, errno.ENODEV, errno.ENXIO, errno.EIO, errno.EPERM]
)
def test_without_the_device_it_says_why_and_can_still_reset(system, clock, connect, error):
    system.watchdog.open_error = error
    system.set_nowayout(True)
    agent = connect()
    clock.sleep(5)

    trouble = "" if error == errno.EBUSY else os.strerror(error)
    unarmed = {"armed": False, "timeout_s": 0, "identity": "", "trouble": trouble}
    assert agent.guard() == {**GUARDED, **unarmed}
    agent.tell("reset", reason="stuck", after_s=0)
    assert system.times_of(REBOOT) == [5]


def test_a_passing_error_on_opening_the_device_costs_no_protection(system, clock, connect):
    system.watchdog.open_error = errno.ENOMEM
    agent = connect()
    clock.sleep(1)

    system.watchdog.open_error = 0
    clock.sleep(1)

    assert agent.guard() == GUARDED


def test_a_device_that_a_dead_keeper_left_counting_is_tried_until_it_opens(system, clock, connect):
    system.put(places.WATCHDOG_HELD, "")
    system.watchdog.open_error = errno.ENOMEM
    agent = connect()
    clock.sleep(30)

    system.watchdog.open_error = 0
    clock.sleep(1)

    assert agent.guard() == GUARDED


def test_the_note_that_the_device_counts_lasts_until_it_is_released(system, clock, agent):
    assert system.exists(places.WATCHDOG_HELD)

    agent.tell("release")
    clock.sleep(2)

    assert not system.exists(places.WATCHDOG_HELD)


def test_a_second_keeper_leaves_the_first_its_socket(system, clock, agent, connect):
    second = FakeProcess(system, clock)

    second.start()
    clock.sleep(4)

    assert not second.is_running
    assert connect().guard()["armed"]


def test_a_keeper_waits_for_one_that_is_just_leaving(system, clock, agent):
    second = FakeProcess(system, clock)
    second.start()
    clock.sleep(2)

    agent.tell("release")
    clock.sleep(2)

    assert second.is_running and system.watchdog.is_open


def test_in_a_container_it_opens_nothing(system, keeper):
    system.put("/.dockerenv")

    keeper.start()

    assert not keeper.is_running and not system.watchdog.was_opened
    assert not list(system.file("/run/sweeper").iterdir())
