"""Copy each log into a new sweep directory, and enter its runs in the journal."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Sequence

from sweeper import durable
from sweeper.config.options import Config
from sweeper.data.boards import MODELS
from sweeper.data.catalogs import Listed
from sweeper.errors import InputError
from sweeper.journal.history import State
from sweeper.journal.journal import Journal, attempt_directory
from sweeper.model.identity import Identity
from sweeper.model.plan import Plan
from sweeper.model.setup import Scope, Setup, Tool, Workload
from sweeper.profilers.base import LOG_NAME
from sweeper.profilers.log_files import MAX_FILE_MB
from sweeper.profilers.readings import Reading
from sweeper.profilers.registry import PROFILERS
from sweeper.report import write_report
from sweeper.results import native_reports
from sweeper.results.dataset import write_tables
from sweeper.results.destination import drafting
from sweeper.results.imported import WARNINGS, ImportedLogs
from sweeper.results.imported_runs import explained, record_run
from sweeper.results.sweep import Sweep
from sweeper.text.words import counted

UNKNOWN = "unknown"
_NCU_GPU_NAME = "device__attribute_display_name"
_MAX_BYTES = MAX_FILE_MB * 2**20


@dataclass(frozen=True)
class Settings:
    """What the logs do not say."""

    board: str = ""
    l4t: str = ""
    workload: str = ""
    decimal_mark: str | None = None
    vendor_tool: str = ""


@dataclass
class Source:
    """What one file gave."""

    path: Path
    profilers: list[str] = field(default_factory=list)
    found: Counter[str] = field(default_factory=Counter)  # By noun: "value", "trace row".
    warnings: list[str] = field(default_factory=list)

    @property
    def has_results(self) -> bool:
        return any(count for noun, count in self.found.items() if noun != "run")


@dataclass(frozen=True)
class Imported:
    sources: list[Source]
    identity: Identity
    values: int
    warnings: list[str]


def import_logs(paths: Sequence[Path], directory: Path, settings: Settings) -> Imported:
    """Import all of the files, or raise InputError and leave nothing behind."""
    with drafting(directory) as draft:
        with Journal.create(draft, Config(watchdog="off"), imported=True) as journal:
            importer = _Importer(journal, settings)
            sources, refusals = [], []
            for path in paths:
                try:
                    sources.append(importer.add(path))
                except InputError as refusal:
                    refusals.append(refusal)
            if refusals:
                fixes = [*dict.fromkeys(each.fix for each in refusals), "Nothing was imported."]
                raise InputError("\n".join(each.cause for each in refusals), "\n".join(fixes))
            sweep = importer.finish()
        tables = write_tables(draft, [sweep])
        write_report(sweep)
        lines = [f"{each.path.name}: {text}\n" for each in sources for text in each.warnings]
        if lines:
            durable.write(draft / WARNINGS, "".join(lines))
    return Imported(sources, sweep.setup.identity, tables.values, tables.warnings)


class _Importer:
    def __init__(self, journal: Journal, settings: Settings) -> None:
        self._journal = journal
        self._settings = settings
        self._logs = ImportedLogs()
        self._by_digest: dict[bytes, Path] = {}
        self._catalog: dict[tuple[str, str], Listed] = {}
        self._gpus: set[str] = set()
        self._per_launch = False

    def add(self, path: Path) -> Source:
        source, content = Source(path), _content_of(path)
        digest = hashlib.sha256(content).digest()
        if digest in self._by_digest:
            source.warnings.append(f"It is the same as {self._by_digest[digest]}, so counts once.")
            return source
        self._by_digest[digest] = path
        journal = self._journal
        log = attempt_directory(journal.directory, len(journal.history.by_number) + 1) / LOG_NAME
        durable.make_directory(log.parent)
        runs, decimal_mark = self._keep(path, content, log)
        for index, reading in enumerate(runs):
            imported = {
                "log": str(log.relative_to(journal.directory)),
                "run": index,
                "decimal_mark": decimal_mark,
                "profiler": reading.profiler,
                "workload": self._settings.workload or reading.command or UNKNOWN,
            }
            record_run(journal, reading, path.name, imported)
            self._note(source, reading)
        source.warnings = list(dict.fromkeys(source.warnings))
        if not source.has_results and not source.warnings:
            source.warnings.append("It holds neither a result nor an error. Was it cut short?")
        return source

    def finish(self) -> Sweep:
        journal, attempts = self._journal, self._journal.history.attempts
        profilers = Counter(attempt.imported["profiler"] for attempt in attempts)
        workloads = list(dict.fromkeys(attempt.imported["workload"] for attempt in attempts))
        workloads = [name for name in workloads if name != UNKNOWN] or [UNKNOWN]
        setup = Setup(
            self._identity(),
            Tool(profilers.most_common(1)[0][0]),
            Workload(workloads[0] if len(workloads) == 1 else f"{len(workloads)} workloads"),
            Scope(per_launch=self._per_launch),
        )
        metrics = dict.fromkeys(metric for attempt in attempts for metric in attempt.metrics)
        journal.append("setup", **asdict(setup))
        journal.append("catalog", entries=list(self._catalog.values()))
        journal.append("plan", **asdict(Plan(tuple(metrics), retries=0, combination_budget=0)))
        journal.append("stop", state=State.FINISHED)
        return Sweep(journal.directory, journal.history, self._logs)

    def _keep(self, path: Path, content: bytes, log: Path) -> tuple[list[Reading], str | None]:
        """Store the file untouched, and give its runs and the decimal mark that they need."""
        profiler = native_reports.signed_by(content)
        if not profiler:
            try:
                mark = self._settings.decimal_mark
                return self._parsed(path, content, log, mark), mark
            except InputError:
                # The name comes second, as people also give a text log a report's suffix.
                profiler = native_reports.named_for(path)
                if not profiler:
                    raise
        printed = native_reports.as_log(path, profiler, self._settings.vendor_tool)
        durable.write(log.with_name(PROFILERS[profiler].native_report), content)
        return self._parsed(path, printed, log, "."), "."

    def _parsed(self, path: Path, content: bytes, log: Path, mark: str | None) -> list[Reading]:
        durable.write(log, content)
        try:
            return self._logs.runs(log, mark)
        except InputError as error:
            raise InputError(error.cause.replace(str(log), str(path)), error.fix) from error

    def _note(self, source: Source, reading: Reading) -> None:
        if reading.profiler not in source.profilers:
            source.profilers.append(reading.profiler)
        source.found["run"] += 1
        source.found["value"] += len(reading.values)
        source.found["timing"] += len(reading.timings)
        source.found["trace row"] += len(reading.spans)
        source.found["listed metric"] += len(reading.catalog)
        source.warnings += [*map(explained, reading.diagnoses), *reading.unread]
        source.warnings += [
            f"{counted(count, 'cell')} with no value ({why}) gave no row in the dataset."
            for why, count in Counter(gap.why for gap in reading.gaps).items()
        ]
        for entry in reading.catalog:
            self._catalog.setdefault((entry.name, entry.kind), entry)
        self._gpus |= _gpus_in(reading)
        self._per_launch |= any(value.launch for value in reading.values)

    def _identity(self) -> Identity:
        """A GPU's name is not turned into a board's: a Nano and a TX1 are both "Tegra X1"."""
        gpus = self._gpus - {""}
        board = self._settings.board or (min(gpus) if len(gpus) == 1 else UNKNOWN)
        soc = next((model.soc for model in MODELS if model.name == board), "")
        return Identity(board, self._settings.l4t, soc)


def _gpus_in(reading: Reading) -> set[str]:
    if reading.profiler != "nvprof":
        return {str(each.value) for each in reading.values if each.metric == _NCU_GPU_NAME}
    devices = {each.device for each in reading.values} | {each.device for each in reading.spans}
    return {re.sub(r" \(\d+\)$", "", device) for device in devices}


def _content_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            is_huge = path.stat().st_size > _MAX_BYTES
            content = b"" if is_huge else file.read(_MAX_BYTES + 1)  # A pipe has no size.
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Name a log file.") from error
    if is_huge or len(content) > _MAX_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_FILE_MB} MB for one file.",
            "Split the log, or export fewer kernels or metrics.",
        )
    return content
