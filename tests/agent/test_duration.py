"""Who gets which signal when a workload's duration is over."""

import signal

import pytest

from sweeper.agent import processes
from sweeper.agent.duration import DurationEnforcer

TREE = [processes.Process(-2, "TreeLauncherSub", "S", 1), processes.Process(-3, "camera", "S", -2)]


@pytest.fixture
def sent(monkeypatch):
    signals = []
    monkeypatch.setattr(processes, "living_descendants", lambda: TREE)
    monkeypatch.setattr(
        processes, "send", lambda some, number: signals.extend((it.name, number) for it in some)
    )
    return signals


@pytest.fixture
def duration(tmp_path):
    return DurationEnforcer(
        {"seconds": 5, "grace_s": 2, "helpers": ["TreeLauncher"]}, str(tmp_path), 0
    )


def test_the_workload_gets_ever_harder_signals_and_the_profiler_none(duration, sent):
    counts = []
    for now in range(4, 10):
        duration.enforce(now)
        counts.append(len(sent))

    assert counts == [0, 1, 1, 2, 2, 3]
    assert sent == [("camera", each) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)]


def test_it_waits_for_the_launch_that_is_being_replayed_and_for_no_later(duration, sent, tmp_path):
    log = tmp_path / "profiler.log"
    log.write_text('==PROF== Profiling "gemm": 0%')
    duration.enforce(5)
    duration.enforce(500)
    assert not sent and not duration.has_signalled

    log.write_text(log.read_text() + '....100% - 9 passes\n==PROF== Profiling "relu": 0%')
    duration.enforce(501)
    assert sent == [("camera", signal.SIGINT)] and duration.has_signalled
