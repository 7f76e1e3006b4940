"""Jetson boards and releases.

Module numbers and JetPack names are as listed in https://github.com/rbonghi/jetson_stats, and each
GPU's generation follows NVIDIA's CUPTI and Nsight Compute support tables.
"""

from __future__ import annotations

import re
from typing import NamedTuple


class Model(NamedTuple):
    name: str
    soc: str
    modules: tuple[str, ...]
    chip: str  # The shipped catalog that describes it, if any.


MODELS = (
    Model("tx1", "tegra210", ("p2180",), ""),
    Model("nano", "tegra210", ("p3448",), "nano"),
    Model("tx2", "tegra186", ("p3310",), "tx2"),
    Model("tx2i", "tegra186", ("p3489",), "tx2"),
    Model("tx2-nx", "tegra186", ("p3636",), "tx2"),
    Model("agx-xavier", "tegra194", ("p2888",), "xavier"),
    Model("xavier-nx", "tegra194", ("p3668",), "xavier"),
    Model("agx-orin", "tegra234", ("p3701",), "orin"),
    Model("orin-nx", "tegra234", ("p3767-0000", "p3767-0001"), "orin"),
    Model("orin-nano", "tegra234", ("p3767-0003", "p3767-0004", "p3767-0005"), "orin"),
    Model("thor", "tegra264", ("p3834",), "thor"),
)

SOCS_BEFORE_VOLTA = ("tegra124", "tegra210", "tegra186")
XAVIER = "tegra194"  # The one with a Volta GPU.
SOC_ALIASES = {"tegra23x": "tegra234", "tegra26x": "tegra264"}

# Older device trees name the developer kit and not its module.
KIT_NAMES = {"jetson-tx1": "tx1", "jetson-cv": "tx1", "jetson-nano": "nano", "quill": "tx2"}

_JETPACKS = {
    "27.1.0": "3.0", "28.1.0": "3.1", "28.2.0": "3.2", "28.2.1": "3.2.1/3.3", "28.4.0": "3.3.3",
    "31.1.0": "4.1.1", "32.1.0": "4.2", "32.2.0": "4.2.1", "32.2.1": "4.2.2", "32.2.3": "4.2.3",
    "32.3.1": "4.3", "32.4.3": "4.4", "32.4.4": "4.4.1", "32.5.0": "4.5", "32.5.1": "4.5.1",
    "32.5.2": "4.5.1", "32.6.1": "4.6", **{f"32.7.{n}": f"4.6.{n}" for n in range(1, 7)},
    "34.1.0": "5.0 preview", "34.1.1": "5.0.1 preview", "35.1.0": "5.0.2", "35.2.1": "5.1",
    "35.3.1": "5.1.1", "35.4.1": "5.1.2", "35.5.0": "5.1.3", "35.6.0": "5.1.4", "35.6.1": "5.1.5",
    "35.6.2": "5.1.5", "35.6.3": "5.1.5", "35.6.4": "5.1.6", "36.2.0": "6.0 preview",
    "36.3.0": "6.0", "36.4.0": "6.1", "36.4.2": "6.1", "36.4.3": "6.2", "36.4.4": "6.2.1",
    "36.4.7": "6.2.1", "36.5.0": "6.2.2", "38.2.0": "7.0", "38.2.1": "7.0", "38.2.2": "7.0",
    "38.4.0": "7.1", "39.2.0": "7.2",
}  # fmt: skip
# The first L4T release that came with each CUDA, as in https://github.com/OE4T/meta-tegra.
_CUDAS = {
    (39, 0): "13.2", (38, 0): "13.0", (36, 4): "12.6", (36, 0): "12.2", (34, 0): "11.4",
    (32, 4): "10.2", (31, 0): "10.0", (28, 2): "9.0", (0, 0): "8.0",
}  # fmt: skip


def normal_l4t(version: str) -> str:
    """Spell a release in one way, so that 'R35.1' is '35.1.0'. Empty if the text is no version."""
    match = re.fullmatch(r"(?:l4t\s*)?r?(\d+)\.(\d+)(?:\.(\d+))?", version.strip().lower())
    return ".".join(str(int(part or 0)) for part in match.groups()) if match else ""


def jetpack_of(l4t: str) -> str:
    """Give a release's JetPack name. Empty for one that is newer than the table."""
    return _JETPACKS.get(normal_l4t(l4t), "")


def cuda_of(l4t: str) -> str:
    """The CUDA that a release such as 36.4.4 comes with."""
    release = tuple(map(int, l4t.split(".")))
    return next(cuda for first, cuda in _CUDAS.items() if release >= first)
