"""Write a bundle."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Sequence

from sweeper import probe
from sweeper.bundle import destination, documents
from sweeper.bundle.case import Case
from sweeper.bundle.evidence import EvidenceFiles
from sweeper.bundle.manifest import (
    MANIFEST,
    WORKLOAD_FOLDER,
    Manifest,
    Platform,
    ReportedFailure,
    SharedWorkload,
)
from sweeper.bundle.way_out import merged
from sweeper.bundle.workload import scrubbed_scope, share
from sweeper.results.privacy import Scrubber
from sweeper.version import __version__


def write_bundle(cases: Sequence[Case], path: Path, include_workload: bool = False) -> list[str]:
    """Write one sweep's failures. Give the kinds of private thing that were replaced."""
    setup, config = cases[0].sweep.setup, cases[0].sweep.history.config
    scrubber = Scrubber([setup.identity], [config.host], config.env)
    workload, workload_files = share(setup.workload, config, scrubber, include_workload)
    manifest = _manifest(cases, workload, scrubber)
    destination.check_free(path, manifest)
    evidence = EvidenceFiles(cases, scrubber)
    # The manifest goes first: by it, a directory that was cut short is known and can be replaced.
    texts = {MANIFEST: manifest.to_json(), documents.SCRIPT: documents.script(cases, manifest)}
    texts.update(_ways_out(cases, manifest, scrubber))
    if workload.probe:
        texts[documents.PROBE_SOURCE] = probe.source().decode()
    texts.update(evidence.files())
    texts[documents.REPORT] = documents.report(cases, manifest, evidence, scrubber)

    files: dict[str, bytes | Path] = {
        name: text.encode(errors="backslashreplace") for name, text in texts.items()
    }
    files.update({f"{WORKLOAD_FOLDER}/{name}": file for name, file in workload_files.items()})
    programs = {documents.SCRIPT, *(f"{WORKLOAD_FOLDER}/{name}" for name in workload.executable)}
    destination.save(path, files, programs)
    return sorted(scrubber.replaced)


def _manifest(cases: Sequence[Case], workload: SharedWorkload, scrubber: Scrubber) -> Manifest:
    sweep = cases[0].sweep
    platform = Platform.of(sweep.setup, cases[0].failure.example)
    failures = [
        ReportedFailure(
            metrics=case.failure.metrics,
            outcome=case.failure.outcome,
            hits=len(case.failure.hits),
            tries=len(case.failure.tries),
            scope=scrubbed_scope(case.narrowed.scope, scrubber),
        )
        for case in cases
    ]
    manifest = Manifest(
        sweeper=__version__,
        sweep_id=sweep.history.sweep_id,
        timeout_s=sweep.history.config.timeout,
        # Whoever builds a kernel may put a name in its release.
        platform=replace(platform, linux=scrubber.scrub(platform.linux)),
        scope=scrubbed_scope(sweep.setup.scope, scrubber),
        workload=workload,
        failures=(),
    )
    return manifest.with_failures(failures)


def _ways_out(cases: Sequence[Case], manifest: Manifest, scrubber: Scrubber) -> dict[str, str]:
    workload, platform = manifest.workload, manifest.platform
    settings = {
        "workload": () if workload.probe else workload.argv,
        "cwd": WORKLOAD_FOLDER if workload.included else "",
        "probe": workload.probe,
        "env": workload.env,
        "stdin": workload.stdin,
        "profiler": platform.profiler,
    }
    texts = {}
    for way in merged(way for case in cases for way in case.ways_out):
        shared = replace(way, scope=scrubbed_scope(way.scope, scrubber))
        texts[way.name] = shared.to_yaml(settings, platform.simulated)
    return texts
