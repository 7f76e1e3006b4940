"""The GPU of each simulated board, and the tools that came with each L4T release."""

from __future__ import annotations

from typing import NamedTuple

from sweeper.data.boards import Model, cuda_of


class Gpu(NamedTuple):
    name: str
    chip: str
    capability: str
    sms: int
    clock_hz: float
    bytes_per_s: float
    warps_per_sm: int = 64
    lanes_per_sm: int = 128  # For single precision.
    l2_slices: int = 2
    counters_per_pass: int = 4


_BY_SOC = {
    "tegra210": Gpu("Tegra X1", "gm20b", "5.3", 1, 0.92e9, 25.6e9),
    "tegra186": Gpu("Tegra X2", "gp10b", "6.2", 2, 1.3e9, 59.7e9),
    "tegra194": Gpu("Xavier", "gv11b", "7.2", 6, 1.10925e9, 59.7e9, 64, 64, 4, 2),
    "tegra234": Gpu("Orin", "ga10b", "8.7", 8, 0.918e9, 102e9, 48, 128, 8, 5),
    "tegra264": Gpu("Thor", "gb10b", "11.0", 20, 1.575e9, 273e9, 48, 128, 16, 10),
}


def gpu_of(model: Model) -> Gpu:
    gpu = _BY_SOC[model.soc]
    if model.name == "agx-orin":
        return gpu._replace(sms=16, clock_hz=0.612e9, bytes_per_s=204.8e9, l2_slices=16)
    if model.name == "agx-xavier":
        return gpu._replace(sms=8, clock_hz=1.377e9, bytes_per_s=136.5e9)
    return gpu


class Toolkit(NamedTuple):
    """The versions of a release's tools. Empty for one that is not simulated there."""

    cuda: str
    ncu: str
    nsys: str


# The ncu and the nsys that came with each L4T release, until the next that is listed.
_NSIGHTS = (
    ((39, 0), "2026.1.1", "2025.6.3"),
    ((38, 4), "2025.3.1", "2025.6.1"),
    ((38, 0), "2025.3.1", "2025.3.2"),
    ((36, 4), "2024.3.1", "2024.5.4"),
    ((36, 0), "2023.2.2", "2024.2.2"),
    ((35, 6), "2022.2.1", "2024.5.4"),
    ((35, 4), "2022.2.1", "2023.2.4"),
    ((34, 0), "2022.2.1", "2022.5.2"),
    ((0, 0), "", ""),
)


def toolkit_of(l4t: str) -> Toolkit:
    release = tuple(map(int, l4t.split(".")))
    _, ncu, nsys = next(row for row in _NSIGHTS if release >= row[0])
    return Toolkit(cuda_of(l4t), ncu, nsys)
