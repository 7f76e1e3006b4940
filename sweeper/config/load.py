"""Read settings from a config file and from flags, and check that they fit together."""

from __future__ import annotations

import os
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, Mapping

from sweeper.config.options import OPTIONS, Config
from sweeper.config.pasted import extract_profiler
from sweeper.config.settings import flag_name, overlay
from sweeper.config.workloads import refuse_escaping_workload
from sweeper.config.yaml_file import Entry
from sweeper.errors import InputError
from sweeper.model.setup import NO_PROFILER
from sweeper.profilers.pasted import NO_METRICS
from sweeper.text.files import read_text
from sweeper.text.values import Raw

_HOST_PATHS = ("metrics_file", "ssh_config", "history", "copy")


def read_settings(entries: Mapping[str, Entry]) -> dict[str, Any]:
    """Parse a config's entries. The files that they name are found beside the config."""
    return {
        key: _with_absolute_paths(key, entry.parse(partial(_parse, key)), entry.path.parent)
        for key, entry in entries.items()
    }


def parse_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Parse the flags that were given. Switches arrive as booleans, and the rest as text."""
    settings = {}
    for key, raw in flags.items():
        if raw in (None, [], ()):
            continue
        try:
            value = raw if isinstance(raw, bool) else _parse(key, raw)
        except ValueError as error:
            raise InputError(f"Bad value {raw!r} for {flag_name(key)}.", str(error)) from error
        settings[key] = _with_absolute_paths(key, value, Path())
    return settings


def load_settings(path: Path | None, flags: Mapping[str, Any]) -> dict[str, Any]:
    from_file = read_settings(Entry.load(path).mapping(OPTIONS)) if path else {}
    return overlay(from_file, parse_flags(flags))


def build_config(settings: Mapping[str, Any]) -> Config:
    """Make a config that no longer depends on the current directory or on a metrics file."""
    config = Config(**extract_profiler(settings)[0])
    refuse_escaping_workload(config.workload)
    _refuse_conflicts(config)
    if config.metrics_file:
        listed = _read_metrics(Path(config.metrics_file))
        config = replace(config, metrics=config.metrics + listed, metrics_file="")
    config = replace(config, out=os.path.expanduser(config.out))
    if config.host:
        return config
    return _with_local_paths(config)


def with_settings(config: Config, settings: Mapping[str, Any]) -> Config:
    """Give a copy of the config with these settings laid over it."""
    return build_config(overlay(asdict(config), settings))


def _parse(key: str, raw: Raw) -> Any:
    value = OPTIONS[key].parse(raw)
    if key == "metrics" and not value:  # The default in its place could be every metric.
        raise ValueError("It names no metric. Give names, globs, a preset or `all`.")
    return value


def _read_metrics(path: Path) -> Any:
    try:
        return _parse("metrics", read_text(path, "metrics file"))
    except ValueError as error:
        raise InputError(f"Cannot use the metrics file {path}.", str(error)) from error


def _with_local_paths(config: Config) -> Config:
    """Make paths absolute, and expand `~`, which no shell has done for a config file."""
    expand = os.path.expanduser
    workload, profiler = config.workload, config.profiler
    if workload:
        workload = (expand(workload[0]), *workload[1:])
    if "/" in profiler:
        profiler = os.path.abspath(expand(profiler))
    return replace(
        config,
        workload=workload,
        cwd=os.path.abspath(expand(config.cwd)),
        stdin=expand(config.stdin),
        profiler=profiler,
    )


def _with_absolute_paths(key: str, value: Any, directory: Path) -> Any:
    """Make a path on the host absolute, starting from `directory`. Leave other values alone."""
    if key in _HOST_PATHS and isinstance(value, tuple):
        return tuple(_with_absolute_paths(key, path, directory) for path in value)
    is_scenario_file = key == "simulate" and ("." in value or "/" in value)
    if value and (key in _HOST_PATHS or is_scenario_file):
        return os.path.abspath(directory / os.path.expanduser(value))
    return value


def _names_metrics(config: Config) -> bool:
    return bool(set(config.metrics) - {NO_METRICS} or config.metrics_file or config.together)


def _refuse_conflicts(config: Config) -> None:
    conflicts = (
        (config.probe and config.workload, "--probe is a workload of its own.", "Give only one."),
        (config.host and config.simulate, "A simulated board has no --host.", "Give only one."),
        (
            config.top and config.replay_mode.endswith("range"),
            "--top chooses kernels, and range replay measures whole ranges.",
            "Give only one.",
        ),
        (
            config.duration and config.replay_mode in ("application", "app-range"),
            "Application replay needs runs that are all alike, and --duration cuts each elsewhere.",
            "Use kernel replay, or make the workload end by itself.",
        ),
        (
            config.profiler == NO_PROFILER and _names_metrics(config),
            "--profiler none collects no metrics.",
            "Leave out the metrics, or leave out --profiler.",
        ),
        (
            config.profiler == NO_PROFILER and config.top,
            "--profiler none sees no kernels for --top to choose from.",
            "Leave out --top, or leave out --profiler.",
        ),
        (config.workload[:1] == ("",), "The workload's program is empty.", "Name it."),
        (config.host.startswith("-"), f"'{config.host}' is no host name.", "Give [USER@]HOST."),
        (
            config.resume_at_boot and (config.host or config.simulate),
            "--resume-at-boot is for a sweep that runs on the board itself.",
            "Leave it out: a sweep from a host waits for the board and goes on.",
        ),
        (
            config.power_command and not (config.host or config.simulate),
            "--power-command needs --host: a frozen board cannot run it for itself.",
            "Sweep from another machine, or rely on the watchdog.",
        ),
    )
    for applies, cause, fix in conflicts:
        if applies:
            raise InputError(cause, fix)
