"""`--top`, `--nvtx` and `--duration` on simulated boards."""

import json

import pytest

from sweeper.analysis.kernel_times import KernelTimes
from sweeper.analysis.times import read_times
from sweeper.model.attempt import Outcome, Purpose
from sweeper.results.discovery import open_sweep
from tests.in_process import sweeper
from tests.user import fault

NETWORK = [
    {"name": "warm_up(int)", "launches": 1, "grids": [1]},
    {"name": "void conv<float>(float*)", "launches": 40, "grids": [4096, 2048]},
    {"name": "gemm(float*)", "launches": 24, "streams": [7, 13], "range": "trt@layer [1/2]"},
    {"name": "void conv<double>(double*)", "launches": 40, "grids": [1]},
]
ORIN = {"board": "orin-nano", "metrics": ["sm__inst_executed.sum"], "kernels": NETWORK}
TX2 = {"board": "tx2", "metrics": ["gld_transactions"], "kernels": NETWORK}


def sweep(user, board, *flags, faults=(), exits=0):
    ran = sweeper(*user.simulated(*faults, **board), *flags, exits=exits)
    return " ".join((ran.out + ran.err).split())


def launches(user):
    return {
        row["kernel"].split("(")[0]: int(row["invocations"]) for row in user.table("dataset.csv")
    }


@pytest.mark.parametrize(
    "board, flags, skip, profiled",
    [
        (TX2, [], 6, {"void conv<float>": 3, "gemm": 6}),
        (TX2, ["--trace", "off"], 3, {"void conv<float>": 3, "gemm": 6}),
        (ORIN, [], 10, {"void conv<float>": 6, "gemm": 3}),
        (ORIN, ["--trace", "off"], 10, {"void conv<float>": 6, "gemm": 3}),
    ],
    ids=["nvprof", "nvprof's summary alone", "nsys", "ncu's timing"],
)
def test_top_profiles_a_few_warm_launches_of_the_longest_kernels(
    user, board, flags, skip, profiled
):
    said = sweep(user, board, "--top", "2", *flags)
    setup = user.history.setup
    assert (launches(user), setup.scope.launch_skip) == (profiled, skip)
    covers = f"the top 2 of 4 kernels, with {setup.top.share_of(*setup.top.kernels):.1%}"
    assert said.count(covers) == 2 and "warning" not in said
    assert said.count("% gemm(") == 1  # The kernels are listed once.
    assert covers in (user.out / "report.html").read_text()
    opened = open_sweep(user.out)
    times = KernelTimes(opened, read_times(opened))
    assert sum(map(times.gpu_s, times.kernels())) == pytest.approx(setup.top.all_time_s)


@pytest.mark.parametrize("board", [TX2, ORIN], ids=["nvprof", "nsys"])
def test_top_chooses_among_the_kernels_that_match_and_passes_over_the_warm_up(user, board):
    heavy = {"name": "warm_up(int)", "launches": 1, "grids": [4096]}
    board = {**board, "kernels": [heavy, *NETWORK[1:]]}
    said = sweep(user, board, "--top", "2", "--kernels", "conv|warm")
    assert set(launches(user)) == {"void conv<float>", "void conv<double>"}
    assert "the top 2 matching of 4 kernels" in said and "Left out as warm-up: warm_up" in said
    assert user.history.setup.scope.launch_skip >= 10


def test_a_filter_that_leaves_top_nothing_is_named_as_the_cause(user):
    said = sweep(user, ORIN, "--top", "2", "--kernels", "softmax", exits=3)
    assert "--kernels softmax matches no kernel" in said and "conv, gemm" in said


def test_the_choice_reaches_a_resume_a_bundle_and_a_native_export(user):
    board = {**ORIN, "metrics": ["sm__inst_executed.sum", "sm__warps_launched.sum"]}
    error = fault("error", "sm__warps_launched", kernel="gemm", launch=12)
    sweep(user, board, "--top", "2", "--retries", "0", faults=[error])
    scope, before = user.history.setup.scope, len(user.history.attempts)

    sweeper("export", user.out, "--format", "native", "-o", user.home / "all.ncu-rep")
    native = user.history.last_attempt
    assert native.purpose is Purpose.NATIVE and native.command[-4].endswith(":^(1[1-3])$")
    assert Purpose.TIMING not in [each.purpose for each in user.history.attempts[before:]]

    bundle = user.home / "bug"
    sweeper("repro", user.out, "--metric", board["metrics"][1], "--minimize", "-o", bundle)
    narrowed = json.loads((bundle / "manifest.json").read_text())["scope"]
    assert (narrowed["launch_skip"], narrowed["launch_count"]) == (11, 1)
    assert narrowed["count_each_kernel"] and user.history.setup.scope == scope

    way_out = next(user.out.glob("*way-out.yaml"))
    user.out = user.home / "way"
    sweeper("run", "-c", way_out, "--out", user.out)
    assert launches(user) == {"void conv<float>": 6}


@pytest.mark.parametrize("name, kernels", [("forward", 4), ("trt@layer [1/2]", 1)])
def test_nvtx_keeps_to_a_range_of_either_kind(user, name, kernels):
    said = sweep(user, ORIN, "--nvtx", name, "--trace", "off")
    assert len(launches(user)) == kernels and f"within the NVTX range {name}" in said


def test_a_range_that_matches_nothing_is_named_as_the_cause(user):
    said = sweep(user, ORIN, "--nvtx", "layer", "--patience", "0.01", exits=3)
    assert "none was launched in an NVTX range 'layer'" in said and "DOMAIN@NAME" in said


@pytest.mark.parametrize(
    "board, flags, told",
    [
        (TX2, "--nvtx forward", "--no-profile-from-start"),
        (TX2, "--top 2 --replay-mode range", "whole ranges"),
        (TX2, "--duration 1 --replay-mode application", "kernel replay"),
        (TX2, "--nvtx @file", "DOMAIN@NAME"),
        ({**TX2, "metrics": ["none"]}, "--top 2", "collects none"),
    ],
)
def test_what_cannot_work_is_refused_with_the_alternative(user, board, flags, told):
    assert told in sweep(user, board, *flags.split(), exits=2)


@pytest.mark.parametrize("board", [TX2, ORIN], ids=["nvprof", "ncu and nsys"])
def test_an_endless_workload_is_ended_and_gives_its_values(user, board):
    sweep(user, {**board, "endless": True}, "--duration", "0.8")
    assert {each.outcome for each in user.history.attempts} == {Outcome.OK}
    assert len(launches(user)) == 4


def test_a_hang_is_still_a_timeout(user):
    flags = ["--duration", "0.5", "--timeout", "1", "--retries", "0", "--trace", "off"]
    sweep(user, {**ORIN, "endless": True}, *flags, faults=[fault("hang", "sm__inst_executed")])
    assert user.verdicts == {"sm__inst_executed.sum": "timeout"}


def test_an_endless_workload_without_a_duration_is_told_of_it(user):
    flags = ["--timeout", "0.3", "--patience", "0.01"]
    said = sweep(user, {**TX2, "endless": True}, *flags, exits=3)
    assert "start again with --duration" in said and "end each run with --duration" in said


def test_a_run_with_no_profiler_is_ended_too(user):
    sweep(user, {**TX2, "endless": True}, "--duration", "0.5", "--power", "--trace", "off")
    plain = user.history.first_passed(Purpose.PLAIN)
    assert 0.5 <= plain.duration_s < plain.limit_s
