"""What minimising, a replay and a native export have found."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Sequence

from sweeper.bundle.case import Case
from sweeper.bundle.destination import is_archive
from sweeper.bundle.documents import REPORT
from sweeper.bundle.manifest import ReportedFailure
from sweeper.bundle.quotes import visible
from sweeper.bundle.sentences import grouped, narrowing_sentences, workaround_sentences
from sweeper.cli.views.summary import show_files, show_verdicts
from sweeper.cli.views.terminal import short_path, show, tell, warn
from sweeper.planning.evidence import how_it_failed
from sweeper.planning.replay import ReplayTries
from sweeper.runner.jobs.minimize import WrittenBundle
from sweeper.runner.jobs.native import Exported
from sweeper.runner.jobs.replay import Replayed
from sweeper.text.words import counted, some_of

_MOST_NAMES, _MOST_NAMES_BEFORE_A_COMMAND = 8, 3


def show_job_result(result: object) -> None:
    if isinstance(result, WrittenBundle):
        show()
        show_bundle(result)
    elif isinstance(result, Replayed):
        _show_replay(result)
    elif isinstance(result, Exported):
        _show_export(result)


def show_bundle(bundle: WrittenBundle) -> None:
    cases, path = bundle.cases, bundle.path
    _show_failures(cases)
    if is_archive(path):
        show(f"Wrote the bundle {short_path(path)}. The text to post is its {REPORT}.")
    else:
        show(
            f"Wrote the bundle {short_path(path)}. The text to post is {short_path(path / REPORT)}."
        )
    replaced = ", ".join(bundle.replaced)
    what = f"Replaced {replaced}" if replaced else "Found nothing private to replace"
    tell(f"{what}. Read the bundle before you share it.")
    findings = cases[0].sweep.findings
    for config, way in bundle.ways_out.items():
        if all(findings[metric].is_salvaged for metric in way.metrics):
            continue
        which = some_of(way.metrics, _MOST_NAMES_BEFORE_A_COMMAND)
        show(f"To collect {which} {way.covers}: sweeper run -c {shlex.quote(short_path(config))}")


def _show_failures(cases: Sequence[Case]) -> None:
    identity = cases[0].sweep.setup.identity
    if len(cases) == 1:
        show(f"{_hit_rate(cases[0])} on {identity}.", "bold")
    else:
        show(f"{len(cases)} failures on {identity}:", "bold")
        for case in cases:
            show(f"  {_hit_rate(case)}")
    for group in grouped(
        cases, lambda case: narrowing_sentences(case) or workaround_sentences(case)
    ):
        if len(cases) > 1:
            show(f"For {some_of(group.names, _MOST_NAMES) or 'each of them'}:")
        for sentence in group.sentences:
            show("  " + sentence.replace("`", ""))


def _hit_rate(case: Case) -> str:
    failure = case.failure
    rate = f"{len(failure.hits)} of {len(failure.tries)}"
    return f"{case.name} {how_it_failed(failure.outcome)} in {rate}"


def _show_replay(replayed: Replayed) -> None:
    directory = replayed.sweep.directory
    show()
    show_verdicts(replayed.sweep)
    show_files(Values=directory.dataset, Verdicts=directory.verdicts, Report=directory.report)
    show()
    none = "" if replayed.differences else " none"
    show(f"Differences from the reporter's set-up:{none}", "bold")
    for difference in replayed.differences:
        show(f"  {visible(difference)}")
    heading = "Result" if replayed.is_over else "Result so far"
    if replayed.sweep.setup.identity.simulated:
        heading += " on a simulated board"
    show()
    answers = {
        failure.name: _answer(failure, tries)
        for failure, tries in zip(replayed.manifest.failures, replayed.rounds.failures)
    }
    if len(answers) == 1:
        show(f"{heading}: {answers.popitem()[1]}", "bold")
        return
    reproduced = sum(bool(each.hits) for each in replayed.rounds.failures)
    show(f"{heading}: {reproduced} of {len(answers)} failures happened here.", "bold")
    for name, answer in answers.items():
        show(f"  {name}: {answer}")


def _answer(reported: ReportedFailure, replay: ReplayTries) -> str:
    if replay.missing and not replay.hits:
        return f"not reproduced, because this board does not offer {', '.join(replay.missing)}."
    tries, hits = len(replay.tries), len(replay.hits)
    if not tries:
        return "not tried yet."
    answer = f"reproduced {hits} of {tries}." if hits else f"not reproduced in {tries}."
    others = [t.outcome for t in replay.tries if t.failed and t.outcome is not reported.outcome]
    for outcome in dict.fromkeys(others):
        answer += f" It {how_it_failed(outcome)} {counted(others.count(outcome), 'time')}"
        answer += f", where the reporter's {how_it_failed(reported.outcome)}."
    if empty := sum(not (each.failed or each.delivered) for each in replay.tries):
        answer += f" It gave no value {counted(empty, 'time')}."
    return answer


def _show_export(exported: Exported) -> None:
    job = exported.job
    contents = counted(len(job.metrics), "metric") if job.metrics else "the trace and no metrics"
    for path in exported.paths:
        show(f"Wrote {path}, with {contents}.")
    if job.left_out:
        show(f"Left out {counted(len(job.left_out), 'metric')}:")
    for metric, reason in job.left_out.items():
        show(f"  {metric}: {reason}")
    if exported.simulated:
        warn("The board is simulated, so no viewer opens this file.")
    elif Path(job.output).suffix != exported.suffix:
        warn(f"NVIDIA's viewer expects a name that ends in {exported.suffix}.")
    tell("Opening it in NVIDIA's viewers is untested.")
