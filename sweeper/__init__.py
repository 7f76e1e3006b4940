"""Sweep profiler metrics on NVIDIA Jetson boards, and survive the ones that freeze them.

`sweeper.run(...)` runs a sweep or a campaign, and `sweeper.load(DIR)` opens one. Both give its
tables, and hand them to pandas.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sweeper.api.results import Results, load
    from sweeper.api.running import run
    from sweeper.errors import InputError, SetupError, StoppedEarly, SweeperError
    from sweeper.version import __version__

__all__ = [
    "InputError",
    "Results",
    "SetupError",
    "StoppedEarly",
    "SweeperError",
    "__version__",
    "load",
    "run",
]

_HOMES = {
    "Results": "api.results",
    "load": "api.results",
    "InputError": "errors",
    "SetupError": "errors",
    "StoppedEarly": "errors",
    "SweeperError": "errors",
    "run": "api.running",
    "__version__": "version",
}


def __getattr__(name: str) -> object:
    """Import on first use, because every command passes through this file."""
    if name not in _HOMES:
        raise AttributeError(f"module 'sweeper' has no attribute '{name}'")
    return getattr(import_module(f"sweeper.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
