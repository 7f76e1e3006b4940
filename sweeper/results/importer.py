"""Copy each log into a new sweep directory, and enter its runs in the journal."""

from __future__ import annotations

import hashlib
import shutil
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Iterable, Iterator, Sequence

from sweeper import durable
from sweeper.config.options import Config
from sweeper.data.boards import MODELS
from sweeper.data.catalogs import Listed
from sweeper.errors import InputError
from sweeper.journal.journal import Journal
from sweeper.journal.records import Catalog, End, Start, State, Stop
from sweeper.large_tables.spool import Spool
from sweeper.model.attempt import ImportedRun, Outcome, Purpose
from sweeper.model.identity import Identity
from sweeper.model.setup import Scope, Setup, Tool, Workload
from sweeper.profilers.advice import explained
from sweeper.profilers.gpu_names import gpus_named_in, only_gpu
from sweeper.profilers.log_files import check_size, read_log
from sweeper.profilers.readings import Problem, Reading
from sweeper.results.dataset import write_tables
from sweeper.results.destination import drafting
from sweeper.results.imported import ImportedSweep, RunsByLog, metrics_in, plan_of, run_of
from sweeper.results.logs import log_stamp
from sweeper.results.native_reports import reader_by_signature, reader_by_suffix
from sweeper.results.sweep import Sweep
from sweeper.text.words import counted

UNKNOWN = "unknown"
_BLOCK_BYTES = 2**16
_MOST_COMPARED = 100_000  # Warnings beyond this many are not checked for repeats among themselves.


@dataclass(frozen=True)
class ImportSettings:
    """What the logs do not say."""

    board: str = ""
    l4t: str = ""
    workload: str = ""
    decimal_mark: str | None = None
    vendor_tool: str = ""


@dataclass
class ImportedFile:
    """What one file gave."""

    path: Path
    profilers: list[str] = field(default_factory=list)
    found: Counter[str] = field(default_factory=Counter)  # By noun: "value", "trace row".
    warnings: Spool[str] = field(default_factory=Spool)  # A log can earn one for each row.

    @property
    def has_results(self) -> bool:
        return any(count for noun, count in self.found.items() if noun != "run")


@dataclass(frozen=True)
class Imported:
    sources: list[ImportedFile]
    sweep: Sweep
    values: int
    warnings: list[str]


def import_logs(paths: Sequence[Path], directory: Path, settings: ImportSettings) -> Imported:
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
            importer.finish()
        sweep = importer.opened_at(draft)
        tables = write_tables(draft, [sweep])
        if any(each.warnings for each in sources):
            with durable.replacing(sweep.directory.import_warnings) as file:
                for each in sources:
                    file.writelines(f"{each.path.name}: {text}\n" for text in each.warnings)
    return Imported(sources, importer.opened_at(directory), tables.values, tables.warnings)


