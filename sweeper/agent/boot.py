"""The systemd unit that goes on with a sweep at boot.

The unit starts `main` as root. That runs `sweeper resume` as the user, and hands it a connection
to a root agent: nobody is there to type sudo's password. The user's paths and environment are in
a JSON file, so none of them has to survive the quoting rules of a unit file.
"""

import contextlib
import functools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from typing import Callable, Dict

from . import places
from .clock import Clock
from .system import System, become
from .wire import Message

AGENT_DESCRIPTOR = "SWEEPER_AGENT_FD"
_UNITS = "/etc/systemd/system/"
_WANTS = _UNITS + "multi-user.target.wants/"
_UNIT_TEXT = """\
[Unit]
Description=Resume sweep {sweep_id}
After=local-fs.target remote-fs.target network.target
ConditionKernelCommandLine=!sweeper.off

[Service]
ExecStart={command}
OOMPolicy=continue
TimeoutStopSec=20

[Install]
WantedBy=multi-user.target
"""
_MOUNT_PATIENCE_S = 120


def unit_name(sweep_id: str) -> str:
    return "sweeper-{}.service".format(sweep_id)


def install(system: System, sources: Dict[str, str], job: Message) -> None:
    sweep_id = job["sweep_id"]
    home, name = _home(sweep_id), unit_name(sweep_id)
    places.install(system, sources, home, "boot")
    system.write(home + "/job.json", json.dumps(job), 0o600)
    system.write(home + "/boots", "", 0o600)
    command = places.command(system, home)
    system.write(_UNITS + name, _UNIT_TEXT.format(sweep_id=sweep_id, command=command))
    os.makedirs(system.path(_WANTS), exist_ok=True)
    with contextlib.suppress(FileExistsError):
        os.symlink(system.path(_UNITS + name), system.path(_WANTS + name))
    system.sync()


def remove(system: System, sweep_id: str) -> None:
    for folder in (_WANTS, _UNITS):
        with contextlib.suppress(FileNotFoundError):
            os.remove(system.path(folder + unit_name(sweep_id)))
    shutil.rmtree(system.path(_home(sweep_id)), ignore_errors=True)
    system.sync()


def main() -> None:
    system = System()
    job = count_boot(system, sys.path[0])
    signal.signal(signal.SIGTERM, lambda *_: None)  # The sweep gets its own, and needs a moment.
    run(system, Clock(), job, functools.partial(_resume, system, job))


def count_boot(system: System, home: str) -> Message:
    """Return the job of the unit that lives in `home`, with its `boots` up to and with this one."""
    job = json.loads(system.read(home + "/job.json"))
    # This count does not rest on the journal, so no fault of the sweep's can make a boot loop.
    system.write(home + "/boots", ".", 0o600, append=True)
    return dict(job, boots=os.path.getsize(system.path(home + "/boots")))


def run(system: System, clock: Clock, job: Message, resume: Callable[[], int]) -> None:
    """Resume the sweep if it is still wanted. Remove the unit, unless the sweep was cut short."""
    objection = _why_not_to_resume(system, clock, job)
    if objection:
        print("Not resuming the sweep: {}.".format(objection), file=sys.stderr)
    else:
        try:
            status = resume()
        except OSError as error:
            print("Cannot resume the sweep: {}".format(error), file=sys.stderr)
        else:
            if status < 0 or system.is_stopping() or system.exists(places.RESETTING):
                return
    remove(system, job["sweep_id"])
    system.ask("systemctl", "daemon-reload")


def _home(sweep_id: str) -> str:
    return "{}/boot-{}".format(places.STATE, sweep_id)


def _why_not_to_resume(system: System, clock: Clock, job: Message) -> str:
    if job["boots"] > job["most_boots"]:
        return "it has used up its {} boots".format(job["most_boots"])
    directory = _raw(system.path(job["directory"]))
    deadline = clock.now() + _MOUNT_PATIENCE_S
    while not os.path.isdir(directory) and clock.now() < deadline:
        clock.sleep(1)
    if not os.path.isdir(directory):
        return "{} is still missing after {} s".format(job["directory"], _MOUNT_PATIENCE_S)
    if os.path.lexists(_raw(system.path(job["stop_file"]))):
        return "{} exists".format(job["stop_file"])
    return ""


def _resume(system: System, job: Message) -> int:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        command = [places.roots_python(system), *job["agent_arguments"]]
        subprocess.Popen(command, stdin=theirs.fileno(), stdout=theirs.fileno(), cwd="/")
        os.umask(job["umask"])
        sweep = subprocess.Popen(
            [_raw(word) for word in job["argv"]],
            cwd=_raw(job["cwd"] if os.path.isdir(_raw(job["cwd"])) else "/"),
            env={
                _raw(name): _raw(value)
                for name, value in {
                    **job["environment"],
                    AGENT_DESCRIPTOR: str(ours.fileno()),
                }.items()
            },
            pass_fds=[ours.fileno()],
            preexec_fn=lambda: become(job["ids"]),
        )
    return sweep.wait()


def _raw(text: str) -> bytes:
    """Encode a name as UTF-8. A unit has no locale, so an old Python would use ASCII."""
    return text.encode("utf-8", "surrogateescape")
