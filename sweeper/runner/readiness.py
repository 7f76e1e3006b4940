"""Wait until a board may be put at risk again: its boot verified, its hook run, itself cool."""

from __future__ import annotations

from contextlib import suppress
from enum import Enum

from sweeper.boards.board import Board, NoRoot
from sweeper.boards.orders import Order
from sweeper.errors import SetupError, StoppedEarly
from sweeper.model.attempt import Conditions
from sweeper.runner.context import Context

UEFI_SERVICE, _R32_SERVICE = "nv-l4t-bootloader-config.service", "nv_update_verifier.service"
_PROPERTIES = ("LoadState", "ActiveState", "Result", "ExecMainExitTimestampMonotonic", "Job")
_VERIFYING_S = 10 * 60
_COOLING_S = 30 * 60
_COOLING_MARGIN_C = 5
_LOOK_EVERY_S = 2


class Boot(Enum):
    VERIFIED = "has succeeded"
    NOT_COUNTED = "is not needed"
    PENDING = "has not finished"
    FAILED = "failed"
    NEVER_RAN = "did not run"
    MISSING = "is missing"


def boot_state(board: Board) -> tuple[str, Boot]:
    """The service that refills the boot retry counter, and how far it is."""
    major = board.identity.l4t_major
    is_uefi = major >= 34
    if major < 32 or not board.counts_boots:
        return "", Boot.NOT_COUNTED
    service = UEFI_SERVICE if is_uefi else _R32_SERVICE
    unit = board.unit(service, _PROPERTIES)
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
        context.waiting(f"Waiting for {service} to verify this boot")
    pace = context.board.pace
    deadline = pace.now() + _VERIFYING_S
    while state is Boot.PENDING and pace.now() < deadline:
        pace.sleep(_LOOK_EVERY_S)
        _, state = boot_state(context.board)
    if state in (Boot.VERIFIED, Boot.NOT_COUNTED):
        return
    cause = f"This boot is not verified: {service} {state.value}."
    if service == _R32_SERVICE or context.config.allow_unverified_boot:
        context.warn(cause)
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
    cwd = cwd if board.is_directory(cwd) else "/"
    command = ("/bin/sh", "-c", config.after_boot)
    ids = board.login.ids if board.has_borrowed_root else {}
    done = board.output_of(Order(command, cwd=cwd, limit_s=600, leaves_daemons=True, ids=ids))
    if not done.succeeded:
        said = " ".join(done.lines[-3:]) or "it printed nothing"
        raise SetupError(f"The --after-boot command failed: {said}", "Try it on the board.")


def get_root_for_hook(context: Context) -> None:
    """jetson_clocks and mount need it. Without it the hook still runs, as the user."""
    config = context.config
    if config.after_boot and config.sudo != "off":
        with suppress(NoRoot):
            context.board.become_root("--after-boot")


def conditions_when_cool(context: Context) -> Conditions:
    board, limit_c = context.board, context.config.max_temperature
    conditions = board.conditions()
    if not _is_hot(conditions, limit_c):
        return conditions
    context.waiting(f"Waiting for the board to cool from {conditions['temperature_c']:.0f} C")
    deadline = board.pace.now() + _COOLING_S
    while _is_hot(conditions, limit_c - _COOLING_MARGIN_C) and board.pace.now() < deadline:
        board.pace.sleep(_LOOK_EVERY_S)
        conditions = board.conditions()
    if _is_hot(conditions, limit_c):
        raise StoppedEarly(
            f"The board stays at {conditions['temperature_c']:.0f} C, although it is idle.",
            "Check its fan, or raise --max-temperature.",
        )
    return conditions


def _is_hot(conditions: Conditions, limit_c: float) -> bool:
    return "temperature_c" in conditions and conditions["temperature_c"] >= limit_c
