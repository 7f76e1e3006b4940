"""The `sweeper` command: its list of subcommands, and its exit codes."""

from __future__ import annotations

import errno
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn, Optional

import typer

from sweeper.cli import help_pages
from sweeper.cli.views.terminal import tell, tolerate_any_text
from sweeper.errors import (
    DiskFault,
    InputError,
    SetupError,
    StoppedEarly,
    SweeperError,
    is_disk_fault,
)
from sweeper.pace import Interrupted
from sweeper.version import __version__

_EXIT_CODES = {InputError: 2, SetupError: 3, StoppedEarly: 4}
_BAD_PATH_ERRORS = (
    *(errno.ENOENT, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENOTEMPTY, errno.EACCES),
    *(errno.EPERM, errno.ENAMETOOLONG, errno.ELOOP, errno.EINVAL, errno.ENXIO, errno.EBUSY),
)

# For the function of each command, its module in commands/ and its heading in --help.
_COMMANDS = {
    "demo": ("run", "Sweep"),
    "doctor": ("doctor", "Sweep"),
    "init": ("init", "Sweep"),
    "metrics": ("metrics", "Sweep"),
    "run": ("run", "Sweep"),
    "resume": ("run", "Sweep"),
    "status": ("status", "Sweep"),
    "show": ("show", "Results"),
    "report": ("report", "Results"),
    "import_": ("import_logs", "Results"),
    "merge": ("merge", "Results"),
    "compare": ("compare", "Results"),
    "matrix": ("matrix", "Results"),
    "diff": ("diff", "Results"),
    "export": ("export", "Results"),
    "repro": ("repro", "Reproduce"),
    "replay": ("replay", "Reproduce"),
}


def _print_version(asked: Optional[bool]) -> None:
    if asked:
        print(f"sweeper {__version__}")
        raise typer.Exit


def sweeper(
    version: Optional[bool] = typer.Option(
        None, "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
    ),
) -> None:
    """Sweep profiler metrics on NVIDIA Jetson boards, and survive the ones that freeze them.

    Without a board, start with `sweeper demo`. On one, try `sweeper doctor`, and then
    `sweeper run -- ./app`.
    """


def _app(first_argument: str) -> typer.Typer:
    """Build the app with only the command that was typed, which is quicker to load than all."""
    app = typer.Typer(
        cls=help_pages.Group,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(sweeper)
    typed = [function for function in _COMMANDS if function.rstrip("_") == first_argument]
    for function in typed or _COMMANDS:
        module, heading = _COMMANDS[function]
        command = getattr(import_module(f"sweeper.cli.commands.{module}"), function)
        app.command(function.rstrip("_"), cls=help_pages.Command, rich_help_panel=heading)(command)
    return app


def main() -> None:
    tolerate_any_text()
    try:
        app = _app(sys.argv[1] if len(sys.argv) > 1 else "")
        app(prog_name="sweeper")
    except SweeperError as error:
        cause = error.__cause__
        if isinstance(error, InputError) and isinstance(cause, OSError) and is_disk_fault(cause):
            _fail(DiskFault(cause))
        _fail(error)
    except Interrupted as interruption:
        sys.exit(128 + interruption.signal_number)
    except OSError as error:
        if error.errno in _BAD_PATH_ERRORS:
            _fail(InputError(f"{error.filename or 'System error'}: {error.strerror or error}."))
        _fail(DiskFault(error))
    except MemoryError:
        _fail(StoppedEarly("There is not enough memory.", "Free some, or use a larger machine."))


def _fail(error: SweeperError) -> NoReturn:
    with suppress(OSError):  # The message may go to the very disk that is full.
        word = "stopped" if isinstance(error, StoppedEarly) else "error"
        tell(f"{word}: {error.cause}", "bold red")
        if error.fix:
            tell(error.fix)
    _drop_unwritable_output()
    sys.exit(next(code for kind, code in _EXIT_CODES.items() if isinstance(error, kind)))


def _drop_unwritable_output() -> None:
    """Discard output that cannot be flushed, for which Python would exit with 120 instead."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
