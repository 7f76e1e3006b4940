"""How much more memory a process can take before the board is in danger."""

import re
from typing import Dict, Optional

from .system import System

_USUAL_COMPRESSION = 2.0  # Never count on more: the next pages may be unlike the last.
_LEAST_SAMPLE_BYTES = 16 * 2**20  # With less than this in it, a device's own ratio says nothing.


def free_memory_bytes(system: System) -> Optional[int]:
    """Return MemAvailable, or None if the kernel does not say."""
    return _meminfo(system).get("MemAvailable")


def spare_memory_bytes(system: System) -> Optional[int]:
    """Return MemAvailable plus what swapping to zram would free, or None if it is not known.

    Swap on a disk does not count, because a board that pages to its SD card is as good as frozen.
    """
    sizes = _meminfo(system)
    if "MemAvailable" not in sizes:
        return None
    spare = sizes["MemAvailable"]
    # The GPU's buffers are pinned. They are on neither of these lists, and nor is locked memory.
    swappable = sizes.get("Active(anon)", 0) + sizes.get("Inactive(anon)", 0)
    devices = re.findall(r"/(zram\d+)\s+partition\s+(\d+)\s+(\d+)", system.read("/proc/swaps"))
    for name, size_kb, used_kb in devices:
        moved = min((int(size_kb) - int(used_kb)) * 1024, swappable)
        swappable -= moved
        spare += int(moved - moved / _compression(system, name))  # zram itself lives in RAM.
    return spare


def _meminfo(system: System) -> Dict[str, int]:
    lines = re.findall(r"(\S+):\s*(\d+) kB", system.read("/proc/meminfo"))
    return {name: int(kb) * 1024 for name, kb in lines}


def _compression(system: System, device: str) -> float:
    statistics = re.match(r"(\d+)\s+\d+\s+(\d+)", system.read("/sys/block/" + device + "/mm_stat"))
    if not statistics:
        return _USUAL_COMPRESSION
    stored_bytes, ram_bytes = map(int, statistics.groups())
    if stored_bytes < _LEAST_SAMPLE_BYTES or not ram_bytes:
        return _USUAL_COMPRESSION
    return min(max(stored_bytes / ram_bytes, 1), _USUAL_COMPRESSION)
