"""Look at a board without sweeping it: nothing is locked, armed or stored."""

from __future__ import annotations

import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from sweeper.boards.board import Board
from sweeper.boards.link import LinkLost
from sweeper.boards.transports import transport_for
from sweeper.cli.views.progress import Lines
from sweeper.config.options import Config
from sweeper.errors import SetupError
from sweeper.pace import Pace


@contextmanager
def visit(config: Config) -> Iterator[Board]:
    with tempfile.TemporaryDirectory(prefix="sweeper-visit-") as scratch:
        board = Board(transport_for(config, Path(scratch)), Pace(), Lines().ask_password)
        try:
            board.connect()
            yield board
        except LinkLost as lost:
            raise SetupError(f"Lost {board.transport.name}: {lost}", "Try again.") from lost
        finally:
            board.close()
