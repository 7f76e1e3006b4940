"""Choose the kind of board that a config asks for."""

from __future__ import annotations

from pathlib import Path

from sweeper.boards.board import AskPassword, Board
from sweeper.boards.real import LocalBoard, SshBoard
from sweeper.boards.simulated.board import SimulatedBoard
from sweeper.boards.simulated.files import DEMO_BENCHMARK, DEMO_WORKLOAD
from sweeper.boards.simulated.scenario import load_scenario
from sweeper.config.options import Config
from sweeper.pace import Pace


def board_for(config: Config, simulated_root: Path, pace: Pace, ask_password: AskPassword) -> Board:
    """Make the board that a config names, without connecting to it."""
    if config.simulate:
        workload = DEMO_BENCHMARK if config.wants_figures else DEMO_WORKLOAD
        scenario = load_scenario(config.simulate, config.probe)
        return SimulatedBoard(scenario, simulated_root, pace, workload)
    if config.host:
        return SshBoard(config.host, config.ssh_config, pace, ask_password)
    return LocalBoard(pace, ask_password)
