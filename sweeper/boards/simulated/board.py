"""A real agent and real processes, among the system files of a board that is not real."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Sequence

from sweeper.boards.board import UNREACHABLE, Board
from sweeper.boards.simulated import files
from sweeper.boards.simulated.scenario import Scenario
from sweeper.model.identity import SIMULATED_PREFIX, Identity
from sweeper.model.protection import Protection
from sweeper.pace import Pace


class SimulatedBoard(Board):
    name = "the simulated board"
    own_protection = Protection("a simulated watchdog", can_reset=True)

    def __init__(
        self, scenario: Scenario, root: Path, pace: Pace, workload: str = files.DEMO_WORKLOAD
    ) -> None:
        super().__init__(pace, lambda prompt: None)
        files.build(root, scenario)
        self.root = str(root.absolute())
        self.demo_workload = f"{self.root}/{workload}"

    def command_for(self, argv: Sequence[str]) -> list[str]:
        """Wrap the command so that a dead board is unreachable, and a freeze can kill the agent."""
        script = f'[ -e "$0/dead" ] && exit {UNREACHABLE}; echo $$ >"$0/board.pid"; exec "$@"'
        return ["/bin/sh", "-c", script, f"{self.root}/run", *argv]

    @property
    def cache(self) -> str:
        return self.root

    def become_root(self, why: str) -> None:
        """Do nothing: nothing on this board needs root."""

    def profile_as_root(self, why: str) -> None:
        """Do nothing: the stand-in runs as the user."""

    def installed(self, name: str, locations: Sequence[str]) -> list[str]:
        """Look only under the board's root, so that a real profiler on the PATH never runs."""
        return self.programs([self.root + location for location in locations])

    def reset(self, reason: str) -> None:
        files.reset(Path(self.root))

    def _identify(self) -> Identity:
        identity = super()._identify()
        return replace(identity, board=SIMULATED_PREFIX + identity.board)
