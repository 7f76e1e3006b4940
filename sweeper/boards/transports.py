"""The three ways to start a process on a board."""

from __future__ import annotations

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence, Union

from sweeper.config.options import Config
from sweeper.errors import InputError

UNREACHABLE = 255  # ssh's own exit status.


class Local:
    name = "this machine"
    python = sys.executable
    root = ""
    is_this_machine = True
    is_remote = False

    def command(self, argv: Sequence[str]) -> list[str]:
        return list(argv)


@dataclass
class Ssh:
    name: str
    config_file: str = ""
    python = "python3"
    root = ""
    is_this_machine = False
    is_remote = True

    def command(self, argv: Sequence[str]) -> list[str]:
        options = {
            "BatchMode": "yes",  # Nobody is there at night. It also refuses an unknown host key.
            "ConnectTimeout": 10,
            "ServerAliveInterval": 3,
            "ServerAliveCountMax": 3,
            # A shared connection ignores the two above, and hangs on through a freeze.
            "ControlPath": "none",
            "ClearAllForwardings": "yes",
        }
        config = ["-F", self.config_file] if self.config_file else []
        flags = [f"-o{name}={value}" for name, value in options.items()]
        return ["ssh", *config, *flags, "-T", "--", self.name, shlex.join(["exec", *argv])]


@dataclass
class Simulated:
    """A real agent and real processes, among the system files of a board that is not real."""

    root: str
    name = "the simulated board"
    python = sys.executable
    is_this_machine = False
    is_remote = False

    def command(self, argv: Sequence[str]) -> list[str]:
        script = f'[ -e "$0/dead" ] && exit {UNREACHABLE}; echo $$ >"$0/board.pid"; exec "$@"'
        return ["/bin/sh", "-c", script, f"{self.root}/run", *argv]

    def reset(self) -> None:
        from sweeper.boards.simulated.files import reset

        reset(Path(self.root))


Transport = Union[Local, Ssh, Simulated]


def transport_for(config: Config, simulated_root: Path) -> Transport:
    if config.simulate:
        from sweeper.boards.simulated.files import build
        from sweeper.boards.simulated.scenario import load_scenario

        root = simulated_root.absolute()
        build(root, load_scenario(config.simulate))
        return Simulated(str(root))
    if config.ssh_config and not Path(config.ssh_config).exists():
        raise InputError(f"There is no SSH config at {config.ssh_config}.", "Check the path.")
    return Ssh(config.host, config.ssh_config) if config.host else Local()
