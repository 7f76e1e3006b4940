"""The `sweeper` command: its list of subcommands, and its exit codes."""

from __future__ import annotations

import errno
import sys
from typing import Optional

import typer

from sweeper.cli.commands.diff import diff
from sweeper.cli.commands.doctor import doctor
from sweeper.cli.commands.export import export
from sweeper.cli.commands.import_logs import import_
from sweeper.cli.commands.init import init
from sweeper.cli.commands.matrix import matrix
from sweeper.cli.commands.merge import merge
from sweeper.cli.commands.metrics import metrics
from sweeper.cli.commands.replay import replay
from sweeper.cli.commands.report import report
from sweeper.cli.commands.repro import repro
from sweeper.cli.commands.run import demo, resume, run
from sweeper.cli.commands.status import status
from sweeper.cli.views.terminal import tell, tolerate_any_text
from sweeper.errors import InputError, SetupError, StoppedEarly, SweeperError
from sweeper.pace import Interrupted
from sweeper.version import __version__

EXIT_CODES = {InputError: 2, SetupError: 3, StoppedEarly: 4}

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)

SWEEP, RESULTS, REPRODUCE = "Sweep", "Results", "Reproduce"


def _print_version(asked: Optional[bool]) -> None:
    if asked:
        print(f"sweeper {__version__}")
        raise typer.Exit


@app.callback()
def sweeper(
    version: Optional[bool] = typer.Option(
        None, "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
    ),
) -> None:
    """Sweep profiler metrics on NVIDIA Jetson boards, and survive the ones that freeze them.

    Without a board, start with `sweeper demo`. On one, try `sweeper doctor`, and then
    `sweeper run -- ./app`.
    """


for command in (demo, doctor, init, metrics, run, resume, status):
    app.command(rich_help_panel=SWEEP)(command)
app.command(rich_help_panel=RESULTS)(report)
app.command("import", rich_help_panel=RESULTS)(import_)
app.command(rich_help_panel=RESULTS)(merge)
app.command(rich_help_panel=RESULTS)(matrix)
app.command(rich_help_panel=RESULTS)(diff)
app.command(rich_help_panel=RESULTS)(export)
app.command(rich_help_panel=REPRODUCE)(repro)
app.command(rich_help_panel=REPRODUCE)(replay)


def main() -> None:
    tolerate_any_text()
    try:
        app(prog_name="sweeper")
    except SweeperError as error:
        _fail(error)
    except Interrupted as interruption:
        sys.exit(128 + interruption.signal_number)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            _fail(StoppedEarly("The disk is full.", "Free some space, and try again."))
        _fail(InputError(f"{error.filename or 'System error'}: {error.strerror or error}."))


def _fail(error: SweeperError) -> None:
    tell(f"{'stopped' if isinstance(error, StoppedEarly) else 'error'}: {error.cause}", "bold red")
    if error.fix:
        tell(error.fix)
    sys.exit(next(code for kind, code in EXIT_CODES.items() if isinstance(error, kind)))
