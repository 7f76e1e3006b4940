"""What a boot unit runs, as root.

It runs `sweeper resume` as the user, and hands it a connection to a root agent: nobody is there to
type sudo's password.
"""

import contextlib
import fcntl
import functools
import os
import signal
import socket
import subprocess
import sys
from typing import Callable

from . import places, units
from .clock import Clock
from .reset import is_going_down
from .system import System, become
from .wire import Message

AGENT_DESCRIPTOR = "SWEEPER_AGENT_FD"
_MOUNT_PATIENCE_S = 120
_MOST_STARTS = 20  # In one boot.
_TERMINATED = 128 + signal.SIGTERM


class UnitRun:
    """One start of the unit. It removes the unit, unless the sweep is to go on later."""

    def __init__(self, system: System, clock: Clock, job: Message) -> None:
        self._system = system
        self._clock = clock
        self._job = job
        self._name = units.name_of(job["sweep_id"])
        self._directory = _raw(system.path(job["directory"]))
        self._is_told_to_end = False

    def on_sigterm(self) -> None:
        """Remove the unit at once if the user is stopping it.

        The sweep gets a SIGTERM of its own. systemd may kill us both before it has written its
        tables.
        """
        self._is_told_to_end = True
        if self._systemds_job() == "stop" and not is_going_down(self._system):
            units.remove(self._system, self._job["sweep_id"])

    def run(self, resume: Callable[[], int]) -> int:
        """Resume the sweep if it is still wanted, and return the unit's exit status."""
        objection = self._why_not_to_resume()
        if self._is_told_to_end:
            return self._end(was_cut_short=True)
        if objection:
            _say("Not resuming the sweep: {}.".format(objection))
            return self._end(was_cut_short=False)
        try:
            status = resume()
        except OSError as error:
            _say("Cannot resume the sweep: {}".format(error))
            return self._end(was_cut_short=False)
        if status > 0 and _is_locked(self._directory):
            _say("Another process runs the sweep. This unit stays, for the next boot.")
            return 0
        return self._end(was_cut_short=status < 0 or status == _TERMINATED)

    def _end(self, was_cut_short: bool) -> int:
        """Remove the unit unless the sweep is to go on later, and return the exit status."""
        systemds_job = self._systemds_job()
        if is_going_down(self._system) or (was_cut_short and systemds_job == "restart"):
            return 0
        if was_cut_short and systemds_job != "stop":
            _say("The sweep was killed, and goes on. To stop it: systemctl stop " + self._name)
            return units.START_AGAIN
        units.remove(self._system, self._job["sweep_id"])
        self._system.ask("systemctl", "daemon-reload")
        return 0

    def _why_not_to_resume(self) -> str:
        """Wait for the sweep's directory. Return the reason not to resume, or ""."""
        job, clock = self._job, self._clock
        if job["boots"] > job["most_boots"]:
            return "it has used up its {} boots".format(job["most_boots"])
        if job["starts"] > _MOST_STARTS:
            return "it has been started {} times in this boot".format(_MOST_STARTS)
        deadline = clock.now() + _MOUNT_PATIENCE_S
        while not os.path.isdir(self._directory):
            if self._is_told_to_end or clock.now() >= deadline:
                return "{} is still missing after {} s".format(job["directory"], _MOUNT_PATIENCE_S)
            clock.sleep(1)
        if os.path.lexists(_raw(self._system.path(job["stop_file"]))):
            return "{} exists".format(job["stop_file"])
        return ""

    def _systemds_job(self) -> str:
        """Return "stop" or "restart" if systemd is doing that to the unit. Both send SIGTERM."""
        listing = self._system.ask("systemctl", "list-jobs", "--no-legend", "--full", self._name)
        words = listing.split()
        return words[words.index(self._name) + 1] if self._name in words[:-1] else ""


def main() -> None:
    system = System()
    job = units.count_start(system, sys.path[0])
    unit = UnitRun(system, Clock(), job)
    signal.signal(signal.SIGTERM, lambda *_: unit.on_sigterm())
    sys.exit(unit.run(functools.partial(_resume, system, job)))


def _resume(system: System, job: Message) -> int:
    """Start a root agent, run `sweeper resume` as the user, and return its status."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        command = [places.roots_python(system), *job["agent_arguments"]]
        subprocess.Popen(command, stdin=theirs.fileno(), stdout=theirs.fileno(), cwd="/")
        os.umask(job["umask"])
        environment = {**job["environment"], AGENT_DESCRIPTOR: str(ours.fileno())}
        sweep = subprocess.Popen(
            [_raw(word) for word in job["argv"]],
            cwd=_raw(job["cwd"] if os.path.isdir(_raw(job["cwd"])) else "/"),
            env={_raw(name): _raw(value) for name, value in environment.items()},
            pass_fds=[ours.fileno()],
            preexec_fn=lambda: become(job["ids"]),
        )
    return sweep.wait()


def _is_locked(directory: bytes) -> bool:
    """Whether a sweep holds the lock of its directory."""
    with contextlib.suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        finally:
            os.close(descriptor)
    return False


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def _raw(text: str) -> bytes:
    """Encode a name as UTF-8. A unit has no locale, so an old Python would use ASCII."""
    return text.encode("utf-8", "surrogateescape")
