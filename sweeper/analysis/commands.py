"""Commands for people to run by hand."""

from __future__ import annotations

import shlex
from typing import Callable, Iterator, Mapping, Sequence

from sweeper.config.options import BOARD, KERNELS, OPTIONS, WORKLOAD, Config
from sweeper.config.settings import flag_name
from sweeper.profilers.base import Mode, Request
from sweeper.profilers.registry import PROFILERS
from sweeper.results.privacy import Scrubber
from sweeper.results.sweep import Sweep

_CARRIED_OVER = (
    *(key for key, option in OPTIONS.items() if option.group in (WORKLOAD, KERNELS, BOARD)),
    *("profiler", "setup", "teardown", "after_boot", "watchdog", "watchdog_timeout"),
    *("max_temperature", "history", "strategy"),
)
_ASKED_FOR = "ASKED-FOR-WORKLOAD"
# A bare $workload would keep its quotes and its ~, and in zsh be one word.
_ASK = "printf 'Command to profile: ' && read -r workload && eval \"set -- $workload\""


def profiler_command(
    sweep: Sweep,
    mode: Mode,
    metrics: Sequence[str] = (),
    directory: str = "",
    workload: tuple[str, ...] = (),
) -> str:
    """Write the profiler's shell line. Its log goes into `directory`, or else to the terminal."""
    setup = sweep.setup
    request = Request(mode, tuple(metrics), workload or setup.workload.argv, setup.scope, directory)
    program, *arguments = sweep.profiler.command(request)
    is_installed = program and not setup.identity.simulated
    return shlex.join([program if is_installed else setup.tool.name, *arguments])


def with_workload(sweep: Sweep, line: Callable[[tuple[str, ...]], str]) -> str:
    """Build a shell line around the workload. It asks for one that an import's logs lack."""
    if workload := sweep.setup.workload.argv or _logged_workload(sweep):
        return line(workload)
    return f"{_ASK} && " + line((_ASKED_FOR,)).replace(_ASKED_FOR, '"$@"')


def on_board(sweep: Sweep, command: str) -> str:
    """Add the directory, the privileges, the variables and the input that the sweep gave it."""
    setup, config = sweep.setup, sweep.history.config
    if setup.identity.simulated:  # Its directories are stand-ins, and nothing there needs root.
        return command
    needs_root = config.sudo == "auto" and setup.identity.is_jetson and sweep.profiler.uses_gpu
    words = ["cd", shlex.quote(setup.workload.cwd), "&&"] if setup.workload.cwd else []
    if needs_root or config.sudo == "on":
        words.append("sudo")
    if config.env:
        words += ["env", *_assignments(config.env)]
    words.append(command)
    if config.stdin:
        words += ["<", shlex.quote(config.stdin)]
    return " ".join(words)


def sweeper_command(sweep: Sweep, command: str, *options: str) -> str:
    """Write a sweeper command that takes this sweep's directory."""
    return shlex.join(["sweeper", command, str(sweep.directory.path.absolute()), *options])


def run_command(sweep: Sweep, preset: str, **changes: object) -> str:
    """Write the `sweeper run` that collects a preset with this board, workload and launches."""
    usual = Config()
    config = usual if sweep.source_files else sweep.history.config  # An import's has no watchdog.
    settings = {key: getattr(config, key) for key in _CARRIED_OVER if key != "workload"}
    if config.launch_count is None and not config.top:  # Only the default metrics have a cap.
        settings["launch_count"] = sweep.setup.scope.launch_count
    if not (sweep.source_files or config.simulate):
        settings["cwd"] = sweep.setup.workload.cwd
    if not (sweep.source_files or config.workload):  # sweeper's own workloads have their own.
        settings["cwd"] = usual.cwd
    if preset not in sweep.profiler.presets():
        settings.update(profiler=usual.profiler, profiler_args=())
    elif config.strategy != usual.strategy:  # Only the usual one skips what has frozen before.
        frozen = sweep.profiler.offered_of(preset) & set(sweep.frozen_metrics)
        settings["exclude"] = tuple(sorted(frozen))
    words = ["sweeper", "run", "--metrics", preset]
    for key, value in {**settings, **changes}.items():
        if value != getattr(usual, key):
            words += _as_flags(key, value)
    line = " ".join(words)
    if sweep.source_files:
        return with_workload(sweep, lambda workload: f"{line} -- {shlex.join(workload)}")
    return f"{line} -- {shlex.join(config.workload)}" if config.workload else line


def _as_flags(key: str, value: object) -> list[str]:
    flag = flag_name(key)
    if isinstance(value, bool):
        return [flag if value else f"--no-{flag[2:]}"]
    if isinstance(value, dict):
        return [f"{flag} {each}" for each in _assignments(value)]
    if isinstance(value, tuple):
        texts = value if OPTIONS[key].metavar.endswith("...") else (shlex.join(value),)
    else:
        texts = (str(value),)
    return [f"{flag}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}" for text in texts]


def _logged_workload(sweep: Sweep) -> tuple[str, ...]:
    """Give the one command that an import's logs name, if they tell its arguments too."""
    if not sweep.source_files:
        return ()
    readings = map(sweep.reading, sweep.history.attempts)
    whole = (each for each in readings if PROFILERS[each.profiler].logs_arguments)
    commands = {each.command for each in whole} - {""}
    return tuple(commands.pop().split()) if len(commands) == 1 else ()


def _assignments(variables: Mapping[str, str]) -> Iterator[str]:
    """Give NAME=VALUE words. A private value comes from the reader's shell: reports get shared."""
    scrubber = Scrubber(environment=variables)
    for name, value in variables.items():
        assignment = f"{name}={value}"
        is_private = scrubber.scrub(assignment) != assignment
        yield f'{shlex.quote(name)}="${name}"' if is_private else shlex.quote(assignment)
