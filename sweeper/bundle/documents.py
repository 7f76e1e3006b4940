"""REPORT.md, for a forum, and repro.sh, for a board that has no sweeper."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from sweeper import probe
from sweeper.bundle import quotes
from sweeper.bundle.case import Case
from sweeper.bundle.evidence import EvidenceFiles, folder_of
from sweeper.bundle.manifest import WORKLOAD_FOLDER, Manifest
from sweeper.bundle.sentences import VERBS, listed, narrowing_sentences
from sweeper.bundle.workload import main_index, scrubbed_words
from sweeper.profilers.base import LOG_PATTERN
from sweeper.results.privacy import Scrubber
from sweeper.text.words import format_duration

REPORT, SCRIPT, PROBE_SOURCE = "REPORT.md", "repro.sh", "probe.cu"
# A forum post holds some 30,000 characters.
_EXCERPT_LINES, _EXCERPT_WIDTH = 20, 200


def report(case: Case, manifest: Manifest, evidence: EvidenceFiles, scrubber: Scrubber) -> str:
    """Make it last of a bundle's files: it says what the scrubber replaced in all of them."""
    workload, failure, control = manifest.workload, case.narrowed.failure, case.control
    args = scrubbed_words(case.sweep.setup.scope.profiler_args, scrubber)

    def typed(metrics: tuple[str, ...], narrowed: bool = False) -> str:
        scope = manifest.scope if narrowed else replace(case.filters.scope, profiler_args=args)
        command = case.command(metrics, scope, workload.argv)
        return quotes.command_line(command, workload.env, workload.stdin)

    folder = case.sweep.folder(failure.example)
    patterns = {
        "Profiler's output": LOG_PATTERN,
        "Standard error": folder.stderr.name,
        "Kernel log": folder.kernel_log.name,
        "pstore, read after the reset": folder.pstore.name,
    }
    excerpts = {
        title: _excerpt(evidence.text(failure.example, name)) for title, name in patterns.items()
    }
    kernels = case.narrowed.kernels
    signatures = case.filters.printed_names(kernels[0]) if len(kernels) == 1 else []
    return _render(
        REPORT,
        case=case,
        manifest=manifest,
        failure=failure,
        command=typed(manifest.metrics, narrowed=True),
        control=control,
        control_command=typed(control.metrics) if control else "",
        reason=scrubber.scrub(failure.example.reason),
        reset_reason=scrubber.scrub(case.reset.reset_reason) if case.reset else "",
        narrowing=narrowing_sentences(case),
        signatures=_excerpt(scrubber.scrub("\n".join(signatures))),
        excerpts={title: text for title, text in excerpts.items() if text},
        build=probe.build_command("nvcc", case.sweep.setup.identity.soc, PROBE_SOURCE, "probe"),
        folder=folder_of(failure.example),
        replaced=sorted(scrubber.replaced),
    )


def script(case: Case, manifest: Manifest) -> str:
    workload = manifest.workload
    main = main_index(workload)
    return _render(
        SCRIPT,
        manifest=manifest,
        profiler=case.sweep.profiler,
        options=case.command(manifest.metrics, manifest.scope, [])[1:],
        limit_s=case.narrowed.failure.example.limit_s,
        before=workload.argv[:main],
        main=workload.argv[main],
        after=workload.argv[main + 1 :],
        workload_folder=WORKLOAD_FOLDER,
    )


def _excerpt(text: str) -> str:
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    shown = ["[...]", *lines[-_EXCERPT_LINES:]] if len(lines) > _EXCERPT_LINES else lines
    return "\n".join(
        line if len(line) <= _EXCERPT_WIDTH else line[:_EXCERPT_WIDTH] + " [...]" for line in shown
    )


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
        duration=format_duration,
        listed=listed,
        visible=quotes.visible,
        word=quotes.shell_word,
        words=quotes.shell_words,
    )
    return environment.get_template(f"{name}.jinja").render(context, verbs=VERBS)
