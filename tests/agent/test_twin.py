"""The keeper as a real process with a real twin, on the oldest Python and without a device."""

import contextlib
import errno
import json
import os
import signal
import socket
import subprocess
from pathlib import Path
from unittest.mock import Mock

from sweeper import agent
from sweeper.agent.keeper_process import KeeperProcess
from tests.agent.fakes import STATE
from tests.tools import named_in

KEEPER = """
import errno, sys
sys.path.insert(0, sys.argv[1])
from agent import clock, keeper, keeper_log, keeper_process, system

class NoDevice(system.System):
    def open_device(self, path):
        print("listening", flush=True)
        raise OSError(errno.ENOENT, path)

class Ordinary(keeper_process.KeeperProcess):
    def harden(self):
        pass

keeper_log._FINISH_S = 600  # However busy this machine's disk is.
board = NoDevice(sys.argv[2])
keeper.run(board, clock.Clock(), Ordinary(board))
"""
GUARD = {"op": "guard", "timeout_s": 600, "directories": [STATE], "attempt": {}}


def ask(system, *requests):
    with socket.socket(socket.AF_UNIX) as line, line.makefile("rb") as replies:
        line.connect(system.path("/run/sweeper/keeper.sock"))
        line.sendall("".join(json.dumps(request) + "\n" for request in requests).encode())
        return [json.loads(replies.readline()) for _ in requests]


def test_the_twin_of_a_killed_keeper_serves_logs_and_leaves_nothing(system):
    system.remove_systemd()
    python, folder = named_in("SWEEPER_TEST_OLD_PYTHON")[0], Path(agent.__file__).parents[1]
    command = [python, "-I", "-S", "-B", "-c", KEEPER, folder, system.root]

    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as first:
        try:
            assert first.stdout.readline() == b"listening\n"
            first.terminate()
            assert ask(system, GUARD)[0]["is_new"]
            first.kill()
            first.wait()

            assert ask(system, GUARD, {"op": "release"})[0]["is_new"]
            assert first.stdout.read() == b""  # Every process that shared it has ended.
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(first.pid, signal.SIGKILL)
            raise

    last_log = system.read(f"{STATE}/keeper.log").rpartition("Started as process ")[2]
    assert not last_log.startswith(f"{first.pid},")
    assert "There is no /dev/watchdog." in last_log and last_log.endswith("Exiting.")


def test_a_keeper_that_cannot_fork_does_not_run_out_of_descriptors(system, monkeypatch):
    system.remove_systemd()
    monkeypatch.setattr(os, "fork", Mock(side_effect=OSError(errno.ENOMEM, "out of memory")))
    process = KeeperProcess(system)
    before = set(os.listdir("/proc/self/fd"))

    assert not any(process.keep_twin_alive() for _ in range(20))

    assert os.fork.call_count == 20
    assert set(os.listdir("/proc/self/fd")) <= before
