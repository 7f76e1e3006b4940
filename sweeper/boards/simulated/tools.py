"""Put a scenario's stand-in profilers where a Jetson has the real ones."""

from __future__ import annotations

import json
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sweeper import durable
from sweeper.boards.simulated import stand_in, timeline
from sweeper.boards.simulated.counters import Launch
from sweeper.boards.simulated.names import names_of
from sweeper.boards.simulated.scenario import Scenario
from sweeper.boards.simulated.stand_in import state
from sweeper.data.counters import counter_table
from sweeper.data.hazards import is_instrumented
from sweeper.profilers.ncu.equivalents import equivalent
from sweeper.profilers.ncu.sections import metrics_by_name
from sweeper.profilers.nvprof.pasted import NVPROF_OPTIONS

HOME = "usr/local/cuda/bin"  # It holds the board's description, and the stand-ins' state.
_SOURCE = Path(stand_in.__file__).parent
# Collecting garbage and shutting Python down in order would be a sixth of a stand-in's short life.
_START = """\
import gc, os, sys
gc.disable()
sys.path.append({code!r})
from stand_in.{tool} import main
status = main(os.path.dirname(os.path.abspath(__file__)))
sys.stdout.flush()
sys.stderr.flush()
os._exit(status)
"""
_NCU_UNITS = {"s": "nsecond", "B": "byte", "B/sector": "byte/sector"}


def paths(scenario: Scenario) -> dict[str, str]:
    """Where each of the board's profilers is, under its root."""
    found, toolkit = {}, scenario.toolkit
    if scenario.has_nvprof:
        found["nvprof"] = f"{HOME}/nvprof"
    if scenario.has_ncu:
        found["ncu"] = f"opt/nvidia/nsight-compute/{toolkit.ncu}/ncu"
        target = f"target-linux-{'sbsa' if scenario.release >= (39,) else 'tegra'}-armv8"
        found["nsys"] = f"opt/nvidia/nsight-systems/{toolkit.nsys}/{target}/nsys"
    return found


def install(root: Path, scenario: Scenario) -> None:
    """Install the stand-ins under a board's root. Doing it again keeps their state.

    Their code stays in this package, where Python keeps it compiled, since they start often.
    """
    home = root.absolute() / HOME
    _write_home(home, scenario, root="../../../..", code=_SOURCE.parent)
    for tool, path in paths(scenario).items():
        _write_command(root / path, [sys.executable, "-I", "-S", str(home / f"{tool}.py")])


def install_alone(
    directory: Path,
    scenario: Scenario,
    python: str = "/usr/bin/python3",
    target: str | Path | None = None,
) -> None:
    """Write the stand-ins into one folder, so that they can run on a real system.

    `target` is where that folder will be, if it is to be moved. They cannot reset that system, so
    the effects that would do so hang instead.
    """
    home = Path(target or directory.absolute())
    for module in _SOURCE.rglob("*.py"):
        _write(directory / module.relative_to(_SOURCE.parent), module.read_text(encoding="utf-8"))
    _write_home(directory, scenario, root="", code=home)
    for tool in paths(scenario):
        _write_command(directory / tool, [python, "-I", "-S", "-B", str(home / f"{tool}.py")])


def _write_home(home: Path, scenario: Scenario, root: str, code: Path) -> None:
    for tool in paths(scenario):
        _write(home / f"{tool}.py", _START.format(tool=tool, code=str(code)))
    _write(home / state.DESCRIPTION, json.dumps(_description(scenario, root)))
    if scenario.has_ncu:
        _write(home / state.NCU_CATALOG, json.dumps(_ncu_catalog(scenario)))


def _description(scenario: Scenario, root: str) -> dict[str, Any]:
    """Describe the board, its faults and its timeline, as every stand-in reads them."""
    spans = timeline.spans(scenario.kernels, scenario.gpu, uses_graphs=scenario.has_ncu)
    kernels = {kernel.name: kernel for kernel in scenario.kernels}
    names = {name: names_of(name)._asdict() for name in kernels}
    launches = []
    for span in spans:
        if "launch" in span:
            launch = Launch(kernels[span["name"]], span["launch"], scenario.gpu)
            span.update(names[span["name"]], shape=launch.shape, stream=launch.stream)
            if scenario.has_ncu:
                span["counts"] = launch.counts()
            launches.append(launch)
    return {
        "root": root,
        "device": f"Simulated {scenario.gpu.name}",
        "gpu": scenario.gpu._asdict(),
        "versions": scenario.toolkit._asdict(),
        "seconds": scenario.seconds,
        "pass_seconds": scenario.pass_seconds,
        "save_seconds": scenario.save_seconds,
        "in_child": scenario.in_child,
        "faults": [asdict(fault) for fault in scenario.faults],
        "options": NVPROF_OPTIONS._asdict(),
        "catalog": _nvprof_catalog(scenario, launches),
        "spans": spans,
    }


def _nvprof_catalog(scenario: Scenario, launches: list[Launch]) -> dict[str, Any]:
    """List nvprof's metrics and events, each with a value for every launch in turn."""
    catalog: dict[str, Any] = {"metric": {}, "event": {}}
    for metric in scenario.nvprof_metrics:
        catalog[metric.kind][metric.name] = {
            "unit": metric.unit,
            "needs_replay": is_instrumented(metric.name),
            "values": [launch.value(metric) for launch in launches],
            **_needs(scenario.nvprof_chip, metric.name),
        }
    return catalog


def _ncu_catalog(scenario: Scenario) -> dict[str, Any]:
    """List ncu's metrics and sections, and the operands of the nvprof names that faults use."""
    chip = scenario.model.chip
    formulas = {name: equivalent(name) for fault in scenario.faults for name in fault.metrics}
    return {
        "metrics": {
            each.name: {"unit": _NCU_UNITS.get(each.unit, each.unit), **_needs(chip, each.name)}
            for each in scenario.metrics
        },
        "sections": metrics_by_name(),
        "translations": {name: formula.operands for name, formula in formulas.items() if formula},
    }


def _needs(chip: str, metric: str) -> dict[str, Any]:
    passes, counters = counter_table(chip).needs(metric) or (1, ())
    return {"passes": passes, "counters": " ".join(counters)}


def _write_command(path: Path, words: list[str]) -> None:
    _write(path, f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n', mode=0o755)


def _write(path: Path, content: str, mode: int = 0o644) -> None:
    durable.make_directory(path.parent)
    durable.write(path, content)
    path.chmod(mode)
