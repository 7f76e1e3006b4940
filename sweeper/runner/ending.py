"""How a sweep or a lab ended, and telling the user's --on-finish command of it."""

from __future__ import annotations

import errno
from pathlib import Path
from typing import Callable

from sweeper.boards import shell
from sweeper.errors import StoppedEarly, SweeperError
from sweeper.journal.journal import Journal
from sweeper.journal.records import State, Stop
from sweeper.pace import Interrupted

_HOOK_S = 300


def state_after(error: Exception | None) -> State:
    if isinstance(error, Interrupted):
        return State.INTERRUPTED
    if isinstance(error, StoppedEarly):
        return State.STOPPED
    return State.FAILED if error else State.FINISHED


def cause_of(error: Exception | None) -> str:
    return error.cause if isinstance(error, SweeperError) else str(error or "")


def with_full_disk_named(error: Exception, path: Path) -> Exception:
    """Turn a full disk into a reason to stop, which `resume` can go on from."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        cause = f"The disk that holds {path} is full: no space is left."
        return StoppedEarly(cause, "Free some space. Nothing is lost.")
    return error


def record_stop(journal: Journal, error: Exception | None) -> None:
    """Put the ending into the journal, unless it says so already."""
    state, stop = state_after(error), journal.history.stop
    if not stop or stop.state is not state:
        journal.append(Stop(state, cause_of(error)))


def after_failed_save(
    failure: OSError, error: Exception | None, path: Path, warn: Callable[[str], None]
) -> Exception:
    """What to end with when the tables could not be written. An earlier error comes first."""
    if not error:
        return with_full_disk_named(failure, path)
    warn(f"The tables could not be written: {failure.strerror}. The journal holds it all.")
    return error


def call_hook(
    command: str, path: Path, state: State, summary: str, warn: Callable[[str], None]
) -> None:
    """Run the --on-finish command, except after a signal: someone is there, or a resume follows."""
    if not command or state is State.INTERRUPTED:
        return
    variables = {"SWEEPER_DIR": str(path), "SWEEPER_STATE": state.value, "SWEEPER_SUMMARY": summary}
    if failure := shell.run(command, variables, _HOOK_S):
        warn(f"The --on-finish command {failure}.")
