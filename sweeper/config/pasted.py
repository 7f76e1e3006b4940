"""Turn a pasted command line of a profiler into the sweep that does the same thing safely."""

from __future__ import annotations

import os
import re
import shlex
from typing import Any, Iterator, Mapping, Sequence

from sweeper.config.settings import flag_name, overlay
from sweeper.config.wrappers import ASSIGNMENT, Prefix
from sweeper.errors import InputError
from sweeper.profilers.base import Profiler
from sweeper.profilers.command_lines import split_options
from sweeper.profilers.pasted import NO_METRICS, PastedCommand
from sweeper.profilers.registry import PROFILERS


def extract_profiler(settings: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Take a profiler's command out of the workload, and say what was taken and dropped.

    Settings that were given in sweeper's own terms win. A second call changes nothing.
    """
    prefix = Prefix(settings.get("workload", ()))
    kind = _profiler_in(prefix.command)
    if not kind or not kind.pasted:
        _refuse_hidden_profiler(settings)
        return _with_leading_variables(settings)
    pasted = kind.pasted(prefix.command[1 + len(kind.pasted.subcommand) :])
    _check_workload(pasted, settings)
    given = dict(settings)
    if given.get("profiler") == "auto":
        del given["profiler"]
    taken = _settings_in(kind, pasted, prefix, given)
    if taken.get("profiler_args") and "profiler_args" in given:
        given["profiler_args"] = pasted.with_safeguards(given["profiler_args"])
    workload = (*prefix.kept, *pasted.workload) if pasted.workload else ()
    understood = overlay(taken, {**given, "workload": workload})

    notes = [f"Read the workload as a command of {pasted.title}, and will sweep it safely."]
    notes += [_note(key, value, understood) for key, value in taken.items()]
    if prefix.kept and workload:
        notes.append(f"Kept `{shlex.join(prefix.kept)}` before the workload.")
    elif prefix.kept:
        pasted.drop(shlex.join(prefix.kept), "the probe runs by itself")
    notes += prefix.notes
    if understood.get("metrics") == (NO_METRICS,):
        notes.append("It names no metric, so only the timing and the trace are taken.")
    elif not understood.get("metrics") and not understood.get("metrics_file"):
        notes.append("It names no metric that can be swept, so the `default` preset runs.")
    return understood, notes + pasted.notes


def _settings_in(
    kind: type[Profiler], pasted: PastedCommand, prefix: Prefix, given: Mapping[str, Any]
) -> dict[str, Any]:
    """Give the settings that the pasted command stands for."""
    taken: dict[str, Any] = {
        "profiler": _path_of_profiler(prefix.command[0], pasted, given) or kind.name
    }
    taken.update({**pasted.implied, **pasted.settings})
    if prefix.is_root and not kind.uses_gpu:
        taken["sudo"] = "on"  # The GPU profilers get root anyway.
    taken.update(prefix.settings)
    if variables := {**prefix.settings.get("env", {}), **pasted.settings.get("env", {})}:
        taken["env"] = variables
    chosen = _profiler_called(given.get("profiler", "")) or kind
    successor = chosen.name if chosen is not kind else ""  # What runs in the pasted one's place.
    own_metrics = set(given.get("metrics", ())) - {NO_METRICS} or given.get("metrics_file")
    if own_metrics and not chosen.catalog_queries and "profiler" not in given:
        pasted.drop(taken.pop("profiler"), "it cannot collect the metrics that you ask for")
        successor = "the board's own profiler"
    if successor and (foreign := taken.pop("profiler_args", ())):
        pasted.drop(shlex.join(foreign), f"{successor} would not understand it")
    return taken


def _profiler_called(program: str) -> type[Profiler] | None:
    name = os.path.basename(program)
    for kind in PROFILERS.values():
        if kind.pasted and name in kind.pasted.programs:
            return kind
    return None


def _profiler_in(command: Sequence[str]) -> type[Profiler] | None:
    """Find the profiler that a command runs, if it can be swept: `perf stat`, not `perf list`."""
    kind = _profiler_called(command[0]) if command else None
    if not kind or not kind.pasted:
        return None
    subcommand = kind.pasted.subcommand
    return kind if tuple(command[1 : 1 + len(subcommand)]) == subcommand else None


def _refuse_hidden_profiler(settings: Mapping[str, Any]) -> None:
    """Refuse a profiler behind a launcher or in a line of shell. It would run under sweeper's."""
    chosen = _profiler_called(settings.get("profiler", ""))
    if chosen and not chosen.uses_gpu:
        return
    workload = settings.get("workload", ())
    for words in _commands_in(workload):
        for place in range(len(words)):
            is_an_options_value = place and re.fullmatch(r"--[\w-]+", words[place - 1])
            if not is_an_options_value and (title := _profiling_command(words[place:])):
                raise InputError(
                    f"The workload runs {title} itself, under `{workload[0]}`, and two profilers "
                    "cannot share one program.",
                    f"Put {title} and its options first, or leave them out. For a folder or "
                    "variables, use --cwd and --env.",
                )


def _commands_in(workload: Sequence[str]) -> Iterator[Sequence[str]]:
    """Give the workload, and then a rough split of any line that it passes to `sh -c`."""
    yield workload
    for option, line in zip(workload, workload[1:]):
        if re.fullmatch(r"-[a-z]*c", option):
            yield from map(str.split, re.split(r"[;&|()\n]", line))


def _profiling_command(words: Sequence[str]) -> str:
    """Give the profiler's title if these words run one, and not if they only mention its name."""
    kind = _profiler_in(words)
    if not kind or not kind.pasted:
        return ""
    rest = words[1 + len(kind.pasted.subcommand) :]
    try:
        options, workload = split_options(kind.name, kind.pasted.table, rest)
    except InputError:
        return ""
    if not workload:
        return ""
    is_program = "/" in workload[0] or workload[0].startswith("python")
    return kind.pasted.title if options or is_program else ""


def _with_leading_variables(settings: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Move the variables of `NAME=value ./app` into `env`, since no shell runs the workload."""
    workload, variables = tuple(settings.get("workload", ())), {}
    while len(workload) > 1 and (assignment := ASSIGNMENT.fullmatch(workload[0])):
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
    if inner := _profiler_in(Prefix(pasted.workload).command):
        raise InputError(
            f"The command runs {inner.name} under {pasted.title}.", "Keep one of the two."
        )
    if pasted.workload and pasted.workload[0].startswith("@"):
        raise InputError(
            f"sweeper cannot tell which options {pasted.workload[0]} holds.",
            "Write them out in the command.",
        )
    if pasted.workload and ASSIGNMENT.fullmatch(pasted.workload[0]):
        raise InputError(
            f"{pasted.title} would take '{pasted.workload[0]}' for the program.",
            "Put variables before the profiler, or give them with --env.",
        )


def _path_of_profiler(program: str, pasted: PastedCommand, settings: Mapping[str, Any]) -> str:
    """Give the pasted profiler's path if it may exist on the board, and otherwise nothing."""
    if "/" not in program or settings.get("simulate"):
        return ""
    if settings.get("host"):
        return program
    cwd = os.path.expanduser(settings.get("cwd", ""))
    path = os.path.join(cwd, os.path.expanduser(program))
    if os.path.isfile(path):
        return path
    pasted.drop(program, "there is no such file here")
    return ""


def _note(key: str, value: Any, understood: Mapping[str, Any]) -> str:
    """Say what became of one setting of the pasted command."""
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
    if key == "profiler_args":
        return f"Took your own `{flag} {_typed(key, understood[key])}` in place of `{shown}`."
    return f"Dropped `{shown}`: your own setting wins."


def _typed(key: str, value: Any) -> str:
    """Write a value as it would be typed after its flag."""
    if key == "together":
        return " --together ".join(map(",".join, value))
    if isinstance(value, tuple):
        return ",".join(value) if key == "metrics" else shlex.quote(shlex.join(value))
    return f"{value:g}" if isinstance(value, float) else shlex.quote(str(value))
