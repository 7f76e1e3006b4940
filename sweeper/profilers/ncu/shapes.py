"""A launch's grid and block, spelled one way whichever page told them."""

from __future__ import annotations

import re
from typing import Callable

from sweeper.profilers.ncu.results import KernelResult
from sweeper.profilers.output.numbers import read_count
from sweeper.profilers.readings import Number

_SIDES = re.compile(r"\(\s*(\d{1,10}),\s*(\d{1,10}),\s*(\d{1,10})\s*\)")


def extent_in(printed: str) -> str:
    """Read the size of a grid or a block.

    '(4, 63, 1)' is '4x63x1'. Before 2023 ncu prints only the product, which stays '252'.
    """
    if sides := _SIDES.fullmatch(printed):
        # A launch that failed is printed with sides of 0.
        return "x".join(sides.groups()) if all(map(int, sides.groups())) else ""
    return str(read_count(printed) or "")


def shape_of(result: KernelResult, read: Callable[[str], Number | None]) -> tuple[str, str]:
    """The grid and the block, from the result's own metrics where its heading lacks them."""
    if result.grid and result.block:
        return result.grid, result.block
    places = {label.name: at for at, label in enumerate(result.labels)}

    def count(name: str) -> str:
        at = places.get(name)
        if at is None or (result.ranges and len(set(result.ranges[at])) > 1):
            return ""
        number = read(result.cells[at])
        return str(number) if isinstance(number, int) and number > 0 else ""

    def extent(part: str) -> str:
        sides = [count(f"launch__{part}_dim_{axis}") for axis in "xyz"]
        if all(sides):
            return "x".join(sides)
        return count(f"launch__{part}_size") or count(f"{part.title()} Size")

    return result.grid or extent("grid"), result.block or extent("block")
