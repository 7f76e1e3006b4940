"""The files of the boot units, each of which goes on with one sweep. `boot` is what they run.

The user's paths and environment are in a JSON file, so none of them has to survive the quoting
rules of a unit file.
"""

import contextlib
import json
import os
import re
import shutil
from typing import Dict, List

from . import places
from .system import System
from .wire import Message

START_AGAIN = 75  # The exit status on which systemd starts the unit again.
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
Restart=on-abnormal
RestartForceExitStatus={start_again}
RestartSec=2
StartLimitInterval=0

[Install]
WantedBy=multi-user.target
"""


def name_of(sweep_id: str) -> str:
    return "sweeper-{}.service".format(sweep_id)


def install(system: System, sources: Dict[str, str], job: Message) -> None:
    sweep_id = job["sweep_id"]
    home, name = _home(sweep_id), name_of(sweep_id)
    _delete(system, sweep_id)  # After a reset in here, no unit may run files that are half written.
    places.install(system, sources, home, "boot")
    system.write(home + "/job.json", json.dumps(job), 0o600)
    system.write(home + "/boots", "", 0o600)
    command = places.command(system, home)
    text = _UNIT_TEXT.format(sweep_id=sweep_id, command=command, start_again=START_AGAIN)
    system.write(_UNITS + name, text)
    os.makedirs(system.path(_WANTS), exist_ok=True)
    os.symlink(system.path(_UNITS + name), system.path(_WANTS + name))
    system.sync()


def remove(system: System, sweep_id: str) -> None:
    _delete(system, sweep_id)
    system.sync()


def installed(system: System) -> List[Message]:
    """List each unit's `sweep_id` and `name`, and for root also its sweep's `directory`."""
    sweep_ids = set(_matches(system, places.STATE, r"boot-(\w+)"))
    for sweep_id in _matches(system, _UNITS, r"sweeper-(\w+)\.service"):
        # The user may have a unit of their own with such a name.
        if _home(sweep_id) in system.read(_UNITS + name_of(sweep_id)):
            sweep_ids.add(sweep_id)
    return [
        {"sweep_id": each, "name": name_of(each), "directory": _directory(system, each)}
        for each in sorted(sweep_ids)
    ]


def count_start(system: System, home: str) -> Message:
    """Return the job of the unit in `home`, with its `boots` and its `starts` in this boot."""
    job = json.loads(system.read(home + "/job.json"))
    boots, starts = home + "/boots", _starts(job["sweep_id"])
    # These counts do not rest on the journal, so no fault of the sweep's can make an endless loop.
    if not system.exists(starts):
        system.write(boots, ".", 0o600, append=True)
    places.make_private(system, places.RUNTIME)
    system.write(starts, ".", 0o600, append=True)
    return dict(job, boots=len(system.read(boots)), starts=len(system.read(starts)))


def _home(sweep_id: str) -> str:
    return "{}/boot-{}".format(places.STATE, sweep_id)


def _starts(sweep_id: str) -> str:
    return "{}/starts-{}".format(places.RUNTIME, sweep_id)


def _delete(system: System, sweep_id: str) -> None:
    for path in (_WANTS + name_of(sweep_id), _UNITS + name_of(sweep_id), _starts(sweep_id)):
        with contextlib.suppress(FileNotFoundError):
            os.remove(system.path(path))
    shutil.rmtree(system.path(_home(sweep_id)), ignore_errors=True)


def _matches(system: System, directory: str, pattern: str) -> List[str]:
    try:
        names = os.listdir(system.path(directory))
    except OSError:
        return []
    matches = [re.fullmatch(pattern, name) for name in names]
    return [match.group(1) for match in matches if match]


def _directory(system: System, sweep_id: str) -> str:
    try:
        return str(json.loads(system.read(_home(sweep_id) + "/job.json"))["directory"])
    except (ValueError, KeyError):
        return ""
