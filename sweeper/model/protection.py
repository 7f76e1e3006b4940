"""What resets a frozen board."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Protection:
    description: str = "none"
    can_reset: bool = False  # A board whose kernel lives can be made to reset itself.
    timeout_s: float = 0.0  # The watchdog's, as its driver granted it; 0 without a watchdog.
    is_software: bool = False  # That watchdog is a kernel timer, and dies with the kernel.
