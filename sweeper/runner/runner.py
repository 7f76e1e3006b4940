"""A sweep from wherever its journal stands to its end, across any number of resets."""

from __future__ import annotations

import errno
import time
from contextlib import suppress
from dataclasses import replace
from typing import Callable

from sweeper.boards.board import Board, Unreachable
from sweeper.boards.link import AgentFault, KeeperResets, LinkLost
from sweeper.boards.transports import Simulated, transport_for
from sweeper.errors import SetupError, StoppedEarly, SweeperError
from sweeper.journal.journal import Journal
from sweeper.journal.records import Ready, State, Stop
from sweeper.model.attempt import Outcome, Purpose
from sweeper.model.protection import Protection
from sweeper.pace import Interrupted, Pace
from sweeper.planning import controls
from sweeper.profilers.registry import PROFILERS
from sweeper.runner import protection, readiness, recovery
from sweeper.runner.attempt import declare_wedge
from sweeper.runner.board_wait import Vigil
from sweeper.runner.context import Context, NeedsReset
from sweeper.runner.loop import Loop, MakeSource, check_resets, is_done, planner
from sweeper.runner.observer import Observer
from sweeper.runner.preparation import check_board, prepare
from sweeper.runner.tools import find_tool, get_privilege

Save = Callable[[], object]

_MOST_FRUITLESS_LOSSES = 5
_KEEPERS_RESET_S = 120.0  # Its orderly reboot and sysrq, before the watchdog's own timeout.


