"""What a sweep refuses, or stops for, before it puts a board at risk."""

from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest

from sweeper.config.options import Config
from sweeper.errors import SetupError, StoppedEarly
from sweeper.model.protection import Protection
from sweeper.runner import protection, readiness
from sweeper.runner.observer import Observer
from sweeper.runner.visit import visit
from tests.clock import FakeClock
from tests.in_process import sweeper
from tests.user import HARMLESS


@pytest.fixture
def context():
    with visit(Config(simulate="tx2"), Observer()) as context:
        context.board.pace.clock = FakeClock()
        yield context


@pytest.fixture
def in_a_container(context):
    """A Jetson, as sweeper sees it from inside Docker."""
    board = context.board
    board.own_protection, board.facts = None, replace(board.facts, container=True, systemd=True)
    return board


def test_a_container_gets_no_keeper_and_is_told_so(in_a_container):
    protection.check(in_a_container, Config())

    foreseen = protection.foresee(in_a_container, Config())
    assert foreseen == Protection("none (the watchdog is not armed in a container)")


@pytest.mark.parametrize("asked", [{"watchdog": "on"}, {"resume_at_boot": True}])
def test_a_container_refuses_a_watchdog_and_a_boot_unit(in_a_container, asked):
    with pytest.raises(SetupError, match="container"):
        protection.check(in_a_container, Config(**asked))


def test_a_nearly_full_disk_stops_the_sweep_while_its_tables_still_fit(user, monkeypatch):
    free_mb = iter([900, 800, 700, 600, 40])

    def disk_usage(path):
        return SimpleNamespace(total=2**40, free=next(free_mb) * 2**20)

    monkeypatch.setattr(psutil, "disk_usage", disk_usage)

    assert "nearly full: 40.0 MB" in sweeper(*user.simulated(), exits=4).err
    assert list(user.verdicts.values()) == ["ok", "pending", "pending", "pending"]

    user.types("resume", user.out)
    assert user.verdicts == dict.fromkeys(HARMLESS, "ok")


def test_a_hot_board_cools_past_the_limit_before_the_next_attempt(context, monkeypatch):
    degrees = iter([81, 79, 76, 74])
    monkeypatch.setattr(context.board, "conditions", lambda: {"temperature_c": next(degrees)})

    assert readiness.conditions_when_cool(context) == {"temperature_c": 74}


def test_a_board_that_stays_hot_stops_the_sweep_after_half_an_hour(context, monkeypatch):
    monkeypatch.setattr(context.board, "conditions", lambda: {"temperature_c": 90})

    with pytest.raises(StoppedEarly, match="stays at 90 C"):
        readiness.conditions_when_cool(context)

    assert context.board.pace.now() == pytest.approx(30 * 60, abs=5)
