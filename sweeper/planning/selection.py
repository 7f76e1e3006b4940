"""Turn what the user asked for, and what earlier sweeps showed, into a plan."""

from __future__ import annotations

import fnmatch
import re
from types import MappingProxyType
from typing import Callable, Iterable, Mapping, NamedTuple, Sequence

from sweeper.config.options import Config
from sweeper.data.hazards import hazards_among
from sweeper.errors import InputError, SetupError
from sweeper.model.plan import Plan
from sweeper.model.setup import Scope
from sweeper.model.workaround import Workaround
from sweeper.planning.search import near_matches
from sweeper.profilers.base import Preset, Profiler
from sweeper.profilers.pasted import NO_METRICS
from sweeper.text.words import some_of


class Earlier(NamedTuple):
    """What earlier sweeps showed. No metric is in more than one of the first three fields."""

    proven: set[str]  # Passed on this kind of board, release and profiler, and never hung.
    # In this same set-up, and has not passed in it since; by metric, "sweep ID (PATH)".
    froze: dict[str, str]
    suspects: set[str]  # Hung on this kind of board in any other way.
    as_of: float = 0.0  # The present, as a time that is later than all of those sweeps.
    # Froze in this campaign, and are skipped whatever the strategy; by metric, the reason.
    ruled_out: Mapping[str, str] = MappingProxyType({})
    why_no_trace: str = ""  # The reason, if that is true of the trace.
    workarounds: Mapping[str, Workaround] = MappingProxyType({})  # For salvage, by metric.
    salvaged_in_vain: frozenset[str] = frozenset()  # In this set-up, or earlier in its campaign.


def scope_for(config: Config, kind: type[Profiler]) -> Scope:
    settings = {name: getattr(config, name) for name in Scope.__dataclass_fields__}
    if config.launch_count is None and config.metrics in ((), ("default",), (NO_METRICS,)):
        settings["launch_count"] = kind.default_launch_cap
    return Scope(**settings)


def only_traces(config: Config, profiler: Profiler) -> bool:
    """Whether the sweep takes the timing and the trace, and no metric at all."""
    if profiler.catalog_queries:
        return config.metrics == (NO_METRICS,) and not config.together
    if config.together or set(config.metrics) - {NO_METRICS}:
        raise InputError(
            f"{profiler.name} takes a trace, and collects no metrics.",
            "Leave out --metrics, or choose another --profiler.",
        )
    return True


def control_metrics(config: Config, profiler: Profiler) -> list[str]:
    """The harmless metric, and a spare one unless the user has chosen."""
    if only_traces(config, profiler):
        return [""]
    if config.control_metric:
        if name := profiler.offered_name(config.control_metric):
            return [name]
        raise InputError(
            f"The board lacks the control metric '{config.control_metric}'.",
            why_missing(config.control_metric, profiler),
        )
    listed = [entry.name for entry in profiler.catalog.values()]
    hazards = set(hazards_among(listed))
    harmless = list(filter(None, map(profiler.offered_name, profiler.harmless_metrics)))
    if chosen := harmless[:2] or [name for name in listed if name not in hazards][:2]:
        return chosen
    raise SetupError("The board offers no harmless metric.", "Name one with --control-metric.")


def replayed_metrics(config: Config, profiler: Profiler, plan: Plan) -> list[str]:
    """Harmless metrics of several passes, by which to time replay. The best comes first."""
    hung = [name.partition(".")[0] for name in plan.hung_before]
    excluded = _excluded([*config.exclude, *hung], profiler)
    offered = filter(None, map(profiler.offered_name, profiler.replayed_metrics))
    return [name for name in offered if not excluded(name)]


def idle_exclusions(config: Config, profiler: Profiler) -> list[str]:
    """A warning for each word that excludes nothing. It may be a freezer's name, mistyped."""
    names = [*profiler.catalog, *config.metrics]
    unknown = (word for word in config.exclude if not profiler.offered_name(word))
    idle = (word for word in unknown if not any(map(_excluded([word], profiler), names)))
    return [f"--exclude {word} matches no metric of this board." for word in idle]


def nothing_to_collect(plan: Plan) -> str:
    """A warning if none of the metrics that were asked for will be attempted."""
    reasons = {**plan.unavailable, **plan.skipped}
    if plan.metrics or not reasons:
        return ""
    name, reason = next(iter(reasons.items()))
    warning = "There is no metric to collect, so this sweep only times the workload."
    if len(reasons) > 1:
        return f"{warning} Of its {len(reasons):,} names, the first is {name}: {reason}."
    return f"{warning} {name}: {reason}."


def names_left_out(config: Config, plan: Plan) -> str:
    """A warning if the board lacks a name that the user typed, while the others are collected."""
    typed = {*config.metrics, *(name for group in config.together for name in group)}
    lacking = [name for name in plan.unavailable if name in typed]
    if not lacking or not plan.metrics:
        return ""
    warning = f"The sweep goes on without {some_of(lacking, 3)}"
    if len(lacking) > 1:
        return f"{warning}. {lacking[0]}: {plan.unavailable[lacking[0]]}."
    return f"{warning}: {plan.unavailable[lacking[0]]}."


