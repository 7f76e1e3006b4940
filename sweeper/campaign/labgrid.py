"""Talk to labgrid through labgrid-client, which may live in another Python than sweeper."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import time
from contextlib import suppress
from typing import Iterable

from sweeper.boards import shell
from sweeper.campaign.description import Place
from sweeper.errors import SetupError
from sweeper.pace import Pace

_CLIENT = "labgrid-client"
_USUAL_COORDINATOR = "127.0.0.1:20408"
_ANSWER_S = 60.0
# Or else LG_ENV, LG_PLACE, LG_STATE and LG_INITIAL_STATE, and the older PLACE and STATE, which
# users export for their own work, would pick a place or a strategy for each call.
_NO_DEFAULTS = ("--config=", "--place=", "--state=", "--initial-state=")


class Refused(SetupError):
    """labgrid-client failed, with this as its cause."""


class NoAnswer(Refused):
    """labgrid-client did not end in time."""


class Client:
    def __init__(self, coordinator: str) -> None:
        self.coordinator = coordinator or os.environ.get("LG_COORDINATOR", _USUAL_COORDINATOR)
        self._program = find_client()

    def command(self, *words: str) -> list[str]:
        return [self._program, f"--coordinator={self.coordinator}", *_NO_DEFAULTS, *words]

    def run(self, *words: str, pace: Pace | None = None, limit_s: float = _ANSWER_S) -> str:
        """Run labgrid-client and give its output. Only with a pace can Ctrl-C cut it short."""
        process = subprocess.Popen(
            self.command(*words),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        with process:
            try:
                output, errors = map(os.fsdecode, self._await(process, pace or Pace(), limit_s))
            except BaseException:
                shell.end(process)
                raise
        if process.returncode:
            said = (errors.strip().splitlines() or ["it failed"])[-1]
            raise self._failure(Refused, re.sub(rf"^{_CLIENT}: (error: )?", "", said))
        return output

    def places_for(self, wanted: Place) -> list[str]:
        """List the places that fit, taken or not. With none, a reservation would never end."""
        listing = re.split(r"^Place '(.*)':$", self.run("-v", "places"), flags=re.MULTILINE)
        fitting = []
        for name, details in zip(listing[1::2], listing[2::2]):
            tags = re.search(r"^  tags: (.*)$", details, re.MULTILINE)
            offered = {f"name={name}"}
            if tags:
                offered.update(tags[1].split(", "))
            if offered.issuperset(wanted.filters):
                fitting.append(name)
        if not fitting:
            raise SetupError(
                f"labgrid at {self.coordinator} has no place with {' '.join(wanted.filters)}.",
                f"It has: {', '.join(listing[1::2]) or 'none'}. `{_CLIENT} -v places` shows tags.",
            )
        return fitting

    def _await(
        self, process: subprocess.Popen[bytes], pace: Pace, limit_s: float
    ) -> Iterable[bytes]:
        deadline = time.monotonic() + limit_s
        while time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                return process.communicate(timeout=0.2)
            pace.check()
        raise self._failure(NoAnswer, f"no answer within {limit_s:.0f} s")

    def _failure(self, kind: type[Refused], said: str) -> Refused:
        return kind(
            f"labgrid at {self.coordinator}: {said.rstrip('.')}.",
            f"Check `coordinator` or LG_COORDINATOR, and try `{_CLIENT} -v places`.",
        )


def find_client() -> str:
    beside_us = shutil.which(_CLIENT, path=sysconfig.get_path("scripts"))
    if program := shutil.which(_CLIENT) or beside_us:
        return program
    install = "pip install 'labgrid>=25'" if sys.version_info >= (3, 10) else "pipx install labgrid"
    raise SetupError(
        f"A board with `place` or `tags` needs labgrid, and {_CLIENT} is not installed.",
        f"Install sweeper's `labgrid` extra, or run `{install}`. It needs Python 3.10 or later.",
    )
