"""One board's part in a run of the lab: its workloads in turn, then what other boards left."""

from __future__ import annotations

import math
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Callable, Iterator, Sequence

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from sweeper.boards.board import Board, NoRoot, Unreachable
from sweeper.boards.transports import transport_for
from sweeper.campaign import places
from sweeper.campaign.directory import RESERVATION, Part, read_document, write_document
from sweeper.campaign.shared_lists import Sharing, suspects
from sweeper.config.options import Config
from sweeper.errors import StoppedEarly, SweeperError
from sweeper.journal.records import Resumed, State, Stop
from sweeper.pace import Interrupted, OutOfTime, Pace
from sweeper.results.sweep import Sweep
from sweeper.runner.loop import is_done, planner
from sweeper.runner.observer import Observer
from sweeper.runner.runner import Session
from sweeper.text.words import counted

_PLACE = "place.json"
_POWER_ON_S = 240.0


class BoardObserver(Observer):
    """Follows one board through all of its sweeps."""

    def begins(self, part: Part) -> None:
        """What comes next is about this sweep."""

    def ends(self, part: Part) -> None:
        """Its turn is over, and `part.ending` says why."""

    def needs_a_person(self, plea: str) -> None:
        raise StoppedEarly("The board did not recover by itself.", plea)


class BoardPace(Pace):
    """Also ends when the lab is interrupted, or the board's budget or its place is gone."""

    def __init__(self, lab: Pace, budget_s: float | None) -> None:
        super().__init__()
        self._lab = lab
        self._board_deadline = time.monotonic() + (budget_s or math.inf)
        self._halt: Exception | None = None

    @property
    def left_s(self) -> float:
        return min(self.deadline, self._board_deadline) - time.monotonic()

    def halt(self, reason: Exception) -> None:
        self._halt = reason

    def check(self) -> None:
        self._lab.check()
        if self._halt:
            raise self._halt
        super().check()