class _Importer:
    def __init__(self, journal: Journal, settings: ImportSettings) -> None:
        self._journal = journal
        self._settings = settings
        self._runs: RunsByLog = {}
        self._by_digest: dict[bytes, Path] = {}
        self._catalog: dict[tuple[str, str], Listed] = {}
        self._gpus: set[str] = set()
        self._capabilities: set[str] = set()
        self._per_launch = False

    def add(self, path: Path) -> ImportedFile:
        source, journal = ImportedFile(path), self._journal
        log = journal.directory.attempt(len(journal.history.by_number) + 1).log
        durable.make_directory(log.parent)
        digest = _copy(path, log)
        if digest in self._by_digest:
            shutil.rmtree(log.parent)
            source.warnings.append(f"It is the same as {self._by_digest[digest]}, so counts once.")
            return source
        self._by_digest[digest] = path
        runs, decimal_mark = self._read(path, log)
        log_name = str(log.relative_to(journal.directory.path))
        self._runs[log_name] = runs
        for index, reading in enumerate(runs):
            run = ImportedRun(
                source=path.name,
                log=log_name,
                run=index,
                decimal_mark=decimal_mark,
                profiler=reading.profiler,
                workload=self._settings.workload or reading.command or UNKNOWN,
                listed=tuple(entry.name for entry in reading.catalog),
            )
            self._record(run, reading, log)
            self._count_contents(source, reading)
        source.warnings = Spool(_without_repeats(source.warnings))
        source.warnings.flush()
        if not source.has_results and not source.warnings:
            source.warnings.append("It holds neither a result nor an error. Was it cut short?")
        return source

    def finish(self) -> None:
        journal, attempts = self._journal, self._journal.history.attempts
        profilers = Counter(run_of(attempt).profiler for attempt in attempts)
        workloads = list(dict.fromkeys(run_of(attempt).workload for attempt in attempts))
        workloads = [name for name in workloads if name != UNKNOWN] or [UNKNOWN]
        setup = Setup(
            self._identity(),
            Tool(profilers.most_common(1)[0][0]),
            Workload(workloads[0] if len(workloads) == 1 else f"{len(workloads)} workloads"),
            Scope(per_launch=self._per_launch),
        )
        journal.append(setup)
        journal.append(Catalog(tuple(self._catalog.values())))
        journal.append(plan_of(attempts))
        journal.append(Stop(State.FINISHED))

    def opened_at(self, path: Path) -> Sweep:
        return ImportedSweep(path, self._journal.history, self._runs)

    def _record(self, run: ImportedRun, reading: Reading, log: Path) -> None:
        """Add an attempt for each purpose that the run served, which is nearly always one."""
        metrics, delivered, run_with_gaps = metrics_in(reading, run)
        failure = _failure(reading)
        start = Start(0, Purpose.COLLECT, why=f"imported from {run.source}", imported=run)
        end = End(0, Outcome.ERROR if failure else Outcome.OK, failure, log_stamp=log_stamp([log]))
        if reading.timings:
            self._append(replace(start, purpose=Purpose.TIMING), end)
        if reading.spans:
            self._append(replace(start, purpose=Purpose.TRACE), end)
        if metrics or not (reading.timings or reading.spans):
            self._append(
                replace(start, metrics=metrics, imported=run_with_gaps),
                replace(end, delivered=delivered, unknown=tuple(run_with_gaps.denials)),
            )

    def _append(self, start: Start, end: End) -> None:
        number = len(self._journal.history.by_number) + 1
        self._journal.append(replace(start, number=number))
        self._journal.append(replace(end, number=number))

    def _read(self, path: Path, log: Path) -> tuple[list[Reading], str | None]:
        """Give the runs in the file's copy, and the decimal mark that they need."""
        reader = reader_by_signature(log)
        if not reader:
            try:
                mark = self._settings.decimal_mark
                return _parsed(path, log, mark), mark
            except InputError:
                # The name comes second, as people also give a text log a report's suffix.
                reader = reader_by_suffix(path)
                if not reader:
                    raise
        report = log.replace(log.with_name(reader.format.file_name))
        reader.write_log(report, log, path, self._settings.vendor_tool)
        return _parsed(path, log, "."), "."

    def _count_contents(self, source: ImportedFile, reading: Reading) -> None:
        """Add a run's counts and warnings to its file, and its catalog and GPUs to the sweep."""
        if reading.profiler not in source.profilers:
            source.profilers.append(reading.profiler)
        source.found["run"] += 1
        source.found["value"] += len(reading.values)
        source.found["timing"] += len(reading.timings)
        source.found["trace row"] += len(reading.spans)
        source.found["rule result"] += len(reading.rules)
        source.found["listed metric"] += len(reading.catalog)
        source.warnings.extend(map(explained, reading.diagnoses))
        source.warnings.extend(reading.unread)
        source.warnings.extend(reading.remarks)
        source.warnings.extend(
            f"{counted(count, 'cell')} with no value ({why}) gave no row in the dataset."
            for why, count in Counter(gap.why for gap in reading.gaps).items()
        )
        for entry in reading.catalog:
            self._catalog.setdefault((entry.name, entry.kind), entry)
        self._gpus |= gpus_named_in(reading)
        self._capabilities |= reading.capabilities
        self._per_launch |= any(value.launch for value in reading.values)

    def _identity(self) -> Identity:
        """Name the board, or else its GPU: a Nano and a TX1 cannot be told from "Tegra X1"."""
        board = self._settings.board or only_gpu(self._gpus, self._capabilities) or UNKNOWN
        soc = next((model.soc for model in MODELS if model.name == board), "")
        return Identity(board, self._settings.l4t, soc)


def _failure(reading: Reading) -> str:
    """Why the run failed, in the profiler's words; empty if it did not."""
    grave = [each for each in reading.diagnoses if each.problem.is_fatal]
    # Beside results, "no kernels" only means that one of several tables or processes was empty.
    if not (reading.values or reading.timings or reading.spans):
        grave += [each for each in reading.diagnoses if each.problem is Problem.NO_KERNELS]
    return "; ".join(each.message for each in grave[:3])


def _parsed(path: Path, copy: Path, mark: str | None) -> list[Reading]:
    try:
        return read_log(copy, mark)
    except InputError as error:
        raise InputError(error.cause.replace(str(copy), str(path)), error.fix) from error


def _without_repeats(warnings: Iterable[str]) -> Iterator[str]:
    seen: set[str] = set()
    for warning in warnings:
        if warning not in seen:
            yield warning
            if len(seen) < _MOST_COMPARED:
                seen.add(warning)


def _copy(path: Path, copy: Path) -> bytes:
    """Store the file untouched, and give its digest."""
    digest = hashlib.sha256()
    with durable.replacing(copy, binary=True) as file:
        for block in _blocks_of(path):
            file.write(block)
            digest.update(block)
            check_size(path, file.tell())  # A pipe tells no size beforehand.
    return digest.digest()


def _blocks_of(path: Path) -> Iterator[bytes]:
    try:
        check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                yield block
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Name a log file.") from error
