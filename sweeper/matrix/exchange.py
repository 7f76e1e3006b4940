"""The matrix file: sources as JSON, in the form that schema.json describes."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Dict, FrozenSet, Iterable, Literal, Mapping, Sequence, Tuple, Union

from msgspec import UNSET, Meta, UnsetType
from typing_extensions import Annotated

from sweeper import stored
from sweeper.data.boards import normal_l4t
from sweeper.errors import InputError
from sweeper.matrix.boards import usual_name
from sweeper.matrix.sources import (
    LATEST_TIME,
    Basis,
    Column,
    Result,
    Source,
    distinct,
    most_informed,
)
from sweeper.model.verdict import Verdict
from sweeper.model.workaround import Workaround
from sweeper.text.files import read_text

FORMAT, VERSION = "sweeper-matrix", 1
LIMIT_MB = 64
# Far more than any lab has. A matrix has a cell for each metric in each column.
MOST_SOURCES, MOST_METRICS, MOST_CELLS, MOST_LISTED = 20_000, 100_000, 2_000_000, 10_000_000
SCHEMA_FILE = Path(__file__).with_name("schema.json")

_HOW_TO_MAKE_ONE = "Name a sweep directory, or a file from `sweeper matrix DIR --format json`."


class TooLargeToWrite(InputError):
    """The file would be beyond the limits of its readers."""


# Tests hold these classes to the schema.
Name = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=0)]
HowItFailed = Literal["error", "timeout", "freeze"]


@dataclass(frozen=True)
class StoredWorkaround:
    without: Tuple[Name, ...]


@dataclass(frozen=True)
class StoredResult:
    """A `Result`, with the metrics that share it."""

    status: Verdict
    metrics: Tuple[Name, ...]
    tries: Count = 0
    failures: Count = 0
    worst: Union[HowItFailed, UnsetType] = UNSET
    combination: Union[HowItFailed, UnsetType] = UNSET
    reason: str = ""
    attempts: Tuple[Count, ...] = ()
    flags: Tuple[Name, ...] = ()
    flagged_value: str = ""
    workaround: Union[StoredWorkaround, UnsetType] = UNSET
    superseded: bool = False
    failed_workarounds: Tuple[StoredWorkaround, ...] = ()
    salvaged_in_vain: bool = False


@dataclass(frozen=True)
class StoredSource:
    id: Name
    evidence: Basis
    board: Name
    l4t: str
    profiler: Name
    results: Tuple[StoredResult, ...]
    catalog: Name = ""  # A key of the file's catalogs.
    jetpack: str = ""
    date: str = ""
    imported: bool = False
    citation: str = ""
    soc: str = ""
    module: str = ""
    cuda: str = ""
    kernel: str = ""
    profiler_version: str = ""
    workload: str = ""
    workload_digest: str = ""
    scope_digest: str = ""
    planned_at: Annotated[float, Meta(ge=0, le=LATEST_TIME)] = 0.0
    program_digest: str = ""
    replay_mode: str = ""
    launches: Dict[str, Count] = field(default_factory=dict)


@dataclass(frozen=True)
class MatrixFile:
    sources: Tuple[StoredSource, ...]
    catalogs: Dict[str, FrozenSet[Name]] = field(default_factory=dict)


def as_json(sources: Iterable[Source]) -> str:
    """Write the sources, or raise `TooLargeToWrite` if the file could not be read again.

    The same sources always give the same bytes, so the file suits version control.
    """
    ordered = distinct(sources)
    catalogs = dict.fromkeys(source.catalog for source in ordered if source.catalog)
    keys = {catalog: _key(catalog) for catalog in catalogs}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "sources": [_stored_source(source, keys.get(source.catalog, "")) for source in ordered],
        "catalogs": {key: sorted(catalog) for catalog, key in keys.items()},
    }
    text = json.dumps(document, indent=1) + "\n"
    try:
        _require_at_most(LIMIT_MB * 2**20, len(text), "bytes")
        _require_at_most(MOST_SOURCES, len(ordered), "sources")
        _check_size(ordered)
        stored.check_size(text)
    except stored.TooLarge as error:
        raise TooLargeToWrite(
            f"These sweeps are too many for one matrix file: {error}.",
            "Add --latest, or make several files, each from some of the sweeps.",
        ) from error
    return text


def read_matrix_file(path: Path) -> list[Source]:
    text = read_text(path, "matrix file", LIMIT_MB)
    not_one = InputError(f"{path} is not a matrix file.", _HOW_TO_MAKE_ONE)
    if f'"{FORMAT}"' not in text:
        raise not_one
    try:
        document = stored.parse(text, parse_float=_number)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise not_one
        stored.check_format(path, document, VERSION, key="version")
        if isinstance(sources := document.get("sources"), list):
            _require_at_most(MOST_SOURCES, len(sources), "sources")
        file = stored.restore(MatrixFile, document)
        found = [_source(each, file.catalogs) for each in file.sources]
        _check_size(found)
        return found
    except stored.TooLarge as error:
        raise InputError(
            f"{path} is too large for a matrix file: {error}.",
            "Make several files, each from some of the sweeps.",
        ) from error
    except stored.Malformed as error:
        raise InputError(
            f"{path} is not a valid matrix file: {error}.",
            "Get a new copy, or mend it to fit `sweeper matrix --schema`.",
        ) from error


def _check_size(sources: Sequence[Source]) -> None:
    # A column's sweeps share their catalogs, in the file and in memory.
    catalogs = {(source.column, source.catalog) for source in sources}
    listed = sum(len(catalog) for _, catalog in catalogs)
    _require_at_most(MOST_LISTED, listed, "entries in its columns' catalogs")
    metrics: set[str] = set()
    for names in (*(source.results for source in sources), *(each for _, each in catalogs)):
        metrics.update(names)
        _require_at_most(MOST_METRICS, len(metrics), "metrics")
    _require_at_most(MOST_CELLS, len(metrics) * len({column for column, _ in catalogs}), "cells")


def _require_at_most(most: int, count: int, what: str) -> None:
    if count > most:
        raise stored.TooLarge(f"it holds more than {most:,} {what}")


def _key(catalog: frozenset[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(catalog)).encode()).hexdigest()[:16]


def _stored_source(source: Source, catalog_key: str) -> dict[str, Any]:
    # Thousands of metrics share a handful of results, which keeps the file small.
    sharing: dict[Result, list[str]] = {}
    for metric, result in sorted(source.results.items()):
        sharing.setdefault(result, []).append(metric)
    details = {"jetpack": source.column.jetpack, **vars(source), "catalog": catalog_key}
    del details["column"], details["results"]
    return {
        "id": source.id,
        **source.column._asdict(),
        **_without_defaults(details),
        "results": [_stored_result(result, metrics) for result, metrics in sharing.items()],
    }


def _stored_result(result: Result, metrics: list[str]) -> dict[str, Any]:
    values = _without_defaults(result._asdict())
    if result.workaround:
        values["workaround"] = {"without": result.workaround.without}
    if failed := result.failed_workarounds:
        values["failed_workarounds"] = [{"without": each.without} for each in failed]
    return {**values, "metrics": metrics}


def _without_defaults(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def _number(digits: str) -> float:
    """Read 1.0 as an integer. JSON Schema counts it as one, and some tools write it so."""
    number = float(digits)
    return int(number) if number.is_integer() else number


def _source(source: StoredSource, catalogs: Mapping[str, frozenset[str]]) -> Source:
    if source.catalog and source.catalog not in catalogs:
        raise stored.Malformed(f"the source {source.id!r} names none of its catalogs")
    results: dict[str, Result] = {}
    for group in source.results:
        result = _result(group)
        for metric in group.metrics:
            if results.setdefault(metric, result) is not result:
                results[metric] = most_informed(results[metric], result)
    details: dict[str, Any] = {
        each.name: getattr(source, each.name, None) for each in fields(Source)
    }
    details["column"] = _column(source)
    details["catalog"] = catalogs[source.catalog] if source.catalog else frozenset()
    details["results"] = results
    return Source(**details)


def _column(source: StoredSource) -> Column:
    board, profiler = source.board, source.profiler
    if source.evidence is not Basis.MEASURED:  # People write reports by hand.
        board, profiler = usual_name(board), profiler.strip().lower() or profiler
    return Column(board, normal_l4t(source.l4t) or source.l4t, profiler)


def _result(group: StoredResult) -> Result:
    values = _without_defaults({name: getattr(group, name) for name in Result._fields})
    if isinstance(group.workaround, StoredWorkaround):
        values["workaround"] = Workaround(group.workaround.without)
    values["failed_workarounds"] = tuple(Workaround(it.without) for it in group.failed_workarounds)
    return Result(**values)
