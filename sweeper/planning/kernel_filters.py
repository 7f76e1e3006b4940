"""Choose some of a workload's kernels and launches, in terms that its profiler understands."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache
from typing import Mapping, Sequence

from sweeper.model.setup import Scope
from sweeper.model.workaround import Workaround
from sweeper.profilers.kernel_names.filters import is_copied_name, needs_whole_names
from sweeper.profilers.kernel_names.signatures import parse_signature
from sweeper.profilers.registry import PROFILERS

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
# How earlier sweeps told nvprof to take just one function.
_EARLIER_PATTERN = re.compile(r"\(\^\|\[\^A-Za-z0-9_\]\)(\w+)\(\[\(<\]\|\$\)\|\^_Z\.\*\w+")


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
        self.counts_each_apart = PROFILERS[profiler].counts_each_kernel(scope)
        self.counts_streams_apart = PROFILERS[profiler].filters_each_kernel
        self._plain_scope = PROFILERS[profiler].with_plain_filter(scope)
        self._functions = {printed: function_name(printed) for printed in profiled}
        self.launches: dict[str, int] = {}
        for printed, count in profiled.items():
            if name := self._functions[printed]:
                earlier = self.launches.get(name, 0)
                together = max(earlier, count) if self.counts_each_apart else earlier + count
                self.launches[name] = together
        # Each pattern is checked against all other kernels, so it is made only when needed.
        self._pattern = lru_cache(maxsize=None)(self._make_pattern)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.launches)

    def printed_names(self, name: str) -> list[str]:
        return [printed for printed, function in self._functions.items() if function == name]

    def only(self, names: Sequence[str]) -> Scope:
        """A scope with every launch of these kernels that the sweep profiled, and no other's."""
        if len(names) == len(self.launches):
            return self.scope
        scope = replace(self._plain_scope, kernels="|".join(map(self._pattern, names)))
        if self.counts_each_apart:
            return scope
        # ncu would now skip among these kernels alone, and so pass over the launches in question.
        count = scope.launch_skip + sum(self.launches[name] for name in names)
        return replace(scope, launch_skip=0, launch_count=count if scope.launch_count else None)

    def keeping(self, names: Sequence[str]) -> Workaround:
        """The workaround that leaves out all other kernels."""
        kept = set(names)
        return Workaround(tuple(name for name in self.names if name not in kept))

    def scope_of(self, workaround: Workaround) -> Scope:
        if workaround.is_replay:
            return replace(self.scope, replay_mode="application")
        return self.only([name for name in self.names if name not in workaround.without])

    def launches_of(self, name: str) -> range:
        """The numbers, from 1, of the launches that `only` profiles of this kernel.

        Where each stream is counted apart, no launch may have the last of these numbers.
        """
        count = self.launches[name]
        if self.scope.count_each_kernel:
            count = min(count, self.scope.launch_count or count)
        last = self.scope.launch_skip + count
        return range(self.only([name]).launch_skip + 1, last + 1)

    def only_launches(self, name: str, launches: Sequence[int]) -> Scope:
        return replace(self.only([name]), launch_skip=launches[0] - 1, launch_count=len(launches))

    def up_to_date(self, tried: Scope) -> Scope:
        """A scope that an earlier sweeper tried, in today's words if it took the same launches."""
        names = re.sub(r"[$^]", "", _EARLIER_PATTERN.sub(r"\1", tried.kernels)).split("|")
        if tried.kernels == self.scope.kernels or not self.launches.keys() >= set(names):
            return tried
        if "^" in tried.kernels and tried.profiler_args != self._plain_scope.profiler_args:
            return tried  # It matched nothing.
        mangled = [f"{len(name)}{name}" for name in self.launches if name not in names]
        for name in _EARLIER_PATTERN.findall(tried.kernels):
            if any(f"{len(name)}{name}" in other for other in mangled):
                return tried  # It took another kernel too.
        now = self.only(names)
        return replace(tried, kernels=now.kernels, profiler_args=now.profiler_args)

    def _make_pattern(self, name: str) -> str:
        """The bare name where that is clear, since people read these commands."""
        scope, own = self.scope, self.printed_names(name)
        others = (printed for printed, function in self._functions.items() if function != name)
        hides_kernels = scope.kernels or scope.launch_skip or scope.launch_count
        if not hides_kernels and not any(name in printed for printed in others):
            return name
        may_hide_instances = scope != self._plain_scope or needs_whole_names(scope.kernels)
        if scope.kernels and may_hide_instances and all(map(is_copied_name, own)):
            return "|".join(own)
        signatures = list(filter(None, map(parse_signature, own)))
        if not self.counts_streams_apart or len(signatures) < len(own) or name.startswith("_Z"):
            return f"^{name}$"
        # In a mangled name, only its whole path tells a function from a type of the same name.
        return "|".join(dict.fromkeys(f"^::{'::'.join(each.path)}$" for each in signatures))
