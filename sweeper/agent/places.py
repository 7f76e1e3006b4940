"""Where the keeper and the boot unit live. Only root may write to any of these."""

import os
import stat
import sys
from typing import Dict

from .system import System
from .wire import Refusal

RUNTIME = "/run/sweeper"
KEEPER_SOCKET = RUNTIME + "/keeper.sock"
KEEPER_LOCK = RUNTIME + "/keeper.lock"
WATCHDOG_HELD = RUNTIME + "/watchdog-held"  # A keeper that died has left the device counting.
RESETTING = RUNTIME + "/resetting"
STATE = "/var/lib/sweeper"
KEEPER_LOG = STATE + "/keeper.log"
RESET_NOTE = STATE + "/last-reset.json"


def make_private(system: System, directory: str) -> None:
    """Make a directory for root alone. Refuse one that someone else can write to."""
    os.makedirs(system.path(directory), mode=0o700, exist_ok=True)
    if not _is_roots_alone(system, system.path(directory)):
        raise Refusal(
            "{} can be written by someone other than root.".format(directory),
            "Remove it, and sweeper makes it anew.",
        )


def install(system: System, sources: Dict[str, str], directory: str, module: str) -> None:
    """Copy the agent into a directory, whose `command` then runs `module`."""
    make_private(system, os.path.dirname(directory))
    make_private(system, directory)
    for name, source in sources.items():
        system.write("{}/agent/{}.py".format(directory, name), source, 0o600)
    entry = "from agent.{} import main\nmain()\n".format(module)
    system.write(directory + "/__main__.py", entry, 0o600)


def command(system: System, directory: str) -> str:
    return "{} -I -S -B {}".format(roots_python(system), directory)


def roots_python(system: System) -> str:
    """Find an interpreter that no other user can replace, as they could the one in a venv."""
    for candidate in ("/usr/bin/python3", sys.executable):
        path = os.path.realpath(system.path(candidate))
        if os.path.isfile(path) and _is_roots_alone(system, path) and " " not in path:
            return path
    raise Refusal("No Python on this board belongs to root alone.", "sudo apt install python3")


def _is_roots_alone(system: System, path: str) -> bool:
    """Whether only root can write to a path and to the directories above it.

    Under another system root, this process's user stands for root.
    """
    root_uid = os.geteuid() if system.root else 0
    status = os.lstat(path)
    if status.st_uid != root_uid or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        return False
    if path in ("/", system.root):
        return True
    return _is_roots_alone(system, os.path.realpath(os.path.dirname(path)))
