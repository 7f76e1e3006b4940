"""A command for the board, and how it ended."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Optional, Tuple


@dataclass(frozen=True)
class DurationLimit:
    """Says when the workload gets SIGINT. SIGTERM and SIGKILL follow, each after the grace."""

    seconds: float
    grace_s: float
    # The profiler gets no signal: neither a process whose command line names the attempt's folder,
    # nor one whose name begins with one of these.
    helpers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Order:
    """A command for the agent to run, with its limits and the output to send back."""

    argv: tuple[str, ...]
    environment: dict[str, str] = field(default_factory=dict)
    limit_s: float = 120.0
    quiet_s: float = 0.0  # If set, it also ends once its files have not grown for this long.
    cwd: str = "/"
    stdin: str = ""
    ids: dict[str, Any] = field(default_factory=dict)  # Whom a root agent runs it as, if not root.
    inputs: dict[str, str] = field(default_factory=dict)  # Texts to put in its folder, by name.
    leftovers: tuple[str, ...] = ()  # Globs for what to clear from the sweep's TMPDIR afterwards.
    files: tuple[str, ...] = ()  # Globs for what to fetch from its folder.
    streams: tuple[str, str, str] = ("stdout", "stderr", "kernel")  # The names to send them under.
    max_output: int = 64 * 2**20
    max_log: int = 2**40
    min_free_memory: int = 0
    min_free_disk: int = 0
    patience_s: float = 30.0  # How long a process may take to die of SIGKILL.
    after_kill: tuple[str, ...] = ()
    leaves_daemons: bool = False
    duration: DurationLimit | None = None
    samples: str = ""  # If set, the name under which to send readings of power and load.


class Ending(str, Enum):
    EXITED = "exited"
    LIMIT = "limit"
    MEMORY = "memory"
    DISK = "disk"
    LOG = "log"


@dataclass(frozen=True)
class Ended:
    ending: Ending
    status: Optional[int]  # Negative for a signal, and None if sweeper stopped it.
    duration_s: float
    stuck: Tuple[str, ...] = ()  # Processes that outlived SIGKILL.
    refused: Tuple[str, ...] = ()  # Processes that we lack the privilege to kill.
    progress_s: float = 0.0  # When its files last grew, if the order had a `quiet_s`.
    at_duration: bool = False  # The workload was ended because its duration was over.
