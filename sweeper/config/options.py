"""Every option of a sweep. A field here is both a config key and a flag of `run`."""

from __future__ import annotations

import re
import shutil
from dataclasses import dataclass, field, fields
from typing import Any, Callable, Dict, NamedTuple, Optional, Tuple

from sweeper.config.captures import captures
from sweeper.config.parameters import declarations
from sweeper.errors import did_you_mean
from sweeper.model.setup import NO_PROFILER, REPLAY_MODES
from sweeper.profilers.kernel_names.filters import kernel_filter
from sweeper.profilers.registry import PROFILERS
from sweeper.text import values
from sweeper.text.metric_lists import metric_groups, metric_list

WORKLOAD, METRICS, KERNELS, LIMITS = "Workload", "Metrics", "Kernels", "Limits"
EXPERIMENT, SAFETY, BOARD, OUTPUT = "Experiment", "Freezes", "Board", "Output"


class Option(NamedTuple):
    parse: Callable[[values.Raw], Any]
    group: str
    metavar: str  # Empty for a switch. One that ends in "..." can be given again.
    help: str


def option(
    default: Any, parse: Callable[[values.Raw], Any], group: str, metavar: str, help_text: str
) -> Any:
    """Declare a field of `Config`, with all that its key and its flag need."""
    metadata = {"option": Option(parse, group, metavar, help_text)}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def _profiler(raw: values.Raw) -> str:
    """Accept a profiler's name, a path, or another program on PATH."""
    typed = values.text(raw).strip()
    names = ("auto", *PROFILERS, NO_PROFILER)
    if typed.lower() in names:
        return typed.lower()
    if "/" not in typed and not shutil.which(typed):
        raise ValueError(f"{did_you_mean(typed, names)} A path, with a slash, names a binary.")
    return typed


def _repeats(raw: values.Raw) -> int:
    if not re.fullmatch(r"0*[1-9]\d*(\.0)?", values.text(raw).strip()):
        raise ValueError("Give a whole number, 1 or more.")
    return values.count(raw)


