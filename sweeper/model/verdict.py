"""What the attempts so far say about a metric."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from sweeper.model.attempt import Outcome


class Verdict(str, Enum):
    OK = "ok"
    UNAVAILABLE = "unavailable"
    NO_VALUE = "no_value"
    ERROR = "error"
    TIMEOUT = "timeout"
    FREEZE = "freeze"
    FLAKY = "flaky"
    SKIPPED = "skipped"
    PENDING = "pending"


@dataclass(frozen=True)
class Finding:
    metric: str
    verdict: Verdict
    tries: int = 0  # Attempts that ran it alone or delivered it.
    failures: int = 0  # Attempts that failed with it alone.
    reason: str = ""
    attempts: tuple[int, ...] = ()  # The numbers of the tries.
    worst: Outcome | None = None  # Its worst failure alone, whatever the verdict.
