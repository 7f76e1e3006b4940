"""Read a bundle that a stranger made, or that was damaged on its way."""

from __future__ import annotations

import json
import re
from dataclasses import fields
from pathlib import Path, PurePosixPath
from typing import Any, Callable, Sequence, TypeVar

from sweeper.bundle.manifest import (
    FORMAT,
    MANIFEST,
    WORKLOAD_FOLDER,
    Manifest,
    Platform,
    SharedWorkload,
)
from sweeper.bundle.workload import sha256_of
from sweeper.config.options import OPTIONS
from sweeper.errors import InputError
from sweeper.model.attempt import Outcome
from sweeper.model.setup import Scope
from sweeper.profilers.registry import PROFILERS
from sweeper.text import values
from sweeper.text.files import read_text
from sweeper.version import __version__

T = TypeVar("T")

_ASK_AGAIN = "Ask its author for a new copy, made by `sweeper repro`."
_LONGEST_TEXT, _LONGEST_LIST = 65_536, 1024
_ANY_TEXT = r"[^\0\ud800-\udfff]*"
_LABEL = r"[ -~]{0,200}"
# No globs, which would ask for more than is shown. Commas only within perf's `pmu/terms/`.
_METRIC = r"\w[\w.:-]*|\w+/[\w.,=-]+/\w*"


def read_bundle(directory: Path) -> Manifest:
    path = directory / MANIFEST
    if not path.exists():
        raise InputError(
            f"{directory} is no bundle: it has no {MANIFEST}.",
            "Name a directory that `sweeper repro` made. Unpack an archive first.",
        )
    manifest = read_manifest(path)
    for name in manifest.workload.included:
        file = _require_plain_file(directory, f"{WORKLOAD_FOLDER}/{name}")
        if sha256_of(file) != manifest.workload.sha256[name]:
            raise InputError(f"{file} does not have the hash that its manifest gives.", _ASK_AGAIN)
    _refuse_stowaways(directory / WORKLOAD_FOLDER, manifest.workload.included)
    return manifest


def read_manifest(path: Path) -> Manifest:
    _require_plain_file(path.parent, path.name)
    try:
        stored = json.loads(read_text(path, "bundle manifest", 1), object_pairs_hook=_unique)
        version = _Field(stored, "")["format"].count(least=1)
        if version > FORMAT:
            raise InputError(
                f"{path} has format {version}, newer than the {FORMAT} of sweeper {__version__}.",
                "Upgrade sweeper to replay it.",
            )
        return manifest_from(stored)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is no valid manifest: {error}.", _ASK_AGAIN) from error


def _refuse_stowaways(folder: Path, included: Sequence[str]) -> None:
    """A replay copies the subfolders whole, and must run nothing that it has not shown."""
    listed = {folder / name for name in included}
    for top in {folder / PurePosixPath(name).parts[0] for name in included} - listed:
        for path in top.rglob("*"):
            if path not in listed and (path.is_symlink() or not path.is_dir()):
                raise InputError(f"{path} is not in the bundle's manifest.", "Remove it.")


def _require_plain_file(directory: Path, name: str) -> Path:
    """A link could lead out of the bundle, and a pipe would never end."""
    path = directory / name
    if not path.is_file() or path.resolve() != directory.resolve() / name:
        raise InputError(f"{path} is missing, or is a link or a special file.", _ASK_AGAIN)
    return path


def manifest_from(stored: Any) -> Manifest:
    """Raises ValueError, which names the place that is wrong."""
    root = _Field(stored, "")
    metrics = root["metrics"].texts(_METRIC, "a metric's name")
    if not metrics or len(set(metrics)) < len(metrics):
        raise ValueError("'metrics' must name at least one metric, and none twice")
    outcomes = [outcome.value for outcome in Outcome if outcome.is_failure]
    labels = {each.name: root["platform"][each.name].text(_LABEL) for each in fields(Platform)}
    root["platform"]["profiler"].one_of(list(PROFILERS))
    hits = root["hits"].count(least=1)
    return Manifest(
        sweeper=root["sweeper"].text(_LABEL),
        sweep_id=root["sweep_id"].text(_LABEL),
        metrics=metrics,
        outcome=Outcome(root["outcome"].one_of(outcomes)),
        hits=hits,
        tries=root["tries"].count(least=hits),
        timeout_s=root["timeout_s"].unless_null(_Field.seconds),
        platform=Platform(**labels),
        scope=_scope(root["scope"]),
        workload=_workload(root["workload"]),
    )


