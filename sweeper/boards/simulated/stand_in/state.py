"""The files that a stand-in shares with its board."""

from __future__ import annotations

import os
from typing import Any, Dict

DESCRIPTION = "board.json"
BOOT_ID = "proc/sys/kernel/random/boot_id"
RESET_REASON = "sys/kernel/pmc/tegra_reset_reason"
TEMPERATURE = "sys/class/thermal/thermal_zone0/temp"
KERNEL_LOG = "dev/kmsg"
CONSOLE = "sys/fs/pstore/console-ramoops-0"
UNDER_VOLTAGE_COUNT = "sys/class/hwmon/hwmon0/oc1_irq_cnt"
IDLE_MILLIDEGREES = 38_000

Json = Dict[str, Any]


def new_boot(root: str, reset_reason: str) -> dict[str, str]:
    """The files that a reset changes, in the order in which to write them."""
    files = {KERNEL_LOG: "", RESET_REASON: f"{reset_reason}\n"}
    if os.path.exists(f"{root}/{UNDER_VOLTAGE_COUNT}"):
        files[UNDER_VOLTAGE_COUNT] = "0\n"
    return {**files, BOOT_ID: read("/proc/sys/kernel/random/uuid") + "\n"}


def write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(f"{path}.{os.getpid()}", "w", encoding="utf-8") as draft:
        draft.write(text)
    os.replace(draft.name, path)


def read(path: str) -> str:
    if not os.path.exists(path):
        return ""
    with open(path, encoding="utf-8") as file:
        return file.read().strip()
