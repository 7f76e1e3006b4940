"""The matrix file: sources as JSON, in the form that schema.json describes."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any, Iterable, Mapping

from sweeper.data.boards import normal_l4t
from sweeper.errors import InputError
from sweeper.matrix.sources import Column, Evidence, Result, Source, distinct, most_informed
from sweeper.matrix.validation import first_fault
from sweeper.model.verdict import Verdict
from sweeper.stored import restore
from sweeper.text.files import read_text
from sweeper.version import __version__

FORMAT, VERSION = "sweeper-matrix", 1
LIMIT_MB = 64

_HOW_TO_MAKE_ONE = "Name a sweep directory, or a file from `sweeper matrix DIR --format json`."


def as_json(sources: Iterable[Source]) -> str:
    """The same sources always give the same bytes, so the file suits version control."""
    ordered = distinct(sources)
    keys = {source.catalog: _key(source.catalog) for source in ordered if source.catalog}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "sources": [_stored_source(source, keys.get(source.catalog, "")) for source in ordered],
        "catalogs": {key: sorted(catalog) for catalog, key in keys.items()},
    }
    return json.dumps(document, indent=1) + "\n"


def read_matrix_file(path: Path) -> list[Source]:
    document = _valid_document(path)
    catalogs = {key: frozenset(names) for key, names in document.get("catalogs", {}).items()}
    for index, stored in enumerate(document["sources"]):
        if "catalog" in stored and stored["catalog"] not in catalogs:
            raise _invalid(path, f"sources[{index}].catalog names none of its catalogs")
    return [
        _source(stored, catalogs.get(stored.get("catalog"), frozenset()))
        for stored in document["sources"]
    ]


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
        "results": [
            {**_without_defaults(result._asdict()), "metrics": metrics}
            for result, metrics in sharing.items()
        ],
    }


def _without_defaults(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _valid_document(path: Path) -> Any:
    text = read_text(path, "matrix file", LIMIT_MB)
    try:
        document = json.loads(text, parse_float=_number)
    except json.JSONDecodeError as error:
        if f'"{FORMAT}"' in text:
            raise _invalid(path, f"line {error.lineno} is not JSON ({error.msg})") from error
        document = None
    except (RecursionError, ValueError):  # Nested too deeply, or a number of endless digits.
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a matrix file.", _HOW_TO_MAKE_ONE)
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, newer than the {VERSION} of "
            f"sweeper {__version__}.",
            "Upgrade sweeper to read it.",
        )
    if fault := first_fault(document):
        raise _invalid(path, fault)
    return document


def _number(digits: str) -> float:
    """To JSON Schema 1.0 is an integer, and some tools write it so."""
    number = float(digits)
    return int(number) if number.is_integer() else number


def _invalid(path: Path, fault: str) -> InputError:
    return InputError(
        f"{path} is not a valid matrix file: {fault}.",
        "Get a new copy, or mend it to fit `sweeper matrix --schema`.",
    )


def _source(stored: Mapping[str, Any], catalog: frozenset[str]) -> Source:
    results: dict[str, Result] = {}
    for group in stored["results"]:
        result = _result(group)
        for metric in group["metrics"]:
            results[metric] = most_informed(results.get(metric, result), result)
    column = Column(stored["board"], normal_l4t(stored["l4t"]) or stored["l4t"], stored["profiler"])
    parsed = {"evidence": Evidence(stored["evidence"]), "catalog": catalog, "results": results}
    return restore(Source, {**stored, **parsed, "column": column})


def _result(group: Mapping[str, Any]) -> Result:
    stored = Result(**{name: group[name] for name in Result._fields if name in group})
    return stored._replace(
        status=Verdict(stored.status), attempts=tuple(stored.attempts), flags=tuple(stored.flags)
    )
