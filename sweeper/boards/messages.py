"""What the host and the agent say to each other, apart from commands and their output."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Dict, NamedTuple, Optional, Tuple


@dataclass(frozen=True)
class Greeting:
    scratch: str  # The agent's temporary directory.
    going_down: bool


@dataclass(frozen=True)
class Leftovers:
    """What an earlier agent left on the board."""

    stuck: Tuple[str, ...]  # Processes that outlived SIGKILL.
    refused: Tuple[str, ...]  # Processes that we lack the privilege to kill.
    outlived: int  # The attempt that the board is known to have outlived, or 0.


@dataclass(frozen=True)
class KeepersNote:
    """What the keeper wrote down before it reset the board. Empty if it did not."""

    sweep_id: str = ""
    reason: str = ""


@dataclass(frozen=True)
class ResetEvidence:
    reset_reason: str
    pstore: Dict[str, str]  # By path.
    kernel_log: str
    keeper: KeepersNote


class Fingerprint(NamedTuple):
    sha256: str
    changed_ns: int
    mode: int


@dataclass(frozen=True)
class WatchdogDevice:
    """What can be known of the watchdog without opening it."""

    present: bool
    nowayout: Optional[bool]  # None where nothing says.
    systemd_timeout: str  # Empty unless systemd holds it.
    identity: str = ""  # Its driver. Empty where nothing says.
    timeout_s: int = 0  # The one in force. 0 where nothing says.


@dataclass(frozen=True)
class Guarded:
    """The keeper's answer when it begins to guard a sweep."""

    armed: bool  # It holds the watchdog.
    timeout_s: int  # What the driver granted; 0 if it does not say.
    stays: bool  # It can never release the device.
    is_new: bool  # No earlier sweep has used this keeper.
    # A keeper of protocol 1 does not tell these.
    identity: str = ""  # The driver's name for itself.
    trouble: str = ""  # Why the device could not be opened, unless another process holds it.


@dataclass(frozen=True)
class InstalledUnit:
    """A boot unit that is on the board."""

    sweep_id: str
    name: str
    directory: str  # Its sweep's. Only root can find that out.


@dataclass(frozen=True)
class BootJob:
    """How the boot unit goes on with a sweep."""

    sweep_id: str
    argv: Tuple[str, ...]
    directory: str
    stop_file: str
    cwd: str
    environment: Dict[str, str]
    ids: Dict[str, Any]
    umask: int
    agent_arguments: Tuple[str, ...]
    most_boots: int
