"""`sweeper status --watch`."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from sweeper.cli.views.watch import Look, watch
from sweeper.pace import Pace
from tests.campaign import labs
from tests.clock import FakeClock
from tests.in_process import sweeper
from tests.sweeps import make_sweep
from tests.user import fault, wait_until


@pytest.fixture
def gate(user):
    path = user.home / "gate"
    path.touch()
    yield path
    path.unlink(missing_ok=True)


def held_at(gate, metric):
    hold = f"touch {gate}.met; while [ -e {gate} ]; do sleep 0.05; done"
    return fault("command", metric, command=hold)


def start_held(user, gate, command):
    process = user.start(*command)
    wait_until(gate.with_suffix(".met").exists)
    return process


def test_a_log_gets_a_line_for_each_change_and_for_each_minute():
    clock, lines = FakeClock(), []

    def look():
        return Look(clock.now >= 10, None, lambda: lines.append(round(clock.now)))

    watch(look, lambda: clock.now < 100, redraws=False, pace=Pace(clock))

    assert lines == pytest.approx([0, 10, 70], abs=1)


def test_a_sweep_that_is_not_running_is_shown_once(tmp_path):
    path = make_sweep(tmp_path / "sweep", state=None)

    assert sweeper("status", path, "--watch").out == sweeper("status", path).out
    assert json.loads(sweeper("status", path, "--watch", "--json").out)["state"] == "cut off"


def test_it_follows_a_sweep_to_its_end_in_every_form(user, gate):
    command = user.simulated(held_at(gate, "branch"), metrics=["branch"])
    sweep = start_held(user, gate, [*command, "--timeout=10m", "--trace=off"])
    lines = user.start("status", user.out, "--watch")
    documents = user.start("status", user.out, "--watch", "--json")
    interrupted = user.start("status", user.out, "--watch")
    screen, terminal = pty.openpty()
    argv = [sys.executable, "-m", "sweeper", "status", "--watch", user.out]
    drawing = subprocess.Popen(argv, stdout=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)

    assert "running; 1 pending;" in lines.stdout.readline()
    assert json.loads(documents.stdout.readline())["current"] == ["branch"]
    interrupted.stdout.readline()
    interrupted.send_signal(signal.SIGINT)
    user.finish(interrupted, exits=130)
    drawn = b""
    while b"of at most 10m" not in drawn:
        drawn += os.read(screen, 4096)
    gate.unlink()

    while b"finished" not in drawn.rpartition(b"\x1b[?1049l")[2]:  # Back on the usual screen.
        drawn += os.read(screen, 4096)
    assert drawing.wait(200) == 0
    os.close(screen)
    user.finish(sweep)
    assert f"{user.out}: finished\n" in user.finish(lines).stdout
    last = json.loads(user.finish(documents).stdout.splitlines()[-1])
    assert (last["state"], last["left_s"]) == ("finished", 0)


def test_it_follows_a_lab(user, gate):
    board = labs.simulated(user, "left", held_at(gate, labs.SAFE[0]))
    lab = start_held(user, gate, labs.lab(user, board, timeout="10m"))
    watcher = user.start("status", user.out, "--watch")

    assert f"left, now: {labs.SAFE[0]}, for " in watcher.stdout.readline()
    gate.unlink()

    user.finish(lab)
    assert f"{user.out}: finished; 2 ok" in user.finish(watcher).stdout
