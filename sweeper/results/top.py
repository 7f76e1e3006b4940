"""What `--top` chose, in words."""

from __future__ import annotations

from typing import Sequence

from sweeper.model.attempt import Attempt
from sweeper.model.setup import Scope, Top, TopKernel
from sweeper.planning.kernel_filters import function_name
from sweeper.text.words import clipped, counted, some_of

_LISTED, _NAME_LENGTH = 20, 64


def coverage(top: Top) -> str:
    """Say what the choice covers: 'the top 3 of 9 kernels, with 87.0% of the GPU time'."""
    if len(top.kernels) == top.all_kernels:
        return f"the workload's {counted(top.all_kernels, 'kernel')}, with all of the GPU time"
    share = _percent(top.share_of(*top.kernels))
    among = " matching" if top.is_filtered else ""
    return (
        f"the top {len(top.kernels)}{among} of {top.all_kernels:,} kernels, "
        f"with {share} of the GPU time"
    )


def in_brief(top: Top) -> str:
    """Name the kernels on one line: 'gemm 47.5%, im2col 11.5%'."""
    left_out = f"; left out as warm-up: {_shares(top, top.passed_over)}" if top.passed_over else ""
    return _shares(top, top.kernels) + left_out


def described(scope: Scope, top: Top) -> list[str]:
    """Give the lines that announce the choice: each kernel, and the launches to profile."""
    lines = [f"The sweep keeps to {coverage(top)}:"]
    for kernel in top.kernels[:_LISTED]:
        share = _percent(top.share_of(kernel))
        lines.append(f"  {share:>6}  {clipped(kernel.name, _NAME_LENGTH)}")
    if len(top.kernels) > _LISTED:
        lines.append(f"  and {len(top.kernels) - _LISTED} more")
    return lines + _warm_up_lines(scope, top)


def recap(scope: Scope, top: Top) -> list[str]:
    """Give the lines for a closing summary, whose own table names the kernels."""
    return [f"The sweep kept to {coverage(top)}.", *_warm_up_lines(scope, top)]


def warning_if_missed(top: Top, control: Attempt) -> str:
    """Warn of chosen kernels that the control did not see, however a tool spells them."""
    seen = set(map(function_name, control.launches))
    names = dict.fromkeys(function_name(each.name) for each in top.kernels)
    lacking = [name for name in names if name not in seen]
    if not lacking:
        return ""
    return (
        f"The control saw no launch of {counted(len(lacking), 'chosen kernel')}, which will have "
        f"no values: {some_of(lacking, 5)}. --launch-count 0 profiles all their launches."
    )


def _warm_up_lines(scope: Scope, top: Top) -> list[str]:
    lines = []
    if top.passed_over:
        lines.append(f"Left out as warm-up: {_shares(top, top.passed_over)}.")
    if scope.launch_skip:
        skipped = f"after {scope.launch_skip:,} of each as warm-up"
    else:
        skipped = "from the first of each, so with their warm-up. --launch-skip N leaves that out"
    launches = counted(top.launches, "launch", "launches")
    return [*lines, f"That is about {launches} an attempt, {skipped}."]


def _shares(top: Top, kernels: Sequence[TopKernel]) -> str:
    shares = [f"{function_name(it.name)} {_percent(top.share_of(it))}" for it in kernels]
    return some_of(shares, _LISTED)


def _percent(share: float) -> str:
    return f"{100 * share:.1f}%"
