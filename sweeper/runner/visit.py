"""Look at a board without sweeping it: no watchdog is armed, and nothing is kept."""

from __future__ import annotations

import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Iterator

from sweeper.boards.link import LinkLost
from sweeper.config.options import Config
from sweeper.errors import SetupError
from sweeper.journal.journal import ScratchJournal
from sweeper.pace import Pace
from sweeper.runner.context import Context
from sweeper.runner.observer import Observer


@contextmanager
def visit(config: Config, observer: Observer) -> Iterator[Context]:
    with tempfile.TemporaryDirectory(prefix="sweeper-visit-") as scratch, ExitStack() as stack:
        journal = stack.enter_context(ScratchJournal.create(Path(scratch), config))
        context = Context.of(journal, observer, Pace())
        stack.callback(context.board.close)
        try:
            context.board.connect()
            yield context
        except LinkLost as lost:
            raise SetupError(f"Lost {context.board.name}: {lost}", "Try again.") from lost
