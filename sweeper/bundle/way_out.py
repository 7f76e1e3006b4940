"""A config that collects a failing metric wherever it was seen to work."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, replace
from typing import Any, Iterable, Mapping

import yaml

from sweeper.config.options import Config
from sweeper.model.setup import Scope
from sweeper.model.workaround import APPLICATION_REPLAY
from sweeper.planning.kernel_filters import KernelFilters
from sweeper.planning.narrowing import Narrowed
from sweeper.planning.trials import Answer

# These belong to one run, or chose the metrics and kernels of the sweep that failed.
_NOT_CARRIED_OVER = (
    *("out", "exclude", "together", "history", "strategy", "budget", "dry_run", "top", "salvage"),
)


@dataclass(frozen=True)
class WayOut:
    name: str  # Of its file.
    metrics: tuple[str, ...]
    scope: Scope
    covers: str  # Ends the sentence "It collects the metric ...".
    is_combination: bool = False  # Its metrics failed together, and so are collected together.

    def to_yaml(self, settings: Mapping[str, Any], simulated: bool) -> str:
        """Write the config. `settings` say what to run and where, by the keys of a config."""
        # Without `retest`, a sweep skips a metric that has frozen this workload.
        ours = {"metrics": self.metrics, **asdict(self.scope), "retest": True}
        if self.is_combination:
            ours["together"] = [list(self.metrics)]
        usual = asdict(Config())
        kept = {key: settings[key] for key in settings if key not in _NOT_CARRIED_OVER}
        changed = {key: value for key, value in {**kept, **ours}.items() if value != usual[key]}
        if changed.get("trace", "") is None:
            changed["trace"] = "off"
        names = (" + " if self.is_combination else ", ").join(self.metrics)
        heading = f"# Collects {names} {self.covers}.\n"
        if simulated:
            heading += "# Found on a simulated board: it says nothing about a real one.\n"
        return heading + yaml.safe_dump(changed, sort_keys=False, width=2**30)


def ways_out(found: Narrowed, filters: KernelFilters) -> list[WayOut]:
    metrics, ways = found.failure.metrics, []
    if found.kernels and found.passed and found.together in (None, Answer.PASSES):
        others = len(filters.names) - 1
        covers = f"for the other {others:,} kernels" if others > 1 else "for the other kernel"
        if len(found.passed) < others:
            covers = f"for the {len(found.passed)} of {others + 1} kernels that were seen to pass"
        if found.together is None and len(found.passed) > 1:
            covers += " (not yet tried together)"
        ways.append(WayOut("way-out.yaml", metrics, filters.only(found.passed), covers))
    if found.replay is Answer.PASSES:
        scope = filters.scope_of(APPLICATION_REPLAY)
        covers = "for every kernel, by application replay"
        ways.append(WayOut("way-out-replay.yaml", metrics, scope, covers))
    return [replace(way, is_combination=len(metrics) > 1) for way in ways]


def merged(ways: Iterable[WayOut]) -> list[WayOut]:
    """Make one config for the metrics that share a way out, and give each config its own name."""
    alike: dict[WayOut, list[str]] = defaultdict(list)
    for way in ways:
        alike[way if way.is_combination else replace(way, metrics=())] += way.metrics
    result = []
    uses: Counter[str] = Counter()
    for way, metrics in alike.items():
        uses[way.name] += 1
        name = way.name
        if uses[name] > 1:
            name = name.replace(".yaml", f"-{uses[name]}.yaml")
        result.append(replace(way, name=name, metrics=tuple(metrics)))
    return result
