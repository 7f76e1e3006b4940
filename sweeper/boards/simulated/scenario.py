"""What a simulated board is, and how it fails."""

from __future__ import annotations

import fnmatch
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

from sweeper.boards.simulated.gpus import Gpu, Toolkit, gpu_of, toolkit_of
from sweeper.boards.simulated.kernels import (
    DEFAULT_STREAM,
    FREEZING_KERNEL,
    GELU,
    KERNELS,
    PROBE_KERNELS,
    FakeKernel,
)
from sweeper.config.yaml_file import Entry
from sweeper.data.boards import MODELS, SOCS_BEFORE_VOLTA, XAVIER, Model, normal_l4t
from sweeper.data.catalogs import Listed, shipped_catalog
from sweeper.data.hazards import REPORTED_FREEZES
from sweeper.errors import InputError, did_you_mean
from sweeper.profilers.ncu.equivalents import equivalent
from sweeper.text import values
from sweeper.text.metric_lists import metric_list

BOARDS = {model.name: model for model in MODELS}
DEMOS = {f"demo-{board}": board for board in BOARDS if board != "tx2"}
EFFECTS = (
    *("freeze", "thermal", "brownout", "dead", "hang", "wedge"),
    *("error", "crash_after", "overflow", "slow", "sag", "command"),
)
_MOST_LAUNCHES, _LARGEST_GRID = 1000, 2**31 - 1
_USUAL_L4T = {"orin-nano": "36.4.7", "orin-nx": "36.4.4", "agx-orin": "36.4.4", "thor": "38.4.0"}
_FIRST_L4T = {"tegra234": 34, "tegra264": 38}


@dataclass(frozen=True)
class Fault:
    metrics: tuple[str, ...]  # It strikes a run that collects all of these.
    effect: str
    kernel: str = ""  # A part of the name of a kernel that must be profiled.
    launch: int = 0  # A launch that must be profiled, counted from 1.
    only_first: int = 0  # It strikes this many times; 0 for always.
    avoided_by_application_replay: bool = False
    seconds: float | None = None  # How long `slow`, `hang`, `wedge` and `brownout` last.
    names_metric: bool = False  # Whether an `error` says which metric failed.
    command: str = ""


@dataclass(frozen=True)
class Scenario:
    board: str
    patterns: tuple[str, ...] = ("*",)  # They pick the metrics that it offers.
    l4t: str = "32.7.6"
    serial: str = "0000000000001"
    kernels: tuple[FakeKernel, ...] = KERNELS
    seconds: float = 0.0  # What each run takes, besides the workload's own time.
    faults: tuple[Fault, ...] = ()
    pass_seconds: float = 0.0  # What each pass over a launch takes.
    save_seconds: float = 0.0  # What saving the GPU's memory takes, for a launch of many passes.
    in_child: bool = False  # Whether a child of the workload launches the kernels.
    endless: bool = False  # Whether its workload runs until it gets a signal.

    @property
    def model(self) -> Model:
        return BOARDS[self.board]

    @property
    def release(self) -> tuple[int, ...]:
        return tuple(map(int, self.l4t.split(".")))

    @property
    def gpu(self) -> Gpu:
        return gpu_of(self.model)

    @property
    def toolkit(self) -> Toolkit:
        return toolkit_of(self.l4t)

    @property
    def profiler(self) -> str:
        """The profiler that a sweep will choose."""
        return "ncu" if self.has_ncu else "nvprof"

    @property
    def has_ncu(self) -> bool:
        """Whether the board has ncu, and with it nsys."""
        return bool(self.toolkit.ncu) and self.model.soc not in SOCS_BEFORE_VOLTA

    @property
    def has_nvprof(self) -> bool:
        """Whether the board has nvprof. A Xavier keeps it beside ncu."""
        return self.model.soc in (*SOCS_BEFORE_VOLTA, XAVIER)

    @property
    def metrics(self) -> tuple[Listed, ...]:
        """The catalog of its profiler."""
        if self.has_ncu:
            bases = [base for pattern in self.patterns for base in _base_names(pattern.lower())]
            return _offered(self.model.chip, bases)
        return self.nvprof_metrics

    @property
    def nvprof_metrics(self) -> tuple[Listed, ...]:
        return _offered(self.nvprof_chip, self.patterns) if self.has_nvprof else ()

    @property
    def nvprof_chip(self) -> str:
        """The chip whose nvprof catalog it offers. The Xaviers have none, so borrow the TX2's."""
        return "nano" if self.model.soc == "tegra210" else "tx2"


