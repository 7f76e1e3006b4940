"""The systemd unit that goes on with a sweep at boot.

The unit starts `main` as root. That runs `sweeper resume` as the user, and hands it a connection
to a root agent: nobody is there to type sudo's password. The user's paths and environment are in
a JSON file, so none of them has to survive the quoting rules of a unit file.
"""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from typing import Dict

from . import files, places
from .system import System, become, output_of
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


def install(sources: Dict[str, str], job: Message) -> None:
    sweep_id = job["sweep_id"]
    places.install(sources, _home(sweep_id), "boot")
    files.write(_home(sweep_id) + "/job.json", json.dumps(job).encode(), 0o600)
    files.write(_home(sweep_id) + "/boots", b"", 0o600)
    name, command = unit_name(sweep_id), places.command(_home(sweep_id))
    files.write(_UNITS + name, _UNIT_TEXT.format(sweep_id=sweep_id, command=command).encode())
    os.makedirs(_WANTS, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        os.symlink(_UNITS + name, _WANTS + name)
    os.sync()


def remove(sweep_id: str) -> None:
    for folder in (_WANTS, _UNITS):
        with contextlib.suppress(FileNotFoundError):
            os.remove(folder + unit_name(sweep_id))
    shutil.rmtree(_home(sweep_id), ignore_errors=True)
    os.sync()


def main() -> None:
    home = sys.path[0]
    job = json.loads(System().read(home + "/job.json"))
    # This count does not rest on the journal, so no fault of the sweep's can make a boot loop.
    files.write(home + "/boots", b".", 0o600, append=True)
    signal.signal(signal.SIGTERM, lambda *_: None)  # The sweep gets its own, and needs a moment.
    if os.path.getsize(home + "/boots") <= job["most_boots"] and _is_wanted(job):
        try:
            status = _resume(job)
        except OSError as error:
            print("Cannot resume the sweep: {}".format(error), file=sys.stderr)
        else:
            if status < 0 or System().is_stopping() or os.path.exists(places.RESETTING):
                return
    remove(job["sweep_id"])
    output_of("systemctl", "daemon-reload")


def _home(sweep_id: str) -> str:
    return "{}/boot-{}".format(places.STATE, sweep_id)


def _is_wanted(job: Message) -> bool:
    directory = _raw(job["directory"])
    deadline = time.monotonic() + _MOUNT_PATIENCE_S
    while not os.path.isdir(directory) and time.monotonic() < deadline:
        time.sleep(1)
    return os.path.isdir(directory) and not os.path.lexists(_raw(job["stop_file"]))


def _resume(job: Message) -> int:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        command = [places.roots_python(), *job["agent_arguments"]]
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
    """A unit has no locale, in which an old Python cannot encode a name that is not ASCII."""
    return text.encode("utf-8", "surrogateescape")
