"""The rules of `--fail-if`, and which changes they catch."""

from __future__ import annotations

import difflib
import operator
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Iterator, NamedTuple, Sequence

from sweeper.analysis.comparison.changes import Change, Significance
from sweeper.analysis.comparison.compare import Comparison, ExperimentPair, KernelPair
from sweeper.errors import InputError
from sweeper.results.experiments import Experiment, in_words
from sweeper.text.words import some_of

_RULE = re.compile(
    r"\s*(?P<metric>[^<>]*[^<>\s])\s*(?P<operator>[<>]=?)\s*"
    r"(?P<limit>(?P<sign>[-+]?)(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?P<percent>%?)\s*",
    re.ASCII,
)
_OPERATORS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_EXAMPLES = "Write it as 'time > +5%', 'qps < -5%' or, in the metric's unit, 'page-faults > +100'."


class Rule(NamedTuple):
    text: str
    metric: str
    operator: str
    limit: float
    is_in_percent: bool

    @classmethod
    def parse(cls, text: str) -> Rule:
        match = _RULE.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
        if not match:
            raise InputError(f"--fail-if '{text}' is not a rule.", f"{_EXAMPLES} Keep the quotes.")
        metric, sign, limit = match["metric"], match["sign"], float(match["limit"])
        # 'qps < 5%' and 'ipc > 2' read as limits on the value, or on a fall.
        if limit and not sign and not (match["percent"] and match["operator"][0] == ">"):
            raise InputError(f"--fail-if '{text}' limits a change, so it needs a sign.", _EXAMPLES)
        return cls(text.strip(), metric, match["operator"], limit, bool(match["percent"]))

    def names(self, metric: str) -> bool:
        """Tell whether the rule names a metric, as a glob or base name too, in any letter case."""
        typed, metric = self.metric.lower(), metric.lower()
        is_sub_metric = "__" in typed and metric.startswith(f"{typed}.")
        has_second_unit = metric.startswith(f"{typed} (")  # As a captured `gpu_time` has.
        return metric == typed or is_sub_metric or has_second_unit or fnmatchcase(metric, typed)

    def is_met_by(self, amount: float) -> bool:
        # Rounded, so that 0.1 to 0.105 is exactly 5%.
        return bool(_OPERATORS[self.operator](float(f"{amount:.10g}"), self.limit))


class Hit(NamedTuple):
    experiment: ExperimentPair
    kernel: KernelPair
    change: Change


@dataclass
class Check:
    """What one rule found."""

    rule: Rule
    values: int = 0
    failures: list[Hit] = field(default_factory=list)
    within_noise: list[Hit] = field(default_factory=list)  # Past the limit, perhaps by chance.
    unchecked: int = 0  # Values that it names, and that have no partner or cannot be compared.
    # Where OLD has a value that it names, and NEW ran and gave none to compare it with.
    lost: list[ExperimentPair] = field(default_factory=list)


def check(rule: Rule, comparison: Comparison) -> Check:
    """Apply a rule. A change within the noise counts as none, and one of unknown noise in full."""
    found = Check(rule, unchecked=sum(map(rule.names, _left_out(comparison))))
    for experiment in comparison.experiments:
        if _has_lost(rule, experiment):
            found.lost.append(experiment)
        for kernel in experiment.kernels:
            for change in kernel.changes:
                if not rule.names(change.metric):
                    continue
                found.values += 1
                if rule.is_met_by(change.percent if rule.is_in_percent else change.difference):
                    is_within_noise = change.finding is Significance.WITHIN_NOISE
                    is_chance = is_within_noise and not rule.is_met_by(0)
                    hits = found.within_noise if is_chance else found.failures
                    hits.append(Hit(experiment, kernel, change))
    return found


def require_values(checks: Sequence[Check], comparison: Comparison) -> None:
    """Refuse a rule that has no values, or that has lost all those of one setting in NEW."""
    for each in checks:
        if not each.values:
            raise _why_nothing_matches(each.rule, comparison)
    if any(each.failures for each in checks):
        return
    for each in checks:
        if names := [_name(pair.new.experiment) for pair in each.lost]:
            raise InputError(
                f"--fail-if '{each.rule.text}' matches no value of {some_of(names, 3)} in NEW.",
                "`sweeper report` on NEW shows what is missing there.",
            )


def _has_lost(rule: Rule, pair: ExperimentPair) -> bool:
    if any(rule.names(change.metric) for change in pair.changes()):
        return False
    kernels = pair.only_old + [kernel for each in pair.kernels for kernel in each.old]
    return any(rule.names(metric) for kernel in kernels for metric in pair.old.kernels[kernel])


def _name(experiment: Experiment) -> str:
    return f"'{in_words(experiment.setting) or experiment.workload}'"


def _why_nothing_matches(rule: Rule, comparison: Comparison) -> InputError:
    cause = f"--fail-if '{rule.text}' matches no value"
    for kernel in comparison.kernels():
        for metric, reason in kernel.uncompared:
            if rule.names(metric):
                fix = "Choose another metric."
                return InputError(f"{cause}: {metric} cannot be compared, because {reason}.", fix)
    if any(map(rule.names, _left_out(comparison))):
        fix = "Measure it on both sides. If its kernel was renamed, give --pair OLD=NEW."
        return InputError(f"{cause}: no kernel has that metric on both sides.", fix)
    known = list(dict.fromkeys(change.metric for change in comparison.changes()))
    if nearest := difflib.get_close_matches(rule.metric, known, n=1):
        return InputError(f"{cause}.", f"Did you mean '{nearest[0]}'?")
    return InputError(f"{cause}.", f"The metrics on both sides are {some_of(known, 10)}.")


def _left_out(comparison: Comparison) -> Iterator[str]:
    """The metric of each value that was not compared."""
    for samples in comparison.only_old + comparison.only_new:
        for metrics in samples.kernels.values():
            yield from metrics
    for each in comparison.experiments:
        for samples, kernels in ((each.old, each.only_old), (each.new, each.only_new)):
            for kernel in kernels:
                yield from samples.kernels[kernel]
        for pair in each.kernels:
            yield from pair.only_old + pair.only_new + [metric for metric, _ in pair.uncompared]