def no_such_board(name: str, remark: str = "") -> InputError:
    """A family's name, such as `orin`, gets all of its boards as choices."""
    family = [board for board in BOARDS if name.lower() in board]
    fix = f"Choose from: {', '.join(family)}." if len(family) > 1 else did_you_mean(name, BOARDS)
    return InputError(f"No simulated board is called '{name}'.", f"{fix} {remark}".strip())


def load_scenario(name_or_path: str | Path, probe: bool = False) -> Scenario:
    """Load the scenario for a board's name, or from a JSON file that overrides parts of one.

    With `probe` it has the probe's kernels, unless the file or its faults name others.
    """
    if probe:
        with suppress(InputError):
            return _load(name_or_path, {"kernels": PROBE_KERNELS})
    return _load(name_or_path, {})


def _load(name_or_path: str | Path, defaults: Mapping[str, Any]) -> Scenario:
    name, path = str(name_or_path).lower(), Path(name_or_path)
    if name in BOARDS:
        return _scenario({**defaults, "board": name})
    if name in DEMOS:
        return _with_made_up_freeze(_scenario({**defaults, "board": DEMOS[name]}))
    if not path.suffix and not path.exists():
        raise no_such_board(str(name_or_path), "A JSON file can describe another.")
    entries = Entry.load(path).mapping([*_SCENARIO_KEYS, "kernels", "faults"])
    settings = _parsed(entries, _SCENARIO_KEYS)
    if "kernels" in entries:
        settings["kernels"] = _kernels(entries["kernels"])
    if "metrics" in settings:
        settings["patterns"] = tuple(settings.pop("metrics"))
    scenario = _scenario({**defaults, **settings})
    first = _FIRST_L4T.get(scenario.model.soc, 0)
    if scenario.release < (first,):
        raise entries["l4t"].error(
            f"L4T {scenario.l4t} does not run on the {scenario.board}.", f"Give {first}.1 or later."
        )
    if "faults" not in entries:
        return scenario
    faults = tuple(_fault(entry, scenario) for entry in entries["faults"].items())
    return replace(scenario, faults=faults)


def _scenario(settings: Mapping[str, Any]) -> Scenario:
    board = settings.get("board", "tx2")
    scenario = Scenario(**{"board": board, "l4t": _USUAL_L4T.get(board, Scenario.l4t), **settings})
    if scenario.has_ncu and "kernels" not in settings:
        return replace(scenario, kernels=(*KERNELS, GELU))
    if board != "tx2" or not scenario.kernels:
        return scenario
    kernel = scenario.kernels[min(FREEZING_KERNEL, len(scenario.kernels) - 1)]
    freezes = tuple(
        Fault((metric,), "freeze", kernel.name, avoided_by_application_replay=True)
        for metric in REPORTED_FREEZES
    )
    return replace(scenario, faults=freezes)


def _with_made_up_freeze(scenario: Scenario) -> Scenario:
    """Add a freeze for a demo. Only the TX2 has reported ones."""
    kernel = "single_precision" if scenario.kernels == PROBE_KERNELS else "sgemm"
    freeze = Fault(("flop_count_sp_fma",), "freeze", kernel, avoided_by_application_replay=True)
    return replace(scenario, faults=(freeze,))


def _base_names(name: str) -> list[str]:
    """What ncu's catalog must list for a name, which may have a suffix or be one of nvprof's."""
    formula = equivalent(name)
    return [each.partition(".")[0] for each in (formula.operands if formula else [name])]


def _offered(chip: str, patterns: Sequence[str]) -> tuple[Listed, ...]:
    """List the metrics that the board offers.

    Globs pick from the board's catalog, and a name that it lacks becomes a new metric.
    """
    catalog = shipped_catalog(chip).entries
    offered: list[Listed] = []
    for pattern in map(str.lower, patterns):
        fits = re.compile(fnmatch.translate(pattern)).match
        matches = [entry for entry in catalog if fits(entry.name)]
        offered += matches
        if not matches and pattern.isidentifier():
            offered.append(Listed(pattern))
    return tuple(dict.fromkeys(offered))


