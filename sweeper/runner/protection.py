"""What resets a frozen board."""

from __future__ import annotations

import math

from sweeper.agent.watchdog import SHORTEST_SAFE_TIMEOUT_S, USUAL_TIMEOUT_S
from sweeper.boards.board import Board, NoRoot
from sweeper.boards.messages import Guarded, WatchdogDevice
from sweeper.config.options import Config
from sweeper.errors import SetupError
from sweeper.model.protection import Protection
from sweeper.runner.context import Context
from sweeper.text.values import duration_s

_KEEPER = "the keeper reboots a board that is stuck"
_NEEDS_POWER = "a dead kernel needs a power cycle"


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
    timeout_s = max(math.ceil(config.watchdog_timeout), SHORTEST_SAFE_TIMEOUT_S)
    return _by_watchdog(device.identity, f"asked for {timeout_s} s{stays}", timeout_s)


def arm(context: Context) -> Protection:
    board, config = context.board, context.config
    if not wants_keeper(board, config):
        return _without_keeper(board, config)
    directories = [board.scratch]
    if board.is_this_machine:
        directories.append(str(context.journal.directory))
    asked_s = math.ceil(config.watchdog_timeout)
    granted = board.guard(asked_s, directories)
    protection = _in_force(board, granted, asked_s)
    if granted.trouble and config.watchdog == "on" and not context.history.ready:
        raise SetupError(
            f"--watchdog on needs /dev/watchdog, which cannot be opened: {granted.trouble}.",
            "See `dmesg` on the board, or pass --watchdog auto or off.",
        )
    if protection.description != context.history.protection.description:
        _warn_of_weakness(context, granted, protection)
    if granted.stays and granted.is_new and not context.history.ready:
        context.note(
            "This watchdog cannot be stopped (nowayout), so sweeper's keeper goes on feeding it "
            "after the sweep, until the next boot. Do not kill the keeper."
        )
    return protection


def _in_force(board: Board, granted: Guarded, asked_s: int) -> Protection:
    if granted.trouble:
        return _without_watchdog(f"/dev/watchdog: {granted.trouble}")
    if not granted.armed:
        return _with_another_feeder(board.inspect_watchdog())
    identity, timeout_s = granted.identity, granted.timeout_s
    if not (identity and timeout_s):
        device = board.inspect_watchdog()
        identity, timeout_s = identity or device.identity, timeout_s or device.timeout_s
    if not timeout_s:  # Waiting too long for it costs less than cutting the power too soon.
        timeout_s = max(asked_s, USUAL_TIMEOUT_S)
        setting = f"taken to have {timeout_s} s (the driver does not tell its timeout)"
    elif timeout_s == asked_s:
        setting = f"set to {timeout_s} s"
    elif asked_s < SHORTEST_SAFE_TIMEOUT_S <= timeout_s:
        setting = f"set to {timeout_s} s ({asked_s} s is too short to be safe)"
    else:
        setting = f"set to {timeout_s} s (the driver does not grant {asked_s} s)"
    return _by_watchdog(identity, setting, timeout_s)


def _warn_of_weakness(context: Context, granted: Guarded, protection: Protection) -> None:
    if protection.is_software:
        context.warn(
            "This board's watchdog is a kernel timer, which cannot reset a dead kernel. Such a "
            "freeze needs a power cycle, or --power-command from a host."
        )
    if 0 < granted.timeout_s < SHORTEST_SAFE_TIMEOUT_S:
        context.warn(
            f"The watchdog's driver grants no more than {granted.timeout_s} s, so a busy moment "
            "may reset a healthy board. Stop other work on it."
        )


def _by_watchdog(identity: str, setting: str, timeout_s: float) -> Protection:
    if _is_software(identity):
        return Protection(f"a software watchdog, {setting}; {_NEEDS_POWER}", True, timeout_s, True)
    name = "the hardware watchdog" if identity else "the watchdog"
    return Protection(f"{name}, {setting}", True, timeout_s)


def _without_keeper(board: Board, config: Config) -> Protection:
    if config.watchdog == "off":
        return Protection("none (--watchdog off)")
    if board.own_protection:
        return board.own_protection
    where = "in a container" if board.identity.is_jetson else "except on a Jetson"
    return Protection(f"none (the watchdog is not armed {where})")


def _without_watchdog(why: str) -> Protection:
    lack = f"with no watchdog ({why}) {_NEEDS_POWER}"
    return Protection(f"{_KEEPER}, but {lack}", True)


def _with_another_feeder(device: WatchdogDevice) -> Protection:
    if not device.present:
        return _without_watchdog("there is no /dev/watchdog")
    stated = device.systemd_timeout
    timeout_s = device.timeout_s or _seconds(stated)
    if stated and timeout_s != _seconds(stated):
        stated = f"{timeout_s:g} s"
    holder, detail = ("systemd", f" ({stated})") if stated else ("a daemon", "")
    if _is_software(device.identity):
        description = f"{holder} holds a software watchdog{detail}; {_KEEPER}, but {_NEEDS_POWER}"
        return Protection(description, True, timeout_s, True)
    description = f"{holder} holds the watchdog{detail}, which resets a dead kernel; {_KEEPER}"
    return Protection(description, True, timeout_s)


def _is_software(identity: str) -> bool:
    return "soft" in identity.lower()  # "Software Watchdog", whose driver is softdog.


def _seconds(systemd_time: str) -> float:
    try:
        return duration_s(systemd_time)
    except ValueError:
        return USUAL_TIMEOUT_S
