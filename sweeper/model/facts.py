"""What the agent finds in a board's system files when it starts. Empty text means unknown."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Facts:
    compatible: str  # This and the next come from the device tree.
    device_tree_source: str
    tegra_release: str
    l4t_package: str
    cuda: str
    serial: str
    perf_paranoia: str
    boot_id: str
    container: bool
    systemd: bool
    machine: str
    kernel: str
    hostname: str
