"""The choice of `--top`, and the filters that it becomes."""

import re
from dataclasses import replace

import pytest

from sweeper.boards.simulated.names import names_of
from sweeper.config.options import Config
from sweeper.model.identity import Identity
from sweeper.model.setup import Scope, Setup, Tool, TopKernel, Workload
from sweeper.planning.top import Series, choose, launches_with_top
from sweeper.profilers.kernel_names.filters import mangled_patterns, matches


def chosen(*series, top=2, **settings):
    names = dict.fromkeys(each.kernel for each in series)
    own = {name: [each for each in series if each.kernel == name] for name in names}
    kernels = [
        TopKernel(name, sum(it.launches for it in its), sum(it.time_s for it in its))
        for name, its in own.items()
    ]
    return choose(Config(top=top, **settings), Scope(), kernels, series)


def test_it_goes_by_total_time_and_says_the_share():
    scope, top = chosen(Series("rare", 8, 2), Series("busy", 900, 7), Series("small", 5000, 1))
    assert [each.name for each in top.kernels] == ["busy", "rare"]
    assert (top.share_of(*top.kernels), top.all_kernels, top.launches) == (0.9, 3, 6)
    assert scope == Scope("^busy$|^rare$", 4, 3, count_each_kernel=True)


@pytest.mark.parametrize(
    "series, settings, skip, count, launches",
    [
        ([("a", 5000, 1)], {}, 100, 3, 3),
        ([("a", 5000, 1)], {"duration": 5}, 10, 3, 3),
        ([("a", 5000, 1), ("once", 1, 1)], {}, 0, 3, 4),
        ([("a", 2, 1)], {}, 1, 3, 1),
        ([("a", 20, 1), ("a", 6, 1)], {}, 3, 3, 6),  # Two streams, or two shapes.
        ([("a", 20, 1), ("a", 1, 0.01)], {}, 10, 3, 3),  # One of them hardly matters.
        ([("a", 1, 1)] * 30, {}, 0, 3, 30),  # Every launch has a shape of its own.
        ([("a", 700, 1, 7)], {}, 100, 7, 7),
        ([("a", 700, 1)], {"launch_skip": 5, "launch_count": 20}, 5, 20, 20),
        ([("a", 700, 1)], {"launch_count": 0}, 0, 0, 700),
    ],
)
def test_the_launch_range_reaches_every_kernel(series, settings, skip, count, launches):
    scope, top = chosen(*(Series(*each) for each in series), **settings)
    assert (scope.launch_skip, scope.launch_count, top.launches) == (skip, count, launches)


@pytest.mark.parametrize(
    "once, settings, names, skip",
    [
        (Series("once", 1, 5, ends_at=0.01), {}, ["a", "b"], 100),
        (Series("once", 1, 5, ends_at=0.01), {"launch_count": 0}, ["a", "once"], 0),
        (Series("once", 1, 5, ends_at=0.01), {"kernels": "once"}, ["once"], 0),
        (Series("once", 1, 50, ends_at=0.01), {}, ["once", "a"], 0),  # It is the real work.
        (Series("once", 1, 5, ends_at=0.9), {}, ["a", "once"], 0),
    ],
)
def test_a_kernel_of_the_warm_up_gives_way_to_the_next(once, settings, names, skip):
    scope, top = chosen(once, Series("a", 900, 7), Series("b", 900, 1), **settings)
    assert ([each.name for each in top.kernels], scope.launch_skip) == (names, skip)
    assert [each.name for each in top.passed_over] == ["once"] * ("once" not in names)


AS_NSYS_PRINTS = [
    "void net::gemm<(int)32, (bool)0>(const float *, int)",
    "void net::gemm<(int)64, (bool)0>(const float *, int)",
    "gemm_nn(const float *)",
    "relu",
]


@pytest.mark.parametrize(
    "kernels, taken",
    [
        ("", [0, 1, 2, 3]),
        ("gemm", [0, 1, 2]),
        ("^gemm$|relu", [0, 1, 3]),
        ("(?i)RELU", [3]),
        ("net::", [0, 1]),
        ("float", []),
        ("void gemm<32, 0>(const float *, int)", [0]),
        ("void net::gemm<int=64, bool=0>(float const *, int)", [1]),
        ("void net::gemm<32, …", [0, 1]),
        ("gemm_nn(float const *)", [2]),
        ("gemm_nn(double*)", []),
    ],
)
def test_a_users_filter_is_matched_in_any_tools_spelling(kernels, taken):
    assert [at for at, name in enumerate(AS_NSYS_PRINTS) if matches(kernels, name)] == taken


def test_the_filter_tells_instances_and_prefixes_apart():
    wanted = ["void net::pool<float>(float*, int)", "gemm_nn"]
    others = ["void net::pool<double>(double*, int)", "gemm_nn_big", "pool(int)"]
    scope, _ = chosen(*(Series(name, 9, 1 + (name in wanted)) for name in wanted + others))
    admits = re.compile("|".join(mangled_patterns(scope.kernels)[1])).search
    assert [name for name in wanted + others if admits(names_of(name).mangled)] == wanted


def test_very_long_names_give_way_to_their_functions():
    names = [f"void each<{', '.join(['float'] * 900)}, {n}>(int)" for n in range(5)]
    assert chosen(*(Series(name, 9, 1) for name in names), top=5)[0].kernels == "^each$"


def test_the_launches_can_be_foreseen_from_counts():
    assert launches_with_top({"a": 500, "b": 2, "c": 1}, 2) == 5


def test_each_option_makes_another_workload_and_none_changes_old_digests():
    setup = Setup(Identity("tx2"), Tool("nvprof"), Workload("app", ("./app",)))
    changes = [{}, {"nvtx": "a"}, {"nvtx": "b"}, {"duration": 5.0}, {"count_each_kernel": True}]
    digests = [replace(setup, scope=Scope(**each)).workload_digest for each in changes]
    assert len(set(digests)) == len(changes)
    assert digests[0] == "d3b659623161dbba"