# fmt: off
@dataclass(frozen=True)
class Config:
    workload: Tuple[str, ...] = option(
        (), values.words, WORKLOAD, "COMMAND", "The command to profile.")
    name: str = option(
        "", values.text, WORKLOAD, "TEXT", "What results call the workload. Default: its command.")
    cwd: str = option(
        "", values.text, WORKLOAD, "DIR",
        "The workload's directory on the board. Default: this one, or the home over SSH.")
    env: Dict[str, str] = option(
        {}, values.variables, WORKLOAD, "NAME=VALUE...", "Add to the workload's environment.")
    stdin: str = option(
        "", values.text, WORKLOAD, "FILE", "A file on the board that the workload reads as input.")
    duration: Optional[float] = option(
        None, values.unless("none", values.duration_s), WORKLOAD, "DURATION",
        "End each run of the workload after this long, and keep its values.")
    copy: Tuple[str, ...] = option(
        (), values.texts, WORKLOAD, "PATH...",
        "Copy this file or folder into the workload's directory first.")
    probe: bool = option(
        False, values.boolean, WORKLOAD, "",
        "Build the standard CUDA workload on the board, and sweep that.")
    allow_changed_workload: bool = option(
        False, values.boolean, WORKLOAD, "",
        "Go on if one of its files changes during the sweep, and flag the later values.")

    params: Dict[str, Tuple[str, ...]] = option(
        {}, declarations, EXPERIMENT, "NAME=A,B...",
        "Sweep once for each value, which replaces {NAME} in arguments, env, setup and teardown.")
    repeat: int = option(
        1, _repeats, EXPERIMENT, "N", "Sweep each setting this many times, in turns.")
    setup: str = option(
        "", values.text, EXPERIMENT, "CMD",
        "A shell command to run on the board before each sweep, and again after a reset.")
    teardown: str = option(
        "", values.text, EXPERIMENT, "CMD",
        "A shell command to run on the board at the end, and after a stop.")

    profiler: str = option(
        "auto", _profiler, METRICS, "NAME|PATH",
        f"{', '.join(PROFILERS)} or a binary; none for --power and --capture alone. "
        "Default: the one for the GPU.")
    metrics: Tuple[str, ...] = option(
        (), metric_list, METRICS, "LIST...",
        "Names, globs, presets or `all`. Default: the profiler's `default` preset.")
    metrics_file: str = option(
        "", values.text, METRICS, "FILE", "Read the metrics to collect from a file.")
    exclude: Tuple[str, ...] = option(
        (), metric_list, METRICS, "LIST...", "Leave these names, globs or presets out.")
    together: Tuple[Tuple[str, ...], ...] = option(
        (), metric_groups, METRICS, "LIST...", "Measure these metrics in one attempt.")
    strategy: str = option(
        "auto", values.choice("auto", "isolate", "batch"), METRICS, "auto|isolate|batch",
        "Which metrics share a process: those that have proved safe (auto, the default), "
        "none (isolate), or all but hazards (batch).")
    history: Tuple[str, ...] = option(
        (), values.texts, METRICS, "PATH...",
        "Earlier sweeps or matrix files to learn from, besides those under logs/.")
    retest: bool = option(
        False, values.boolean, METRICS, "", "Also run metrics that froze in an earlier sweep.")
    control_metric: str = option(
        "", values.text, METRICS, "NAME",
        "The harmless metric that shows whether the set-up works. Default: chosen for the board.")
    power: bool = option(
        False, values.boolean, METRICS, "",
        "Add a run with no profiler, for wall time, power, energy, GPU load and throttling.")
    capture: Dict[str, str] = option(
        {}, captures, METRICS, "NAME=REGEX...",
        "Add a run with no profiler, and keep the number that the pattern's group finds in the "
        "workload's output.")

    kernels: str = option(
        "", kernel_filter, KERNELS, "REGEX",
        "Profile only kernels whose names match. A name copied from a table works too.")
    top: int = option(
        0, values.count, KERNELS, "N",
        "Profile a few launches, past the warm-up, of the N kernels with most GPU time.")
    nvtx: str = option(
        "", values.nvtx_range, KERNELS, "RANGE",
        "Profile only launches within this NVTX range: NAME or DOMAIN@NAME.")
    launch_skip: int = option(
        0, values.count, KERNELS, "N", "Skip this many launches first.")
    launch_count: Optional[int] = option(
        None, values.count, KERNELS, "N",
        "Profile this many launches; 0 for all. Default: all, but 100 for ncu's default metrics.")
    count_each_kernel: bool = option(
        False, values.boolean, KERNELS, "",
        "Skip and count each kernel's launches apart, as nvprof always does.")
    replay_mode: str = option(
        "", values.choice(*REPLAY_MODES), KERNELS,
        "MODE", "What the profiler repeats for a metric of several passes: kernel or application. "
        "nvprof also takes disabled, and ncu range or app-range.")
    child_processes: bool = option(
        False, values.boolean, KERNELS, "", "Also profile the workload's children.")
    profile_from_start: bool = option(
        True, values.boolean, KERNELS, "",
        "On by default. With --no-profile-from-start, profiling waits for cudaProfilerStart.")
    per_launch: bool = option(
        False, values.boolean, KERNELS, "", "Keep each launch's value, not the mean.")
    profiler_args: Tuple[str, ...] = option(
        (), values.words, KERNELS, "ARGS", "More arguments for the profiler.")

    timeout: Optional[float] = option(
        None, values.unless("auto", values.duration_s), LIMITS, "auto|DURATION",
        "The limit for an attempt with one metric. With auto, it follows from the controls.")
    retries: int = option(
        1, values.count, LIMITS, "N", "Further tries for a metric that failed alone.")
    budget: Optional[float] = option(
        None, values.unless("none", values.duration_s), LIMITS, "DURATION",
        "Stop within this time; `resume` goes on.")
    patience: float = option(
        30 * 60.0, values.duration_s, LIMITS, "DURATION",
        "How long to wait for a workload or a board that has worked, and no longer does.")
    combination_budget: int = option(
        16, values.count, LIMITS, "N",
        "Attempts to spend on finding the metrics of a batch that fail only together.")
    trace: Optional[float] = option(
        10.0, values.unless("off", values.duration_s), LIMITS, "off|DURATION",
        "How much of the workload to trace for the timeline.")
    min_free_memory: int = option(
        100 * 2**20, values.size_bytes, LIMITS, "SIZE", "Stop an attempt that leaves less RAM.")
    min_free_disk: int = option(
        100 * 2**20, values.size_bytes, LIMITS, "SIZE", "Stop an attempt that leaves less disk.")
    max_output: int = option(
        2**20, values.size_bytes, LIMITS, "SIZE", "How much of the workload's output to keep.")

    watchdog: str = option(
        "auto", values.choice("auto", "on", "off"), SAFETY, "auto|on|off",
        "Let the board reset itself after a freeze. With auto, only a Jetson does.")
    watchdog_timeout: float = option(
        120.0, values.duration_s, SAFETY, "DURATION",
        "How long the watchdog waits before a reset. Its driver may grant another time.")
    max_resets: Optional[int] = option(
        None, values.unless("auto", values.count), SAFETY, "auto|N",
        "Stop after this many resets. With auto, 20; metrics that look harmless go on up to 40.")
    salvage: bool = option(
        False, values.boolean, SAFETY, "",
        "At the end, collect what froze or timed out, by application replay or without a kernel.")
    resume_at_boot: bool = option(
        False, values.boolean, SAFETY, "",
        "Install a systemd unit that resumes after each reset. Until the sweep ends, it gives "
        "your account root without a password.")
    power_command: str = option(
        "", values.text, SAFETY, "CMD", "A shell command on the host that power-cycles the board.")
    power_after: Optional[float] = option(
        None, values.unless("auto", values.duration_s), SAFETY, "auto|DURATION",
        "How long a silent board gets before its power is cycled. With auto, the watchdog's "
        "timeout and 3 more minutes, or 2 minutes without a watchdog.")
    after_boot: str = option(
        "", values.text, SAFETY, "CMD", "A shell command to run on the board, once in each boot.")
    max_temperature: int = option(
        80, values.count, SAFETY, "CELSIUS", "Wait until the board is cooler than this.")
    allow_unverified_boot: bool = option(
        False, values.boolean, SAFETY, "",
        "Go on in a boot that JetPack has not verified. Three in a row strand the board.")

    host: str = option(
        "", values.text, BOARD, "HOST", "Sweep this board over SSH, not this machine.")
    ssh_config: str = option(
        "", values.text, BOARD, "FILE", "An OpenSSH config to use in place of ~/.ssh/config.")
    sudo: str = option(
        "auto", values.choice("auto", "on", "off"), BOARD, "auto|on|off",
        "Run the profiler as root. With auto, when its counters need that.")
    simulate: str = option(
        "", values.text, BOARD, "BOARD|FILE", "Sweep a simulated board, such as tx2 or orin-nano.")

    out: str = option(
        "", values.text, OUTPUT, "DIR", "The sweep directory. Default: a new one under logs/.")
    on_finish: str = option(
        "", values.text, OUTPUT, "CMD", "A shell command to run here when the sweep ends or stops.")
    detach: bool = option(
        False, values.boolean, OUTPUT, "", "Go into the background once the sweep is under way.")
    dry_run: bool = option(
        False, values.boolean, OUTPUT, "", "Print the plan and its command lines, and run none.")
# fmt: on

    @property
    def has_workload(self) -> bool:
        """Whether there is something to run. A simulated board has a workload of its own."""
        return bool(self.workload or self.probe or self.simulate)

    @property
    def wants_figures(self) -> bool:
        """Whether the sweep includes a run with no profiler."""
        return bool(self.power or self.capture or self.profiler == NO_PROFILER)


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Config)}

# What may change between one run of a sweep and the next without changing what it measures.
RESUME_KEYS = (
    *("timeout", "budget", "patience", "min_free_memory", "min_free_disk", "control_metric"),
    *(key for key, option in OPTIONS.items() if option.group == SAFETY),
    *("host", "ssh_config", "sudo", "on_finish", "detach", "allow_changed_workload"),
)
