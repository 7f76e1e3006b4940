"""Wait for a board that a lab has given up, in case it comes back."""

from __future__ import annotations

import threading
from contextlib import closing, contextmanager, suppress
from typing import Iterator

from sweeper.boards.choice import board_for
from sweeper.campaign.directory import CampaignSweep
from sweeper.config.options import Config
from sweeper.errors import SetupError
from sweeper.pace import Pace

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 1.0, 30.0
_LOOK_EVERY_S = 0.2


class ActiveBoards:
    """How many of a lab's boards are still at work."""

    def __init__(self, boards: int) -> None:
        self.count = boards
        self._lock = threading.Lock()

    def add_one(self) -> None:
        with self._lock:
            self.count += 1

    def remove_one(self) -> None:
        with self._lock:
            self.count -= 1

    @contextmanager
    def without_one(self) -> Iterator[None]:
        self.remove_one()
        try:
            yield
        finally:
            self.add_one()


def patience_with_a_lost_board(config: Config) -> float:
    """Give the seconds to wait for a lost board.

    A user who sets `power_after` and not `patience` has chosen the whole wait, so none is added.
    """
    if config.power_after is not None and config.patience == Config().patience:
        return 0.0
    return config.patience


def wait_for_return(
    part: CampaignSweep, config: Config, active: ActiveBoards, pace: Pace, patience_s: float
) -> bool:
    """Wait for the board for `patience_s`, and beyond that while any other is at work."""
    give_up_at, pause_s = pace.now() + patience_s, _FIRST_PAUSE_S
    ask_at = pace.now() + pause_s
    with active.without_one():
        while active.count or pace.now() < give_up_at:
            pace.sleep(_LOOK_EVERY_S)
            if pace.now() < ask_at:
                continue
            if _is_back(part, config, pace):
                return True
            pause_s = min(1.5 * pause_s, _LONGEST_PAUSE_S)
            ask_at = pace.now() + pause_s
    return False


def _is_back(part: CampaignSweep, config: Config, pace: Pace) -> bool:
    """Tell whether the board answers. A wedged one always does, so it needs a new boot too."""
    wedge, root = part.history.recovery.wedge, part.simulated_board
    with closing(board_for(config, root, pace, lambda _: None)) as board, suppress(SetupError):
        board.connect()
        return not wedge or wedge.boot_id != board.boot_id
    return False
