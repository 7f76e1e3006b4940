"""One board's part in a run of the campaign: its sweeps in turn, then what other boards left."""

from __future__ import annotations

import math
import os
from collections import deque
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Callable, Iterator, Sequence

from sweeper.agent.boot import AGENT_DESCRIPTOR
from sweeper.boards.board import NoRoot, Unreachable
from sweeper.boards.choice import board_for
from sweeper.campaign import places
from sweeper.campaign.board_limits import BoardLimits, BoardPace
from sweeper.campaign.board_use import BoardUse
from sweeper.campaign.directory import (
    RESERVATION,
    CampaignDirectory,
    CampaignSweep,
    read_document,
    write_document,
)
from sweeper.campaign.learning import Learning
from sweeper.campaign.lost_boards import ActiveBoards, patience_with_a_lost_board, wait_for_return
from sweeper.campaign.observer import BoardObserver
from sweeper.campaign.repeats import Repeats
from sweeper.campaign.shared_lists import SharedLists, suspects
from sweeper.config.options import Config
from sweeper.errors import DiskFault, SetupError, StoppedEarly, SweeperError
from sweeper.journal.history import History
from sweeper.journal.lock import holding_lock
from sweeper.journal.records import Resumed, State, Stop
from sweeper.model.protection import Protection
from sweeper.pace import Interrupted, OutOfTime, Pace
from sweeper.planning import salvage
from sweeper.planning.schedule import is_done, planner
from sweeper.results.dataset import current_tables
from sweeper.results.discovery import mark_as_latest
from sweeper.runner.board_wait import BoardLost, BoardWait
from sweeper.runner.debug_log import debug_log
from sweeper.runner.ending import cause_of, record_stop, state_after
from sweeper.runner.run import carry_on, reopen
from sweeper.text.words import counted, format_duration

_PLACE = "place.json"
_POWER_ON_S = 240.0


@dataclass(frozen=True)
class Shared:
    """What all of a campaign's boards have in common."""

    directory: CampaignDirectory
    lists: SharedLists
    learning: Learning
    active: ActiveBoards
    pace: Pace


