"""The user's own commands on the board: after_boot, setup and teardown."""

from __future__ import annotations

from contextlib import suppress

from sweeper.boards.board import NoRoot, Output, Unreachable
from sweeper.boards.link import LinkLost
from sweeper.boards.orders import Order
from sweeper.boards.real import this_machine_is_stopping
from sweeper.config.settings import flag_name
from sweeper.errors import SetupError, StoppedEarly, SweeperError
from sweeper.journal.records import Hook, HookBegun, HookEnded
from sweeper.pace import Interrupted, Pace
from sweeper.runner import readiness
from sweeper.runner.context import Context
from sweeper.runner.preparation import check_board
from sweeper.runner.workload import BoardWorkload

MOST_SETUP_REBOOTS = 3  # In a row. nvpmodel needs one.
_AFTER_BOOT_S = 600
_SETUP_S = 3600  # It may build a TensorRT engine.


class Rebooting(Exception):
    """The setup command has begun a reboot."""


def get_root(context: Context) -> None:
    """Get root for hooks such as nvpmodel or mount. Without it a hook still runs, as the user."""
    config = context.config
    given = [key for key in ("after_boot", "setup", "teardown") if getattr(config, key)]
    if given and config.sudo != "off":
        with suppress(NoRoot):
            context.board.become_root(flag_name(given[0]))
            context.board.has_borrowed_root = False  # An earlier sweep of the campaign may have.


def run_after_boot(context: Context) -> None:
    command, ready = context.config.after_boot, context.history.ready
    boot_id, campaign = context.board.boot_id, context.campaign
    if not command or (ready and ready.boot_id == boot_id):
        return
    if campaign and (boot_id, command) in campaign.after_boots:
        return
    done = _run(context, command, _AFTER_BOOT_S, {})
    if not done.succeeded:
        raise SetupError(f"The --after-boot command failed: {_said(done)}", "Try it on the board.")
    if campaign:
        campaign.after_boots.add((boot_id, command))


def set_up(context: Context) -> None:
    """Run the setup command. It may reboot the board, so the boot must have been verified."""
    board, history = context.board, context.history
    if len(history.setup_boots - {board.boot_id}) >= MOST_SETUP_REBOOTS:
        raise _endless_reboots()
    if not history.is_under_way:
        BoardWorkload(board, context.config, board.login.search_paths).install()
    context.waiting("Running the setup command")
    done = _run_hook(context, Hook.SETUP, context.config.setup)
    if not done.succeeded:
        raise SetupError(f"The --setup command failed: {_said(done)}", "Try it on the board.")


def tear_down(context: Context) -> None:
    """Run the teardown command if it is due. No signal or budget cuts it short."""
    board, history = context.board, context.history
    if not history.owes_teardown:
        return
    pace, board.pace = board.pace, Pace(board.pace.clock)
    try:
        _reach_for_teardown(context)
        _finish_teardown(context)
    except (Rebooting, LinkLost, SweeperError, Interrupted, OSError) as error:
        board.close()
        if history.teardown_boot and isinstance(error, (Rebooting, LinkLost)):
            context.note(f"{board.name} went away during the teardown, as it does in a reboot.")
        else:
            why = error.cause if isinstance(error, SweeperError) else str(error)
            state = "may not have finished" if history.teardown_boot else "has not run"
            context.warn(
                f"The --teardown command {state}: {why.rstrip('.') or 'the link closed'}. "
                "It runs at the end of the next resume."
            )
    finally:
        board.pace = pace


def _reach_for_teardown(context: Context) -> None:
    board, history = context.board, context.history
    if history.open_attempt:  # A reboot now would erase what the last one left.
        raise Unreachable("the board was lost during an attempt")
    # A shutdown may be for the setup's sake, which a teardown would undo.
    if board.is_this_machine and this_machine_is_stopping():
        raise Unreachable("the board is shutting down")
    if not board.still_holds():
        board.connect()
        check_board(context)
        get_root(context)
        board.claim(history.sweep_id, context.patience_s)
    if board.is_going_down():
        raise Unreachable("the board is shutting down")
    readiness.wait_for_verified_boot(context)


def _finish_teardown(context: Context) -> None:
    """Run the teardown, unless it began in an earlier boot: it may have rebooted the board."""
    if context.history.teardown_boot not in ("", context.board.boot_id):
        context.journal.append(HookEnded(Hook.TEARDOWN, succeeded=True))
        return
    context.note("Running the teardown command.")
    done = _run_hook(context, Hook.TEARDOWN, context.config.teardown)
    if not done.succeeded:
        context.warn(f"The --teardown command failed: {_said(done)}")


def _run_hook(context: Context, hook: Hook, command: str) -> Output:
    """Record the hook and then run it, so that no attempt is blamed if it reboots the board."""
    board = context.board
    context.journal.append(HookBegun(hook, board.boot_id))
    done = _run(context, command, _SETUP_S, context.config.env)
    if board.is_going_down():
        raise Rebooting
    context.journal.append(HookEnded(hook, done.succeeded))
    return done


def _run(context: Context, command: str, limit_s: float, variables: dict[str, str]) -> Output:
    board = context.board
    cwd = board.path(context.config.cwd)
    cwd = cwd if board.is_directory(cwd) else "/"
    ids = board.login.ids if board.has_borrowed_root else {}
    argv = ("/bin/sh", "-c", command)
    return board.output_of(Order(argv, variables, limit_s, cwd=cwd, leaves_daemons=True, ids=ids))


def _said(done: Output) -> str:
    return " ".join(done.lines[-3:]) or "it printed nothing"


def _endless_reboots() -> StoppedEarly:
    return StoppedEarly(
        f"The board has rebooted after the --setup command {MOST_SETUP_REBOOTS} times in a row.",
        "It runs again in each boot, so it must reboot only when there is something to change.",
    )
