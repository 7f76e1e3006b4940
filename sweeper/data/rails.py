"""Which power rails add up to a board's total. Most rails lie within another, so no others may.

The rails are as jetson_stats reads them (https://github.com/rbonghi/jetson_stats), and as users'
dumps show them. None was read on a board by this project.
"""

from __future__ import annotations

from typing import Collection

_TOTALS = (
    ("VIN",),  # Thor. It alone includes the carrier board.
    ("VDD_IN",),  # TX2, Xavier NX, Orin Nano and Orin NX.
    ("POM_5V_IN",),  # Nano.
    ("GPU", "CPU", "SOC", "CV", "VDDRQ", "SYS5V"),  # AGX Xavier.
    ("VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"),  # AGX Orin. The last one holds VDDQ_VDD2_1V8AO.
)


def rails_of_the_total(rails: Collection[str]) -> tuple[str, ...]:
    """Pick the rails that add up to the board's total. Empty if these hold no whole set."""
    return next((parts for parts in _TOTALS if all(part in rails for part in parts)), ())
