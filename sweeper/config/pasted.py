"""A profiler's command line, pasted from a forum, as the sweep that does the same thing safely."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import suppress
from typing import Any, Mapping, Sequence

from sweeper.config.settings import flag_name, overlay
from sweeper.errors import InputError
from sweeper.profilers.base import Profiler
from sweeper.profilers.command_lines import Given, option_table, split_options
from sweeper.profilers.pasted import PastedCommand
from sweeper.profilers.registry import PROFILERS

# The wrappers that may stand before a profiler.
_SUDO = option_table(
    """chdir/D chroot/R close-from/C command-timeout/T group/g host other-user/U prompt/p role/r
    type/t user/u""",
    """askpass/A background/b bell/B login/i non-interactive/n preserve-env/E preserve-groups/P
    reset-timestamp/k set-home/H shell/s stdin/S""",
)
_ENV = option_table("chdir/C unset/u", "ignore-environment/i")
_TIME = option_table("format/f output/o", "append/a portability/p verbose/v")
_WRAPPERS = {"sudo": _SUDO, "env": _ENV, "time": _TIME}
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)


def understand(settings: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Take a profiler's command out of the workload, and say what was taken and dropped.

    Settings that were given in sweeper's own terms win. A second call changes nothing.
    """
    prefix = _Prefix(settings.get("workload", ()))
    kind = _profiler_in(prefix.command)
    if not kind or not kind.pasted:
        return _with_leading_variables(settings)
    pasted = kind.pasted(prefix.command[1 + len(kind.pasted.subcommand) :])
    _check_workload(pasted, settings)
    taken: dict[str, Any] = {"profiler": _binary(prefix.command[0], pasted, settings) or kind.name}
    taken.update(pasted.settings)
    if prefix.is_root and not kind.uses_gpu:
        taken["sudo"] = "on"  # The GPU profilers get root anyway.
    taken.update(prefix.settings)

    given = {key: value for key, value in settings.items() if (key, value) != ("profiler", "auto")}
    chosen = _profiler_called(given.get("profiler", "")) or kind
    if chosen is not kind and (foreign := taken.pop("profiler_args", ())):
        pasted.drop(shlex.join(foreign), f"{chosen.name} would not understand it")
    understood = overlay(taken, {**given, "workload": pasted.workload})
    notes = [f"Read the workload as a command of {pasted.title}, and will sweep it safely."]
    notes += [_note(key, value, understood) for key, value in taken.items()]
    notes += [f"Dropped `{option}`: it belongs to {tool}." for tool, option in prefix.dropped]
    if not understood.get("metrics") and not understood.get("metrics_file"):
        notes.append("It names no metric that can be swept, so the `default` preset runs.")
    return understood, notes + pasted.notes


class _Prefix:
    """What stands before a profiler: a prompt, variables, sudo, env and time."""

    def __init__(self, words: Sequence[str]) -> None:
        self.command = tuple(words[1:] if words and words[0] == "$" else words)
        self.settings: dict[str, Any] = {}
        self.dropped: list[tuple[str, Given]] = []
        self.is_root = False
        # Options that these tables lack belong to a workload, which is left as it is.
        with suppress(InputError):
            while self.command and self._take(self.command[0]):
                pass

    def _take(self, word: str) -> bool:
        wrapper = os.path.basename(word)
        if assignment := _ASSIGNMENT.fullmatch(word):
            self.settings.setdefault("env", {})[assignment[1]] = assignment[2]
            self.command = self.command[1:]
        elif wrapper in _WRAPPERS:
            table = _WRAPPERS[wrapper]
            options, self.command = split_options(wrapper, table, self.command[1:])
            self.is_root |= wrapper == "sudo"
            for option in options:
                if option.name == "chdir":
                    self.settings["cwd"] = option.value
                elif option.name != "preserve-env":  # sweeper always does.
                    self.dropped.append((wrapper, option))
        return bool(assignment) or wrapper in _WRAPPERS


def _profiler_called(program: str) -> type[Profiler] | None:
    name = os.path.basename(program)
    able = (kind for kind in PROFILERS.values() if kind.pasted and name in kind.pasted.programs)
    return next(able, None)


def _profiler_in(command: Sequence[str]) -> type[Profiler] | None:
    """The profiler that a command runs, in a way that can be swept."""
    kind = _profiler_called(command[0]) if command else None
    subcommand = kind.pasted.subcommand if kind and kind.pasted else ()
    return kind if tuple(command[1 : 1 + len(subcommand)]) == subcommand else None


def _with_leading_variables(settings: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Move the variables of `NAME=value ./app` into `env`, since no shell runs the workload."""
    workload, variables = tuple(settings.get("workload", ())), {}
    while len(workload) > 1 and (assignment := _ASSIGNMENT.fullmatch(workload[0])):
        variables[assignment[1]] = assignment[2]
        workload = workload[1:]
    if not variables:
        return dict(settings), []
    understood = overlay({"env": variables}, {**settings, "workload": workload})
    return understood, [_note("env", variables, understood)]


def _check_workload(pasted: PastedCommand, settings: Mapping[str, Any]) -> None:
    if not pasted.workload and not settings.get("probe"):
        raise InputError(
            f"The {pasted.title} command names no program to profile.",
            "Add it at the end. To list a board's metrics, use `sweeper metrics`; to read a "
            "profiler's log, `sweeper import`.",
        )
    if inner := _profiler_in(_Prefix(pasted.workload).command):
        raise InputError(
            f"The command runs {inner.name} under {pasted.title}.", "Keep one of the two."
        )
    if pasted.workload and _ASSIGNMENT.fullmatch(pasted.workload[0]):
        raise InputError(
            f"{pasted.title} would take '{pasted.workload[0]}' for the program.",
            "Put variables before the profiler, or give them with --env.",
        )


def _binary(program: str, pasted: PastedCommand, settings: Mapping[str, Any]) -> str:
    """A path from someone else's board is kept only where it may exist."""
    if "/" not in program or settings.get("simulate"):
        return ""
    if settings.get("host"):
        return program
    path = os.path.join(os.path.expanduser(settings.get("cwd", "")), os.path.expanduser(program))
    if os.path.isfile(path):
        return path
    pasted.drop(program, "there is no such file here")
    return ""


def _note(key: str, value: Any, understood: Mapping[str, Any]) -> str:
    if isinstance(value, dict):  # Only the names, since a variable can hold a secret.
        return f"Took the variables {', '.join(value)} for the workload."
    flag = flag_name(key)
    if isinstance(value, bool):
        shown = flag if value else flag.replace("--", "--no-")
    elif key == "metrics" and len(value) > 8:
        shown = f"{flag} {','.join(value[:3])},... ({len(value)} names)"
    else:
        shown = f"{flag} {_typed(key, value)}"
    if understood.get(key) == value:
        return f"Took `{shown}`."
    return f"Dropped `{shown}`: your own setting wins."


def _typed(key: str, value: Any) -> str:
    if key == "together":
        return " --together ".join(map(",".join, value))
    if isinstance(value, tuple):
        return ",".join(value) if key == "metrics" else shlex.quote(shlex.join(value))
    return shlex.quote(str(value))
