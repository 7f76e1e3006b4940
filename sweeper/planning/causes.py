"""Why the controls fail: which run would show it, and what to tell the user then."""

from __future__ import annotations

import signal

from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.setup import Scope
from sweeper.planning.controls import ControlFailed, Trouble, is_of_the_setup, problem_of
from sweeper.planning.limits import longest_s
from sweeper.profilers.advice import advice
from sweeper.profilers.readings import NO_KERNELS, Problem
from sweeper.profilers.registry import PROFILERS
from sweeper.text.words import counted

_UNFILTERED = {
    "kernels": "",
    "launch_skip": 0,
    "launch_count": 100,
    "count_each_kernel": False,
    "nvtx": "",
}
NVTX_ADVICE = (
    "Check the range's spelling and case, and give one outside the default domain as DOMAIN@NAME. "
    "A push/pop range holds only what its own thread launches."
)
_KERNELS_SHOWN, _NAME_LENGTH = 10, 120

# Each is a cause, without its full stop, and a fix.
_BY_ITSELF = {
    Outcome.ERROR: (
        "The workload fails by itself",
        "Check --cwd, --env and --stdin. Over SSH, the workload lacks what ~/.bashrc sets.",
    ),
    Outcome.TIMEOUT: (
        "The workload hangs by itself, or is too slow for its limit",
        "If it never ends by itself, end each run with --duration, such as --duration 20s. It must "
        "not wait for input. If it is slow, raise --timeout.",
    ),
    Outcome.FREEZE: ("The workload freezes the board by itself", "No profiler is at fault."),
}
_TOO_LARGE = (
    "The workload needs more than the board has",
    "Use a smaller one, or lower --min-free-memory or --min-free-disk.",
)
_TOO_LARGE_TO_PROFILE = (
    "Under the profiler, the workload needs more than the board has",
    "Use a smaller one, --launch-count or --replay-mode application, or lower --min-free-memory "
    "or --min-free-disk.",
)
_TOO_SLOW_TO_PROFILE = (
    "The profiler is still at work when the time is up",
    "Profile fewer launches, with --launch-count or --kernels.",
)
_ONLY_WHEN_PROFILED = (
    "The workload fails only under the profiler",
    "Processes that it forks are a common cause: give PyTorch's DataLoader num_workers=0. "
    "--kernels or --replay-mode application may help too.",
)
_KILLED = (
    "The profiler was killed, most likely for lack of memory",
    "Look for the OOM killer in dmesg. Use a smaller workload, --launch-count, or --replay-mode "
    "application.",
)
_FAILS_SILENTLY = (
    "The profiler fails, and does not say that the workload did",
    "Run the control's command by hand, and use the profiler that comes with the board's JetPack.",
)


def inquiry(history: History, control: Attempt) -> Step | None:
    """The run that would show why this control failed, unless that is known already."""
    if is_of_the_setup(control):
        return None
    if _saw_no_kernel(control):
        is_due = _is_filtered(_scope(history)) and not _unfiltered_run(history)
        why = "to see which kernels run"
        return Step(Purpose.TIMING, (), control.number, why, _UNFILTERED) if is_due else None
    if control.exit_code == 0 and problem_of(control) is not Problem.WORKLOAD_FAILED:
        return None  # The workload ran to its end.
    if _plain_run(history, control):
        return None
    return Step(Purpose.PLAIN, (), control.number, "to see whether it works by itself")


def explain(history: History, control: Attempt, folder: str) -> ControlFailed:
    plain = _plain_run(history, control)
    is_first_metric = bool(control.metrics) and not history.first_passed(Purpose.CONTROL)
    if plain and plain.failed:
        cause, fix = _by_itself(plain)
    else:
        cause, fix = _under_the_profiler(history, control, has_passed_plain=bool(plain))
        if is_first_metric and not is_of_the_setup(control) and not _saw_no_kernel(control):
            fix += " If that metric is the trouble, name another with --control-metric."
    told = [f"{cause}."]
    if control is not plain:
        which = f"with {control.metrics[0]}" if control.metrics else "without metrics"
        told.append(f"The control {which} failed: {control.reason}.")
    if plain:
        told.append(f"With no profiler, {plain.reason or 'it exited with 0'}.")
    return ControlFailed(
        " ".join(told), f"{fix}\nNo metric is blamed. The control's output is in {folder}", control
    )


def filter_hid_every_kernel(history: History) -> bool:
    """Whether the controls gave up for want of kernels, and a run with no filter then saw some."""
    unfiltered = _unfiltered_run(history)
    return bool(unfiltered and unfiltered.launches)


