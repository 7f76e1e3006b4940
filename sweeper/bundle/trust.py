"""What a stranger's bundle may decide about a replay. All else is up to the user."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import shutil
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath
from typing import Any, Iterator, Mapping, Sequence

from sweeper import durable
from sweeper.boards.simulated.files import DEMO_WORKLOAD
from sweeper.bundle.differences import other_files
from sweeper.bundle.manifest import Manifest
from sweeper.bundle.quotes import command_line, shell_word, visible
from sweeper.bundle.workload import sha256_of
from sweeper.config.load import build_config
from sweeper.config.options import Config
from sweeper.config.pasted import extract_profiler
from sweeper.config.settings import overlay
from sweeper.errors import InputError
from sweeper.journal.directory import SweepDirectory, new_directory
from sweeper.journal.journal import make_out_directory
from sweeper.model.setup import Tool
from sweeper.planning.selection import scope_for
from sweeper.profilers.base import Mode, Profiler, Request
from sweeper.profilers.registry import PROFILERS

# Variables and options can choose which code runs, as root, and where it writes. So only those
# known to do no such thing are taken over.
_TUNING_VARIABLE = re.compile(
    r"""CUDA_(VISIBLE_DEVICES|LAUNCH_BLOCKING|MODULE_LOADING|DEVICE_(ORDER|MAX_CONNECTIONS))
    | CUDA_(CACHE_DISABLE|FORCE_PTX_JIT|MANAGED_FORCE_DEVICE_ALLOC)
    | CUBLAS_WORKSPACE_CONFIG | NVIDIA_TF32_OVERRIDE | (OMP|MKL|OPENBLAS)_NUM_THREADS""",
    re.VERBOSE,
)
_PLAIN_VALUE = re.compile(r"[\w:][\w,:-]*", re.ASCII)


class Proposal:
    """The config of a replay. `own` are the user's settings, which win over the bundle's."""

    def __init__(self, manifest: Manifest, own: Mapping[str, Any]) -> None:
        self.manifest = manifest
        has_own = bool(own.get("workload") or own.get("probe"))
        self.uses_included = bool(manifest.workload.included) and not has_own
        workload = {} if has_own else self._workload(bool(own.get("simulate")))
        # With no retries left over, a later `resume` of this sweep cannot freeze the board again.
        fixed = {"metrics": manifest.metrics, "retest": True, "retries": 0, "salvage": False}
        config = build_config({**overlay({**self._settings(own), **workload}, own), **fixed})
        if self.uses_included:
            config = self._in_its_own_directory(config)
        self.config = config

    @property
    def withheld(self) -> list[str]:
        """What else the reporter set, as flags that the user may choose to give."""
        workload, args = self.manifest.workload, self.manifest.scope.profiler_args
        missing = (f"{n}={value}" for n, value in workload.env.items() if n not in self.config.env)
        flags = [f"--env {shell_word(variable)}" for variable in missing]
        if args and args != self.config.profiler_args:
            flags.append(f"--profiler-args {shell_word(shlex.join(args))}")
        if workload.stdin and not self.config.stdin:
            flags.append(f"--stdin {shell_word(workload.stdin)}")
        return flags

    @property
    def command(self) -> str:
        """The first failure's command. The profiler's release may spell an option otherwise."""
        config, reported = self.config, self.manifest.platform.profiler
        kind = PROFILERS.get(os.path.basename(config.profiler), PROFILERS[reported])
        demo = f"./{PurePosixPath(DEMO_WORKLOAD).name}"
        workload = config.workload or ("PROBE" if config.probe else demo,)
        metrics = self.manifest.failures[0].metrics
        request = Request(Mode.METRICS, metrics, workload, scope_for(config, kind), "")
        command = kind(Tool(kind.name, config.profiler)).command(request)
        return command_line(command, config.env, config.stdin, shlex.quote)  # No shell expands a ~.

    @property
    def unmatched_files(self) -> list[str]:
        """The reporter's files that the user's own workload lacks, where that can be seen here."""
        config = self.config
        if not config.workload or config.host or self.uses_included:
            return []
        values = (word.partition("=")[2] for word in config.workload)
        program = shutil.which(config.workload[0]) or ""
        named = (program, *config.workload, *values, config.stdin)
        return other_files(self.manifest.workload, (sha256_of(Path(config.cwd, n)) for n in named))

    @contextmanager
    def workload_in_place(self, files: Mapping[str, Path]) -> Iterator[None]:
        """Copy the included files into the sweep directory, so that a resume needs no bundle."""
        if not self.uses_included:
            yield
            return
        out, workload = Path(self.config.out), self.manifest.workload
        folder, was_there = out / self._folder_name, out.exists()
        journal = SweepDirectory(out).journal
        try:
            if not journal.exists():  # Another sweep is there, and the run will say so.
                make_out_directory(out)
                for name, file in files.items():
                    durable.copy(file, folder / name)
                    if name in (workload.argv[0], *workload.executable):
                        (folder / name).chmod(0o755)
            yield
        finally:
            if not journal.exists():  # The sweep never began.
                shutil.rmtree(folder, ignore_errors=True)
                if not was_there:
                    with suppress(OSError):
                        out.rmdir()

    def _settings(self, own: Mapping[str, Any]) -> dict[str, Any]:
        manifest, args = self.manifest, self.manifest.scope.profiler_args
        chosen = os.path.basename(own.get("profiler", ""))
        kind = PROFILERS[manifest.platform.profiler]
        is_other = chosen in PROFILERS and chosen != kind.name
        return {
            **asdict(manifest.scope),
            "profiler": kind.name,
            "profiler_args": args if _only_tune(args, kind) and not is_other else (),
            "timeout": manifest.timeout_s,
            "env": {
                name: value
                for name, value in manifest.workload.env.items()
                if _TUNING_VARIABLE.fullmatch(name) and _PLAIN_VALUE.fullmatch(value)
            },
        }

    def _workload(self, is_simulated: bool) -> dict[str, Any]:
        workload = self.manifest.workload
        if self.uses_included:
            # `run` would take a profiler's path, or variables, out of such a command.
            if extract_profiler({"workload": workload.argv})[0] != {"workload": workload.argv}:
                raise InputError(
                    "The bundle's workload begins with a profiler or with variables.",
                    "Ask its author for a new copy, or give a workload after `--`.",
                )
            stdin = workload.stdin if workload.stdin in workload.included else ""
            return {"workload": workload.argv, "stdin": stdin}
        if workload.probe or is_simulated:  # A simulated board has a workload of its own.
            return {"probe": workload.probe}
        raise InputError(
            f"The bundle does not include its workload: {visible(shlex.join(workload.argv))}",
            "Give your copy, with its arguments, after `--`: sweeper replay BUNDLE -- ./app",
        )

    @property
    def _folder_name(self) -> str:
        return "replay-" + hashlib.sha256(self.manifest.to_json().encode()).hexdigest()[:12]

    def _in_its_own_directory(self, config: Config) -> Config:
        """Run the included workload where its files can replace none of the user's."""
        out = config.out or str(new_directory(bool(config.simulate)))
        folder = Path(os.path.abspath(out), self._folder_name)
        cwd = f"~/.cache/sweeper/{folder.name}" if config.host else str(folder)
        tops = {PurePosixPath(file).parts[0] for file in self.manifest.workload.included}
        copy = (*config.copy, *(str(folder / top) for top in sorted(tops)))
        return replace(config, out=out, cwd=cwd, copy=copy)


def _only_tune(args: Sequence[str], kind: type[Profiler]) -> bool:
    options, values = args[::2], args[1::2]
    return (
        len(options) == len(values)
        and set(options) <= set(kind.tuning_options)
        and all(map(_PLAIN_VALUE.fullmatch, values))
    )
