"""A profiler's command line, pasted from a forum, as the sweep that does the same thing safely."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import suppress
from typing import Any, Mapping, Sequence

from sweeper.config.settings import flag_name, overlay
from sweeper.errors import InputError
from sweeper.profilers.command_lines import Given, option_table, split_options
from sweeper.profilers.ncu.pasted import NcuTranslation
from sweeper.profilers.nvprof.pasted import NvprofTranslation
from sweeper.profilers.pasted import Translation
from sweeper.profilers.perf.pasted import PerfTranslation

_PROGRAMS: dict[str, type[Translation]] = {
    "nvprof": NvprofTranslation,
    "ncu": NcuTranslation,
    "nv-nsight-cu-cli": NcuTranslation,
    "perf": PerfTranslation,
}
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
    kind = _translation_for(prefix.command)
    if not kind:
        return _with_leading_variables(settings)
    translation = kind(prefix.command[len(kind.title.split()) :])
    _check_workload(translation, settings)
    taken = {"profiler": _profiler(prefix.command[0], translation, settings)}
    taken.update(translation.settings)
    if prefix.is_root and kind is PerfTranslation:
        taken["sudo"] = "on"  # The GPU profilers get root anyway.
    taken.update(prefix.settings)

    given = {key: value for key, value in settings.items() if (key, value) != ("profiler", "auto")}
    chosen = _PROGRAMS.get(os.path.basename(given.get("profiler", "")), kind)
    if chosen is not kind and (foreign := taken.pop("profiler_args", ())):
        translation.drop(shlex.join(foreign), f"{chosen.title} would not understand it")
    understood = overlay(taken, {**given, "workload": translation.workload})
    notes = [f"Read the workload as a command of {kind.title}, and will sweep it safely."]
    notes += [_note(key, value, understood) for key, value in taken.items()]
    notes += [f"Dropped `{option}`: it belongs to {tool}." for tool, option in prefix.dropped]
    if not understood.get("metrics") and not understood.get("metrics_file"):
        notes.append("It names no metric that can be swept, so the `default` preset runs.")
    return understood, notes + translation.notes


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


def _translation_for(command: Sequence[str]) -> type[Translation] | None:
    kind = _PROGRAMS.get(os.path.basename(command[0])) if command else None
    return None if kind is PerfTranslation and tuple(command[1:2]) != ("stat",) else kind


def _with_leading_variables(settings: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """No shell runs the workload, so `NAME=value ./app` would look for a program `NAME=value`."""
    workload, variables = tuple(settings.get("workload", ())), {}
    while len(workload) > 1 and (assignment := _ASSIGNMENT.fullmatch(workload[0])):
        variables[assignment[1]] = assignment[2]
        workload = workload[1:]
    if not variables:
        return dict(settings), []
    understood = overlay({"env": variables}, {**settings, "workload": workload})
    return understood, [_note("env", variables, understood)]


def _check_workload(translation: Translation, settings: Mapping[str, Any]) -> None:
    if not translation.workload and not settings.get("probe"):
        raise InputError(
            f"The {translation.title} command names no program to profile.",
            "Add it at the end. To list a board's metrics, use `sweeper metrics`; to read a "
            "profiler's log, `sweeper import`.",
        )
    if inner := _translation_for(_Prefix(translation.workload).command):
        raise InputError(
            f"The command runs {inner.title} under {translation.title}.", "Keep one of the two."
        )
    if translation.workload and _ASSIGNMENT.fullmatch(translation.workload[0]):
        raise InputError(
            f"{translation.title} would take '{translation.workload[0]}' for the program.",
            "Put variables before the profiler, or give them with --env.",
        )


def _profiler(program: str, translation: Translation, settings: Mapping[str, Any]) -> Any:
    """A path from someone else's board is kept only where it may exist."""
    if "/" not in program or settings.get("simulate"):
        return translation.profiler
    if settings.get("host"):
        return program
    path = os.path.join(os.path.expanduser(settings.get("cwd", "")), os.path.expanduser(program))
    if os.path.isfile(path):
        return path
    translation.drop(program, "there is no such file here")
    return translation.profiler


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