def _by_itself(plain: Attempt) -> tuple[str, str]:
    assert plain.outcome
    was_stopped = plain.outcome is Outcome.ERROR and plain.exit_code is None
    return _TOO_LARGE if was_stopped else _BY_ITSELF[plain.outcome]


def _under_the_profiler(
    history: History, control: Attempt, has_passed_plain: bool
) -> tuple[str, str]:
    problem = problem_of(control)
    if control.outcome is not Outcome.ERROR:
        return _hang(history, control)
    if control.exit_code is None:
        return _TOO_LARGE_TO_PROFILE
    if _saw_no_kernel(control):
        return _no_kernels(history, control)
    if problem and problem is not Problem.WORKLOAD_FAILED:
        return advice(problem)
    if not problem and _would_tell_of_the_workload(history):
        was_killed = control.exit_code in (-signal.SIGKILL, 128 + signal.SIGKILL)
        return _KILLED if was_killed else _FAILS_SILENTLY
    return _ONLY_WHEN_PROFILED if has_passed_plain else advice(Problem.WORKLOAD_FAILED)


def _hang(history: History, control: Attempt) -> tuple[str, str]:
    is_first_metric = control.metrics and not history.first_passed(Purpose.CONTROL)
    when = "once a metric is collected" if is_first_metric else "under the profiler"
    if control.outcome is Outcome.FREEZE:
        fix = "To spare the board, sweeper has not run the workload with no profiler. Try that."
        return f"The board freezes {when}", fix
    if history.config.timeout is None and control.duration_s >= longest_s(control.limit_s):
        return _TOO_SLOW_TO_PROFILE
    where = f", in the kernel {control.stopped_in}" if control.stopped_in else ""
    return (
        f"The workload hangs {when}{where}",
        "Kernels that wait for each other, or for the CPU, hang when a profiler runs them one at "
        "a time: leave them out with --kernels. If it is only slow, raise --timeout or set "
        "--launch-count.",
    )


def _no_kernels(history: History, control: Attempt) -> tuple[str, str]:
    """The filter comes first: ncu hints at child processes whenever it has profiled nothing."""
    scope, unfiltered = _scope(history), _unfiltered_run(history)
    if not unfiltered or not unfiltered.launches:
        cause, fix = advice(problem_of(control) or Problem.NO_KERNELS)
        if scope.duration:
            fix += " If the workload is slow to start, raise --duration."
        return cause, fix
    if history.setup and history.setup.top:
        return (
            "No kernels were profiled, because the launches that --top chose did not come",
            "--launch-count 0 profiles every launch of the chosen kernels.",
        )
    if scope.nvtx and not (scope.kernels or scope.launch_skip):
        return (
            f"No kernels were profiled, because none was launched in an NVTX range '{scope.nvtx}'",
            f"The workload does launch kernels. {NVTX_ADVICE}",
        )
    given = {"--nvtx": scope.nvtx, "--kernels": scope.kernels, "--launch-skip": scope.launch_skip}
    filters = " ".join(f"{flag} {value}" for flag, value in given.items() if value)
    ran = [
        f"\n  {name[:_NAME_LENGTH]} (run {counted(launches, 'time')})"
        for name, launches in unfiltered.launches.items()
    ]
    more = f"\n  and {len(ran) - _KERNELS_SHOWN} more" if len(ran) > _KERNELS_SHOWN else ""
    is_cut = sum(unfiltered.launches.values()) == _UNFILTERED["launch_count"]
    which = "The first kernels that ran" if is_cut else "The kernels that ran"
    return (
        f"No kernels were profiled, because {filters} lets no launch through",
        f"Change the filter. {which}:{''.join(ran[:_KERNELS_SHOWN])}{more}",
    )


def _would_tell_of_the_workload(history: History) -> bool:
    assert history.setup
    return PROFILERS[history.setup.tool.name].tells_of_workload_failures


def _saw_no_kernel(control: Attempt) -> bool:
    return control.exit_code == 0 and problem_of(control) in (None, *NO_KERNELS)


def _scope(history: History) -> Scope:
    return history.setup.scope if history.setup else Scope()


def _is_filtered(scope: Scope) -> bool:
    return bool(scope.kernels or scope.launch_skip or scope.nvtx)


def _unfiltered_run(history: History) -> Attempt | None:
    last = history.last_attempt
    is_ours = last and last.purpose is Purpose.TIMING and last.step.scope
    return last if is_ours else None


def _plain_run(history: History, control: Attempt) -> Attempt | None:
    """The inquiry that followed this control. One that froze the board is never repeated."""
    runs = (each for each in Trouble.of(history).controls if each.purpose is Purpose.PLAIN)
    telling = (it for it in runs if it.number >= control.number or it.outcome is Outcome.FREEZE)
    return next(telling, None)
