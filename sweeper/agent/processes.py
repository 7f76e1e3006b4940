"""Find and end every process that an attempt started."""

import contextlib
import ctypes
import os
import signal
import time
from typing import Callable, Dict, Iterator, List, NamedTuple, Optional, Set

from . import files
from .system import output_of

MARKER = "SWEEPER_ATTEMPT"
TERM_GRACE_S = 2.0
_PR_SET_CHILD_SUBREAPER = 36
_libc = ctypes.CDLL(None)

Process = NamedTuple("Process", [("pid", int), ("name", str), ("state", str), ("parent", int)])
# `stuck` ones outlived SIGKILL, which only a reset cures. `refused` ones were never signalled.
Survivors = NamedTuple("Survivors", [("stuck", List[str]), ("refused", List[str])])


def adopt_orphans(adopt: bool) -> None:
    """While this is on, no descendant leaves our tree, whether by setsid or by a double fork."""
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, int(adopt), 0, 0, 0)


@contextlib.contextmanager
def letting_daemons_go() -> Iterator[None]:
    """Let what is started meanwhile leave our tree, so that no attempt's end kills it."""
    adopt_orphans(False)
    try:
        yield
    finally:
        adopt_orphans(True)


def process(pid: int) -> Optional[Process]:
    head, _, tail = files.read("/proc/{}/stat".format(pid)).rpartition(")")
    fields = tail.split()
    return Process(pid, head.partition("(")[2], fields[0], int(fields[1])) if fields else None


def _all_processes() -> List[Process]:
    found = (process(int(name)) for name in os.listdir("/proc") if name.isdigit())
    return [each for each in found if each]


def _descendants_of(roots: Set[int], everyone: List[Process]) -> List[Process]:
    children = {}  # type: Dict[int, List[Process]]
    for each in everyone:
        children.setdefault(each.parent, []).append(each)
    found = [child for root in roots for child in children.pop(root, [])]
    for each in found:  # The list grows as it is walked, so this reaches every generation.
        found += children.pop(each.pid, [])
    return found


def descendants() -> List[Process]:
    """Reap the children that have ended, and list what is left of our tree."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return []
    return _descendants_of({os.getpid()}, _all_processes())


def living_descendants() -> List[Process]:
    """List what is alive in our tree. This reaps none, so a child's status can still be read."""
    return [each for each in _descendants_of({os.getpid()}, _all_processes()) if each.state != "Z"]


def marked(mark: str) -> Callable[[], List[Process]]:
    """Make a function that finds what the attempts of a killed agent left running."""
    entry = "\0{}={}\0".format(MARKER, mark)
    known = set()  # type: Set[int]

    def is_marked(each: Process) -> bool:
        return entry in "\0" + files.read("/proc/{}/environ".format(each.pid))

    def find() -> List[Process]:
        everyone = [each for each in _all_processes() if each.state != "Z"]
        # A dying process has lost its environment already, so those once seen are remembered.
        known.intersection_update(each.pid for each in everyone)
        known.update(each.pid for each in everyone if each.pid in known or is_marked(each))
        known.update(each.pid for each in _descendants_of(known, everyone))
        return [each for each in everyone if each.pid in known and each.pid != os.getpid()]

    return find


def end(find: Callable[[], List[Process]], grace_s: float, patience_s: float) -> Survivors:
    """Send TERM, then KILL after `grace_s`, and return what is left after `patience_s` more."""
    left = find()
    refused = set()  # type: Set[int]
    kill_at = time.monotonic() + grace_s
    send(left, signal.SIGTERM)
    send(left, signal.SIGCONT)
    pause_s = 0.002
    while left and time.monotonic() < kill_at + patience_s:
        if time.monotonic() >= kill_at:
            refused = send(left, signal.SIGKILL)
            if refused and time.monotonic() > kill_at + TERM_GRACE_S:
                break
            if refused:
                output_of("sudo", "-n", "kill", "-KILL", *map(str, refused))
        time.sleep(pause_s)
        pause_s = min(pause_s * 2, 0.2)
        left = find()
    forbidden = [each for each in left if each.pid in refused]
    if forbidden:
        return Survivors(stuck=[], refused=_described(forbidden))
    return Survivors(stuck=_described(left), refused=[])


def _described(processes: List[Process]) -> List[str]:
    return ["{} (pid {})".format(each.name, each.pid) for each in processes]


def send(processes: List[Process], number: int) -> Set[int]:
    """Signal the processes, and return the ids of those that we may not signal."""
    refused = set()
    for each in processes:
        try:
            os.kill(each.pid, number)
        except PermissionError:
            refused.add(each.pid)
        except ProcessLookupError:
            pass
    return refused
