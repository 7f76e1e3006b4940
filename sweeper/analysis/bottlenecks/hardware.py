"""Which Jetson module a sweep ran on, as far as its board and its profile tell."""

from __future__ import annotations

import re
from typing import Callable, NamedTuple

from sweeper.data.peaks import MODULES, Chip, Module
from sweeper.model.identity import SIMULATED_PREFIX, Identity

_CLOCK_TOLERANCE = 1.01
_MEASURED_CLOCK_TOLERANCE = 1.05


class Jetson(NamedTuple):
    """The modules that a board may be. In doubt, the one that blames the kernel least counts."""

    modules: tuple[Module, ...]

    @property
    def chip(self) -> Chip:
        return self.modules[0].chip

    @property
    def fastest(self) -> Module:
        return max(self.modules, key=lambda each: (each.dram_bytes_per_s, each.sms))

    @property
    def slowest(self) -> Module:
        return min(self.modules, key=lambda each: each.dram_bytes_per_s)

    @property
    def fewest_sms(self) -> int:
        return min(each.sms for each in self.modules)

    @property
    def doubt(self) -> str:
        """A caution if the modules differ in the speed of their DRAM, or else an empty text."""
        slowest = self.slowest.dram_bytes_per_s
        if slowest > 0.95 * self.fastest.dram_bytes_per_s:
            return ""
        return (
            f"The module or its power mode is not known, so DRAM's peak is taken as "
            f"{self.fastest.dram_bytes_per_s / 1e9:g} GB/s. It may be as low as {slowest / 1e9:g}."
        )


def jetson_of(
    identity: Identity,
    device: str = "",
    sms: float | None = None,
    max_hz: float | None = None,
    clock_hz: float | None = None,
) -> Jetson | None:
    """Find the modules that fit, or None for a GPU that is no Jetson's.

    `max_hz` is the limit that the power mode set on the GPU's clock, and `clock_hz` what it ran at.
    """
    board = _as_a_board(identity.board)
    names = f"{identity.board} {device}".lower()
    modules = (
        [each for each in MODULES if board in each.boards]
        or [each for each in MODULES if each.chip.soc == identity.soc]
        or [each for each in MODULES if re.search(rf"\b{each.chip.gpu}\b", names)]
    )
    if not modules:
        return None
    modules = _narrowed(modules, lambda each: identity.module in each.numbers)
    reached_hz = (clock_hz or 0) / _MEASURED_CLOCK_TOLERANCE
    modules = _narrowed(modules, lambda each: each.top_hz >= reached_hz)
    # A power mode can switch SMs off, so a count that fits no module rules none out.
    modules = _narrowed(modules, lambda each: each.sms == sms)
    if max_hz:
        fitting = _narrowed(modules, lambda each: each.top_hz * _CLOCK_TOLERANCE >= max_hz)
        # An Orin Nano's memory is faster only in the modes that also raise the GPU's clock.
        slowest_hz = min(each.top_hz for each in fitting)
        modules = [each for each in fitting if not each.numbers or each.top_hz == slowest_hz]
    return Jetson(tuple(modules))


def _as_a_board(name: str) -> str:
    """Turn a name as a user typed it, such as "Jetson Orin Nano", into "orin-nano"."""
    words = re.findall(r"[a-z0-9]+", name.lower().replace(SIMULATED_PREFIX, ""))
    return "-".join(word for word in words if word not in ("nvidia", "jetson"))


def _narrowed(modules: list[Module], fits: Callable[[Module], bool]) -> list[Module]:
    return [each for each in modules if fits(each)] or modules
