"""What the attempts so far say about a metric."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Iterable

from sweeper.model.attempt import Outcome
from sweeper.model.workaround import Workaround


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

    @property
    def is_failure(self) -> bool:
        return self in (Verdict.FREEZE, Verdict.TIMEOUT, Verdict.ERROR, Verdict.FLAKY)


_MILDEST_FIRST = (
    Verdict.PENDING,
    Verdict.SKIPPED,
    Verdict.OK,
    Verdict.UNAVAILABLE,
    Verdict.NO_VALUE,
    Verdict.FLAKY,
    Verdict.ERROR,
    Verdict.TIMEOUT,
    Verdict.FREEZE,
)


def severity(verdict: Verdict, froze: bool = False) -> tuple[bool, int]:
    """Give a sort key, the mildest first. A flaky metric that froze is worse than a timeout."""
    return froze or verdict is Verdict.FREEZE, _MILDEST_FIRST.index(verdict)


@dataclass(frozen=True)
class Finding:
    metric: str
    verdict: Verdict
    tries: int = 0  # Attempts that ran it alone or delivered it.
    failures: int = 0  # Attempts that failed with it alone.
    reason: str = ""
    attempts: tuple[int, ...] = ()  # The numbers of the tries.
    worst: Outcome | None = None  # Its worst failure alone, whatever the verdict.
    workaround: Workaround | None = None  # One under which it was seen to give values.
    is_salvaged: bool = False  # Whether those values are in the dataset.

    @property
    def severity(self) -> tuple[bool, int]:
        return severity(self.verdict, froze=self.worst is Outcome.FREEZE)

    @property
    def is_collected(self) -> bool:
        """Whether it passed, or was salvaged for every kernel."""
        if self.is_salvaged and self.workaround:
            return self.workaround.is_replay
        return self.verdict is Verdict.OK


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.severity, reverse=True)
