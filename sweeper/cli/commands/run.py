"""`sweeper run`, `demo` and `resume`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any, Dict, List, Optional

import typer

from sweeper.cli.flags import with_flags
from sweeper.cli.views.terminal import tell, warn
from sweeper.config.load import build_config, load_settings, parse_flags
from sweeper.config.options import OPTIONS, SAFETY, Config
from sweeper.config.pasted import understand
from sweeper.config.settings import overlay
from sweeper.errors import InputError
from sweeper.journal.records import Resumed

# What may change between one run of a sweep and the next without changing what it measures.
RESUME_KEYS = (
    *("timeout", "budget", "min_free_memory", "min_free_disk", "control_metric"),
    *(key for key, option in OPTIONS.items() if option.group == SAFETY),
    *("host", "ssh_config", "sudo", "on_finish"),
)
CONFIG_FILE = typer.Option(
    None, "-c", "--config", metavar="FILE", help="A YAML file with any of these keys. Flags win."
)
WORKLOAD = typer.Argument(
    None, metavar="-- WORKLOAD", help="The command to profile, or a whole nvprof or ncu command."
)


def config_from(
    config_file: Optional[Path], workload: Optional[List[str]], flags: Dict[str, Any]
) -> Config:
    settings, notes = understand(load_settings(config_file, {**flags, "workload": workload}))
    for note in notes:
        tell(note)
    return build_config(settings)


@with_flags(key for key in OPTIONS if key != "workload")
def run(
    flags: Dict[str, Any],
    workload: Optional[List[str]] = WORKLOAD,
    config_file: Optional[Path] = CONFIG_FILE,
) -> None:
    """Collect a workload's metrics, and find out which of them fail, hang or freeze the board.

    On the board: `sweeper run --resume-at-boot -- ./app input.bin`

    From a host: `sweeper run --host jetson --metrics memory -- python3 infer.py`

    On many boards, from a config that lists them: `sweeper run -c lab.yaml`
    """
    from sweeper.campaign.config import is_lab
    from sweeper.cli.sweeping import start
    from sweeper.cli.views.dry_run import dry_run

    if config_file and is_lab(config_file):
        from sweeper.cli import lab

        lab.start(config_file, {**flags, "workload": workload})
        return
    config = config_from(config_file, workload, flags)
    if not (config.workload or config.probe or config.simulate):
        raise InputError(
            "There is no workload to profile.",
            "Give its command after `--`, as in `sweeper run -- ./app`, or use --probe.",
        )
    (dry_run if config.dry_run else start)(config)


@with_flags(["out"])
def demo(flags: Dict[str, Any]) -> None:
    """Sweep a simulated Jetson TX2, on which six metrics freeze the board. It needs no GPU.

    Example: `sweeper demo --out logs/demo`
    """
    from sweeper.cli.sweeping import start

    tell("This TX2 is simulated, and so are its values. The sweep that drives it is real.", "bold")
    settings = {"simulate": "tx2", "metrics": ("metrics", "memory"), "strategy": "isolate"}
    start(build_config({**settings, **parse_flags(flags)}))


@with_flags(RESUME_KEYS)
def resume(
    flags: Dict[str, Any],
    directory: Optional[Path] = typer.Argument(
        None, metavar="[DIR]", help="A sweep directory. Default: the latest under logs/."
    ),
) -> None:
    """Go on with a sweep after a freeze, a stop or a kill. No finished attempt is repeated.

    Example: `sweeper resume logs/overnight --budget 2h`
    """
    from sweeper.campaign.directory import lab_to_resume
    from sweeper.cli.sweeping import carry_on
    from sweeper.journal.journal import Journal
    from sweeper.results.discovery import latest_sweep

    directory = directory or latest_sweep()
    if whole := lab_to_resume(directory):
        from sweeper.cli import lab

        lab.resume(whole, parse_flags(flags))
        return
    with Journal(directory) as journal:
        history = journal.history
        if history.imported:
            raise InputError(
                f"{journal.directory} was imported from logs, so there is nothing to resume.",
                "`sweeper report` rebuilds its tables.",
            )
        if history.damaged_lines:
            warn(f"Journal line {history.damaged_lines[0]} is damaged; what it held runs again.")
        config = build_config(overlay(asdict(history.config), parse_flags(flags)))
        journal.append(Resumed(config))
        carry_on(journal)