class BoardWorker:
    def __init__(
        self, parts: Sequence[CampaignSweep], shared: Shared, observer: BoardObserver
    ) -> None:
        self._parts, self._member, self._folder = parts, parts[0].member, parts[0].path.parent
        self._shared, self._lists, self._observer = shared, shared.lists, observer
        self._is_in_lab = observer.is_in_lab = shared.directory.campaign.is_lab
        self._is_at_boot = AGENT_DESCRIPTOR in os.environ
        self._pace = BoardPace(shared.pace, self._member.budget_s)
        self._limits = BoardLimits(self._folder, self._pace, self._is_in_lab, self._is_at_boot)
        self._use = BoardUse(shared.directory, self._member, shared.learning, observer, self._pace)
        self._to_do = deque(parts)
        self._repeats = Repeats()
        self._was_given_up = False
        self._is_marked_latest = False
        self._is_salvaging = False
        self._has_ended = False  # An error has ruled out all further use of the board.
        # It is set once a sweep of this run has found the board.
        self._last_protection: Protection | None = None

    def run(self) -> None:
        """Run the board's sweeps in turn. An error is stored in the sweeps that it cost."""
        self._work(self._run_sweeps)

    def queue_salvage(self) -> bool:
        """After `run`, queue the sweeps that have something to salvage, and tell if any has."""
        if self._has_ended or any(isinstance(part.error, StoppedEarly) for part in self._parts):
            return False  # The rest of its sweeps comes first.
        sound = (part for part in self._parts if part.task.config.salvage and not part.error)
        self._to_do = deque(part for part in sound if salvage.is_due(part.history))
        return bool(self._to_do)

    def run_salvage(self) -> None:
        self._is_salvaging, self._observer.is_done = True, False
        self._shared.active.add_one()
        self._work(self._use_the_board)

    def _run_sweeps(self) -> None:
        self._read_earlier_runs()
        places.release(self._folder / RESERVATION)
        while self._to_do or self._wait_for_leftovers():
            self._use_the_board()

    def _work(self, take_turns: Callable[[], None]) -> None:
        ending: Exception | None = None
        try:
            take_turns()
        except Exception as error:
            ending = error
            self._end_all(error)
        finally:
            self._shared.active.remove_one()
        first = ending or next((part.error for part in self._parts if part.error), None)
        self._limits.end(Stop(state_after(first), cause_of(first)))
        self._observer.is_done, self._has_ended = True, ending is not None
        # The boot unit stays until the tables are written, in case of a reset before that.
        if ending or self._is_in_lab:
            self._use.leave(has_finished=False)

    def leave(self) -> None:
        """Release the board. Call this once the campaign's tables are written."""
        self._use.leave(has_finished=True)

    def _read_earlier_runs(self) -> None:
        """Find what earlier runs have left to do, and what they have taught and used up."""
        first, others = [], []
        for part in self._parts:
            if not part.has_begun:
                others.append(part)
                continue
            history = part.open().history
            self._limits.count(part, history)
            if history.by_number:
                self._shared.learning.learn(part)
            if part.task.name == self._limits.teardown_of and history.owes_teardown:
                self._use.teardown_owner = part
            goes_on = self._resume_if_needed(part)
            self._repeats.note(part.task, history, part.error)
            if not goes_on:
                self._skip(part)
            elif history.is_in_doubt or history.setup_is_unfinished:
                first.append(part)  # Another sweep would erase the evidence, or undo the setup.
            else:
                others.append(part)
                part.unload()
        self._to_do = deque([*first, *others])
        self._limits.begin()

    def _resume_if_needed(self, part: CampaignSweep) -> bool:
        """Tell whether a sweep that has begun needs the board, and record its resume if due."""
        history, config = part.history, self._config_so_far(part)
        stop = history.stop
        has_stopped = stop is not None and stop.state in (State.STOPPED, State.FAILED)
        if stop and has_stopped and self._is_at_boot:
            # Or else two failing settings could reboot the board in turns, all night.
            part.error = (SetupError if stop.state is State.FAILED else StoppedEarly)(stop.reason)
            return False
        self._was_given_up |= self._is_in_lab and has_stopped and history.is_in_doubt
        has_more = self._lists.has_more_for(part) or not is_done(history, planner)
        goes_on = has_more or bool(part.sweep().lost_attempts)
        needs_no_record = (history.is_finished and not goes_on) or _is_untouched(history)
        renews_salvage = self._limits.is_renewed and salvage.is_due(history)
        if config != history.config or renews_salvage or not needs_no_record:
            reopen(part.journal, config, self._observer)
        return goes_on

    def _skip(self, part: CampaignSweep) -> None:
        history = part.history
        if history.is_finished and not part.task.shares:
            has_report = part.journal.directory.report.exists()
            part.is_saved = has_report and current_tables(part.sweep()) is not None
        self._close(part, part.error)
        self._observer.ended_before(part, history)

    def _config_so_far(self, part: CampaignSweep) -> Config:
        """Give the sweep's config. A labgrid place keeps its old address until it is held again."""
        config, host = part.task.config, part.history.config.host
        return replace(config, host=host) if self._member.place else config

    def _wait_for_leftovers(self) -> bool:
        sound = [part for part in self._parts if part.task.shares and not part.error]
        self._to_do = deque(self._lists.wait_for_leftovers(sound, self._pace))
        return bool(self._to_do)

    def _use_the_board(self) -> None:
        self._observer.begins(self._to_do[0])
        with self._holding_place() as locate:
            try:
                while self._to_do:
                    try:
                        self._take_turn(self._to_do[0], locate(self._to_do[0].task.config))
                    except (Unreachable, BoardLost) as loss:
                        self._give_up_for_now(loss, locate(self._to_do[0].task.config))
            finally:
                if self._member.place:  # While it is still ours.
                    self._use.leave(has_finished=False)

    def _take_turn(self, part: CampaignSweep, config: Config) -> None:
        self._pace.check()
        if error := self._repeats.lasting_error(part.task):
            self._end(error)
            return
        part.open()
        self._observer.begins(part)
        self._make_sure_it_is_back(part, config)
        if self._is_salvaging:
            part.journal.append(Resumed(config, is_automatic=True))
        elif config != part.history.config:
            part.journal.append(Resumed(config))
        if not self._is_marked_latest:
            self._is_marked_latest = True
            mark_as_latest(part.path)
        self._use.prepare_for(part)
        self._limits.begin_sweep(part, has_teardown=bool(config.teardown))
        with holding_lock(part.path):
            while isinstance(error := self._sweep(part), Unreachable) and self._last_protection:
                self._wait_between_sweeps(part, self._last_protection)
        # A board that was never reached would fail in the same way for every other setting.
        is_out_of_reach = not (self._last_protection or self._use.holds_board)
        if error and (_ends_the_board(error, part) or (part.task.repeat and is_out_of_reach)):
            raise error
        self._shared.learning.learn(part)
        self._repeats.note(part.task, part.history, error)
        self._end(error)

    def _sweep(self, part: CampaignSweep) -> Exception | None:
        """Run one sweep, and give the error that cut it short, if any."""
        history, ready = part.history, part.history.ready
        context = partial(self._use.context_for, part, self._repeats.has_worked(part.task))
        source = planner if self._is_salvaging else self._lists.source_for(part)
        try:
            result = carry_on(
                part.journal, self._observer, self._pace, context, source, self._is_salvaging
            )
        except Exception:
            if self._is_salvaging or not is_done(history, planner):
                raise
            return None  # Only its tables failed. The campaign tries them again at its end.
        finally:
            self._pace.deadline, self._pace.reserved_s = math.inf, 0.0
            self._limits.count(part, history)
            if history.ready is not ready:
                self._last_protection = history.protection
            if history.owes_teardown:
                self._use.teardown_owner = part
        # A shared list's last metrics are placed when the lab ends.
        part.is_saved = bool(result.tables) and not part.task.shares
        return result.error

    def _wait_between_sweeps(self, part: CampaignSweep, protection: Protection) -> None:
        """Treat a board that is silent now as one that went silent in a sweep."""
        part.journal.append(Resumed(part.history.config, is_automatic=True))
        context = self._use.context_for(part)
        with debug_log(part.journal.directory), closing(context.board):
            BoardWait(context, protection.timeout_s).wait()

    def _give_up_for_now(self, loss: SweeperError, config: Config) -> None:
        """Leave the board's metrics to the others, and raise `loss` unless it comes back."""
        parts, shared = list(self._to_do), self._shared
        self._use.disconnect()
        self._end_all(loss)
        patience_s = patience_with_a_lost_board(config) if self._last_protection else 0.0
        if patience_s:
            self._observer.note(
                f"It is taken back if it answers within {format_duration(patience_s)}."
            )
        self._limits.end(Stop(state_after(loss), cause_of(loss)))
        self._observer.is_done = True
        try:
            is_back = wait_for_return(parts[0], config, shared.active, self._pace, patience_s)
        except Interrupted as interruption:
            parts[0].error = interruption
            raise
        if not is_back:
            raise loss
        self._observer.note("It is back.")
        self._to_do, self._was_given_up, self._observer.is_done = deque(parts), False, False
        self._lists.rejoin(parts)
        for part in parts:
            part.error = None
            if part.has_begun:
                part.journal.append(Resumed(part.journal.history.config, is_automatic=True))

    @contextmanager
    def _holding_place(self) -> Iterator[Callable[[Config], Config]]:
        """Hold the labgrid place, if any. Yield a function that puts its address into a config."""
        place, first, pin = self._member.place, self._to_do[0], self._folder / _PLACE
        if not place:
            yield lambda config: config
            return
        if pin.exists() and any(part.history.setup for part in self._parts):
            place = replace(place, name=read_document(pin, places.PinnedPlace).name, tags={})
        self._observer.waiting(f"Reserving the labgrid place {place}")
        with places.holding(place, self._folder / RESERVATION, self._pace, self._pace.halt) as held:
            write_document(pin, places.PinnedPlace(held.place))
            self._observer.note(f"Holding the place {held.place}, at {held.host}.")
            config = held.applied_to(first.task.config)
            if held.was_off:
                self._observer.waiting(f"Switched {held.place} on, and waiting for it to boot")
                self._wait_for_answer(config, first, _POWER_ON_S)
            yield held.applied_to

    def _make_sure_it_is_back(self, part: CampaignSweep, config: Config) -> None:
        """Fail at once if a board that was given up is still silent, and has no power command."""
        if self._was_given_up and part.history.is_in_doubt and not config.power_command:
            self._wait_for_answer(config, part, 0)

    def _wait_for_answer(self, config: Config, part: CampaignSweep, patience_s: float) -> None:
        simulated_root, pace = part.simulated_board, self._pace
        deadline = pace.now() + patience_s
        with closing(board_for(config, simulated_root, pace, lambda _: None)) as board:
            while True:
                try:
                    return board.connect()
                except Unreachable:
                    if pace.now() >= deadline:
                        raise
                pace.sleep(2)

    def _end(self, error: Exception | None) -> None:
        """End the turn of the first sweep in the queue."""
        part = self._to_do.popleft()
        history = part.history
        self._close(part, error)
        self._observer.ends(part, history)

    def _end_all(self, error: Exception) -> None:
        if self._is_salvaging:
            self._end_salvage(error)
        elif self._to_do:
            self._end(error)
        while self._to_do:
            self._close(self._to_do.popleft(), error)

    def _end_salvage(self, error: Exception) -> None:
        """Empty the queue. The sweeps whose salvage has not begun stay finished."""
        if self._to_do and isinstance(error, OutOfTime) and self._to_do[0].history.is_finished:
            self._observer.warn(f"Salvage stopped early. {error.cause}")
        elif self._to_do:
            self._end(error)
        self._to_do.clear()

    def _close(self, part: CampaignSweep, error: Exception | None) -> None:
        part.error = error
        is_lost = error is not None and not isinstance(error, (Interrupted, OutOfTime))
        if not part.has_begun:
            self._lists.leave(part, is_lost)
            return
        # On a full disk, the journal reads as if it had been killed.
        with debug_log(part.journal.directory), suppress(OSError):
            handed_back = self._lists.leave(part, is_lost)
            record_stop(part.journal, error)
            if is_lost and part.history.plan.share_of:
                self._tell_of_handover(part, handed_back)
            part.unload()

    def _tell_of_handover(self, part: CampaignSweep, handed_back: int) -> None:
        if handed_back:
            self._observer.note(f"Leaves {counted(handed_back, 'metric')} to the other boards.")
        if part.history.is_in_doubt and (kept := suspects(part.history)):
            self._observer.note(f"Keeps what may have brought it down: {', '.join(kept)}")


def _ends_the_board(error: Exception, part: CampaignSweep) -> bool:
    """Whether an error rules out the board's other workloads too."""
    if isinstance(error, DiskFault) and is_done(part.history, planner):
        return False  # Only its tables failed.
    if part.history.is_in_doubt or not isinstance(error, SweeperError):
        return True
    if isinstance(error, OutOfTime):
        return False
    return isinstance(error, (Unreachable, NoRoot, StoppedEarly))


def _is_untouched(history: History) -> bool:
    return not history.stop and not history.by_number
