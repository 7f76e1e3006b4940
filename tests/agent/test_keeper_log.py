"""The keeper's log explains a night, stays small, and never holds the keeper up."""

import os
import re
import sys

import pytest

from sweeper.agent import keeper as keeper_module
from sweeper.agent.keeper_log import LOG, KeeperLog
from tests.agent.fakes import BOOT_ID, STATE

KEEPER_LOG = "/var/lib/sweeper/keeper.log"
REBOOT = "systemctl reboot"


def logged(system):
    """The lines, without their dates."""
    return re.sub(r"(?m)^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ ", "", system.read(KEEPER_LOG)).split("\n")


@pytest.fixture
def log(system, clock):
    return KeeperLog(system, clock)


def test_it_tells_of_a_sweep_that_went_well(system, clock, connect):
    system.watchdog.identity = "max77620-watchdog"
    system.watchdog.steps, system.watchdog.timeout_s = (2, 16, 64, 128), 128
    agent = connect()
    agent.guard(timeout_s=20)
    clock.sleep(50)

    agent.tell("release")

    assert logged(system) == [
        f"[0.0] Started as process {os.getpid()}, in boot {BOOT_ID}.",
        "[0.0] Holding /dev/watchdog (max77620-watchdog): timeout 128 s, nowayout no.",
        f"[0.0] An agent connected, process {os.getpid()}.",
        "[0.0] Guarding a sweep, and watching writes to /var/lib/sweeper.",
        "[0.0] Timeout: 20 s asked for, 64 s granted.",
        "[50.0] The agent's sweep has ended.",
        "[50.0] Standing down.",
        "[50.0] Released the watchdog.",
        "[50.0] Exiting.",
    ]
    assert system.file(KEEPER_LOG).stat().st_mode & 0o777 == 0o600


def test_it_tells_of_an_agent_that_vanished_under_nowayout(system, clock, keeper, connect):
    system.set_nowayout(True)
    connect().vanish()
    keeper.sigterm()

    clock.sleep(100)

    assert logged(system)[1].endswith("nowayout yes.")
    assert logged(system)[3:] == [
        "[0.0] The agent is gone.",
        "[0.0] Ignored SIGTERM.",
        "[10.5] Standing down, but feeding on. Timeout: 120 s.",
    ]


def test_it_tells_of_each_step_of_a_reset(system, clock, connect):
    system.programs[REBOOT] = lambda: clock.sleep(2) or 1
    agent = connect()
    agent.guard()
    agent.tell("attempt", attempt={"attempt": 7})

    agent.tell("reset", reason="stuck", after_s=20)
    clock.sleep(30)

    assert logged(system)[5:] == [
        "[0.0] The agent asked for a reset in 20 s: stuck",
        '[20.0] Resetting the board: {"attempt": 7, "orderly_s": 30, "reason": "stuck"}',
        "[20.0] Running `systemctl reboot`, which has 30 s.",
        "[22.0] `systemctl reboot` failed with status 1.",
        "[22.0] Sent sysrq s.",
        "[25.0] Sent sysrq u.",
        "[28.0] Sent sysrq b.",
    ]


def test_a_fault_at_every_tick_is_logged_a_few_times(system, clock, connect, monkeypatch):
    agent = connect()
    agent.tell("of_a_later_release")
    monkeypatch.setattr(keeper_module.Keeper, "_listen", lambda self: 1 / 0)

    clock.sleep(200)

    text = system.read(KEEPER_LOG)
    assert text.count("Traceback") == 4
    assert text.count("in tick") == 3 and text.count("ZeroDivisionError") == 3
    assert "AttributeError" in text and "It has happened 100 times." in text
    assert not system.watchdog.has_fired


def test_a_twin_that_takes_over_logs_with_a_thread_of_its_own(system, clock, keeper):
    keeper.start()
    (inherited,) = LOG.handlers

    keeper.twin_takes_over = True
    clock.sleep(1)

    assert inherited not in LOG.handlers
    assert system.read(KEEPER_LOG).count("Started as process") == 2


