"""A standard CUDA workload, shipped as source and built on the board with its own nvcc."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Sequence

from sweeper.errors import SetupError

# Globs, the best first. JetPack does not put nvcc on PATH.
NVCC_LOCATIONS = ("/usr/local/cuda/bin/nvcc", "/usr/local/cuda-*/bin/nvcc")
GET_TOOLKIT = "Install JetPack's CUDA toolkit: sudo apt install nvidia-cuda-dev"
SIMULATED = b"#!/bin/sh\necho 'probe: ok (simulated)'\n"

_ARCHITECTURES = {
    "tegra124": "sm_32",
    "tegra210": "sm_53",
    "tegra186": "sm_62",
    "tegra194": "sm_72",
    "tegra234": "sm_87",
    "tegra264": "sm_110",
}
# What a failed build prints, its cause, and the fix.
_BUILD_FAILURES = (
    (
        r"Unsupported gpu architecture|is not defined for option 'gpu-architecture'",
        "it does not know this board's GPU",
        f"Use the nvcc that came with this board's JetPack. {GET_TOOLKIT}",
    ),
    (
        r"unsupported (GNU|clang) version",
        "the board's C++ compiler is too new for it",
        "Put an older gcc and g++ first on the board's PATH.",
    ),
    (
        r"(\bg?cc|[gc]\+\+): (No such file|(command )?not found)|(exec|execute) .cc1plus",
        "there is no C++ compiler",
        "Install it: sudo apt install g++",
    ),
    (
        r"cuda\w*\.h: No such file|cannot find -lcuda|(cicc|ptxas): (command )?not found",
        "a part of its toolkit is missing",
        GET_TOOLKIT,
    ),
    (r"No space left on device", "the disk is full", "Free some space in ~/.cache and /tmp."),
    (r"\bKilled\b|memory exhausted", "it ran out of memory", "Close the desktop, and try again."),
)


def source() -> bytes:
    return Path(__file__).with_name("probe.cu").read_bytes()


def build_command(nvcc: str, soc: str, source_path: str, output_path: str) -> list[str]:
    """The nvcc command. Without a known SoC it leaves code that the driver compiles for any GPU."""
    architecture = [f"-arch={_ARCHITECTURES[soc]}"] if soc in _ARCHITECTURES else []
    return [nvcc, "-O2", *architecture, "-o", output_path, source_path]


def build_failure(nvcc: str, printed: Sequence[str]) -> SetupError:
    """Make the error for a failed build. It names a cause only if the compiler's words show it."""
    failure, said = f"{nvcc} could not build the probe", "\n".join(printed[-10:])
    for pattern, cause, fix in _BUILD_FAILURES:
        if any(re.search(pattern, line) for line in printed):
            return SetupError(f"{failure}, because {cause}:\n{said}", fix)
    return SetupError(
        f"{failure}:\n{said or 'It printed nothing.'}",
        "Check that it can build any CUDA program, or give a workload of your own.",
    )
