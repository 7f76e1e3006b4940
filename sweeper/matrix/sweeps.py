"""Reduce a sweep to a source."""

from __future__ import annotations

import hashlib
import json
import re
import time
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from typing import Mapping

from sweeper.data.boards import normal_l4t
from sweeper.matrix.sources import LATEST_TIME, Basis, Column, Result, Source
from sweeper.model.attempt import Purpose
from sweeper.model.setup import Setup
from sweeper.model.verdict import Finding
from sweeper.model.workaround import Workaround
from sweeper.planning.combinations import combinations
from sweeper.planning.kernel_filters import function_name
from sweeper.planning.salvage import dead_ends_of
from sweeper.planning.workarounds import failed_workarounds, findings_with_workarounds
from sweeper.results.cells import value_cell
from sweeper.results.flags import value_flag
from sweeper.results.privacy import Scrubber
from sweeper.results.sweep import Sweep

# A project's folders say who works on what. The system's own explain a failure.
_FOLDERS = re.compile(r"""(?<![^\s='"(,])(?:~|(?!/(?:dev|etc|proc|sys)/))/(?:[^\s/'",]+/)+(?=\w)""")
_NOT_OF_THE_PROGRAM = ("kernels", "launch_skip", "launch_count", "replay_mode", "per_launch")
_MOST_KERNELS = 1000


def column_of(setup: Setup) -> Column:
    identity = setup.identity
    return Column(identity.board, normal_l4t(identity.l4t) or identity.l4t, setup.tool.name)


def from_journal(sweep: Sweep) -> Source:
    """Reduce a sweep without opening its logs. The source has no flags, and is not to be shared."""
    return _source(sweep, findings_with_workarounds(sweep.history, sweep.history.trusted_attempts))


def from_logs(sweep: Sweep) -> Source:
    """Reduce a sweep to a source that can be shared, with the flags that its values earn."""
    flags, flagged_values = _flags(sweep)
    source = _source(sweep, sweep.findings)
    config = sweep.history.config
    scrubber = Scrubber([sweep.setup.identity], [config.host], config.env)
    texts = {source.workload, *(result.reason for result in source.results.values())}
    public = {text: _FOLDERS.sub("", scrubber.scrub(text)) for text in texts}
    results = {
        metric: result._replace(
            reason=public[result.reason],
            flags=tuple(sorted(flags.get(metric, ()))),
            flagged_value=flagged_values.get(metric, ""),
        )
        for metric, result in source.results.items()
    }
    replay_mode = sweep.setup.scope.replay_mode
    return replace(
        source,
        workload=public[source.workload],
        kernel=scrubber.scrub(source.kernel),  # People put their names in their own builds.
        program_digest=_program_digest(sweep),
        replay_mode=replay_mode if replay_mode != "kernel" else "",
        launches=_launches(sweep),
        results=results,
    )


def _program_digest(sweep: Sweep) -> str:
    """Digest all that decides what runs, but for the parts of a scope that a workaround changes."""
    if sweep.history.imported:
        return ""
    config, workload = sweep.history.config, sweep.setup.workload
    scope = sweep.profiler.with_plain_filter(sweep.setup.scope).for_digest()
    options = {key: value for key, value in scope.items() if key not in _NOT_OF_THE_PROGRAM}
    parts = [workload.argv, workload.files, config.env, config.stdin, config.setup, options]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def _launches(sweep: Sweep) -> dict[str, int]:
    """Count the launches that the control profiled, if they could show a workaround."""
    setup = sweep.setup
    control = sweep.history.first_passed(Purpose.CONTROL)
    has_failed = any(finding.verdict.is_failure for finding in sweep.findings.values())
    if not control or not sweep.profiler.uses_gpu or not (has_failed or setup.scope.kernels):
        return {}
    launches: Counter[str] = Counter()
    for printed, count in control.launches.items():
        launches[function_name(printed) or printed] += count
    return dict(sorted(launches.items())) if len(launches) <= _MOST_KERNELS else {}


def _source(sweep: Sweep, found: Mapping[str, Finding]) -> Source:
    history, setup = sweep.history, sweep.setup
    failed_together = {
        metric: combination.outcome.value
        for combination in combinations(history.plan, history.attempts)
        if combination.reproduced
        for metric in combination.metrics
    }
    failed, dead_ends = failed_workarounds(history), dead_ends_of(history)
    return Source(
        history.sweep_id,
        Basis.MEASURED,
        column_of(setup),
        date=time.strftime("%Y-%m-%d", time.gmtime(history.created_at)),
        imported=history.imported,
        soc=setup.identity.soc,
        module=setup.identity.module,
        cuda=setup.identity.cuda,
        kernel=setup.identity.kernel,
        profiler_version=setup.tool.version,
        workload=setup.workload.label,
        workload_digest=setup.workload_digest,
        scope_digest=setup.scope_digest,
        planned_at=min(max(history.plan.planned_at or history.created_at, 0.0), LATEST_TIME),
        catalog=_shared(frozenset(entry.name for entry in history.catalog)),
        results={
            metric: _result(
                finding,
                failed_together.get(metric, ""),
                failed.get(metric, []),
                metric in dead_ends,
            )
            for metric, finding in found.items()
        },
    )


@lru_cache(maxsize=16)
def _shared(names: frozenset[str]) -> frozenset[str]:
    """Give one set to all sweeps with the same catalog, as a campaign has thousands."""
    return names


def _result(
    finding: Finding, combination: str, failed: list[Workaround], is_dead_end: bool
) -> Result:
    return Result(
        finding.verdict,
        finding.tries,
        finding.failures,
        worst=finding.worst.value if finding.worst else "",
        combination=combination,
        reason=finding.reason,
        attempts=finding.attempts if finding.reason else (),
        workaround=finding.workaround,
        failed_workarounds=tuple(each for each in failed if each != finding.workaround),
        salvaged_in_vain=is_dead_end,
    )


def _flags(sweep: Sweep) -> tuple[dict[str, set[str]], dict[str, str]]:
    """Give each metric's flags, and its first value that is in doubt."""
    flags: dict[str, set[str]] = {}
    values: dict[str, str] = {}
    for attempt in sweep.history.attempts:
        for metric, value, flag in sweep.collected(attempt):
            doubted = value_flag(sweep.setup.identity.board, value)
            if flag or doubted:
                flags.setdefault(metric, set()).update(filter(None, (flag, doubted)))
            if doubted and metric not in values:
                largest = value.value if value.max is None else value.max
                values[metric] = f"{value_cell(largest)} {value.unit}".strip()
    return flags, values
