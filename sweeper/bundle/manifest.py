"""The part of a bundle that programs read."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Dict, Optional, Sequence, Tuple

from sweeper.errors import InputError
from sweeper.model.attempt import Attempt, Outcome
from sweeper.model.identity import SIMULATED_PREFIX
from sweeper.model.setup import Scope, Setup
from sweeper.planning.failures import is_named

MANIFEST, WORKLOAD_FOLDER = "manifest.json", "workload"
# Format 1 has the fields of its one failure at the top level. Format 2 has a list of failures.
# A bundle of one failure is still written as format 1, which every release reads.
FORMAT = 2


@dataclass(frozen=True)
class Platform:
    """What a failure may depend on, besides the workload. Empty means unknown."""

    board: str
    module: str
    l4t: str
    jetpack: str
    cuda: str
    linux: str
    power_mode: str
    profiler: str
    profiler_version: str

    @classmethod
    def of(cls, setup: Setup, attempt: Attempt | None) -> Platform:
        identity = setup.identity
        mode = attempt.conditions.get("power_mode") if attempt else None
        return cls(
            board=identity.board,
            module=identity.module,
            l4t=identity.l4t,
            jetpack=identity.jetpack,
            cuda=identity.cuda,
            linux=identity.kernel,
            power_mode="" if mode is None else f"nvpmodel {mode}",
            profiler=setup.tool.name,
            profiler_version=setup.tool.version,
        )

    @property
    def simulated(self) -> bool:
        return self.board.startswith(SIMULATED_PREFIX)

    def labelled(self) -> dict[str, str]:
        return {
            "Board": self.board,
            "Module": self.module,
            "L4T": self.l4t,
            "JetPack": self.jetpack,
            "CUDA": self.cuda,
            "Profiler": f"{self.profiler} {self.profiler_version}".strip(),
            "Linux": self.linux,
            "Power mode": self.power_mode,
        }


@dataclass(frozen=True)
class SharedWorkload:
    """A workload, without what ties it to the reporter's machine."""

    argv: Tuple[str, ...]
    sha256: Dict[str, str] = field(default_factory=dict)  # Of each file that it names.
    included: Tuple[str, ...] = ()  # Those that the bundle holds, in its workload folder.
    env: Dict[str, str] = field(default_factory=dict)
    stdin: str = ""
    probe: bool = False  # It is sweeper's standard workload, which any board can build.
    executable: Tuple[str, ...] = ()  # Of the included files. Windows drops their permissions.


@dataclass(frozen=True)
class ReportedFailure:
    metrics: Tuple[str, ...]
    outcome: Outcome
    hits: int
    tries: int
    scope: Scope  # The narrowest one that failed.

    @property
    def name(self) -> str:
        return " + ".join(self.metrics)


@dataclass(frozen=True)
class Manifest:
    sweeper: str  # The version that wrote it.
    sweep_id: str
    timeout_s: Optional[float]  # The reporter's --timeout; None for auto.
    platform: Platform
    scope: Scope  # One under which every failure happens.
    workload: SharedWorkload
    failures: Tuple[ReportedFailure, ...]

    @property
    def metrics(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.failures for name in each.metrics))

    def with_failures(self, failures: Sequence[ReportedFailure]) -> Manifest:
        """Where these failures were all narrowed to the same scope, that becomes its scope."""
        scopes = {failure.scope for failure in failures}
        scope = scopes.pop() if len(scopes) == 1 else self.scope
        return replace(self, scope=scope, failures=tuple(failures))

    def only(self, patterns: Sequence[str]) -> Manifest:
        """Keep the failures that these names and globs stand for, or all if none is given."""
        if not patterns:
            return self
        asked = {pattern.lower() for pattern in patterns}
        for failure in self.failures:
            if asked == {metric.lower() for metric in failure.metrics}:
                return self.with_failures([failure])
        for pattern in patterns:
            if not is_named(self.metrics, pattern):
                names = " ".join(",".join(failure.metrics) for failure in self.failures)
                raise InputError(f"The bundle has no failure of '{pattern}'.", f"It has: {names}")
        return self.with_failures(
            [each for each in self.failures if any(is_named(each.metrics, p) for p in patterns)]
        )

    def to_json(self) -> str:
        document = {"format": FORMAT, **asdict(self)}
        if len(self.failures) == 1:
            (failure,) = document.pop("failures")
            document.update(failure, format=1)
        return json.dumps(document, indent=2) + "\n"


def from_format_1(document: dict[str, Any]) -> dict[str, Any]:
    """Give a manifest of format 1 the list of failures that format 2 has."""
    return {**document, "failures": [document]}
