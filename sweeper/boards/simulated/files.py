"""Lay out the files by which a Jetson is known, around the stand-in for nvprof."""

from __future__ import annotations

import json
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from sweeper import durable
from sweeper.boards.simulated import stand_in, timeline
from sweeper.boards.simulated.counters import Launch
from sweeper.boards.simulated.scenario import Scenario
from sweeper.boards.simulated.stand_in import state
from sweeper.data.hazards import is_instrumented
from sweeper.profilers.nvprof.pasted import NVPROF_OPTIONS

DEMO_WORKLOAD = "opt/demo/infer"
_CUDA_BIN = "usr/local/cuda/bin"
_START_NVPROF = """\
import os, sys
sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
from stand_in.nvprof import main
sys.exit(main(sys.path[0]))
"""


class _Gpu(NamedTuple):
    name: str
    device: str
    min_hz: int
    max_hz: int


_GPUS = {
    "tegra210": _Gpu("Tegra X1", "57000000.gpu", 76_800_000, 921_600_000),
    "tegra186": _Gpu("Tegra X2", "17000000.gp10b", 114_750_000, 1_300_500_000),
    "tegra194": _Gpu("Xavier", "17000000.gv11b", 114_750_000, 1_377_000_000),
}
# The first L4T release that came with each CUDA.
_CUDAS = (((34, 0), "11.4"), ((32, 4), "10.2"), ((31, 0), "10.0"), ((28, 2), "9.0"))


def build(root: Path, scenario: Scenario) -> None:
    """Make a system root. Building it again keeps its boot id and what it remembers."""
    root = root.absolute()
    for name, content in _system_files(scenario).items():
        _write(root / name, content)
    _write(root / DEMO_WORKLOAD, "#!/bin/sh\necho 'Classified 6 simulated images.'\n", mode=0o755)
    _install(root / _CUDA_BIN, _description(scenario, "../../../.."), sys.executable)
    durable.make_directory(root / "run")
    for name, content in _supply_files(scenario).items():
        if not (root / name).exists():
            _write(root / name, content)
    if not (root / state.BOOT_ID).exists():
        _write(root / state.TEMPERATURE, f"{state.IDLE_MILLIDEGREES}\n")
        reset(root, "TEGRA_POWER_ON_RESET")


def reset(root: Path, reason: str = "TEGRA_SOFTWARE_RESET") -> None:
    """Start a new boot."""
    for name, content in state.new_boot(str(root), reason).items():
        _write(root / name, content)


def install(
    directory: Path,
    scenario: Scenario,
    python: str = "/usr/bin/python3",
    target: str | Path | None = None,
) -> None:
    """Write only the stand-in, to run on a real system from `target`, or from where it is.

    It cannot reset that system, so the effects that would do so hang instead.
    """
    _install(directory, _description(scenario, root=""), python, target)


def _install(
    directory: Path, description: dict[str, Any], python: str, target: str | Path | None = None
) -> None:
    script = Path(target or directory.absolute()) / "nvprof.py"
    command = shlex.join([python, "-I", "-S", "-B", str(script)])
    for module in Path(stand_in.__file__).parent.glob("*.py"):
        _write(directory / "stand_in" / module.name, module.read_text(encoding="utf-8"))
    _write(directory / script.name, _START_NVPROF)
    _write(directory / state.DESCRIPTION, json.dumps(description))
    _write(directory / "nvprof", f'#!/bin/sh\nexec {command} "$@"\n', mode=0o755)


def _description(scenario: Scenario, root: str) -> dict[str, Any]:
    """All that the stand-in knows. Each metric has a value for each launch, in their order."""
    spans = timeline.spans(scenario.kernels)
    kernels = {kernel.name: kernel for kernel in scenario.kernels}
    launches = [Launch(kernels[span["name"]], span["launch"]) for span in spans if "launch" in span]
    catalog: dict[str, dict[str, Any]] = {"metric": {}, "event": {}}
    for metric in scenario.metrics:
        catalog[metric.kind][metric.name] = {
            "unit": metric.unit,
            "needs_replay": is_instrumented(metric.name),
            "values": [launch.value(metric) for launch in launches],
        }
    return {
        "root": root,
        "device": f"Simulated {_GPUS[scenario.model.soc].name}",
        "cuda": _cuda(scenario.l4t),
        "seconds": scenario.seconds,
        "faults": [asdict(fault) for fault in scenario.faults],
        "options": NVPROF_OPTIONS._asdict(),
        "catalog": catalog,
        "spans": spans,
    }


def _system_files(scenario: Scenario) -> dict[str, str]:
    model, gpu = scenario.model, _GPUS[scenario.model.soc]
    major, _, revision = scenario.l4t.partition(".")
    devfreq = f"sys/class/devfreq/{gpu.device}"
    return {
        "proc/device-tree/compatible": f"nvidia,{model.modules[0]}\0nvidia,{model.soc}\0",
        "proc/device-tree/serial-number": f"{scenario.serial}\0",
        "etc/nv_tegra_release": f"# R{major} (release), REVISION: {revision}, BOARD: simulated\n",
        "usr/local/cuda/version.txt": f"CUDA Version {_cuda(scenario.l4t)}\n",
        "var/lib/nvpmodel/status": "pmode:0000\n",
        str(Path(state.TEMPERATURE).with_name("type")): "GPU-therm\n",
        f"{devfreq}/min_freq": f"{gpu.min_hz}\n",
        f"{devfreq}/cur_freq": f"{gpu.max_hz}\n",
        f"{devfreq}/max_freq": f"{gpu.max_hz}\n",
    }


def _supply_files(scenario: Scenario) -> dict[str, str]:
    """Where a weak supply shows. The Nano's chip only logs it, and the later ones count it too."""
    if scenario.model.soc == "tegra210":
        return {state.KERNEL_LOG: ""}
    name = str(Path(state.UNDER_VOLTAGE_COUNT).with_name("name"))
    return {state.KERNEL_LOG: "", state.UNDER_VOLTAGE_COUNT: "0\n", name: "soctherm_oc\n"}


def _cuda(l4t: str) -> str:
    release = tuple(map(int, l4t.split(".")))
    return next((cuda for first, cuda in _CUDAS if release >= first), "8.0") + ".0"


def _write(path: Path, content: str, mode: int = 0o644) -> None:
    durable.make_directory(path.parent)
    durable.write(path, content)
    path.chmod(mode)
