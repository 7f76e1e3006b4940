"""The user's parameters: how they are declared, and how a setting's values get into commands."""

from __future__ import annotations

import os
import re
import shlex
from itertools import product
from typing import Any, Collection, Iterator, Mapping, Sequence

from sweeper.config import shell_scripts
from sweeper.text import values

Params = Mapping[str, Sequence[str]]

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
_PLACEHOLDER = re.compile(rf"(?<!\$)\{{({_NAME.pattern})\}}")  # ${name} is a shell's own.
_COMMA = re.compile(r"(?<!\\),")
_SHELLS = ("sh", "ash", "bash", "dash", "ksh", "zsh")
_READS_A_SCRIPT = re.compile(r"-[A-Za-z]*c[A-Za-z]*")
_TAKES_A_VALUE = re.compile(r"[-+][A-Za-z]*[oO]|--rcfile|--init-file")
_HOOKS = ("setup", "teardown")


def declarations(raw: values.Raw) -> dict[str, tuple[str, ...]]:
    """Parse a mapping of names to values, or texts of the form NAME=A,B."""
    if isinstance(raw, dict):
        pairs = list(raw.items())
    else:
        pairs = []
        for text in values.texts(raw):
            typed, _, listed = text.partition("=")
            pairs.append((typed, listed))
    params: dict[str, tuple[str, ...]] = {}
    for typed, listed in pairs:
        name = typed.strip()
        if not _NAME.fullmatch(name):
            raise ValueError("Give each as NAME=A,B. A name begins with a letter, and is one word.")
        if name in params:
            raise ValueError(f"'{name}' is given twice. List all of its values together.")
        params[name] = _values_of(name, listed)
    return params


def settings_of(params: Params, slowest: Collection[str] = ()) -> Iterator[dict[str, str]]:
    """Give every combination of values. The `slowest` parameters change least often."""
    names = sorted(params, key=lambda name: name not in slowest)
    for combination in product(*(params[name] for name in names)):
        chosen = dict(zip(names, combination))
        yield {name: chosen[name] for name in params}


def named_in(*texts: str) -> set[str]:
    """Find the names that stand in braces, whether they are declared or not."""
    return {name for text in texts for name in _PLACEHOLDER.findall(text)}


def used_by(settings: Mapping[str, Any]) -> set[str]:
    """Find the names in braces in the workload, its variables, the setup and the teardown."""
    hooks = (settings.get(key, "") for key in _HOOKS)
    return named_in(*settings.get("workload", ()), *settings.get("env", {}).values(), *hooks)


def filled(settings: Mapping[str, Any], setting: Mapping[str, str]) -> dict[str, Any]:
    """Give the config keys of one ordinary sweep, with the setting's values in place."""
    own = {key: settings[key] for key in settings if key not in ("params", "repeat")}
    if not setting:
        return own
    own["workload"] = _in_arguments(own.get("workload", ()), setting)
    own["env"] = {name: _in_text(text, setting) for name, text in own.get("env", {}).items()}
    for key in _HOOKS:
        if key in own:
            own[key] = shell_scripts.filled(own[key], setting)
    return own


def with_first_setting(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Fill in each parameter's first value, for a command such as `doctor` that needs one sweep."""
    return filled(settings, next(settings_of(settings.get("params", {}))))


def _values_of(name: str, listed: values.Raw) -> tuple[str, ...]:
    if isinstance(listed, list):
        found = values.texts(listed)
    else:
        found = tuple(
            part.strip().replace("\\,", ",") for part in _COMMA.split(values.text(listed))
        )
        if "" in found:
            raise ValueError(f"A value of '{name}' is missing. Write it as {name}=A,B.")
    if not found:
        raise ValueError(f"'{name}' has no values. List at least one.")
    if len(set(found)) < len(found):
        twice = next(value for value in found if found.count(value) > 1)
        raise ValueError(f"'{name}' has {shlex.quote(twice)} twice. Use `repeat` for repeats.")
    return found


def _in_text(text: str, setting: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: setting.get(match[1], match[0]), text)


def _in_arguments(argv: Sequence[str], setting: Mapping[str, str]) -> tuple[str, ...]:
    script_at = _script_position(argv)
    return tuple(
        shell_scripts.filled(word, setting) if at == script_at else _in_text(word, setting)
        for at, word in enumerate(argv)
    )


def _script_position(argv: Sequence[str]) -> int | None:
    """Find the argument that a shell will read as its commands, as in `taskset 1 sh -ec SCRIPT`."""
    for at, word in enumerate(argv):
        program = os.path.basename(word)
        if program == "su" and "-c" in argv[at:]:
            return argv.index("-c", at) + 1
        if program in _SHELLS:
            end = _end_of_options(argv, at + 1)
            if any(map(_READS_A_SCRIPT.fullmatch, argv[at + 1 : end])):
                return end
    return None


def _end_of_options(argv: Sequence[str], at: int) -> int:
    """Find where a shell's options end. In `bash run.sh -c FILE`, the -c is the script's."""
    while at < len(argv) and argv[at].startswith(("-", "+")):
        at += 2 if _TAKES_A_VALUE.fullmatch(argv[at]) else 1
    return at
