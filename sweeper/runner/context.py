"""What the parts of one running sweep share."""

from __future__ import annotations

from dataclasses import dataclass

from sweeper.boards.board import Board
from sweeper.config.options import Config
from sweeper.journal.directory import AttemptFolder
from sweeper.journal.history import History
from sweeper.journal.journal import Journal
from sweeper.runner.observer import Observer


@dataclass(frozen=True)
class Context:
    journal: Journal
    board: Board
    observer: Observer

    @property
    def history(self) -> History:
        return self.journal.history

    @property
    def config(self) -> Config:
        return self.journal.history.config

    @property
    def patience_s(self) -> float:
        """How long a killed process may take to go. One that was swapped out needs a while."""
        return min(max(self.config.watchdog_timeout, 15), 60)

    def folder(self, number: int) -> AttemptFolder:
        return self.journal.directory.attempt(number)


class NeedsReset(Exception):
    """The journal holds a wedge: the board lives, but nothing can be measured on it."""
