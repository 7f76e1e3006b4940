"""Run a sweep's attempts from wherever its journal stands, across any number of resets."""

from __future__ import annotations

import shlex
from dataclasses import replace
from functools import partial

from sweeper.boards.board import Unreachable
from sweeper.boards.link import AgentFault, KeeperResets, LinkLost
from sweeper.boards.messages import Leftovers
from sweeper.errors import SetupError, StoppedEarly
from sweeper.journal.records import Ready
from sweeper.model.protection import Protection
from sweeper.model.setup import Tool
from sweeper.planning import controls, resets
from sweeper.planning.estimate import Forecast
from sweeper.planning.evidence import counts
from sweeper.planning.schedule import MakeSource, is_done, planner
from sweeper.profilers.registry import PROFILERS
from sweeper.runner import hooks, plain_run, protection, readiness, recovery
from sweeper.runner.board_wait import BoardWait, own_chance_s
from sweeper.runner.boot_unit import BootUnit
from sweeper.runner.context import Context, NeedsReset
from sweeper.runner.leaving import leave_board
from sweeper.runner.loop import Loop
from sweeper.runner.outlook import fit_to_budget, outlook
from sweeper.runner.patience import Patience
from sweeper.runner.preparation import Commands, check_board, prepare
from sweeper.runner.tools import find_tool, get_privilege

_KEEPERS_RESET_S = 120.0  # Its orderly reboot and sysrq, before the watchdog's own timeout.


