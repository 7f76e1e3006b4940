"""The user on whose behalf the workload runs, with the environment that they would give it."""

from __future__ import annotations

import os
import pwd
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Dict, Mapping

import psutil

from sweeper.durable import invoking_user

# What chooses the workload's interpreter and libraries. sudo drops or replaces every one.
SEARCH_PATHS = (
    *("PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "HOME"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "VIRTUAL_ENV", "CONDA_PREFIX"),
)
_LOCALE_CATEGORIES = ("LC_CTYPE", "LC_COLLATE", "LC_MONETARY", "LC_TIME")


@dataclass(frozen=True)
class Login:
    user: str
    home: str
    environment: Dict[str, str]
    ids: Dict[str, Any]

    @property
    def search_paths(self) -> dict[str, str]:
        return {name: self.environment[name] for name in SEARCH_PATHS if name in self.environment}

    def over_ssh(self) -> Login:
        """Put CUDA on the PATH, as a command over SSH skips the lines of ~/.bashrc that do so."""
        path = self.environment.get("PATH", "/usr/bin:/bin") + ":/usr/local/cuda/bin"
        return replace(self, environment={**self.environment, "PATH": path})

    def before_sudo(self) -> Login:
        """Under `sudo sweeper`, return the user who typed that, with their search paths."""
        owner = invoking_user()
        if not owner:
            return self
        uid, gid = owner
        user, home, groups = str(uid), self.home, [gid]
        with suppress(KeyError):
            entry = pwd.getpwuid(uid)
            user, home, groups = entry.pw_name, entry.pw_dir, os.getgrouplist(entry.pw_name, gid)
        typed = _environment_of_sudo()
        environment = {**self.environment, "USER": user, "LOGNAME": user, "HOME": home}
        environment.update({name: typed[name] for name in SEARCH_PATHS if name in typed})
        return Login(user, home, environment, {"uid": uid, "gid": gid, "groups": groups})


def with_plain_numbers(environment: Mapping[str, str]) -> dict[str, str]:
    """Set the locale of numbers and messages to C, and leave the rest of it as it was.

    Profilers print both by the locale.
    """
    result = dict(environment)
    if everything := result.pop("LC_ALL", ""):
        result.update(dict.fromkeys(_LOCALE_CATEGORIES, everything))
    return {**result, "LC_NUMERIC": "C", "LC_MESSAGES": "C"}


def _environment_of_sudo() -> dict[str, str]:
    with suppress(psutil.Error):
        for ancestor in psutil.Process().parents():
            if ancestor.name() == "sudo":
                return ancestor.environ()
    return {}