def make_plan(config: Config, profiler: Profiler, earlier: Earlier, chip: str = "") -> Plan:
    if only_traces(config, profiler):
        return Plan((), config.strategy, only_traces=True, planned_at=earlier.as_of)
    selection = _Selection(profiler)
    excluded = _excluded(config.exclude, profiler)
    selection.add(config.metrics or ("default",))
    groups = [selection.add(group) for group in config.together]
    metrics = [name for name in selection.offered if not excluded(name)]
    unavailable = {name: why for name, why in selection.missing.items() if not excluded(name)}
    if not metrics and not unavailable:
        raise InputError("No metric is left to sweep.", "Check --metrics and --exclude.")
    if twins := [name for name in metrics if name in config.capture]:
        raise InputError(f"{twins[0]} is both a metric and a --capture.", "Rename the capture.")
    skips = config.strategy == "auto" and not config.retest
    skipped = {
        name: f"it froze this workload in {earlier.froze[name]}; --retest runs it again"
        for name in metrics
        if skips and name in earlier.froze
    }
    skipped.update({name: earlier.ruled_out[name] for name in metrics if name in earlier.ruled_out})
    metrics = [name for name in metrics if name not in skipped]
    hung = dict.fromkeys(name for name in metrics if name in earlier.suspects)
    hung.update(dict.fromkeys(name for name in metrics if name in earlier.froze))
    likely = _likely_hazards([name for name in metrics if name not in hung], profiler)
    ties = [] if config.strategy == "isolate" else selection.ties
    preset_ties = [[name for name in tie if name not in hung] for tie in ties]
    return Plan(
        metrics=tuple(metrics),
        strategy=config.strategy,
        retries=config.retries,
        ties=_disjoint([*groups, *preset_ties], metrics),
        hazards=(*likely, *hung),
        proven=tuple(name for name in metrics if name in earlier.proven),
        unavailable=unavailable,
        skipped=skipped,
        combination_budget=config.combination_budget,
        largest_batch=profiler.largest_batch,
        planned_at=earlier.as_of,
        weighs_noise=True,
        chip=chip,
        hung_before=tuple(sorted({*earlier.suspects, *earlier.froze, *earlier.ruled_out})),
        why_no_trace=earlier.why_no_trace,
    )


def most_wanted(plan: Plan, profiler: Profiler) -> tuple[str, ...]:
    """The plan's metrics of the default preset, with any suffix, to collect before the others.

    Hazards keep their place at the end, as does what is tied to one. Empty if it changes no order.
    """
    hazards = set(plan.hazards)
    last = hazards.union(*(tie for tie in plan.ties if not hazards.isdisjoint(tie)))
    harmless = [metric for metric in plan.metrics if metric not in last]
    default = {name.partition(".")[0] for name in _Selection(profiler).add(["default"])}
    wanted = tuple(metric for metric in harmless if metric.partition(".")[0] in default)
    return wanted if len(wanted) < len(harmless) else ()


def _likely_hazards(names: Sequence[str], profiler: Profiler) -> tuple[str, ...]:
    """A translated metric is a hazard only if one of the counters behind it is."""

    def is_patched(name: str) -> bool:
        formula = profiler.equivalent(name)
        return not formula or bool(hazards_among(formula.operands))

    return tuple(filter(is_patched, hazards_among(names)))


def why_missing(name: str, profiler: Profiler) -> str:
    near = near_matches(name, profiler)
    reason = f"{profiler.name} does not offer it on this board"
    return f"{reason}; near matches: {', '.join(near)}" if near else reason


class _Selection:
    def __init__(self, profiler: Profiler) -> None:
        self._profiler = profiler
        self._presets = {**profiler.presets(), NO_METRICS: Preset(())}
        self.offered: dict[str, None] = {}
        self.missing: dict[str, str] = {}
        self.ties: list[list[str]] = []

    def add(self, words: Iterable[str]) -> list[str]:
        """Take in names, globs and presets, and give the metrics that they stand for."""
        found: list[str] = []
        for word in words:
            if preset := self._presets.get(word.lower()):
                found += self._add_patterns(preset.patterns, preset.report_missing)
                self.ties += [self._add_patterns(tie, False) for tie in preset.ties]
            else:
                found += self._add_patterns([word], True)
        return found

    def _add_patterns(self, patterns: Iterable[str], report_missing: bool) -> list[str]:
        found: list[str] = []
        for pattern in patterns:
            names = self._profiler.matching(pattern)
            if not names and report_missing:
                self.missing[pattern] = why_missing(pattern, self._profiler)
            found += names
        self.offered.update(dict.fromkeys(found))
        return found


def _excluded(words: Sequence[str], profiler: Profiler) -> Callable[[str], bool]:
    presets = profiler.presets()
    patterns = [
        pattern.lower()
        for word in words
        for pattern in (presets[word.lower()].patterns if word.lower() in presets else [word])
    ]
    # A base name excludes its sub-metrics too.
    matcher = re.compile("|".join(fnmatch.translate(p + s) for p in patterns for s in ("", ".*")))
    return lambda name: bool(patterns and matcher.match(name.lower()))


def _disjoint(groups: Iterable[Sequence[str]], metrics: list[str]) -> tuple[tuple[str, ...], ...]:
    """Groups that share a metric become one."""
    planned = set(metrics)
    merged: list[dict[str, None]] = []
    for group in groups:
        members = dict.fromkeys(name for name in group if name in planned)
        for other in [each for each in merged if each.keys() & members.keys()]:
            merged.remove(other)
            members = {**other, **members}
        merged.append(members)
    return tuple(tuple(group) for group in merged if len(group) > 1)
