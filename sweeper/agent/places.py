"""Where the keeper and the boot unit live. Only root may write to any of these."""

import os
import stat
import sys
from typing import Dict

from . import files
from .wire import Refusal

RUNTIME = "/run/sweeper"
KEEPER_SOCKET = RUNTIME + "/keeper.sock"
KEEPER_LOCK = RUNTIME + "/keeper.lock"
RESETTING = RUNTIME + "/resetting"
STATE = "/var/lib/sweeper"
RESET_NOTE = STATE + "/last-reset.json"


def make_private(directory: str) -> None:
    os.makedirs(directory, mode=0o700, exist_ok=True)
    if not _is_roots_alone(directory):
        raise Refusal(
            "{} can be written by someone other than root.".format(directory),
            "Remove it, and sweeper makes it anew.",
        )


def install(sources: Dict[str, str], directory: str, module: str) -> None:
    """Copy the agent into a directory, whose `command` then runs `module`."""
    make_private(os.path.dirname(directory))
    make_private(directory)
    for name, source in sources.items():
        files.write("{}/agent/{}.py".format(directory, name), source.encode(), 0o600)
    entry = "from agent.{} import main\nmain()\n".format(module)
    files.write(directory + "/__main__.py", entry.encode(), 0o600)


def command(directory: str) -> str:
    return "{} -I -S -B {}".format(roots_python(), directory)


def roots_python() -> str:
    """An interpreter that no other user can replace, as they could the one in a venv."""
    for path in map(os.path.realpath, ("/usr/bin/python3", sys.executable)):
        if os.path.isfile(path) and _is_roots_alone(path) and " " not in path:
            return path
    raise Refusal("No Python on this board belongs to root alone.", "sudo apt install python3")


def _is_roots_alone(path: str) -> bool:
    status = os.lstat(path)
    if status.st_uid != 0 or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        return False
    return path == "/" or _is_roots_alone(os.path.realpath(os.path.dirname(path)))
