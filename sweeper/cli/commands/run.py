"""`sweeper run`, `demo` and `resume`."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any, Dict, List, Optional

import typer

from sweeper.boards.simulated.scenario import BOARDS, load_scenario, no_such_board
from sweeper.campaign.config import CampaignConfig, read_config
from sweeper.campaign.directory import campaign_to_resume, read_description
from sweeper.campaign.dry_run import previews
from sweeper.campaign.run import resume_campaign, run_campaign
from sweeper.cli.flags import CONFIG_FILE, WORKLOAD_ARGUMENT, with_flags
from sweeper.cli.sweeps import follow_campaign, follow_resumed, follow_sweep
from sweeper.cli.views.dry_run import show_dry_run, show_order, show_preview
from sweeper.cli.views.progress import Lines
from sweeper.cli.views.terminal import tell
from sweeper.config.load import build_config, parse_flags
from sweeper.config.options import OPTIONS, RESUME_KEYS
from sweeper.config.yaml_file import Entry
from sweeper.results.discovery import latest_sweep
from sweeper.runner.dry_run import dry_run


@with_flags(key for key in OPTIONS if key != "workload")
def run(
    flags: Dict[str, Any],
    workload: Optional[List[str]] = WORKLOAD_ARGUMENT,
    config_file: Optional[Path] = CONFIG_FILE,
) -> None:
    """Collect a workload's metrics, and find out which of them fail, hang or freeze the board.

    On the board: `sweeper run --resume-at-boot --detach -- ./app input.bin`

    From a host: `sweeper run --host jetson --metrics memory -- python3 infer.py`

    As an experiment: `sweeper run --param batch=1,4,16 --repeat 5 -- ./app --batch {batch}`

    On many boards, from a config that lists them: `sweeper run -c lab.yaml`
    """
    root = Entry.load(config_file) if config_file else None
    config, notes = read_config(root, {**flags, "workload": workload})
    for note in notes:
        tell(note)
    if isinstance(config, CampaignConfig):
        _run_campaign(config)
    elif config.dry_run:
        show_dry_run(dry_run(config, Lines()))
    else:
        follow_sweep(config)


def _run_campaign(config: CampaignConfig) -> None:
    if config.dry_run:
        for preview in previews(config.campaign, Lines()):
            show_preview(preview)
        show_order(config.campaign)
    else:
        follow_campaign(partial(run_campaign, config), config.campaign, config.detach)


@with_flags(["out", "salvage"])
def demo(
    flags: Dict[str, Any],
    board: str = typer.Option(
        "tx2", "--board", metavar="BOARD", help=f"One of {', '.join(BOARDS)}."
    ),
) -> None:
    """Sweep a simulated Jetson, by default a TX2 on which six metrics freeze. It needs no GPU.

    Example: `sweeper demo --board orin-nano --out logs/demo`
    """
    settings, story = _demo_of(board.strip().lower())
    tell(story, "bold")
    follow_sweep(build_config({**settings, "max_resets": 50, **parse_flags(flags)}))


def _demo_of(board: str) -> tuple[dict[str, Any], str]:
    """Give the settings of a board's demo, and what must be said about it."""
    if board not in BOARDS:
        raise no_such_board(board)
    if board == "tx2":
        story = "This TX2 is simulated, and so are its values. The sweep that drives it is real."
        return {"simulate": "tx2", "metrics": ("metrics", "memory"), "strategy": "isolate"}, story
    story = (
        f"This {board} is simulated, and so are its values. The sweep is real.\n"
        "The freeze that you will see is made up: none is reported for this board."
    )
    settings: dict[str, Any] = {"metrics": ("memory", "ipc", "flop_count_sp_fma")}
    if load_scenario(board).has_ncu:  # ncu's default preset has the counter that freezes.
        settings = {"metrics": ("default", "memory", "ipc"), "launch_count": 100}
    return {**settings, "simulate": f"demo-{board}"}, story


@with_flags(RESUME_KEYS)
def resume(
    flags: Dict[str, Any],
    directory: Optional[Path] = typer.Argument(
        None, metavar="[DIR]", help="A sweep or a campaign. Default: the latest under logs/."
    ),
) -> None:
    """Go on with a sweep after a freeze, a stop or a kill. No finished attempt is repeated.

    The flags below replace the sweep's own, and all but `--detach` stay in force for later resumes.

    Example: `sweeper resume logs/overnight --budget 2h`
    """
    path = directory or latest_sweep()
    settings = parse_flags(flags)
    if campaign_path := campaign_to_resume(path):
        detach = settings.pop("detach", False)
        campaign = read_description(campaign_path).with_settings(settings)
        follow_campaign(partial(resume_campaign, campaign_path, settings), campaign, detach)
    else:
        follow_resumed(path, settings)
