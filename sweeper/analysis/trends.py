"""How each metric moves with a campaign's settings, for its report and its closing summary."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Iterable, NamedTuple, Sequence

from sweeper.analysis.comparison.pairing import pair_names, spelling
from sweeper.analysis.display import scale_for
from sweeper.analysis.metric_order import rank_by_name
from sweeper.large_tables.spool import Spool
from sweeper.model.attempt import power_modes_in
from sweeper.model.figures import ENERGY, POWER, TOTAL_ENERGY, TOTAL_POWER, WALL_TIME, is_built_in
from sweeper.model.verdict import Finding, Verdict, worst_first
from sweeper.results.durations import GPU_TIME, TIME
from sweeper.results.experiments import Experiment, variants
from sweeper.results.figures import PER_WATT
from sweeper.results.parameters import Parameters
from sweeper.results.repeats import Repeats
from sweeper.results.sweep import Sweep
from sweeper.text.words import counted, some_of

MOST_POINTS = 30_000
MOST_KERNELS = 40
_LEADING = (WALL_TIME, TOTAL_POWER, POWER, TOTAL_ENERGY, ENERGY)
_NOT_SET = "(not set)"


class Dimension(NamedTuple):
    """A parameter, or something else in which the experiments differ."""

    name: str
    values: list[str]
    is_numeric: bool = False


@dataclass
class Trend:
    """One metric of one kernel, in every experiment that has it."""

    kernel: str
    metric: str
    unit: str
    points: dict[Experiment, Repeats] = field(default_factory=dict)

    @property
    def scale(self) -> tuple[float, str]:
        """What to divide its values by, and the unit that this gives."""
        medians = (each.median for each in self.points.values())
        sizes = [abs(median) for median in medians if not isinstance(median, str)]
        return scale_for(max(sizes, default=0), self.unit)


class Trends:
    """A campaign's trends: the workload's own figures, and then the longest kernels' metrics."""

    def __init__(self, sweeps: Sequence[Sweep], repeats: Sequence[Repeats]) -> None:
        self.sweeps = sweeps
        by_experiment: dict[Experiment, list[Sweep]] = {}
        for sweep in sweeps:
            for experiment in sweep.experiments:
                by_experiment.setdefault(experiment, []).append(sweep)
        self.dimensions, self.places = _dimensions(list(by_experiment), Parameters(sweeps))
        in_order = sorted(by_experiment, key=self.places.__getitem__)
        self.experiments = {each: by_experiment[each] for each in in_order}
        self.most_repeats = max(map(len, by_experiment.values()), default=0)
        repeats = _in_one_spelling(repeats)
        kernels = _kernels_to_show(repeats)
        captured = {name for sweep in sweeps for name in sweep.history.config.capture}
        captured |= {name + PER_WATT for name in captured}
        self.shown = _that_fit(_trends(kernels, repeats, captured))
        self.left_out = len(repeats) - sum(len(trend.points) for trend in self.shown)
        self.wide = sum(each.is_wide for each in repeats)
        self.with_spread = sum(each.spread is not None for each in repeats)

    def labels(self, experiment: Experiment) -> list[str]:
        """Its value in each dimension."""
        return [each.values[at] for each, at in zip(self.dimensions, self.places[experiment])]

    def title(self, experiment: Experiment) -> str:
        """'batch=4, mode=0'."""
        pairs = zip(self.dimensions, self.labels(experiment))
        said = (f"{each.name}={label}" for each, label in pairs if label != _NOT_SET)
        return ", ".join(said) or experiment.workload

    def leading(self, most: int) -> list[Trend]:
        """The first trends, with only one power and one time, and no minor figure.

        Each experiment's first trend is put ahead, since workloads have different kernels.
        """
        chosen: dict[tuple[str, str], Trend] = {}
        for trend in self.shown:
            name = trend.metric
            if trend.kernel and name in (TIME, GPU_TIME):
                continue
            if name == GPU_TIME:
                name = WALL_TIME
            elif not trend.kernel and is_built_in(name) and name != WALL_TIME:
                if not name.startswith((TOTAL_POWER, POWER)):
                    continue
                name = POWER
            chosen.setdefault((trend.kernel, name), trend)
        firsts: dict[Experiment, tuple[str, str]] = {}
        for key, trend in chosen.items():
            if trend.metric != GPU_TIME:
                for experiment in trend.points:
                    firsts.setdefault(experiment, key)
        return [chosen[key] for key in dict.fromkeys([*firsts.values(), *chosen])][:most]

    def widest(self, most: int) -> list[Repeats]:
        """Give each trend's point with the widest spread, for the first trends with a wide one."""
        worst = (max(each.points.values(), key=lambda it: it.spread or 0) for each in self.shown)
        return [point for point in worst if point.is_wide][:most]

    def cautions(self) -> list[str]:
        """Sentences on what differed between repeats, which would explain a spread."""
        changed: dict[str, None] = {}
        with_several_modes = 0
        for sweeps in self.experiments.values():
            files = {pair for sweep in sweeps for pair in sweep.setup.workload.files.items()}
            uses = Counter(name for name, _ in sorted(files))
            changed.update({name: None for name, count in uses.items() if count > 1})
            delivering = (it for sweep in sweeps for it in sweep.history.attempts if it.delivered)
            if len(power_modes_in(it.conditions for it in delivering)) > 1:
                with_several_modes += 1
        said = []
        if changed:
            said.append(f"Repeats ran with different contents of {some_of(list(changed), 3)}.")
        if with_several_modes:
            said.append(
                f"The repeats of {counted(with_several_modes, 'setting')} ran in more than one "
                "power mode. attempts.csv has each attempt's."
            )
        return said

    def why_missing(self, experiment: Experiment, metric: str) -> Verdict | None:
        """The worst verdict among the repeats, where one of them did not collect the metric."""
        found: list[Finding] = []
        for sweep in self.experiments[experiment]:
            finding = sweep.finding_for(metric)
            if finding and not finding.is_collected:
                found.append(finding)
        return worst_first(found)[0].verdict if found else None