def _scope(scope: _Field) -> Scope:
    replay_mode = scope["replay_mode"]
    return Scope(
        kernels=scope["kernels"].parsed(values.pattern),
        launch_skip=scope["launch_skip"].count(),
        launch_count=scope["launch_count"].unless_null(_Field.count),
        replay_mode=replay_mode.text() and replay_mode.parsed(OPTIONS["replay_mode"].parse),
        child_processes=scope["child_processes"].switch(),
        profile_from_start=scope["profile_from_start"].switch(),
        per_launch=scope["per_launch"].switch(),
        profiler_args=scope["profiler_args"].texts(),
    )


def _workload(stored: _Field) -> SharedWorkload:
    workload = SharedWorkload(
        argv=stored["argv"].texts(),
        sha256=stored["sha256"].mapping("[0-9a-f]{64}", "a SHA-256 hash"),
        included=stored["included"].texts(),
        env=stored["env"].mapping(_ANY_TEXT, "text"),
        stdin=stored["stdin"].text(),
        probe=stored["probe"].switch(),
    )
    # The profiler would read anything else as an option, or as a file of options.
    if not workload.argv or not re.match(r"[^-@]", workload.argv[0]):
        raise ValueError("'workload.argv' must begin with a program")
    if not all(name and "=" not in name for name in workload.env):
        raise ValueError("'workload.env' must have the names of variables as its keys")
    for name in workload.included:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or name not in workload.sha256:
            raise ValueError("'workload.included' must name hashed files within the bundle")
    return workload


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """With a key given twice, a person could go by the one that does not count."""
    unique = dict(pairs)
    if len(unique) < len(pairs):
        raise ValueError("it gives a key twice")
    return unique


class _Field:
    """A JSON value that knows its place, so that a refusal can name it."""

    def __init__(self, value: Any, place: str) -> None:
        self._value = value
        self._place = place

    def __getitem__(self, key: str) -> _Field:
        self._require(isinstance(self._value, dict), "a mapping")
        place = f"{self._place}.{key}".lstrip(".")
        if key not in self._value:
            raise ValueError(f"it lacks '{place}'")
        return _Field(self._value[key], place)

    def text(self, pattern: str = _ANY_TEXT, meaning: str = "plain text") -> str:
        is_text = isinstance(self._value, str) and len(self._value) <= _LONGEST_TEXT
        self._require(is_text and bool(re.fullmatch(pattern, self._value, re.ASCII)), meaning)
        return str(self._value)

    def texts(self, pattern: str = _ANY_TEXT, meaning: str = "plain text") -> tuple[str, ...]:
        self._require_collection(list, "list")
        items = (_Field(item, f"{self._place}[{at}]") for at, item in enumerate(self._value))
        return tuple(item.text(pattern, meaning) for item in items)

    def mapping(self, pattern: str, meaning: str) -> dict[str, str]:
        self._require_collection(dict, "mapping")
        keys = _Field(list(self._value), self._place).texts()
        return {key: self[key].text(pattern, meaning) for key in keys}

    def one_of(self, choices: list[str]) -> str:
        return self.text("|".join(choices), f"one of {', '.join(choices)}")

    def parsed(self, parse: Callable[[str], str]) -> str:
        text = self.text()
        try:
            return parse(text)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"'{self._place}' is wrong. {str(error).rstrip('.')}") from error

    def count(self, least: int = 0) -> int:
        is_count = type(self._value) is int and least <= self._value < 10**15
        self._require(is_count, f"a whole number, {least} or more")
        return int(self._value)

    def seconds(self) -> float:
        is_number = type(self._value) in (int, float)
        self._require(is_number and 0 < self._value < 10**9, "a number of seconds")
        return float(self._value)

    def switch(self) -> bool:
        self._require(isinstance(self._value, bool), "true or false")
        return bool(self._value)

    def unless_null(self, read: Callable[[_Field], T]) -> T | None:
        return None if self._value is None else read(self)

    def _require_collection(self, kind: type, noun: str) -> None:
        self._require(type(self._value) is kind, f"a {noun}")
        self._require(len(self._value) <= _LONGEST_LIST, f"no longer than {_LONGEST_LIST}")

    def _require(self, is_right: bool, meaning: str) -> None:
        if not is_right:
            raise ValueError(f"{ascii(self._place) if self._place else 'it'} must be {meaning}")
