"""How a sweep reports to whoever started it. The base class ignores everything."""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from sweeper.journal.history import History
from sweeper.model.attempt import Attempt
from sweeper.results.dataset import Tables
from sweeper.results.sweep import Sweep


class Observer:
    def reopened(self, history: History) -> None:
        """A resume has begun. Its first news may be how the last attempt ended."""

    def ready(self, history: History, directory: Path) -> None:
        """The plan stands and the board is guarded. The first attempt comes next."""

    def estimated(self, outlook: list[str]) -> None:
        """The controls have passed. These lines say how long the rest of the plan will take."""

    def note(self, text: str) -> None:
        """Something that the user should know."""

    def warn(self, text: str) -> None:
        """Something that the user may have to act on."""

    def waiting(self, what: str) -> None:
        """No attempt runs until this has happened."""

    def needs_a_person(self, plea: str) -> None:
        """Nothing more can be done for a lost board. The wait goes on unless this raises."""
        self.warn(f"{plea} The sweep goes on when it is back.")

    def started(self, attempt: Attempt, remaining: int | None) -> None:
        """`remaining` counts the metrics without a final verdict. It is None in a job."""

    def ended(self, attempt: Attempt) -> None:
        """An attempt has an outcome, or a reset has changed it."""

    def finished(self, sweep: Sweep, tables: Tables) -> None:
        """The sweep has ended or stopped, and its tables and report are written."""

    def ask_password(self, prompt: str) -> str | None:
        """The password for sudo, from the program that SUDO_ASKPASS names, if it does."""
        if helper := os.environ.get("SUDO_ASKPASS"):
            with suppress(OSError, subprocess.CalledProcessError):
                return os.fsdecode(subprocess.check_output([helper, prompt])).rstrip("\n")
        return None
