"""Give a command the flags of config keys, so that a key and its flag can never drift apart."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import Any, Callable, Dict, Iterable, List, Optional, get_type_hints

import typer

from sweeper.cli.views.terminal import tell
from sweeper.config.load import build_config, load_settings
from sweeper.config.options import OPTIONS, Config
from sweeper.config.parameters import with_first_setting
from sweeper.config.pasted import extract_profiler
from sweeper.config.settings import flag_name
from sweeper.text.words import format_duration

Command = Callable[..., None]

BOARD_KEYS = ("profiler", "host", "ssh_config", "sudo", "simulate")
CONFIG_FILE = typer.Option(
    None, "-c", "--config", metavar="FILE", help="A YAML file with any of these keys. Flags win."
)
WORKLOAD_ARGUMENT = typer.Argument(
    None, metavar="-- WORKLOAD", help="The command to profile, or a whole nvprof or ncu command."
)


def config_from(
    config_file: Optional[Path], workload: Optional[List[str]], flags: Dict[str, Any]
) -> Config:
    given = load_settings(config_file, {**flags, "workload": workload})
    settings, notes = extract_profiler(with_first_setting(given))
    for note in notes:
        tell(note)
    return build_config(settings)


def with_flags(keys: Iterable[str]) -> Callable[[Command], Command]:
    """Add a flag for each key to a command, which gets their values in its `flags` argument."""
    parameters = [_parameter(key) for key in keys]

    def decorate(command: Command) -> Command:
        def collect(**arguments: Any) -> None:
            flags = {each.name: arguments.pop(each.name) for each in parameters}
            command(**arguments, flags=flags)

        hints = get_type_hints(command)
        own = [
            each.replace(annotation=hints[name], kind=each.KEYWORD_ONLY)
            for name, each in inspect.signature(command).parameters.items()
            if name != "flags"
        ]
        vars(collect)["__signature__"] = inspect.Signature([*own, *parameters])
        collect.__annotations__ = {each.name: each.annotation for each in [*own, *parameters]}
        collect.__name__, collect.__doc__ = command.__name__, command.__doc__
        return collect

    return decorate


def _default_text(key: str) -> str:
    """Write a default as the user would type it, or nothing if it is empty."""
    value, metavar = getattr(Config(), key), OPTIONS[key].metavar
    if isinstance(value, bool) or not value:
        return ""
    if metavar == "SIZE":
        return f"{value // 2**20}M"
    return format_duration(value) if "DURATION" in metavar else str(value)


def _parameter(key: str) -> inspect.Parameter:
    option, name = OPTIONS[key], flag_name(key)
    kind: Any = Optional[str]
    if option.metavar.endswith("..."):
        kind = Optional[List[str]]
    elif not option.metavar:
        kind = Optional[bool]
        name = f"{name}/--no-{name[2:]}"
    help_text, default = option.help, _default_text(key)
    if default not in ("", "auto"):
        help_text += f" Default: {default}."
    flag = typer.Option(
        None,
        name,
        metavar=option.metavar.rstrip(".") or None,
        help=help_text,
        rich_help_panel=option.group,
        show_default=False,
    )
    return inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=flag, annotation=kind)
