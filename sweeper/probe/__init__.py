"""A standard CUDA workload, shipped as source and built on the board with its own nvcc."""

from __future__ import annotations

from pathlib import Path

# Globs, the best first. JetPack does not put nvcc on PATH.
NVCC_LOCATIONS = ("/usr/local/cuda/bin/nvcc", "/usr/local/cuda-*/bin/nvcc")

_ARCHITECTURES = {
    "tegra124": "sm_32",
    "tegra210": "sm_53",
    "tegra186": "sm_62",
    "tegra194": "sm_72",
    "tegra234": "sm_87",
    "tegra264": "sm_110",
}


def source() -> bytes:
    return Path(__file__).with_name("probe.cu").read_bytes()


def build_command(nvcc: str, soc: str, source_path: str, output_path: str) -> list[str]:
    """The nvcc command. Without a known SoC it leaves code that the driver compiles for any GPU."""
    architecture = [f"-arch={_ARCHITECTURES[soc]}"] if soc in _ARCHITECTURES else []
    return [nvcc, "-O2", *architecture, "-o", output_path, source_path]
