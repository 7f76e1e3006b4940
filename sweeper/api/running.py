"""`sweeper.run`. It installs no signal handler, so any thread may call it."""

from __future__ import annotations

import os
import shlex
import signal
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, Mapping, Sequence

from sweeper.api.results import Results, load
from sweeper.campaign import run as campaigns
from sweeper.campaign.config import CampaignConfig, read_config
from sweeper.campaign.observer import CampaignObserver
from sweeper.config.options import OPTIONS, Config
from sweeper.config.yaml_file import Entry
from sweeper.errors import InputError, SweeperError
from sweeper.pace import Pace
from sweeper.results.discovery import sweep_directories
from sweeper.runner.run import RunResult

_ORIGIN = "sweeper.run"


def run(
    workload: str | Sequence[str | os.PathLike[str]] | None = None,
    *,
    config: str | os.PathLike[str] | None = None,
    **keys: Any,
) -> Results:
    """Run a sweep or a campaign to its end, and give what `load` gives for its directory.

    The arguments are the keys of a config. With `config`, they win over that file's, as flags do.
    Whatever cuts it short is raised once its results so far are saved.
    """
    result = _run_in_thread(_config_from(config, {"workload": workload, **keys}))
    if isinstance(result.error, SweeperError) and _has_results(result.path):
        result.error.fix = f"{result.error.fix}\n{_how_to_go_on(result.path)}".strip()
    if result.error:
        raise result.error
    return load(result.path)


class _Warnings(CampaignObserver):
    """Prints each warning once, however many of a campaign's sweeps give it."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def warn(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            _tell(f"warning: {text}")


def _config_from(
    file: str | os.PathLike[str] | None, keys: Mapping[str, Any]
) -> Config | CampaignConfig:
    given = Entry.of(keys, _ORIGIN)
    if file is None:
        config, notes = read_config(given, {})
    else:
        flags = {key: entry.parse(lambda raw: raw) for key, entry in given.mapping(OPTIONS).items()}
        config, notes = read_config(Entry.load(Path(file).expanduser()), flags)
    if config.dry_run:
        raise InputError("A dry run has no results to return.", "Use `sweeper run --dry-run`.")
    if config.detach:
        raise InputError(
            f"{_ORIGIN} waits for the results, so it cannot detach.",
            "Pass detach=False, and call it in a thread to do other work meanwhile.",
        )
    for note in notes:
        _tell(note)
    return config


def _run_in_thread(config: Config | CampaignConfig) -> RunResult | campaigns.CampaignResult:
    """Run it in a thread of its own, where no KeyboardInterrupt can cut a write in half."""
    pace, worker = Pace(), ThreadPoolExecutor(1, _ORIGIN)
    running = worker.submit(campaigns.run, config, _Warnings(), pace)
    try:
        worker.shutdown(wait=False)  # After a second interrupt, it finishes stopping by itself.
        wait([running])
    except BaseException:
        pace.signal_number = signal.SIGINT
        if not running.exception() and _has_results(path := running.result().path):
            _tell(f"Stopped. {_how_to_go_on(path)}")
        raise
    return running.result()


def _has_results(path: Path) -> bool:
    return any(sweep_directories(path))


def _how_to_go_on(path: Path) -> str:
    load_it, resume = f"sweeper.load({str(path)!r})", f"sweeper resume {shlex.quote(str(path))}"
    return f"{load_it} gives the results so far. To go on: {resume}"


def _tell(text: str) -> None:
    with suppress(OSError, ValueError):  # A closed stream must not end a sweep.
        print(text, file=sys.stderr)
