"""The boards that are real: this machine, and one that is reached over SSH."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Sequence

from sweeper.agent.system import System
from sweeper.boards.board import AskPassword, Board
from sweeper.errors import InputError
from sweeper.pace import Pace


def this_machine_is_stopping() -> bool:
    """Whether this machine is shutting down. It asks no agent, as there may be none by then."""
    return System().is_stopping()


class LocalBoard(Board):
    name = "this machine"
    is_this_machine = True

    def command_for(self, argv: Sequence[str]) -> list[str]:
        return list(argv)


class SshBoard(Board):
    python = "python3"
    is_remote = True

    def __init__(self, host: str, config_file: str, pace: Pace, ask_password: AskPassword) -> None:
        if config_file and not Path(config_file).exists():
            raise InputError(f"There is no SSH config at {config_file}.", "Check the path.")
        super().__init__(pace, ask_password)
        self.name = host
        self._config_file = config_file

    def command_for(self, argv: Sequence[str]) -> list[str]:
        options = {
            "BatchMode": "yes",  # Nobody is there at night. It also refuses an unknown host key.
            "ConnectTimeout": 10,
            "ServerAliveInterval": 3,
            "ServerAliveCountMax": 3,
            # A shared connection ignores the two above, and hangs on through a freeze.
            "ControlPath": "none",
            "ClearAllForwardings": "yes",
        }
        config = ["-F", self._config_file] if self._config_file else []
        flags = [f"-o{name}={value}" for name, value in options.items()]
        return ["ssh", *config, *flags, "-T", "--", self.name, shlex.join(["exec", *argv])]