@pytest.mark.parametrize(("trouble", "reboot_at"), [("disk_is_blocked", 25), ("disk_is_full", 20)])
def test_a_bad_disk_delays_no_feeding_and_no_reset(system, clock, connect, trouble, reboot_at):
    setattr(system, trouble, True)
    agent = connect()
    agent.guard(timeout_s=1)

    agent.tell("reset", reason="stuck", after_s=20)
    clock.sleep(reboot_at + 35)
    assert not system.watchdog.has_fired
    clock.sleep(1)

    assert system.times_of(REBOOT) == [reboot_at]  # Only the reset's note is waited for.
    assert system.times_of("sysrq b") == [reboot_at + 36]
    assert not system.exists(KEEPER_LOG)


def test_a_blocked_disk_delays_no_release_and_the_exit_by_a_second(system, clock, keeper, connect):
    system.disk_is_blocked = True
    agent = connect()

    agent.tell("release")
    assert agent.heard() == [{}] and not system.watchdog.is_counting
    clock.sleep(1)

    assert not keeper.is_running


def test_without_a_thread_for_the_log_the_keeper_still_feeds(system, clock, keeper, monkeypatch):
    def refuse(work):
        raise RuntimeError("can't start new thread")

    clock.in_thread(lambda: monkeypatch.setattr(clock, "in_thread", refuse))
    keeper.start()
    clock.sleep(50)

    assert keeper.is_running and not system.exists(KEEPER_LOG)


def test_the_caller_does_not_format_a_record(system, clock, log):
    class OnTheDisk:
        def __str__(self):
            clock.sleep(100)
            return "read at last"

    LOG.info("%s", OnTheDisk())

    assert clock.now() == 0
    clock.sleep(100)
    assert logged(system) == ["[0.0] read at last"]


def test_the_newest_records_wait_for_a_blocked_disk(system, clock, log):
    system.disk_is_blocked = True
    LOG.info("first")
    clock.sleep(1)
    for number in range(1000):
        LOG.info("%s", number)

    system.disk_is_blocked = False
    clock.sleep(1)

    assert logged(system) == ["[0.0] first", *(f"[1.0] {number}" for number in range(800, 1000))]


def test_it_goes_on_after_a_full_disk_and_takes_any_name(system, clock, log):
    system.disk_is_full = True
    LOG.info("lost")
    clock.sleep(0)
    system.disk_is_full = False

    LOG.info("%s", "caf\udce9 é")
    clock.sleep(0)

    assert logged(system) == ["[0.0] caf\\udce9 é"]


def test_it_keeps_two_files_of_bounded_size(system, clock, log):
    for number in range(10):
        LOG.info("%s %s", number, "x" * 100_000)
        clock.sleep(0)

    sizes = {path.name: path.stat().st_size for path in system.file(STATE).iterdir()}
    assert set(sizes) == {"keeper.log", "keeper.log.1"}
    assert max(sizes.values()) <= 256 * 1024
    assert logged(system)[-1].startswith("[0.0] 9 ")


def test_it_is_not_written_where_others_could_redirect_it(system, clock, log):
    system.file(STATE).chmod(0o777)

    LOG.info("secret")
    clock.sleep(0)

    assert not system.exists(KEEPER_LOG)


@pytest.mark.timeout(10)
def test_a_signal_handler_may_log_in_the_middle_of_another_record(system, clock, log):
    def interrupt(frame, event, argument):
        if event == "call" and frame.f_code.co_name == "notify_all":  # An Event holds its lock.
            sys.setprofile(None)
            LOG.info("inner")

    sys.setprofile(interrupt)
    try:
        LOG.info("outer")
    finally:
        sys.setprofile(None)
    clock.sleep(0)

    assert logged(system) == ["[0.0] outer", "[0.0] inner"]
