"""Why a figure is missing, and the command that would collect it."""

from __future__ import annotations

from typing import Iterable

from sweeper.analysis.commands import run_command
from sweeper.analysis.recipes import Quantity
from sweeper.model.verdict import Finding
from sweeper.results.sweep import Sweep
from sweeper.text.words import some_of

BOTTLENECK, ROOFLINE = "bottleneck", "roofline"  # The presets.
FIRST_KERNELS = 10  # For a sweep that is the first to replay this workload's kernels.


def command_for(sweep: Sweep, preset: str) -> str:
    """Give the command that collects a preset, unless the sweep has asked for all of it."""
    if sweep.source_files or preset not in sweep.profiler.presets():
        is_limited = sweep.setup.scope.kernels or sweep.setup.scope.launch_count
        if is_limited:
            return run_command(sweep, preset)
        return run_command(sweep, preset, top=FIRST_KERNELS)
    if sweep.profiler.offered_of(preset) <= sweep.findings.keys():
        return ""
    return run_command(sweep, preset)


def failures(sweep: Sweep, wanted: Iterable[Quantity]) -> list[str]:
    """A sentence for each verdict that kept one of their metrics from being collected."""
    names = (name for each in wanted for recipe in each.recipes for name in recipe.metrics)
    by_sentence: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        finding = sweep.findings.get(name)
        if finding and not finding.is_collected:
            by_sentence.setdefault(_sentence_for(finding), []).append(name)
    return [sentence.format(some_of(lost, 3)) for sentence, lost in by_sentence.items()]


def _sentence_for(finding: Finding) -> str:
    if finding.is_salvaged and finding.workaround:
        return f"Salvage collected {{}} {finding.workaround.how}."
    return f"There is no value for {{}}: the verdict is {finding.verdict.value}."
