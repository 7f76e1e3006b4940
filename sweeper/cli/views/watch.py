"""`sweeper status --watch`: show how a sweep stands, again and again, until it ends."""

from __future__ import annotations

import io
import math
from contextlib import contextmanager, redirect_stdout
from typing import Callable, Iterator, NamedTuple

from rich.text import Text

from sweeper.cli.views.terminal import stdout
from sweeper.pace import Pace

_LOOK_EVERY_S = 1.0
_REPEAT_EVERY_S = 60.0  # In a log, so that a long attempt still shows its age.
_IDLE_TIMES_BUSY = 10  # Reading a huge journal must not slow the workload on the same board.


class Look(NamedTuple):
    """How things stand at one moment."""

    news: object  # Differs between two looks if more has changed than the time.
    show_all: Callable[[], None]
    show_line: Callable[[], None]


class _Page(io.StringIO):
    """Takes what is meant for a terminal, colours and all, so that it can be drawn at once."""

    def isatty(self) -> bool:
        return True


def watch(
    look: Callable[[], Look], is_running: Callable[[], bool], redraws: bool, pace: Pace
) -> None:
    """Show the sweep again and again while it runs. The caller shows how it ended."""
    if not is_running():
        return
    with _screen() if redraws else _log(pace) as show:
        while is_running():
            began = pace.now()
            now = look()
            busy_s = pace.now() - began
            if is_running():
                show(now)
                pace.sleep(max(_LOOK_EVERY_S, _IDLE_TIMES_BUSY * busy_s))


@contextmanager
def _screen() -> Iterator[Callable[[Look], None]]:
    console = stdout()
    with console.screen() as screen:

        def redraw(look: Look) -> None:
            with redirect_stdout(_Page()) as page:
                look.show_all()
            screen.update(Text.from_ansi(page.getvalue()))

        yield redraw


@contextmanager
def _log(pace: Pace) -> Iterator[Callable[[Look], None]]:
    news: object = None
    shown_at = -math.inf

    def append(look: Look) -> None:
        nonlocal news, shown_at
        if look.news != news or pace.now() - shown_at >= _REPEAT_EVERY_S:
            news, shown_at = look.news, pace.now()
            look.show_line()

    yield append
