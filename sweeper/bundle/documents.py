"""REPORT.md, for a forum, and repro.sh, for a board that has no sweeper."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any, Sequence

from sweeper import probe
from sweeper.bundle import quotes
from sweeper.bundle.case import Case
from sweeper.bundle.evidence import EvidenceFiles, folder_of
from sweeper.bundle.manifest import WORKLOAD_FOLDER, Manifest
from sweeper.bundle.sentences import grouped, listed, narrowing_sentences, workaround_sentences
from sweeper.bundle.way_out import merged
from sweeper.bundle.workload import main_index, scrubbed_scope
from sweeper.model.attempt import Outcome
from sweeper.model.setup import Scope
from sweeper.planning.evidence import how_it_failed
from sweeper.profilers.base import LOG_PATTERN
from sweeper.results.privacy import Scrubber
from sweeper.text.words import any_of, counted, format_duration

REPORT, SCRIPT, PROBE_SOURCE = "REPORT.md", "repro.sh", "probe.cu"
_VERBS = {Outcome.FREEZE: "freezes the board", Outcome.TIMEOUT: "hangs", Outcome.ERROR: "fails"}
# A forum post holds some 30,000 characters.
_EXCERPT_LINES, _EXCERPT_WIDTH = 20, 200
_MOST_ROWS, _MOST_GROUPS, _MOST_SIGNATURES = 30, 6, 6
_KERNEL_LOG, _PSTORE = "Kernel log", "pstore, read after the reset"


def report(
    cases: Sequence[Case], manifest: Manifest, evidence: EvidenceFiles, scrubber: Scrubber
) -> str:
    """Make this last of a bundle's files: it says what the scrubber replaced in all of them."""
    first, workload = cases[0], manifest.workload
    sweep, control = first.sweep, first.control

    def typed(metrics: tuple[str, ...], scope: Scope) -> str:
        command = first.command(metrics, scope, workload.argv)
        return quotes.command_line(command, workload.env, workload.stdin)

    examples: dict[Outcome, Case] = {}  # The logs of one stand for all that failed in that way.
    for case in cases:
        examples.setdefault(case.failure.outcome, case)
    lines = _EXCERPT_LINES // len(examples)
    whole_scope = scrubbed_scope(sweep.setup.scope, scrubber)
    failing = {metric for case in cases for metric in case.failure.metrics}
    return _render(
        REPORT,
        cases=cases,
        manifest=manifest,
        verbs=any_of(_VERBS[outcome] for outcome in examples),
        command=typed(first.failure.metrics, manifest.scope),
        has_other_tries=any(each.step.scope for case in cases for each in case.failure.tries),
        facts=grouped(cases, partial(_facts, scrubber=scrubber)),
        mode_name=scrubber.scrub(first.failure.example.conditions.get("power_mode_name", "")),
        narrowing=grouped(cases, narrowing_sentences),
        signatures=_excerpt(scrubber.scrub("\n".join(_signatures(cases))), _MOST_SIGNATURES),
        control=control,
        control_command=typed(control.metrics, whole_scope) if control else "",
        failed_metrics=[name for name in first.failed_metrics if name not in failing],
        passed_metrics=[name for name in first.passed_metrics if name not in failing],
        logs=[(case, _excerpts(case, evidence, lines)) for case in examples.values()],
        build=probe.build_command("nvcc", sweep.setup.identity.soc, PROBE_SOURCE, "probe"),
        # A config's own line names its workaround.
        workarounds=grouped(cases, lambda it: [] if it.ways_out else workaround_sentences(it)),
        ways_out=merged(way for case in cases for way in case.ways_out),
        replaced=sorted(scrubber.replaced),
        limits={"rows": _MOST_ROWS, "groups": _MOST_GROUPS},
        titles={"kernel_log": _KERNEL_LOG, "pstore": _PSTORE},
    )


def script(cases: Sequence[Case], manifest: Manifest) -> str:
    workload = manifest.workload
    main = main_index(workload)
    choices = [
        {
            "name": ",".join(failure.metrics),
            "options": case.command(failure.metrics, failure.scope, [])[1:],
            "hung_s": case.failure.example.limit_s if failure.outcome is Outcome.TIMEOUT else None,
        }
        for case, failure in zip(cases, manifest.failures)
    ]
    return _render(
        SCRIPT,
        manifest=manifest,
        profiler=cases[0].sweep.profiler,
        choices=choices,
        before=workload.argv[:main],
        main=workload.argv[main],
        after=workload.argv[main + 1 :],
        workload_folder=WORKLOAD_FOLDER,
    )


def _facts(case: Case, scrubber: Scrubber) -> list[str]:
    """What was seen of one failure, as sentences in Markdown."""
    failure, example, facts = case.failure, case.failure.example, []
    if hangs := sum(hit.outcome is not failure.outcome for hit in failure.hits):
        facts.append(f"In {hangs} of those it only hung, and the board stayed up.")
    if len(failure.metrics) > 1:
        facts.append(
            "It is the combination that fails: each of these metrics ran without the others."
        )
    if example.reason:
        facts.append(f"What was seen: {quotes.code(_clipped(scrubber.scrub(example.reason)))}")
    if failure.outcome is Outcome.FREEZE:
        reason = scrubber.scrub(case.reset.reset_reason) if case.reset else ""
        if not reason:
            facts.append("Reset reason: the board gave none")
        elif not any(f"({reason})" in fact for fact in facts):
            facts.append(f"Reset reason: {quotes.code(reason)}")
    elif failure.outcome is Outcome.TIMEOUT:
        facts.append("The board stayed up.")
    elif example.exit_code is not None:
        facts.append(f"Exit code: {example.exit_code}")
    return facts


def _signatures(cases: Sequence[Case]) -> list[str]:
    """The full names of the kernels that fail by themselves."""
    names: list[str] = []
    for case in cases:
        if len(case.narrowed.kernels) == 1:
            names += case.filters.printed_names(case.narrowed.kernels[0])
    return list(dict.fromkeys(names))


def _excerpts(case: Case, evidence: EvidenceFiles, most_lines: int) -> dict[str, str]:
    """The end of each log of the failure's example that has any text, by its title."""
    example = case.failure.example
    folder = case.sweep.folder(example)
    patterns = {
        "Profiler's output": LOG_PATTERN,
        "Standard error": folder.stderr.name,
        _KERNEL_LOG: folder.kernel_log.name,
        _PSTORE: folder.pstore.name,
    }
    texts = {title: evidence.text(example, pattern) for title, pattern in patterns.items()}
    return {title: _excerpt(text, most_lines) for title, text in texts.items() if text.strip()}


def _excerpt(text: str, most_lines: int) -> str:
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    if len(lines) > most_lines:
        lines = ["[...]", *lines[-most_lines:]]
    return "\n".join(map(_clipped, lines))


def _clipped(line: str) -> str:
    return line if len(line) <= _EXCERPT_WIDTH else line[:_EXCERPT_WIDTH] + " [...]"


def _render(name: str, **context: Any) -> str:
    # Imported late, so that a sweep does not hold it in the board's memory all night.
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        block=quotes.block,
        code=quotes.code,
        counted=counted,
        duration=format_duration,
        folder=folder_of,
        how_it_failed=how_it_failed,
        listed=listed,
        word=quotes.shell_word,
        words=quotes.shell_words,
    )
    return environment.get_template(f"{name}.jinja").render(context)
