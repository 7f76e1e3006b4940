"""The limits that end a command: time, memory, disk and the size of its log."""

import math
import os
import signal
from dataclasses import asdict

import pytest

from sweeper.agent import processes
from sweeper.agent.memory import free_memory_bytes
from sweeper.agent.supervisor import Supervisor
from sweeper.agent.system import System, free_disk_bytes
from sweeper.boards.orders import Order

MB = 2**20


class Command:
    """A real process that only waits, under a host that says nothing."""

    has_request = False

    def __init__(self, system, clock):
        self._system = system
        self._clock = clock
        self._pid = 0
        self.folder, self.cwd = system.path("/scratch"), system.root
        self.free_memory = lambda: 1000 * MB
        self.free_disk = lambda path: 1000 * MB
        self.sent = set()
        self.meanwhile = lambda: None

    def run(self, **limits):
        order = Order(("sleep", "600"), dict(os.environ), limit_s=10, cwd=self.cwd, **limits)
        outside = (self._system, self._clock, self, lambda name, *_: self.sent.add(name))
        gauges = (self.free_memory, self.free_disk)
        supervision = Supervisor(asdict(order), self.folder, *outside, *gauges)
        ended = supervision.run("test", self._on_start, self.meanwhile)
        return ended["ending"], ended["duration_s"]

    def wait(self, seconds, pipes):
        self._clock.sleep(seconds)
        return []

    def end(self, find, grace_s, patience_s):
        self.grace_s = grace_s
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        return processes.Survivors([], [])

    def _on_start(self, pid):
        self._pid = pid


@pytest.fixture
def command(system, clock, monkeypatch):
    command = Command(system, clock)
    monkeypatch.setattr(processes, "end", command.end)  # The real one ends every child of pytest's.
    return command


def test_with_room_to_spare_it_runs_to_its_limit_and_gets_time_to_end(command):
    assert command.run(min_free_memory=999 * MB, min_free_disk=999 * MB) == ("limit", 10)
    assert command.grace_s == 2


def test_one_that_takes_the_memory_is_killed_before_it_has_all(command, clock):
    command.free_memory = lambda: 8000 * MB - clock.now() * 4000 * MB

    ending, _ = command.run(min_free_memory=200 * MB)

    assert (ending, command.grace_s) == ("memory", 0)
    assert 50 * MB < command.free_memory() < 200 * MB


def test_no_free_memory_at_all_ends_it(command):
    command.free_memory = lambda: 0

    assert command.run(min_free_memory=200 * MB) == ("memory", 0)


def test_a_kernel_that_does_not_tell_its_free_memory_ends_nothing(command):
    command.free_memory = lambda: None

    assert command.run(min_free_memory=200 * MB) == ("limit", 10)


@pytest.mark.parametrize("place", ["folder", "cwd"])
def test_one_that_fills_a_disk_is_killed(command, clock, place):
    filling = getattr(command, place)
    command.free_disk = lambda path: (1000 - 100 * clock.now() * (path == filling)) * MB

    ending, duration_s = command.run(min_free_disk=200 * MB)

    assert (ending, command.grace_s) == ("disk", 0)
    assert 8 < duration_s <= 8.5


@pytest.mark.parametrize(("left_mb", "ending"), [(51, "limit"), (49, "disk")])
def test_on_a_disk_that_was_short_already_it_may_take_half(command, clock, left_mb, ending):
    command.free_disk = lambda path: (left_mb if clock.now() else 100) * MB

    assert command.run(min_free_disk=200 * MB)[0] == ending


@pytest.mark.parametrize(("size", "ending"), [(1000, "limit"), (1001, "log")])
def test_one_whose_log_grows_too_large_is_ended(system, command, size, ending):
    system.put("/scratch/profiler.log", "x" * size)
    system.put("/scratch/other", "x" * 5000)

    assert command.run(files=("*.log",), max_log=1000)[0] == ending
    assert command.sent == {"profiler.log"}
    assert not system.exists("/scratch")


@pytest.mark.parametrize(("logs_until_s", "lasts_s"), [(0, 3), (5, 8), (99, 10)])
def test_progress_in_the_log_restarts_the_wait(system, command, clock, logs_until_s, lasts_s):
    def log():
        if clock.now() < logs_until_s:
            system.put("/scratch/profiler.log", "." * round(10 * clock.now()))

    command.meanwhile = log

    assert command.run(files=("*.log",), quiet_s=3) == ("limit", pytest.approx(lasts_s, abs=0.5))


def test_it_finds_its_inputs_and_leaves_only_the_workloads_own_temporary_files(system, command):
    system.put("/tmp/.nvprof/fifo", "")
    system.put("/tmp/torchinductor/kernel", "")
    seen = set()
    command.meanwhile = lambda: seen.add(system.read("/scratch/metrics.txt"))

    command.run(inputs={"metrics.txt": "ipc"}, leftovers=(".nvprof",))

    assert seen == {"ipc"}
    assert os.listdir(system.path("/tmp")) == ["torchinductor"]


def test_a_request_from_the_host_ends_it(command):
    command.has_request = True

    assert command.run() == ("cancelled", 0)


def test_the_real_gauges_answer_and_a_directory_that_is_gone_is_not_full(tmp_path):
    assert free_memory_bytes(System()) > MB
    assert MB < free_disk_bytes(str(tmp_path)) < math.inf
    assert free_disk_bytes(str(tmp_path / "gone")) == math.inf