class Runner:
    """Makes the board ready after each connection, and waits for it when the connection ends."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._board, self._journal, self._history = context.board, context.journal, context.history
        self._protection = Protection()
        self._boot_unit = BootUnit(context)
        self._set_up_boot = ""  # The boot in which the setup command has succeeded.
        self._has_been_ready = self._has_estimated = self._has_warned_of_budget = False
        self._patience = Patience(context)  # With controls that fail.
        self._patience_with_the_link = Patience(context)
        self._progress = (0, 0)

    def run(self, make_source: MakeSource) -> None:
        """Return when no step is left. Whatever else ends the sweep is raised."""
        self._connect_first()
        while not self._use_connection(make_source):
            pass

    def close_open_attempt(self, reason: str) -> None:
        """End the open attempt as interrupted, if the board is known to have outlived it."""
        history = self._history
        if self._board.still_holds() and history.open_attempt and not history.recovery.wedge:
            recovery.interrupt(self._context, reason)

    def leave(self) -> None:
        """A campaign keeps the board for its next sweep, and leaves it after the last."""
        if not self._context.campaign:
            leave_board(self._context, self._history.is_finished)

    def _connect_first(self) -> None:
        if self._board.still_holds():
            return
        try:
            self._board.connect()
        except Unreachable:
            if not (self._history.is_in_doubt or self._history.setup_is_unfinished):
                raise
            BoardWait(self._context, self._chance_s(own_chance_s(self._history))).wait()

    def _chance_s(self, watchdogs_s: float) -> float:
        """How long a silent board may take to reset itself. The setup command may reboot it."""
        return watchdogs_s + (_KEEPERS_RESET_S if self._history.setup_is_unfinished else 0.0)

    def _use_connection(self, make_source: MakeSource) -> bool:
        """Sweep until the connection ends, then wait for a new one. True once it is finished."""
        try:
            try:
                self._sweep(make_source)
            except NeedsReset:
                self._reset()
            else:
                return True
        except hooks.Rebooting:
            self._note_setups_reboot()
            self._await_reset()
        except KeeperResets as reason:
            self._note_keepers_reset(str(reason))
            self._await_reset()
        except (LinkLost, Unreachable, AgentFault) as loss:
            self._note_loss(loss)
            BoardWait(self._context, self._chance_s(self._protection.timeout_s)).wait()
        return False

    def _sweep(self, make_source: MakeSource) -> None:
        context, board, history = self._context, self._board, self._history
        config = history.config
        check_board(context)
        protection.check(board, config)
        tool = None if history.setup else find_tool(board, config)
        if history.setup:
            get_privilege(board, config, PROFILERS[history.setup.tool.name])
        hooks.get_root(context)
        self._boot_unit.get_root()
        plain_run.get_root_for_sensors(context)
        leftovers = board.claim(history.sweep_id, context.patience_s)
        self._boot_unit.settle()
        if leftovers.stuck or leftovers.refused:
            self._deal_with(leftovers)
        if recovery.recover(context, leftovers.outlived):
            self._patience.renew()  # The new boot gets its own time to come up.
        if is_done(history, make_source):
            return
        resets.check_resets(history)
        readiness.wait_for_verified_boot(context)
        readiness.wait_for_power_mode(context)
        commands = self._prepare(tool)
        self._protect()
        loop = Loop(context, commands, make_source, patience=self._patience)
        loop.pass_controls()
        is_its_own_plan = make_source is planner  # Not a job, nor a share of a lab's list.
        if is_its_own_plan:
            self._look_ahead(loop, commands)
        loop.take_steps()

    def _look_ahead(self, loop: Loop, commands: Commands) -> None:
        """Give the estimate once. Each reset takes from the budget, so that is checked anew."""
        context, forecast = self._context, Forecast(self._history)
        loop.time_replay(forecast.steps())
        warning = fit_to_budget(context, commands.profiler, forecast)
        if warning and not self._has_warned_of_budget:
            self._has_warned_of_budget = True
            context.warn(warning)
        if not self._has_estimated:
            self._has_estimated = True
            context.observer.estimated(outlook(self._history, forecast))

    def _prepare(self, tool: Tool | None) -> Commands:
        """Run the hooks, and find the profiler and the workload.

        Each gets further tries, because after a reset their disk may be mounted late.
        """
        context, board = self._context, self._board
        is_unattended = (
            self._has_been_ready or board.was_started_at_boot or context.is_proven_repeat
        )
        has_worked = self._history.has_worked or context.is_proven_repeat
        patience = Patience(context)

        def find_all() -> Commands:
            return prepare(context, tool or find_tool(board, context.config), is_unattended)

        run_hook = partial(hooks.run_after_boot, context)
        patience.retry(run_hook, "the --after-boot command to succeed", has_worked)
        if context.config.setup and self._set_up_boot != board.boot_id:
            if has_worked:
                patience.retry(partial(hooks.set_up, context), "the setup to succeed", True)
            else:
                hooks.set_up(context)
            self._set_up_boot = board.boot_id
        if not is_unattended:  # Whoever typed the command can mend it.
            return find_all()
        return patience.retry(find_all, "the profiler and the workload", has_worked)

    def _protect(self) -> None:
        context, board = self._context, self._board
        guard = self._protection = protection.arm(context)
        pstore = recovery.pstore_digests(board)
        ready = Ready(board.boot_id, guard.description, pstore, guard.can_reset, guard.timeout_s)
        self._journal.append(ready)
        if not self._has_been_ready:
            self._has_been_ready = True
            context.observer.ready(self._history, self._journal.directory.path)
            if warning := resets.warning_about(self._history):
                context.warn(warning)

    def _deal_with(self, leftovers: Leftovers) -> None:
        last, names = self._history.last_attempt, ", ".join(leftovers.stuck or leftovers.refused)
        if leftovers.refused or not last or last.boot_id != self._board.boot_id:
            raise SetupError(
                f"An earlier sweep left {names}, which cannot be killed.",
                "Kill it as root, or reboot the board.",
            )
        if not self._history.recovery.wedge:
            number = controls.cause_of_wedge(self._history, last).number
            recovery.declare_wedge(self._context, number, f"SIGKILL could not end {names}")
        self._protection = protection.arm(self._context)
        raise NeedsReset

    def _reset(self) -> None:
        board, wedge = self._board, self._history.recovery.wedge
        assert wedge
        if self._protection.can_reset:
            self._context.note(f"Resetting the board: {wedge.reason}.")
            self._journal.append(replace(wedge, by_keeper=True))
            board.reset(wedge.reason)
            self._await_reset()
        elif board.is_remote or self._history.config.power_command:
            self._context.note(f"The board needs a reset: {wedge.reason}.")
            BoardWait(self._context, 0, doomed_boot=board.boot_id).wait()
        else:
            raise SetupError(
                f"Nothing can be measured since attempt {wedge.attempt}: {wedge.reason}.",
                "No metric is blamed yet. Check that the workload still runs by itself; if it "
                "does not, reboot the board.",
            )

    def _note_setups_reboot(self) -> None:
        context = self._context
        context.note("The setup command is rebooting the board.")
        if self._board.is_this_machine and not context.config.resume_at_boot:
            path = context.campaign.path if context.campaign else self._journal.directory.path
            context.note(f"Afterwards, type: sweeper resume {shlex.quote(str(path))}")

    def _note_keepers_reset(self, reason: str) -> None:
        self._context.note(f"The keeper is resetting the board: {reason}.")
        if (running := self._history.open_attempt) and not self._history.recovery.wedge:
            number = controls.cause_of_wedge(self._history, running).number
            recovery.declare_wedge(self._context, number, reason, by_keeper=True)

    def _await_reset(self) -> None:
        """Wait for the next boot. On the board itself, this process ends in here."""
        self._board.is_claimed = False
        chance_s = _KEEPERS_RESET_S + self._protection.timeout_s
        BoardWait(self._context, chance_s, doomed_boot=self._board.boot_id).wait()

    def _note_loss(self, loss: Exception) -> None:
        """Give up once the connection keeps ending with nothing gained, for all of the patience."""
        history, patience = self._history, self._patience_with_the_link
        self._board.is_claimed = False
        gained = len(history.resets) + sum(
            counts(attempt) for attempt in history.attempts if not attempt.purpose.is_control
        )
        progress = (gained, len(history.setup_boots))  # The setup's reboots have their own limit.
        if progress != self._progress:
            self._progress = progress
            patience.renew()
        if isinstance(loss, AgentFault):
            if not history.by_number or not patience.pause("a new agent", has_worked=False):
                raise loss
            self._context.warn(f"{loss.cause}. A new agent takes over.")
            return
        if self._board.is_remote:
            self._context.note(f"Lost {self._board.name}: {str(loss) or 'the link closed'}")
        if not patience.pause("the link to hold", history.has_worked):
            running = history.open_attempt
            metrics = ", ".join(running.metrics) if running else ""
            during = f", last during {metrics}" if metrics else ""
            raise StoppedEarly(
                f"The board was lost {patience.failures} times in a row{during}. {loss}",
                "Check the link. If one metric starves the board, sweep without it.",
            )
