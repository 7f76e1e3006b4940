"""Choose some of a workload's kernels and launches, in terms that its profiler understands."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Mapping, Sequence

from sweeper.model.setup import Scope
from sweeper.profilers.registry import PROFILERS

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")


def function_name(printed: str) -> str:
    """`void a::gemm<float>(int)` is `gemm`, which is all that ncu's filter sees of it."""
    depth, outside = 0, []
    for character in printed:
        depth += character in "<(["
        outside.append(" " if depth else character)
        depth -= character in ">)]" and depth > 0
    return "".join(_IDENTIFIER.findall("".join(outside))[-1:])


class KernelFilters:
    """The kernels that a sweep profiled. Overloads and templates of one name count as one."""

    def __init__(self, profiler: str, scope: Scope, profiled: Mapping[str, int]) -> None:
        """`profiled`: the launches that a control saw, by each kernel's printed name."""
        self.scope = scope
        self._each_apart = PROFILERS[profiler].filters_each_kernel
        self._functions = {printed: function_name(printed) for printed in profiled}
        self.launches: dict[str, int] = {}
        for printed, count in profiled.items():
            if name := self._functions[printed]:
                earlier = self.launches.get(name, 0)
                self.launches[name] = max(earlier, count) if self._each_apart else earlier + count
        self._patterns = {name: self._pattern(name) for name in self.launches}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.launches)

    def printed_names(self, name: str) -> list[str]:
        return [printed for printed, function in self._functions.items() if function == name]

    def only(self, names: Sequence[str]) -> Scope:
        """A scope with every launch of these kernels that the sweep profiled, and no other's."""
        if len(names) == len(self.launches):
            return self.scope
        scope = replace(self.scope, kernels="|".join(self._patterns[name] for name in names))
        if self._each_apart:
            return scope
        # ncu would now skip among these kernels alone, and so pass over the launches in question.
        count = scope.launch_skip + sum(self.launches[name] for name in names)
        return replace(scope, launch_skip=0, launch_count=count if scope.launch_count else None)

    def launches_of(self, name: str) -> range:
        """The numbers, from 1, of the launches that `only` profiles of this kernel."""
        last = self.scope.launch_skip + self.launches[name]
        return range(self.only([name]).launch_skip + 1, last + 1)

    def only_launches(self, name: str, launches: Sequence[int]) -> Scope:
        return replace(self.only([name]), launch_skip=launches[0] - 1, launch_count=len(launches))

    def _pattern(self, name: str) -> str:
        """The bare name where that is clear, since people read these commands."""
        others = (printed for printed, function in self._functions.items() if function != name)
        hides_kernels = self.scope.kernels or self.scope.launch_skip or self.scope.launch_count
        if not hides_kernels and not any(name in printed for printed in others):
            return name
        if not self._each_apart:
            return f"^{name}$"
        # nvprof's manual does not say whether it matches the mangled name, so match both.
        return f"(^|[^A-Za-z0-9_]){name}([(<]|$)|^_Z.*{len(name)}{name}"
