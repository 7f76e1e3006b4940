"""Which board this is, and which release it runs."""

from __future__ import annotations

from dataclasses import dataclass

from sweeper.data.boards import jetpack_of

SIMULATED_PREFIX = "simulated-"


@dataclass(frozen=True)
class Identity:
    board: str  # The kind of board: "tx2", "simulated-tx2", or the architecture of another machine.
    l4t: str = ""
    soc: str = ""
    module: str = ""
    cuda: str = ""
    kernel: str = ""
    serial: str = ""  # A hash that tells two boards of one kind apart.
    # Kept so that shared files can be cleared of them.
    hostname: str = ""
    user: str = ""
    home: str = ""

    @property
    def jetpack(self) -> str:
        return jetpack_of(self.l4t)

    @property
    def l4t_major(self) -> int:
        return int(self.l4t.partition(".")[0] or 0)

    @property
    def simulated(self) -> bool:
        return self.board.startswith(SIMULATED_PREFIX)

    @property
    def is_jetson(self) -> bool:
        return bool(self.soc or self.l4t)

    def __str__(self) -> str:
        release = f", L4T {self.l4t}" if self.l4t else ""
        return self.board + release + (f" (JetPack {self.jetpack})" if self.jetpack else "")
