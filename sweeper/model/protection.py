"""What resets a frozen board."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Protection:
    description: str = "none"
    can_reset: bool = False  # A board whose kernel lives can be made to reset itself.
    timeout_s: float = 0.0  # A watchdog resets a dead kernel after this long; 0 without one.
