"""The agent's line to a real keeper, which it starts and finds again."""

import socket
from unittest.mock import Mock

import pytest

from sweeper.agent import health, processes
from sweeper.agent.keeper_client import KeeperClient
from sweeper.agent.wire import Refusal
from tests.agent.fakes import SOURCES, STATE

HOME = "/run/sweeper/keeper"
UNIT_FILE = "/run/systemd/system/sweeper-keeper.service"
START = "systemctl start --no-block sweeper-keeper.service"
SHOW = "systemctl show -p LoadState sweeper-keeper.service"
RELOAD = "systemctl daemon-reload"


@pytest.fixture
def new_guard(system, clock, keeper):
    system.programs[START] = keeper.start
    return lambda: KeeperClient(system, clock, SOURCES, 10, [STATE])


def command(system):
    return f"{system.root}/usr/bin/python3 -I -S -B {HOME}"


def test_systemd_is_given_a_unit_that_restarts_the_keeper(system, new_guard):
    assert new_guard().protection["armed"]

    assert [act for _, act in system.acts] == [SHOW, RELOAD, START]
    unit = system.read(UNIT_FILE).splitlines()
    assert {f"ExecStart={command(system)}", "Restart=on-failure", "RefuseManualStop=yes"} < {*unit}
    assert system.read(f"{HOME}/__main__.py") == "from agent.keeper import main\nmain()"
    assert system.read(f"{HOME}/agent/keeper.py") == SOURCES["keeper"]


def test_without_systemd_the_keeper_is_detached_from_the_agent(
    system, keeper, new_guard, monkeypatch
):
    adopts_orphans = [True]
    monkeypatch.setattr(processes, "adopt_orphans", adopts_orphans.append)
    system.remove_systemd()
    detached = f"{command(system)} </dev/null >/dev/null 2>&1 &"
    system.programs[detached] = lambda: adopts_orphans[-1] or keeper.start()

    assert new_guard().protection["armed"]

    assert system.acts == [(0, detached)]
    assert adopts_orphans[-1]


def test_a_running_keeper_is_used(system, keeper, new_guard):
    keeper.start()

    assert new_guard().protection["armed"]
    assert not system.acts and not system.exists(HOME)


@pytest.mark.parametrize(
    ("steps", "asked_s", "granted_s"),
    [((), 1, 10), ((), 10, 10), ((2, 16, 64, 128), 2, 16), ((), 600, 120), ((2,), 60, 2)],
)
def test_a_timeout_that_is_too_short_is_raised(system, clock, keeper, steps, asked_s, granted_s):
    system.watchdog.steps = steps
    keeper.start()

    protection = KeeperClient(system, clock, SOURCES, asked_s, [STATE]).protection

    assert protection["timeout_s"] == system.watchdog.timeout_s == granted_s
    assert protection["is_new"]


def test_a_driver_that_rounds_down_too_far_is_asked_for_more(system, new_guard, monkeypatch):
    ioctl = system.watchdog.ioctl
    monkeypatch.setattr(system.watchdog, "ioctl", lambda what, n=0: ioctl(what, n // 8 * 8))

    assert new_guard().protection["timeout_s"] == 120


def test_a_keeper_that_cannot_guard_says_why_at_once(clock, keeper, new_guard, monkeypatch):
    keeper.start()
    monkeypatch.setattr(health, "DiskProbe", Mock(side_effect=RuntimeError("no new thread")))

    with pytest.raises(Refusal, match=r"cannot guard the sweep.*no new thread"):
        new_guard()

    assert clock.now() == 0


def test_the_files_of_a_keeper_that_has_ended_give_way_to_this_releases(system, new_guard):
    system.put(f"{HOME}/__main__.py", "earlier")
    system.programs[SHOW.replace("LoadState", "ActiveState")] = lambda: "ActiveState=inactive"

    new_guard()

    assert system.read(f"{HOME}/agent/keeper.py") == SOURCES["keeper"]


def test_the_files_of_a_keeper_that_may_be_restarting_are_not_rewritten(system, new_guard):
    system.put(f"{HOME}/__main__.py", "earlier")
    system.put(UNIT_FILE, "earlier")
    system.programs[SHOW] = lambda: "LoadState=loaded"

    new_guard()

    assert system.read(f"{HOME}/__main__.py") == system.read(UNIT_FILE) == "earlier"
    assert not system.times_of(RELOAD)


def test_a_keeper_that_died_is_replaced_and_learns_of_the_attempt(system, clock, keeper, new_guard):
    guard = new_guard()
    guard.follow("abc", 7)
    keeper.kill()

    assert guard.poll() == ""

    assert keeper.is_running
    system.disk_is_blocked = True
    clock.sleep(37)
    system.disk_is_blocked = False
    clock.sleep(0)
    assert guard.poll().startswith("writes to the disk were blocked")
    assert (system.reset_note["sweep_id"], system.reset_note["attempt"]) == ("abc", 7)


def test_a_request_to_a_keeper_that_died_reaches_the_next(clock, keeper, new_guard):
    guard = new_guard()
    keeper.kill()

    guard.tell("reset", reason="stuck", after_s=0)
    clock.sleep(0)

    assert [guard.poll(), guard.poll()] == ["stuck", ""]


def test_a_release_waits_until_the_watchdog_has_stopped(system, new_guard):
    new_guard().release()

    assert not system.watchdog.is_counting


def test_it_tries_four_times_in_a_minute_and_then_gives_up(system, clock, new_guard):
    del system.programs[START]

    with pytest.raises(Refusal, match=r"did not start.*journalctl -u sweeper-keeper"):
        new_guard()

    assert [round(time) for time in system.times_of(START)] == [0, 15, 30, 45]
    assert round(clock.now()) == 60


def test_it_gives_up_on_a_keeper_that_does_not_answer(system, clock, new_guard):
    with socket.socket(socket.AF_UNIX) as mute:
        mute.bind(system.path("/run/sweeper/keeper.sock"))
        mute.listen()

        with pytest.raises(Refusal, match="did not start"):
            new_guard()

    assert round(clock.now()) == 60


@pytest.mark.parametrize("directory", ["/run/sweeper", "/var/lib/sweeper", "/var"])
@pytest.mark.parametrize("mode", [0o775, 0o757])
def test_a_directory_that_others_can_write_to_is_refused(system, new_guard, directory, mode):
    system.file(directory).chmod(mode)

    with pytest.raises(Refusal, match="can be written by someone other than root"):
        new_guard()

    assert not system.acts


def test_a_python_that_others_can_replace_is_refused(system, new_guard):
    system.file("/usr/bin").chmod(0o777)

    with pytest.raises(Refusal, match="No Python on this board belongs to root alone"):
        new_guard()

    assert not system.acts