def _kernels(listing: Entry) -> tuple[FakeKernel, ...]:
    kernels: dict[str, FakeKernel] = {}
    for index, entry in enumerate(listing.items()):
        entries = entry.mapping(_KERNEL_KEYS) if entry.is_mapping else {"name": entry}
        settings = _parsed(entries, _KERNEL_KEYS)
        name = settings.get("name", "")
        if not name or not name.isprintable() or name in kernels:
            raise entry.error("each kernel needs a name of its own.", 'Give "name(int, float*)".')
        kernels[name] = KERNELS[index % len(KERNELS)]._replace(
            **{"streams": (DEFAULT_STREAM,), **settings}
        )
    return tuple(kernels.values())


def _fault(entry: Entry, scenario: Scenario) -> Fault:
    settings = _parsed(entry.mapping(_FAULT_KEYS), _FAULT_KEYS)
    if "effect" not in settings:
        raise entry.error("a fault needs an effect.", f"Choose from: {', '.join(EFFECTS)}.")
    fault = Fault(**{**settings, "metrics": tuple(map(str.lower, settings.get("metrics", ())))})
    offered = [metric.name for metric in (*scenario.metrics, *scenario.nvprof_metrics)]
    for metric in fault.metrics:
        is_under_ncu = scenario.has_ncu and set(_base_names(metric)) <= set(offered)
        if metric not in offered and not is_under_ncu:
            raise entry.error(f"the board offers no '{metric}'.", did_you_mean(metric, offered))
    launches = [kernel.launches for kernel in scenario.kernels if fault.kernel in kernel.name]
    if fault.kernel and not launches:
        names = "; ".join(kernel.name for kernel in scenario.kernels)
        raise entry.error(f"no kernel's name holds '{fault.kernel}'.", f"The kernels: {names}")
    last = max(launches, default=0)
    if fault.launch > last:
        raise entry.error(f"there is no launch {fault.launch}.", f"The last is {last}.")
    if bool(fault.command) != (fault.effect == "command"):
        raise entry.error('"command" goes with the effect "command".', "Give both or neither.")
    if fault.effect == "slow" and fault.seconds is None:
        raise entry.error('the effect "slow" needs "seconds".', "Say how much longer a run takes.")
    return fault


def _parsed(entries: Mapping[str, Entry], parsers: Mapping[str, _Parser]) -> dict[str, Any]:
    return {key: entry.parse(parsers[key]) for key, entry in entries.items() if key in parsers}


def _l4t(raw: values.Raw) -> str:
    version = normal_l4t(values.text(raw))
    if not version:
        raise ValueError("Give a release such as 32.7.6.")
    return version


def _seconds(raw: values.Raw) -> float:
    """A duration, or any JSON number, even 0."""
    is_number = re.fullmatch(r"\d{1,8}(\.\d*)?([eE](-\d+|\+?0*[0-8]))?", values.text(raw))
    return float(values.text(raw)) if is_number else values.duration_s(raw)


def _launches(raw: values.Raw) -> int:
    if not 1 <= values.count(raw) <= _MOST_LAUNCHES:
        raise ValueError(f"Give a number from 1 to {_MOST_LAUNCHES}.")
    return values.count(raw)


def _numbers(raw: values.Raw) -> tuple[int, ...]:
    listed = tuple(map(values.count, [raw] if isinstance(raw, str) else raw))
    if isinstance(raw, dict) or not listed or min(listed) < 1 or max(listed) > _LARGEST_GRID:
        raise ValueError(f"Give a list of numbers from 1 to {_LARGEST_GRID}, such as [1, 1024].")
    return listed


_Parser = Callable[[values.Raw], Any]
_SCENARIO_KEYS: dict[str, _Parser] = {
    "board": values.choice(*BOARDS),
    "l4t": _l4t,
    "serial": values.text,
    "metrics": metric_list,
    "seconds": _seconds,
    "pass_seconds": _seconds,
    "save_seconds": _seconds,
    "in_child": values.boolean,
    "endless": values.boolean,
}
_KERNEL_KEYS: dict[str, _Parser] = {
    "name": values.text,
    "launches": _launches,
    "grids": _numbers,
    "streams": _numbers,
    "range": values.nvtx_range,
}
_FAULT_KEYS: dict[str, _Parser] = {
    "metrics": metric_list,
    "effect": values.choice(*EFFECTS),
    "kernel": values.text,
    "launch": values.count,
    "only_first": values.count,
    "avoided_by_application_replay": values.boolean,
    "seconds": _seconds,
    "names_metric": values.boolean,
    "command": values.text,
}
