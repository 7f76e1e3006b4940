"""What may stand before a pasted profiler: a prompt, variables, and programs that run others."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import suppress
from typing import Any, NamedTuple, Sequence

from sweeper.errors import InputError
from sweeper.profilers.command_lines import OptionTable, option_table, split_options
from sweeper.profilers.pasted import LIMITS_THE_TIME

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_NICENESS = re.compile(r"-[-+]?\d+")  # As in `nice -5`.
_SHELL_COMMAND = re.compile(r"(ba|da)?sh -l?c [^;&|<>$`*?~\n]+")


class _Wrapper(NamedTuple):
    options: OptionTable = option_table("", "")
    operands: int = 0  # The words between its options and the command.
    is_kept: bool = False  # It changes how the workload runs, so it goes before the workload.
    why_dropped: str = ""  # Set if its loss is worth a note even when it has no options.


# fmt: off
_WRAPPERS = {
    "sudo": _Wrapper(option_table(
        """chdir/D chroot/R close-from/C command-timeout/T group/g host other-user/U prompt/p
        role/r type/t user/u""",
        """askpass/A background/b bell/B login/i non-interactive/n preserve-env/E
        preserve-groups/P reset-timestamp/k set-home/H shell/s stdin/S""")),
    "env": _Wrapper(option_table("chdir/C unset/u", "ignore-environment/i")),
    "time": _Wrapper(option_table("format/f output/o", "append/a portability/p verbose/v")),
    "exec": _Wrapper(),
    "command": _Wrapper(),
    "stdbuf": _Wrapper(option_table("error/e input/i output/o", "")),
    "nohup": _Wrapper(why_dropped="--detach lets a sweep outlive the terminal"),
    "setsid": _Wrapper(
        option_table("", "ctty/c fork/f wait/w"),
        why_dropped="--detach lets a sweep outlive the terminal"),
    "timeout": _Wrapper(
        option_table("kill-after/k signal/s", "foreground/f preserve-status/p verbose/v"),
        operands=1, why_dropped=LIMITS_THE_TIME),
    "taskset": _Wrapper(option_table("", "all-tasks/a cpu-list/c"), operands=1, is_kept=True),
    "nice": _Wrapper(option_table("adjustment/n", ""), is_kept=True),
    "ionice": _Wrapper(option_table("class/c classdata/n", "ignore/t"), is_kept=True),
    "chrt": _Wrapper(
        option_table(
            "sched-deadline/D sched-period/P sched-runtime/T",
            "batch/b deadline/d fifo/f idle/i other/o reset-on-fork/R rr/r verbose/v"),
        operands=1, is_kept=True),
    "numactl": _Wrapper(
        option_table(
            "cpunodebind/N interleave/i membind/m physcpubind/C preferred/p", "all/a localalloc/l"),
        is_kept=True),
    "xvfb-run": _Wrapper(
        option_table(
            "auth-file/f error-file/e server-args/s server-num/n wait/w",
            "auto-display/d auto-servernum/a"),
        is_kept=True),
}
# fmt: on


class Prefix:
    """Takes the wrappers off the front of a command."""

    def __init__(self, words: Sequence[str]) -> None:
        self.command = tuple(words[1:] if words and words[0] == "$" else words)
        self.settings: dict[str, Any] = {}
        self.kept: tuple[str, ...] = ()
        self.notes: list[str] = []
        self.is_root = False
        # Options that these tables lack belong to a workload, which is left as it is.
        with suppress(InputError, ValueError):
            while self.command and self._take(self.command[0]):
                pass

    def _take(self, word: str) -> bool:
        """Take off the variable or wrapper that begins with this word. False if it is neither."""
        name = os.path.basename(word)
        if assignment := ASSIGNMENT.fullmatch(word):
            self.settings.setdefault("env", {})[assignment[1]] = assignment[2]
            self.command = self.command[1:]
        elif name in _WRAPPERS:
            self._take_wrapper(name, _WRAPPERS[name])
        elif _is_plain_shell_command(name, self.command[1:]):
            self.command = tuple(shlex.split(self.command[2]))
        else:
            return False
        return True

    def _take_wrapper(self, name: str, wrapper: _Wrapper) -> None:
        rest = self.command[1:]
        if name == "nice" and rest and _NICENESS.fullmatch(rest[0]):
            rest = rest[1:]
        options, rest = split_options(name, wrapper.options, rest)
        rest = rest[wrapper.operands :]
        own, self.command = self.command[: len(self.command) - len(rest)], rest
        self.is_root |= name == "sudo"
        if wrapper.is_kept:
            self.kept += own
        elif wrapper.why_dropped:
            self.notes.append(f"Dropped `{' '.join(own)}`: {wrapper.why_dropped}.")
        else:
            for option in options:
                if option.name == "chdir":
                    self.settings["cwd"] = option.value
                elif option.name != "preserve-env":  # sweeper always keeps the environment.
                    self.notes.append(f"Dropped `{option}`: it belongs to {name}.")


def _is_plain_shell_command(program: str, arguments: Sequence[str]) -> bool:
    """Whether this is `sh -c LINE`, with a line that would do the same without a shell."""
    return len(arguments) == 2 and bool(_SHELL_COMMAND.fullmatch(" ".join((program, *arguments))))