class Shift:
    def __init__(
        self, parts: Sequence[Part], sharing: Sharing, observer: BoardObserver, lab_pace: Pace
    ) -> None:
        # A sweep that the board went down in comes first: the next reset erases the evidence.
        self._parts = sorted(parts, key=lambda part: not _is_in_doubt(part))
        self._member = parts[0].member
        self._folder = parts[0].journal.directory.path.parent
        self._sharing, self._observer = sharing, observer
        self._pace = BoardPace(lab_pace, self._member.budget_s)
        self._was_given_up = any(_is_in_doubt(part) and _has_stopped(part) for part in parts)
        self._to_do = list(self._parts)

    def run(self) -> None:
        """It raises nothing: whatever goes wrong is the `ending` of the sweeps that it cost."""
        try:
            for part in self._parts:
                if part.history.stop or part.history.by_number or self._is_behind(part):
                    part.journal.append(Resumed(self._config_so_far(part)))
            for part in [each for each in self._to_do if not self._needs_the_board(each)]:
                self._end(part, None)
            places.release(self._folder / RESERVATION)
            while self._to_do or self._takes_over():
                self._use_the_board()
        except Exception as error:
            for part in list(self._to_do):
                self._end(part, error)

    def _config_so_far(self, part: Part) -> Config:
        """A place's address stays in the journal until the place is held again."""
        config, host = part.task.config, part.history.config.host
        return replace(config, host=host) if self._member.place else config

    def _is_behind(self, part: Part) -> bool:
        return part.history.config != self._config_so_far(part)

    def _needs_the_board(self, part: Part) -> bool:
        history = part.history
        has_more = self._sharing.has_more_for(part) or not is_done(history, planner)
        return has_more or bool(Sweep(part.journal.directory.path, history).lost_attempts)

    def _takes_over(self) -> bool:
        sound = [part for part in self._parts if part.task.shares and not part.ending]
        self._to_do = self._sharing.wait_for_leftovers(sound, self._pace)
        return bool(self._to_do)

    def _use_the_board(self) -> None:
        self._observer.begins(self._to_do[0])
        with self._reached() as locate:
            for part in list(self._to_do):
                self._pace.check()
                self._observer.begins(part)
                self._sweep(part, locate(part.task.config))

    def _sweep(self, part: Part, config: Config) -> None:
        if config != part.history.config:
            part.journal.append(Resumed(config))
        try:
            Session(part.journal, self._observer, self._pace).run(self._sharing.source_for(part))
        except SweeperError as error:
            is_the_boards = isinstance(error, (Unreachable, NoRoot, StoppedEarly))
            if _is_in_doubt(part) or (is_the_boards and not isinstance(error, OutOfTime)):
                raise
            self._end(part, error)  # The next workload may well work.
        else:
            self._end(part, None)
        finally:
            self._pace.deadline = math.inf

    @contextmanager
    def _reached(self) -> Iterator[Callable[[Config], Config]]:
        """Give what puts the board's address into a config."""
        place, first, pin = self._member.place, self._to_do[0], self._folder / _PLACE
        if not place:
            self._make_sure_it_is_back(first, first.task.config)
            yield lambda config: config
            return
        if any(part.history.setup for part in self._parts) and pin.exists():
            place = replace(place, name=read_document(pin, places.PinnedPlace).name, tags={})
        self._observer.waiting(f"Reserving the labgrid place {place}")
        with places.holding(place, self._folder / RESERVATION, self._pace, self._pace.halt) as held:
            write_document(pin, places.PinnedPlace(held.place))
            self._observer.note(f"Holding the place {held.place}, at {held.host}.")
            config = held.applied_to(first.task.config)
            if held.was_off:
                self._observer.waiting(f"Switched {held.place} on, and waiting for it to boot")
                self._knock(config, first.journal.directory.simulated_board, _POWER_ON_S)
            self._make_sure_it_is_back(first, config)
            yield held.applied_to

    def _make_sure_it_is_back(self, part: Part, config: Config) -> None:
        """A board that was given up is not waited for again, unless its power can be cycled."""
        if self._was_given_up and _is_in_doubt(part) and not config.power_command:
            self._knock(config, part.journal.directory.simulated_board, 0)

    def _knock(self, config: Config, directory: Path, patience_s: float) -> None:
        board = Board(transport_for(config, directory), self._pace, lambda _: None)
        try:
            Retrying(
                retry=retry_if_exception_type(Unreachable),
                stop=stop_after_delay(patience_s),
                wait=wait_fixed(2),
                sleep=self._pace.sleep,
                reraise=True,
            )(board.connect)
        finally:
            board.close()

    def _end(self, part: Part, ending: Exception | None) -> None:
        self._to_do.remove(part)
        part.ending = ending
        is_lost = ending is not None and not isinstance(ending, (Interrupted, OutOfTime))
        with suppress(OSError):  # On a full disk, the journal reads as if it had been killed.
            handed_back = self._sharing.leave(part, is_lost)
            record_stop(part)
            if is_lost and part.history.plan.share_of:
                self._tell_of_handover(part, handed_back)
        self._observer.ends(part)

    def _tell_of_handover(self, part: Part, handed_back: int) -> None:
        if handed_back:
            self._observer.note(f"Leaves {counted(handed_back, 'metric')} to the other boards.")
        if _is_in_doubt(part) and (kept := suspects(part.history)):
            self._observer.note(f"Keeps what may have brought it down: {', '.join(kept)}")


def state_after(ending: Exception | None) -> State:
    if isinstance(ending, Interrupted):
        return State.INTERRUPTED
    if isinstance(ending, StoppedEarly):
        return State.STOPPED
    return State.FAILED if ending else State.FINISHED


def record_stop(part: Part) -> None:
    """Unless the session has."""
    state, stop = state_after(part.ending), part.history.stop
    if not stop or stop.state is not state:
        reason = getattr(part.ending, "cause", str(part.ending or ""))
        part.journal.append(Stop(state, reason))


def _is_in_doubt(part: Part) -> bool:
    return bool(part.history.open_attempt or part.history.recovery.wedge)


def _has_stopped(part: Part) -> bool:
    return bool(part.history.stop and part.history.stop.state is not State.INTERRUPTED)
