"""Names for API calls, copies and graphs. Where nvprof has one, it is used for nsys's too."""

from __future__ import annotations

import re

MEMSET = "[CUDA memset]"
UNNAMED_GPU = "GPU"

# By `copyKind`.
_DIRECTIONS = dict(
    enumerate(("HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"), 1)
)
_UNIFIED = {11: "HtoD", 12: "DtoH", 13: "DtoD"}
_SPELLED_OUT = re.compile(r"(?<= )([HDAP])(?:ost|evice|rray|eer)-to-([HDAP])\w+(?=]$)")
_API_VERSION = re.compile(r"_v\d{4,5}$")


def copy(kind: int) -> str:
    if kind in _UNIFIED:
        return f"[CUDA Unified Memory memcpy {_UNIFIED[kind]}]"
    return f"[CUDA memcpy {_DIRECTIONS[kind]}]" if kind in _DIRECTIONS else "[CUDA memcpy]"


def graph(number: object) -> str:
    return f"[CUDA graph {number}]"


def gpu_work(printed: str) -> str:
    return _SPELLED_OUT.sub(r"\1to\2", printed) if printed.startswith("[") else printed


def call(printed: str) -> str:
    return _API_VERSION.sub("", printed)


def nvtx_range(printed: str) -> str:
    """Drop the colon that nsys puts before a range's name even where there is no domain."""
    return printed[1:] if printed.startswith(":") else printed
