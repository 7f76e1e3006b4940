"""How a sweep or a lab ended, and telling the user's --on-finish command of it."""

from __future__ import annotations

from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator

from sweeper.boards import shell
from sweeper.errors import DiskFault, StoppedEarly, SweeperError, is_disk_fault
from sweeper.journal.history import History
from sweeper.journal.journal import Journal
from sweeper.journal.records import State, Stop
from sweeper.pace import Interrupted
from sweeper.planning import salvage

_HOOK_S = 300


def state_after(error: Exception | None) -> State:
    if isinstance(error, Interrupted):
        return State.INTERRUPTED
    if isinstance(error, StoppedEarly):
        return State.STOPPED
    return State.FAILED if error else State.FINISHED


def cause_of(error: Exception | None) -> str:
    return error.cause if isinstance(error, SweeperError) else str(error or "")


def with_disk_named(error: Exception, path: Path) -> Exception:
    """Turn a failed read or write into a reason to stop, which `resume` can go on from."""
    return DiskFault(error, path) if isinstance(error, OSError) else error


def has_only_cut_salvage(history: History, error: Exception | None) -> bool:
    """Whether the sweep is finished despite the error. A signal or a failed disk needs a resume."""
    is_expected = isinstance(error, SweeperError) and not isinstance(error, DiskFault)
    return is_expected and salvage.is_all_that_is_left(history)


def record_stop(journal: Journal, error: Exception | None) -> None:
    """Put the ending into the journal, unless it says so already."""
    if has_only_cut_salvage(journal.history, error):
        error = None
    state, stop = state_after(error), journal.history.stop
    if not stop or stop.state is not state:
        journal.append(Stop(state, cause_of(error)))


def after_failed_save(
    failure: OSError, error: Exception | None, path: Path, warn: Callable[[str], None]
) -> Exception:
    """What to end with when the tables could not be written. An earlier error comes first."""
    if not error:
        return DiskFault(failure, path)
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


@contextmanager
def calling_hook_on_failure(
    command: str, path: Path, warn: Callable[[str], None]
) -> Iterator[None]:
    """Run --on-finish if a disk or a bug keeps the sweep from reaching its ordinary end."""
    try:
        yield
    except (SweeperError, Interrupted):
        raise
    except OSError as failure:
        if not is_disk_fault(failure):
            raise
        fault = DiskFault(failure, path)
        call_hook(command, path.absolute(), State.STOPPED, fault.cause, warn)
        raise fault from failure
    except Exception as bug:
        call_hook(command, path.absolute(), State.FAILED, f"sweeper failed: {bug!r}", warn)
        raise
