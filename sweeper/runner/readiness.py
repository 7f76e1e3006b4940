"""Wait until a board may be put at risk again: its boot verified, its hook run, itself cool."""

from __future__ import annotations

from contextlib import suppress
from enum import Enum
from typing import Any, Callable, TypeVar

from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from sweeper.boards.board import Board, NoRoot
from sweeper.errors import SetupError, StoppedEarly
from sweeper.model.attempt import Conditions
from sweeper.runner.context import Context
from sweeper.stored import restore

T = TypeVar("T")

UEFI_SERVICE, _R32_SERVICE = "nv-l4t-bootloader-config.service", "nv_update_verifier.service"
_PROPERTIES = ("LoadState", "ActiveState", "Result", "ExecMainExitTimestampMonotonic", "Job")
_VERIFYING_S = 10 * 60
_COOLING_S = 30 * 60
_COOLING_MARGIN_C = 5


class Boot(Enum):
    VERIFIED = "has succeeded"
    NOT_COUNTED = "is not needed"
    PENDING = "has not finished"
    FAILED = "failed"
    NEVER_RAN = "did not run"
    MISSING = "is missing"


def boot_state(board: Board) -> tuple[str, Boot]:
    """The service that refills the boot retry counter, and how far it is."""
    major, facts = board.identity.l4t_major, board.facts
    is_uefi = major >= 34
    # A container can neither see the service nor reset the board.
    if major < 32 or facts["container"] or (board.identity.simulated and not facts["systemd"]):
        return "", Boot.NOT_COUNTED
    service = UEFI_SERVICE if is_uefi else _R32_SERVICE
    unit = board.ask("unit", name=service, properties=_PROPERTIES)
    if unit.get("LoadState") != "loaded":
        return service, Boot.MISSING if is_uefi else Boot.NOT_COUNTED
    if unit["ActiveState"] == "failed" or unit["Result"] != "success":
        return service, Boot.FAILED
    is_busy = unit["ActiveState"] == "activating" or unit.get("Job", "") not in ("", "0")
    if unit["ExecMainExitTimestampMonotonic"] != "0" and not is_busy:
        return service, Boot.VERIFIED
    is_booting = unit["SystemState"] in ("initializing", "starting")
    may_come = is_busy or is_booting or unit["ActiveState"] == "active"
    return service, Boot.PENDING if may_come else Boot.NEVER_RAN


def wait_for_verified_boot(context: Context) -> None:
    service, state = boot_state(context.board)
    if state is Boot.PENDING:
        context.observer.waiting(f"Waiting for {service} to verify this boot")
        _, state = _poll(
            context,
            lambda: boot_state(context.board),
            lambda found: found[1] is Boot.PENDING,
            _VERIFYING_S,
        )
    if state in (Boot.VERIFIED, Boot.NOT_COUNTED):
        return
    cause = f"This boot is not verified: {service} {state.value}."
    if service == _R32_SERVICE or context.config.allow_unverified_boot:
        context.observer.warn(cause)
        return
    raise StoppedEarly(
        f"{cause} Three such boots in a row strand the board in recovery.",
        f"See `systemctl status {service}`. To take that risk, pass --allow-unverified-boot.",
    )


def run_boot_hook(context: Context, cwd: str) -> None:
    board, config = context.board, context.config
    ready = context.history.ready
    if not config.after_boot or (ready and ready.boot_id == board.boot_id):
        return
    cwd = cwd if board.ask("is_directory", path=cwd) else "/"
    command = ["/bin/sh", "-c", config.after_boot]
    done = board.output_of(command, cwd=cwd, limit_s=600, leaves_daemons=True)
    if not done.succeeded:
        said = " ".join(done.lines[-3:]) or "it printed nothing"
        raise SetupError(f"The --after-boot command failed: {said}", "Try it on the board.")


def get_root_for_hook(context: Context) -> None:
    """jetson_clocks and mount need it. Without it the hook still runs, as the user."""
    config = context.config
    if config.after_boot and config.sudo != "off" and not config.simulate:
        with suppress(NoRoot):
            context.board.become_root("--after-boot")


def conditions_when_cool(context: Context) -> Conditions:
    def look() -> Conditions:
        return restore(Conditions, context.board.ask("conditions"))

    def is_hot(conditions: Conditions, margin_c: float = _COOLING_MARGIN_C) -> bool:
        return bool(conditions.get("temperature_c", -273) >= limit_c - margin_c)

    limit_c, conditions = context.config.max_temperature, look()
    if is_hot(conditions, margin_c=0):
        context.observer.waiting(
            f"Waiting for the board to cool from {conditions['temperature_c']:.0f} C"
        )
        conditions = _poll(context, look, is_hot, _COOLING_S)
    if is_hot(conditions, margin_c=0):
        raise StoppedEarly(
            f"The board stays at {conditions['temperature_c']:.0f} C, although it is idle.",
            "Check its fan, or raise --max-temperature.",
        )
    return conditions


def _poll(context: Context, look: Callable[[], T], again: Callable[[T], Any], most_s: float) -> T:
    """Look until there is no reason to look `again`, or time is up, and give the last sight."""
    return Retrying(
        retry=retry_if_result(again),
        stop=stop_after_delay(most_s),
        wait=wait_fixed(2),
        sleep=context.board.pace.sleep,
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )(look)
