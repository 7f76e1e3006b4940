"""Check the text of a manifest, which a stranger may have written."""

from __future__ import annotations

import re
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath
from typing import Any

from sweeper import stored
from sweeper.bundle.archive import ASK_AGAIN
from sweeper.bundle.manifest import FORMAT, Manifest, ReportedFailure, SharedWorkload
from sweeper.errors import InputError
from sweeper.model.setup import LATER_SCOPE_KEYS, REPLAY_MODES, Scope
from sweeper.profilers.kernel_names.filters import kernel_filter
from sweeper.profilers.registry import PROFILERS
from sweeper.stored import Malformed
from sweeper.text.values import nvtx_range

# The first bundles were made without these.
_OPTIONAL = ("workload.executable", *(f"scope.{key}" for key in LATER_SCOPE_KEYS))
_LONGEST_TEXT, _LONGEST_LIST, _LARGEST_COUNT = 65_536, 1024, 10**15
_ANY_TEXT = r"[^\0\ud800-\udfff]*"
_LABEL = r"[ -~]{0,200}"
# No globs, which would ask for more than is shown. Commas only within perf's `pmu/terms/`.
_METRIC = r"\w[\w.:-]*|\w+/[\w.,=-]+/\w*"


def parse_manifest(text: str, path: Path) -> Manifest:
    """The path is only for messages."""
    try:
        document = stored.parse(text, object_pairs_hook=_unique)
        stored.check_format(path, document, FORMAT)
        shared = {**document, "failures": []}
        manifest = stored.restore(Manifest, shared)
        _check_plain(asdict(manifest), shared, "")
        _check_setup(manifest)
        _check_scope(manifest.scope)
        _check_workload(manifest.workload)
        if document["format"] == 1:
            return replace(manifest, failures=(_failure(document),))
        return replace(manifest, failures=_failures(document.get("failures")))
    except Malformed as error:
        raise InputError(f"{path} is no valid manifest: {error}.", ASK_AGAIN) from error


def _failures(listed: Any) -> tuple[ReportedFailure, ...]:
    _require(isinstance(listed, list) and len(listed) > 0, "failures", "list some failures")
    failures = []
    for number, given in enumerate(listed, 1):
        try:
            failures.append(_failure(given))
        except Malformed as error:
            raise Malformed(f"in failure {number}, {error}") from error
    different = {frozenset(map(str.lower, failure.metrics)) for failure in failures}
    _require(len(different) == len(failures), "failures", "list none twice")
    return tuple(failures)


def _failure(given: Any) -> ReportedFailure:
    failure = stored.restore(ReportedFailure, given)
    _check_plain(asdict(failure), given, "")
    metrics = failure.metrics
    _require(0 < len(metrics) == len(set(metrics)), "metrics", "name some, and none twice")
    _require(_matches(_METRIC, *metrics), "metrics", "be the names of metrics")
    _require(failure.outcome.is_failure, "outcome", "be error, timeout or freeze")
    _require(failure.hits >= 1, "hits", "be 1 or more")
    _require(failure.tries >= failure.hits, "tries", "be no fewer than the hits")
    _check_scope(failure.scope)
    return failure


def _check_plain(value: Any, given: Any, place: str) -> None:
    """Refuse a missing field, and a value that no command line could hold."""
    if isinstance(value, dict):
        _check_plain(tuple(value), None, place)
        for key, item in value.items():
            inner = f"{place}.{key}".lstrip(".")
            _require(key in given or inner in _OPTIONAL, inner, "be given")
            _check_plain(item, given.get(key), inner)
    elif isinstance(value, tuple):
        _require(len(value) <= _LONGEST_LIST, place, f"be no longer than {_LONGEST_LIST}")
        for item in value:
            _check_plain(item, None, place)
    elif isinstance(value, str):
        _require(len(value) <= _LONGEST_TEXT and _matches(_ANY_TEXT, value), place, "be plain text")
    elif value is not None:
        _require(0 <= value < _LARGEST_COUNT, place, "be a number, 0 or more")


def _check_setup(manifest: Manifest) -> None:
    timeout_s = manifest.timeout_s
    _require(timeout_s is None or 0 < timeout_s < 10**9, "timeout_s", "be a number of seconds")
    labels = {f"platform.{name}": text for name, text in asdict(manifest.platform).items()}
    labels.update(sweeper=manifest.sweeper, sweep_id=manifest.sweep_id)
    for place, text in labels.items():
        _require(_matches(_LABEL, text), place, "be a short, plain text")
    is_known = manifest.platform.profiler in PROFILERS
    _require(is_known, "platform.profiler", f"be one of {', '.join(PROFILERS)}")


def _check_scope(scope: Scope) -> None:
    is_known = scope.replay_mode in ("", *REPLAY_MODES)
    _require(is_known, "scope.replay_mode", f"be one of {', '.join(REPLAY_MODES)}")
    is_bounded = scope.duration is None or 0 < scope.duration < 10**9
    _require(is_bounded, "scope.duration", "be a number of seconds")
    for key, check in (("kernels", kernel_filter), ("nvtx", nvtx_range)):
        try:
            check(getattr(scope, key))
        except ValueError as error:
            raise Malformed(f"'scope.{key}' is wrong. {str(error).rstrip('.')}") from error


def _check_workload(workload: SharedWorkload) -> None:
    # The profiler would read anything else as an option, or as a file of options.
    has_program = bool(workload.argv and re.match(r"[^-@]", workload.argv[0]))
    _require(has_program, "workload.argv", "begin with a program")
    _require(_matches("[^=]+", *workload.env), "workload.env", "have names of variables as keys")
    are_hashes = _matches("[0-9a-f]{64}", *workload.sha256.values())
    _require(are_hashes, "workload.sha256", "hold SHA-256 hashes")
    for name in workload.included:
        path = PurePosixPath(name)
        is_within = bool(path.parts) and not path.is_absolute() and ".." not in path.parts
        _require(
            is_within and name in workload.sha256,
            "workload.included",
            "name hashed files within the bundle",
        )
    are_included = set(workload.executable) <= set(workload.included)
    _require(are_included, "workload.executable", "name included files")


def _matches(pattern: str, *texts: str) -> bool:
    return all(re.fullmatch(pattern, text, re.ASCII) for text in texts)


def _require(is_right: bool, place: str, rule: str) -> None:
    if not is_right:
        raise Malformed(f"{place!a} must {rule}")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a key that is given twice: a person could go by the one that does not count."""
    unique = dict(pairs)
    if len(unique) < len(pairs):
        raise Malformed("it gives a key twice")
    return unique
