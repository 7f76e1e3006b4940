"""Tell which GPU an imported log comes from."""

from __future__ import annotations

from sweeper.profilers.readings import Reading
from sweeper.profilers.registry import PROFILERS

# No GPU but a Tegra's has these compute capabilities. CUDA 13 renumbered Thor's.
_BY_CAPABILITY = {"7.2": "Xavier", "8.7": "Orin", "10.1": "NVIDIA Thor", "11.0": "NVIDIA Thor"}


def gpus_named_in(reading: Reading) -> set[str]:
    return (reading.gpus | PROFILERS[reading.profiler].gpus_in(reading)) - {""}


def only_gpu(names: set[str], capabilities: set[str]) -> str:
    """Name the logs' GPU as CUDA does. Empty if they have several, or tell of none."""
    # A spreadsheet turns 11.0 into 11.
    spelled = {each if "." in each else f"{each}.0" for each in capabilities}
    gpus = names or {_BY_CAPABILITY.get(each, "") for each in spelled}
    return min(gpus) if len(gpus) == 1 else ""
