"""Put values into a shell command so that each stays one word of text, however it was quoted.

A value that means nothing to a shell is written in as it is. Any other is assigned to a variable
first, and a shell never reads a variable's value as commands.
"""

from __future__ import annotations

import re
import shlex
from typing import Mapping

from sweeper.errors import InputError

_HARMLESS = re.compile(r"[\w@%+=:,./-]+")
_TOKEN = re.compile(r"\$?\{[\w.-]+\}|\$\(|.", re.DOTALL)
_SHELL = "(?:a|ba|da|k|z)?sh"
# After these, text is read a second time, or by rules other than a command line's.
_SECOND_READING = re.compile(
    r"(?:^|[\s;&|(/`])"
    rf"(eval|ssh|trap|(?:su|runuser|flock|{_SHELL})\s+(?:\S+\s+)*?-[A-Za-z]*c[A-Za-z]*)\s"
)
_PIPE_TO_A_SHELL = re.compile(rf"(?<!\|)\|\s*(?:sudo\s+)?(?:\S*/)?{_SHELL}(?:\s|$)")
_CLOSERS = {"$(": ")", "(": ")", "`": "`", '"': '"', "'": "'", "#": "\n"}


def filled(script: str, setting: Mapping[str, str]) -> str:
    """Replace each {name} of the setting. ${name} is the shell's own, and stays."""
    scanner = _Scanner()
    variables: dict[str, str] = {}
    pieces = []
    for token in _TOKEN.findall(script):
        name = token[1:-1]
        if token[0] != "{" or name not in setting or scanner.is_escaped:
            pieces.append(token)
        elif _HARMLESS.fullmatch(setting[name]):
            pieces.append(setting[name])
        else:
            _refuse_second_reading(script, scanner, name, setting[name])
            variable = f"sweeper_param_{list(setting).index(name) + 1}"
            variables[variable] = setting[name]
            pieces.append(_reference(variable, scanner.inside))
        scanner.read(token)
    assignments = (f"{name}={shlex.quote(value)}; " for name, value in variables.items())
    return "".join([*assignments, *pieces])


def _reference(variable: str, inside: str) -> str:
    """Write a variable so that it expands to one word, whichever quote is open."""
    expansion = "${" + variable + "}"
    if inside == '"':
        return expansion
    if inside == "'":
        return f"'\"{expansion}\"'"
    return f'"{expansion}"'


class _Scanner:
    """Follows a script's quotes and brackets."""

    def __init__(self) -> None:
        self.is_escaped = False
        self.command = ""  # What has been read of the current command.
        self.has_here_document = False
        self._open: list[str] = []

    @property
    def inside(self) -> str:
        return self._open[-1] if self._open else ""

    def read(self, token: str) -> None:
        is_quoted = self.inside in ("'", '"', "#")
        previous = self.command[-1:]
        starts_comment = token == "#" and not previous.strip()
        opens_outside_quotes = token in ("(", "'", '"') or starts_comment
        self.command += token
        if self.is_escaped:
            self.is_escaped = False
        elif token == _CLOSERS.get(self.inside):
            self._open.pop()
        elif self.inside in ("'", "#"):
            pass
        elif token == "\\":
            self.is_escaped = True
        elif token in ("$(", "`") or (opens_outside_quotes and not is_quoted):
            self._open.append(token)
        elif token == previous == "<" and not is_quoted:
            self.has_here_document = True
        elif token in ";&|\n" and not self._open:
            self.command = ""


def _refuse_second_reading(script: str, scanner: _Scanner, name: str, value: str) -> None:
    if match := _SECOND_READING.search(scanner.command):
        where = f"after `{match[1]}`"
    elif scanner.has_here_document:
        where = "after a here-document"
    elif _PIPE_TO_A_SHELL.search(script):
        where = "with a pipe into a shell"
    else:
        return
    raise InputError(
        f"{{{name}}} comes {where}, where {shlex.quote(value)} would not stay one word.",
        f"Pass it as a variable, with `env: {{VALUE: '{{{name}}}'}}` and \"$VALUE\".",
    )
