"""What resets a frozen board, and what goes on with the sweep afterwards."""

from __future__ import annotations

import math

from sweeper.agent.watchdog import USUAL_TIMEOUT_S
from sweeper.boards.board import Board, NoRoot
from sweeper.boards.messages import WatchdogDevice
from sweeper.config.options import Config
from sweeper.errors import SetupError
from sweeper.model.protection import Protection
from sweeper.runner.context import Context
from sweeper.text.values import duration_s


def wants_keeper(board: Board, config: Config) -> bool:
    if board.own_protection or config.watchdog == "off":
        return False
    if config.watchdog == "on" and board.facts.container:
        raise SetupError(
            "sweeper will not arm a watchdog from inside a container: stopping the container "
            "would end the keeper and reset the board.",
            "Sweep outside the container, or pass --watchdog off.",
        )
    return config.watchdog == "on" or (board.identity.is_jetson and not board.facts.container)


def check(board: Board, config: Config) -> None:
    """Refuse what cannot work, and get root for what needs it. This opens no device."""
    has_keeper = wants_keeper(board, config)
    if has_keeper and config.watchdog == "on" and not board.inspect_watchdog().present:
        raise SetupError(
            f"--watchdog on needs /dev/watchdog, and {board.name} has none.",
            "Pass --watchdog auto or off. From a host, --power-command can take its place.",
        )
    if config.resume_at_boot and (board.facts.container or not board.facts.systemd):
        raise SetupError(
            "--resume-at-boot needs systemd, outside any container.",
            "Leave it out and type `sweeper resume` after a freeze, or sweep with --host.",
        )
    if config.resume_at_boot:
        board.become_root("--resume-at-boot")
    if has_keeper:
        try:
            board.become_root("The watchdog")
        except NoRoot as refusal:
            raise NoRoot(refusal.cause, f"{refusal.fix}\nOr pass --watchdog off.") from refusal


def foresee(board: Board, config: Config) -> Protection:
    """What `arm` would put in force, without arming anything."""
    if not wants_keeper(board, config):
        return _without_keeper(board, config)
    device = board.inspect_watchdog()
    if not device.present or device.systemd_timeout:
        return _with_another_feeder(device)
    stays = "" if device.nowayout is False else "; once armed, it is fed until the next boot"
    description = f"the hardware watchdog, asked for {config.watchdog_timeout:g} s{stays}"
    return Protection(description, True, config.watchdog_timeout)


def arm(context: Context) -> Protection:
    board, config = context.board, context.config
    if not wants_keeper(board, config):
        return _without_keeper(board, config)
    directories = [board.scratch]
    if board.is_this_machine:
        directories.append(str(context.journal.directory))
    asked_s = math.ceil(config.watchdog_timeout)
    granted = board.guard(asked_s, directories)
    if not granted.armed:
        return _with_another_feeder(board.inspect_watchdog())
    if granted.stays and granted.is_new and not context.history.ready:
        context.note(
            "This watchdog cannot be stopped (nowayout), so sweeper's keeper goes on feeding it "
            "after the sweep, until the next boot. Do not kill the keeper."
        )
    timeout_s = granted.timeout_s or asked_s
    differs = "" if timeout_s == asked_s else f" (the driver does not grant {asked_s} s)"
    return Protection(f"the hardware watchdog, set to {timeout_s} s{differs}", True, timeout_s)


def _without_keeper(board: Board, config: Config) -> Protection:
    if config.watchdog == "off":
        return Protection("none (--watchdog off)")
    if board.own_protection:
        return board.own_protection
    where = "in a container" if board.identity.is_jetson else "except on a Jetson"
    return Protection(f"none (the watchdog is not armed {where})")


def _with_another_feeder(device: WatchdogDevice) -> Protection:
    keeper = "the keeper reboots a board that is stuck"
    if not device.present:
        return Protection(f"{keeper}, but with no watchdog a dead kernel needs a power cycle", True)
    timeout = device.systemd_timeout
    holder = f"systemd holds the watchdog ({timeout})" if timeout else "a daemon holds the watchdog"
    return Protection(f"{holder}, which resets a dead kernel; {keeper}", True, _seconds(timeout))


def _seconds(systemd_time: str) -> float:
    try:
        return duration_s(systemd_time)
    except ValueError:
        return USUAL_TIMEOUT_S
