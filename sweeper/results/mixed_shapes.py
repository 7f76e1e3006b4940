"""Find the kernels that ran with several shapes. A mean over those may be like none of them."""

from __future__ import annotations

from collections import Counter
from typing import Container, Iterable, Iterator

from sweeper.model.setup import Scope
from sweeper.profilers.kernel_names.spellings import Spellings
from sweeper.profilers.readings import Span, Value

MIXED_SHAPES = "mixed_shapes"


def mixed_flag(value: Value, mixed_kernels: Container[str]) -> str:
    """The flag for a mean over all launches of one of these kernels."""
    is_over_all = value.launch is None and not value.grid and value.invocations != 1
    return MIXED_SHAPES if is_over_all and value.kernel in mixed_kernels else ""


def mixed_in_values(values: Iterable[Value]) -> frozenset[str] | None:
    """Find the kernels with several shapes among values. None if the values tell no shapes."""
    return _mixed((each.device, each.kernel, each.grid, each.block) for each in values if each.grid)


def mixed_in_trace(spans: Iterable[Span]) -> frozenset[str] | None:
    """Find the kernels with several shapes in a trace. None if it tells no shapes."""
    return _mixed((each.device, each.name, each.grid, each.block) for each in spans if each.grid)


def named_in(values: Iterable[Value], kernels: frozenset[str], respelled: bool) -> frozenset[str]:
    """Give those of the kernels that have a value, under the names that the values use.

    `respelled` says that another tool named the kernels, and may spell them differently.
    """
    if not kernels:
        return kernels
    names = {value.kernel for value in values}
    if respelled:
        return frozenset(filter(Spellings(kernels).of, names))
    return kernels & names


def spans_in_scope(scope: Scope, spans: Iterable[Span]) -> Iterator[Span]:
    """The launches that nvprof's filter lets through. It numbers them by kernel and stream."""
    numbers: Counter[tuple[str, str, str]] = Counter()
    for span in spans:
        if span.grid:
            numbers[span.device, span.stream, span.name] += 1
            number = numbers[span.device, span.stream, span.name] - scope.launch_skip
            if number > 0 and (not scope.launch_count or number <= scope.launch_count):
                yield span


def _mixed(launches: Iterable[tuple[str, str, str, str]]) -> frozenset[str] | None:
    first_shapes: dict[tuple[str, str], tuple[str, str]] = {}
    mixed = set()
    for device, kernel, grid, block in launches:
        if first_shapes.setdefault((device, kernel), (grid, block)) != (grid, block):
            mixed.add(kernel)
    return frozenset(mixed) if first_shapes else None
