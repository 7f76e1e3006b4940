"""Write a bundle."""

from __future__ import annotations

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sweeper import durable, probe
from sweeper.bundle import documents
from sweeper.bundle.case import Case
from sweeper.bundle.evidence import EVIDENCE_FOLDER, EvidenceFiles
from sweeper.bundle.manifest import MANIFEST, WORKLOAD_FOLDER, Manifest, Platform
from sweeper.bundle.reader import read_manifest
from sweeper.bundle.workload import scrubbed_words, share
from sweeper.errors import InputError
from sweeper.results.privacy import Scrubber
from sweeper.version import __version__


def write_bundle(case: Case, directory: Path, include_workload: bool = False) -> list[str]:
    """Give the kinds of private thing that were replaced, such as "host names"."""
    _refuse_to_overwrite(case, directory)
    setup, config = case.sweep.setup, case.sweep.history.config
    scrubber = Scrubber([setup.identity], [config.host], config.env)
    workload, workload_files = share(setup.workload, config, scrubber, include_workload)
    failure, scope = case.narrowed.failure, case.narrowed.scope
    platform = Platform.of(setup, failure.example)
    profiler_args = scrubbed_words(scope.profiler_args, scrubber)
    manifest = Manifest(
        sweeper=__version__,
        sweep_id=case.sweep.history.sweep_id,
        metrics=failure.metrics,
        outcome=failure.outcome,
        hits=len(failure.hits),
        tries=len(failure.tries),
        timeout_s=config.timeout,
        # Whoever builds a kernel may put a name in its release.
        platform=replace(platform, linux=scrubber.scrub(platform.linux)),
        scope=replace(scope, profiler_args=profiler_args),
        workload=workload,
    )
    evidence = EvidenceFiles(case, scrubber)
    # The manifest goes first: by it, a bundle that was cut short is known and can be replaced.
    texts = {MANIFEST: manifest.to_json(), documents.SCRIPT: documents.script(case, manifest)}
    settings = {
        "workload": () if workload.probe else workload.argv,
        "cwd": WORKLOAD_FOLDER if workload.included else "",
        "probe": workload.probe,
        "env": workload.env,
        "stdin": workload.stdin,
        "profiler": platform.profiler,
    }
    for way in case.ways_out:
        shared = replace(way, scope=replace(way.scope, profiler_args=profiler_args))
        texts[way.name] = shared.to_yaml(settings, platform.simulated)
    if workload.probe:
        texts[documents.PROBE_SOURCE] = probe.source().decode()
    texts.update(evidence.files())
    texts[documents.REPORT] = documents.report(case, manifest, evidence, scrubber)

    _clear(directory)
    for name, text in texts.items():
        durable.make_directory((directory / name).parent)
        durable.write(directory / name, text)
    (directory / documents.SCRIPT).chmod(0o755)
    for name, source in workload_files.items():
        durable.copy(source, directory / WORKLOAD_FOLDER / name)
    return sorted(scrubber.replaced)


def _refuse_to_overwrite(case: Case, directory: Path) -> None:
    """Raise unless the directory is empty, or holds an earlier bundle of this failure."""
    if not directory.exists() or (directory.is_dir() and not any(directory.iterdir())):
        return
    with suppress(InputError):
        earlier = read_manifest(directory / MANIFEST)
        if earlier.sweep_id == case.sweep.history.sweep_id and (
            set(earlier.metrics) == set(case.failure.metrics)
        ):
            return
    raise InputError(f"{directory} already holds something else.", "Give -o a new directory.")


def _clear(directory: Path) -> None:
    for folder in (EVIDENCE_FOLDER, WORKLOAD_FOLDER):
        if (directory / folder).is_dir():
            shutil.rmtree(directory / folder)
    for way_out in directory.glob("way-out*.yaml"):
        way_out.unlink()
