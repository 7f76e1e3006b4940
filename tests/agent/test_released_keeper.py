"""Today's agent with the real keeper of a84144a, and that agent's requests to today's keeper."""

import importlib
import sys
from functools import partial
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from sweeper.agent import health, keeper_process
from sweeper.agent.keeper_client import KeeperClient
from sweeper.agent.watchdog import Watchdog
from sweeper.boards.messages import Guarded
from sweeper.stored import restore
from tests.agent import released
from tests.agent.fakes import SOURCES, STATE, FakeAgent


@pytest.fixture
def old(tmp_path, monkeypatch):
    """Imports a module of the released agent."""
    released.unpack(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda name: importlib.import_module(f"agent.{name}")
    for name in [name for name in sys.modules if name.partition(".")[0] == "agent"]:
        del sys.modules[name]


@pytest.fixture
def resets(system, clock, old):
    """Starts the released keeper's own loop on the fake board. Holds each reset that it begins."""
    system.set_nowayout(True)
    keeper, notes = old("keeper"), []
    reset = Mock(side_effect=lambda note: notes.append(note) or Mock())
    reset.left_unfinished.return_value = None
    twin = SimpleNamespace(keep_alive=lambda: False)
    with keeper_process.listen(system) as listener:
        vars(keeper).update(
            time=SimpleNamespace(monotonic=clock.now, sleep=clock.sleep),
            select=SimpleNamespace(select=lambda ours, _, __, s: [clock.readable(ours, s)]),
            signal=Mock(),
            survival=Mock(listen=lambda path: listener, Twin=lambda: twin),
            health=SimpleNamespace(
                DiskProbe=partial(health.DiskProbe, system, clock),
                AgentProbe=partial(health.AgentProbe, system, clock),
            ),
            System=lambda: system,
            Watchdog=lambda: Watchdog(system.watchdog.open()),
            Reset=reset,
        )
        clock.in_thread(keeper.main)
        yield notes
        clock.kill_threads()


def test_it_guards_one_sweep_after_another(system, clock, resets):
    first = KeeperClient(system, clock, SOURCES, 20, [STATE])
    first.follow("abc", 1)
    clock.sleep(60)
    first.release()
    assert system.watchdog.timeout_s == 120

    second = KeeperClient(system, clock, SOURCES, 20, [STATE])

    assert restore(Guarded, first.protection) == Guarded(True, 20, stays=True, is_new=True)
    assert restore(Guarded, second.protection) == Guarded(True, 20, stays=True, is_new=False)
    assert not (system.watchdog.has_fired or resets or system.acts)


def test_it_resets_the_board_when_asked(system, clock, resets):
    guard = KeeperClient(system, clock, SOURCES, 20, [STATE])

    guard.follow("abc", 7)
    guard.tell("reset", reason="stuck", after_s=0)
    clock.sleep(0)

    assert guard.poll() == "stuck"
    assert resets == [{"sweep_id": "abc", "attempt": 7, "reason": "stuck", "orderly_s": 30}]


def test_it_is_made_to_go_by_a_safe_timeout_as_granted(system, clock, resets):
    system.watchdog.steps = (2, 64, 128)
    guard = KeeperClient(system, clock, SOURCES, 1, [STATE])
    assert (guard.protection["timeout_s"], guard.protection["is_new"]) == (64, True)

    system.disk_is_blocked = True
    clock.sleep(63)
    assert not resets
    clock.sleep(10)

    assert guard.poll() == "writes to the disk were blocked for 64 s"


def test_it_would_not_read_past_a_request_that_it_does_not_know(system, clock, resets):
    """This is why the agent never asks a keeper for its protocol."""
    agent = FakeAgent(system, clock)

    agent.send({"op": "version"}, {"op": "reset", "reason": "stuck", "after_s": 0})
    clock.sleep(60)

    assert not resets and agent.heard() == []


def test_the_released_agent_can_use_todays_keeper(system, clock, keeper, old):
    keeper.start()
    guard = old("guard")
    vars(guard).update(
        time=SimpleNamespace(monotonic=clock.now, sleep=clock.sleep),
        select=SimpleNamespace(select=lambda ours, _, __, s: [clock.readable(ours, s)]),
        places=Mock(KEEPER_SOCKET=system.path("/run/sweeper/keeper.sock")),
    )
    guard.Guard._start_keeper = lambda self: pytest.fail("it found no keeper")

    line = guard.Guard(SOURCES, 20, [STATE])
    line.follow("abc", 7)
    clock.sleep(1)
    assert (line.protection["armed"], line.protection["timeout_s"], line.tend()) == (True, 20, "")
    line.release()

    assert not system.watchdog.is_counting