class Session:
    def __init__(self, journal: Journal, observer: Observer, pace: Pace) -> None:
        transport = transport_for(journal.history.config, journal.directory.simulated_board)
        self._board = Board(transport, pace, observer.ask_password)
        self._context = Context(journal, self._board, observer)
        self._journal, self._history, self._observer = journal, journal.history, observer
        self._protection = Protection()
        self._holds_board = False
        self._is_introduced = False
        self._fruitless_losses = 0
        self._progress = 0

    def run(self, make_source: MakeSource = planner, save: Save | None = None) -> None:
        """Return when nothing is left. Whatever else ends it is in the journal, and is raised.

        A finished sweep calls `save` while its boot unit could still make good a reset.
        """
        config = self._history.config
        if config.budget is not None:
            self._board.pace.deadline = time.monotonic() + config.budget - self._history.spent_s
        try:
            recovery.void_lost_logs(self._context)
            if not is_done(self._history, make_source):
                self._connect_first()
                while not self._use_connection(make_source):
                    pass
        except (Interrupted, SweeperError, OSError) as error:
            raise self._stop_for(error) from None
        else:
            self._stop(State.FINISHED, save=save)
        finally:
            self._board.close()

    def _connect_first(self) -> None:
        try:
            self._board.connect()
        except Unreachable:
            if not self._history.is_in_doubt:
                raise
            guard = self._history.protection
            timeout_s = max(guard.timeout_s, self._history.config.watchdog_timeout)
            Vigil(self._context, timeout_s if guard.can_reset else 0).keep()

    def _use_connection(self, make_source: MakeSource) -> bool:
        """True when the sweep is finished. False with a new connection, after the last was lost."""
        try:
            try:
                self._sweep(make_source)
            except NeedsReset:
                self._reset()
            else:
                return True
        except KeeperResets as reason:
            self._note_keepers_reset(str(reason))
            self._await_reset()
        except (LinkLost, Unreachable, AgentFault) as lost:
            self._note_loss(lost)
            Vigil(self._context, self._protection.timeout_s).keep()
        return False

    def _sweep(self, make_source: MakeSource) -> None:
        context, board, history = self._context, self._board, self._history
        config = history.config
        self._holds_board = False
        check_board(context)
        protection.check(board, config)
        tool = None if history.setup else find_tool(board, config)
        if history.setup:
            get_privilege(board, config, PROFILERS[history.setup.tool.name])
        readiness.get_root_for_hook(context)
        claim = board.ask("claim", sweep_id=history.sweep_id, patience_s=context.patience_s)
        self._holds_board = True
        if claim["stuck"] or claim["refused"]:
            self._deal_with_leftovers(claim["stuck"], claim["refused"])
        recovery.settle(context, claim["outlived"])
        if is_done(history, make_source):
            return
        check_resets(history)
        readiness.wait_for_verified_boot(context)
        readiness.run_boot_hook(context, board.path(config.cwd))
        bench = prepare(context, tool)
        self._protect()
        Loop(context, bench, make_source).run()

    def _protect(self) -> None:
        context, board = self._context, self._board
        self._protection = protection.arm(context)
        self._journal.append(
            Ready(
                board.boot_id,
                self._protection.description,
                recovery.pstore_digests(context),
                self._protection.can_reset,
                self._protection.timeout_s,
            )
        )
        if not self._is_introduced:
            self._is_introduced = True
            self._observer.ready(self._history, self._journal.directory.path)
            if context.config.resume_at_boot and not board.was_started_at_boot:
                protection.install_boot_unit(context)

    def _deal_with_leftovers(self, stuck: list[str], refused: list[str]) -> None:
        last = self._history.last_attempt
        if refused or not last or last.boot_id != self._board.boot_id:
            raise SetupError(
                f"An earlier sweep left {', '.join(stuck or refused)}, which cannot be killed.",
                "Kill it as root, or reboot the board.",
            )
        if not self._history.recovery.wedge:
            number = controls.suspect(self._history, last).number
            declare_wedge(self._context, number, f"SIGKILL could not end {', '.join(stuck)}")
        self._protection = protection.arm(self._context)
        raise NeedsReset

    def _reset(self) -> None:
        board, wedge = self._board, self._history.recovery.wedge
        assert wedge
        if self._protection.can_reset:
            self._observer.note(f"Resetting the board: {wedge.reason}.")
            self._journal.append(replace(wedge, by_keeper=True))
            if isinstance(board.transport, Simulated):
                board.transport.reset()
            else:
                board.ask("reset", reason=wedge.reason)
            self._await_reset()
        elif board.transport.is_remote or self._history.config.power_command:
            self._observer.note(f"The board needs a reset: {wedge.reason}.")
            Vigil(self._context, 0, doomed_boot=board.boot_id).keep()
        else:
            raise SetupError(
                f"Nothing can be measured since attempt {wedge.attempt}: {wedge.reason}.",
                "No metric is blamed yet. Check that the workload still runs by itself; if it "
                "does not, reboot the board.",
            )

    def _note_keepers_reset(self, reason: str) -> None:
        self._observer.note(f"The keeper is resetting the board: {reason}.")
        if (running := self._history.open_attempt) and not self._history.recovery.wedge:
            number = controls.suspect(self._history, running).number
            declare_wedge(self._context, number, reason, by_keeper=True)

    def _await_reset(self) -> None:
        """On the board itself, this process ends in here."""
        self._holds_board = False
        own_chance_s = _KEEPERS_RESET_S + self._protection.timeout_s
        Vigil(self._context, own_chance_s, doomed_boot=self._board.boot_id).keep()

    def _note_loss(self, loss: Exception) -> None:
        history, said = self._history, str(loss)
        progress = sum(
            each.outcome not in (None, Outcome.INTERRUPTED) and each.purpose is not Purpose.CONTROL
            for each in history.attempts
        ) + len(history.resets)
        self._fruitless_losses = self._fruitless_losses + 1 if progress == self._progress else 1
        self._progress = progress
        is_hopeless = self._fruitless_losses > _MOST_FRUITLESS_LOSSES
        if isinstance(loss, AgentFault):
            if is_hopeless or not history.by_number:
                raise loss
            self._observer.warn(f"{loss.cause}. A new agent takes over.")
        elif self._board.transport.is_remote:
            self._observer.note(f"Lost {self._board.transport.name}: {said or 'the link closed'}")
        self._holds_board = False
        if is_hopeless:
            running = history.open_attempt
            during = f" during {', '.join(running.metrics)}" if running and running.metrics else ""
            raise StoppedEarly(
                f"The board was lost {self._fruitless_losses} times in a row, last{during}. {said}",
                "Check the link. If one metric starves the board, sweep without it.",
            )

    def _stop_for(self, error: Exception) -> Exception:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            cause = f"The disk that holds {self._journal.directory} is full: no space is left."
            error = StoppedEarly(cause, "Free some space. Nothing is lost.")
        states = {Interrupted: State.INTERRUPTED, StoppedEarly: State.STOPPED}
        state = next((s for kind, s in states.items() if isinstance(error, kind)), State.FAILED)
        with suppress(OSError):  # The journal then reads as if the sweep had been killed.
            self._stop(state, getattr(error, "cause", str(error)))
        return error

    def _stop(self, state: State, reason: str = "", save: Save | None = None) -> None:
        # An attempt stays open unless the board is known to have outlived it.
        is_alive = self._holds_board and self._board.answers()
        running = self._history.open_attempt
        is_recorded = False
        try:
            if is_alive and running and not self._history.recovery.wedge:
                recovery.interrupt(self._context, running, reason)
            self._journal.append(Stop(state, reason))
            is_recorded = True
            if save:
                save()
        finally:
            if is_alive:
                self._board.leave(is_recorded, self._history.config.resume_at_boot)
