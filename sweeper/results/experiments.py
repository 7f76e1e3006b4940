"""Which sweeps are repeats of each other, and what tells the others apart."""

from __future__ import annotations

import hashlib
import shlex
from collections import defaultdict
from dataclasses import asdict, fields, replace
from typing import Iterable, NamedTuple, Tuple

from sweeper.journal.history import History
from sweeper.model.setup import Scope, Setup, Workload
from sweeper.results.privacy import is_secret

Pairs = Tuple[Tuple[str, str], ...]

_DIGEST_CHARS = 8
_SCRIPTS = (".py", ".sh")


class Experiment(NamedTuple):
    """All that repeats have in common. Values of two experiments are never pooled."""

    board: str
    l4t: str
    profiler: str
    workload: str
    setting: Pairs = ()  # Each parameter with its value.
    details: Pairs = ()  # All else that bears on the values, as `details_of` gives it.


def details_of(history: History, setup: Setup) -> Pairs:
    """The command, its variables and files, and the filters. What is not set is left out."""
    config, workload = history.config, setup.workload
    details = {
        "command": shlex.join(workload.argv),
        "stdin": config.stdin,
        "setup": config.setup,
        "after_boot": config.after_boot,
        "top": str(config.top or ""),
        **_filters(_requested_scope(history) if config.top else setup.scope),
    }
    for name in _fixed_files(history, workload):
        details[f"file.{name}"] = workload.files[name][:_DIGEST_CHARS]
    if history.repeat and not history.plan.share_of:  # Boards that share a list make one result.
        details["name"] = history.board_name
    # To a program, an empty variable differs from a missing one.
    variables = {f"env.{name}": _without_secret(name, value) for name, value in config.env.items()}
    return tuple(sorted({**{k: v for k, v in details.items() if v}, **variables}.items()))


def variants(experiments: Iterable[Experiment]) -> dict[Experiment, str]:
    """For each, the details that tell it from others of its workload: 'env.BATCH=16', or ''."""
    alike: dict[Experiment, set[Pairs]] = defaultdict(set)
    experiments = list(experiments)
    for each in experiments:
        alike[each._replace(details=())].add(each.details)
    differing: dict[str, set[str]] = defaultdict(set)  # The details' names, by workload.
    for shared, all_details in alike.items():
        sets = [set(details) for details in all_details]
        unshared = set.union(*sets) - set.intersection(*sets)
        differing[shared.workload].update(name for name, _ in unshared)
    return {each: _variant(each, differing[each.workload]) for each in experiments}


def in_words(pairs: Iterable[tuple[str, str]]) -> str:
    """Write pairs as 'batch=4 mode=0'. A value that is not one word is quoted."""
    return " ".join(f"{name}={shlex.quote(value)}" for name, value in pairs)


def _variant(experiment: Experiment, names: set[str]) -> str:
    told = in_words(pair for pair in experiment.details if pair[0] in names)
    return told or ("default" if names else "")


def _fixed_files(history: History, workload: Workload) -> list[str]:
    """Name the workload's files that repeats must share.

    A campaign's `setup` may build any file anew, and its first sweep may leave a cache.
    """
    if not history.repeat:
        return list(workload.files)
    if history.config.setup:
        return []
    return [name for name in workload.files if name in workload.argv[:1] or name.endswith(_SCRIPTS)]


def _requested_scope(history: History) -> Scope:
    """Give the scope that the config asks for. With `--top`, each repeat's own may differ."""
    config = history.config
    names = (each.name for each in fields(Scope) if hasattr(config, each.name))
    return Scope(**{name: getattr(config, name) for name in names})


def _filters(scope: Scope) -> dict[str, str]:
    """Give the scope's settings that are not the default, but `per_launch`: it changes no mean."""
    scope = replace(scope, launch_count=scope.launch_count or None, per_launch=False)
    if scope.replay_mode == "kernel":
        scope = replace(scope, replay_mode="")
    usual = asdict(Scope())
    return {
        name: shlex.join(value) if isinstance(value, tuple) else str(value)
        for name, value in asdict(scope).items()
        if value != usual[name]
    }


def _without_secret(name: str, value: str) -> str:
    """Replace a secret by its digest, since tables and reports are passed around."""
    if not is_secret(name):
        return value
    return "sha256:" + hashlib.sha256(ascii(value).encode()).hexdigest()[:_DIGEST_CHARS]