def _dimensions(
    experiments: list[Experiment], parameters: Parameters
) -> tuple[list[Dimension], dict[Experiment, tuple[int, ...]]]:
    """Give the dimensions that have several values, and each experiment's place in them."""
    variant_of = variants(experiments)
    others = {
        "workload": [each.workload for each in experiments],
        "board": _board_labels(experiments),
        "variant": [variant_of[each] or _NOT_SET for each in experiments],
    }
    columns = []
    for column, (name, typed) in zip(parameters.names(others), parameters.values.items()):
        labels = [dict(each.setting).get(name, _NOT_SET) for each in experiments]
        values = list(dict.fromkeys([*typed, *labels]))
        is_numeric = not any(isinstance(typed.get(value, ""), str) for value in values)
        columns.append((Dimension(column, values, is_numeric), labels))
    columns += [(Dimension(name, list(dict.fromkeys(its))), its) for name, its in others.items()]
    varying = [(dimension, labels) for dimension, labels in columns if len(dimension.values) > 1]
    places: dict[Experiment, tuple[int, ...]] = dict.fromkeys(experiments, ())
    for dimension, labels in varying:
        numbers = {value: number for number, value in enumerate(dimension.values)}
        for experiment, label in zip(experiments, labels):
            places[experiment] += (numbers[label],)
    return [dimension for dimension, _ in varying], places


def _board_labels(experiments: list[Experiment]) -> list[str]:
    """The kind of board, with its release and its profiler only where one kind has several."""
    labels = [each.board for each in experiments]
    for part in ("l4t", "profiler"):
        longer = [f"{it} {getattr(each, part)}".strip() for it, each in zip(labels, experiments)]
        if len(set(longer)) > len(set(labels)):
            labels = longer
    return labels


def _in_one_spelling(repeats: Sequence[Repeats]) -> Sequence[Repeats]:
    """Give a kernel one name under nvprof and ncu, so that its boards share a plot."""
    names: dict[str, set[str]] = defaultdict(set)  # By profiler.
    for each in repeats:
        if each.kernel:
            names[each.experiment.profiler].add(each.kernel)
    if len(names) < 2:
        return repeats
    first, *others = names.values()
    pairs = (pair for other in others for pair in pair_names(other, first, {}).items())
    usual = {name: known for name, known in pairs if spelling(name) == spelling(known)}
    return Spool(each._replace(kernel=usual.get(each.kernel, each.kernel)) for each in repeats)


def _kernels_to_show(repeats: Iterable[Repeats]) -> list[str]:
    """Choose as many kernels as fit, the longest first, and those with only a time last."""
    sizes: Counter[str] = Counter()
    totals_s: dict[str, float] = defaultdict(float)
    profiled = set()
    for each in repeats:
        sizes[each.kernel] += 1
        if each.kernel and each.metric == GPU_TIME:
            totals_s[each.kernel] += float(each.median)
        elif each.metric != TIME:
            profiled.add(each.kernel)

    def rank(kernel: str) -> tuple[bool, bool, float]:
        return bool(kernel), kernel not in profiled, -totals_s[kernel]

    kernels: list[str] = []
    points = 0
    for kernel in sorted(sizes, key=rank)[:MOST_KERNELS]:
        if points < MOST_POINTS:
            kernels.append(kernel)
            points += sizes[kernel]
    return kernels


def _trends(kernels: list[str], repeats: Sequence[Repeats], captured: set[str]) -> list[Trend]:
    by_kernel: dict[str, dict[tuple[str, str, str], Trend]] = {kernel: {} for kernel in kernels}
    for each in repeats:
        if each.kernel in by_kernel:
            trends, key = by_kernel[each.kernel], (each.kernel, each.metric, each.unit)
            if key in trends and each.experiment in trends[key].points:  # On a second GPU.
                key = (f"{each.kernel} on {each.device}", each.metric, each.unit)
            trends.setdefault(key, Trend(*key)).points[each.experiment] = each
    ordered = sorted(by_kernel.pop("", {}).values(), key=lambda it: _rank(it.metric, captured))
    for trends in by_kernel.values():
        ordered += sorted(trends.values(), key=lambda it: rank_by_name(it.metric))
    return ordered


def _that_fit(trends: list[Trend]) -> list[Trend]:
    totals = accumulate(len(trend.points) for trend in trends)
    return [trend for trend, points in zip(trends, totals) if points <= MOST_POINTS]


def _rank(metric: str, captured: set[str]) -> int:
    """What the user captured, then time, power and energy, and last a profiler's counts."""
    if metric in captured:
        return -1
    if not is_built_in(metric):
        return len(_LEADING) + 1
    starts = (at for at, start in enumerate(_LEADING) if metric.startswith(start))
    return next(starts, len(_LEADING))
