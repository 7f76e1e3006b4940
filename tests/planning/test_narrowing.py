import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache

import pytest

from sweeper.boards.simulated.names import names_of
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.setup import Scope
from sweeper.planning.failures import Failure
from sweeper.planning.kernel_filters import KernelFilters, function_name
from sweeper.planning.narrowing import Narrowing
from sweeper.planning.trials import Answer
from sweeper.profilers.kernel_names.filters import mangled_patterns

METRICS = ("flop_count_sp",)
FLAKY = [Outcome.FREEZE, Outcome.OK]
UNFILTERED = Scope()
EIGHT = [f"void net::k{n}<float>(int)" for _ in range(5) for n in range(8)]
both_profilers = pytest.mark.parametrize("profiler", ["nvprof", "ncu"])


@lru_cache(maxsize=None)
def is_admitted(profiler, kernels, printed):
    if profiler == "ncu":
        return re.search(kernels, function_name(printed))
    return re.search("|".join(mangled_patterns(kernels)[1]), names_of(printed).mangled)


def profiled(profiler, launches, scope):
    """Which launches a profiler takes, as (function, its launch number), by its manual."""
    taken, matching, seen = [], 0, []
    for printed in launches:
        seen.append(printed)
        if is_admitted(profiler, scope.kernels, printed):
            matching += 1
            number = seen.count(printed) if profiler == "nvprof" else matching
            if 0 < number - scope.launch_skip <= (scope.launch_count or number):
                taken.append((printed, seen.count(printed)))
    return taken


class Search:
    """Runs a narrowing against a board on which `outcome_of(launches, scope)` says what happens."""

    def __init__(self, outcome_of, profiler="nvprof", launches=EIGHT, scope=UNFILTERED, **options):
        self.taken = lambda scope: [
            (function_name(printed), n) for printed, n in profiled(profiler, launches, scope)
        ]
        names = [printed for printed, _ in profiled(profiler, launches, scope)]
        outcomes = options.get("tries", [Outcome.FREEZE])
        tries = [Attempt(2, Step(Purpose.COLLECT, METRICS), outcome=each) for each in outcomes]
        self.filters = KernelFilters(profiler, scope, Counter(names))
        self.attempts = []

        def retraced():
            """As after a reset: a new one for each step, that knows only the attempts."""
            narrowing = Narrowing(Failure(METRICS, outcomes[0], tuple(tries)), self.filters, True)
            for attempt in [*options.get("before", []), *self.attempts]:
                narrowing.observe(attempt)
            return narrowing

        while (step := retraced().next_step()) and self.resets < options.get("budget", 99):
            narrowed = replace(scope, **step.scope)
            outcome = outcome_of(self.taken(narrowed), narrowed) or Outcome.OK
            delivered = METRICS if outcome is Outcome.OK and self.taken(narrowed) else ()
            number = len(self.attempts) + 3
            self.attempts.append(Attempt(number, step, outcome=outcome, delivered=delivered))
        self.found, self.tries = retraced().result(), retraced().tries

    @property
    def resets(self):
        return sum(each.outcome is Outcome.FREEZE for each in self.attempts)


def strikes(*kernels, launch=None, outcome=Outcome.FREEZE, replay_avoids=True):
    def outcome_of(taken, scope):
        hit = any(name in kernels and launch in (None, number) for name, number in taken)
        is_avoided = replay_avoids and scope.replay_mode == "application"
        return outcome if hit and not is_avoided else None

    return outcome_of


@both_profilers
@pytest.mark.parametrize("guilty", range(8))
@pytest.mark.parametrize("launch", [1, 3, 5])
def test_one_reset_finds_the_kernel_and_one_the_launch(profiler, guilty, launch):
    search = Search(strikes(f"k{guilty}", launch=launch), profiler)
    found = search.found
    assert (found.kernels, list(found.launches)) == ((f"k{guilty}",), [launch])
    assert search.taken(found.scope) == [(f"k{guilty}", launch)]
    assert found.passed == [f"k{n}" for n in range(8) if n != guilty]
    assert (found.replay, found.together, found.next_step) == (Answer.PASSES, Answer.PASSES, None)
    assert search.resets == 2


def of_another_metric(search):
    return [replace(a, step=replace(a.step, metrics=("other",))) for a in search.attempts]


@both_profilers
@pytest.mark.parametrize(("guilty", "launch", "resets"), [("k2", 3, 1), ("k2", 4, 2), ("k6", 3, 2)])
def test_the_guilty_launch_of_another_metric_is_tried_first(profiler, guilty, launch, resets):
    before = of_another_metric(Search(strikes("k2", launch=3, replay_avoids=False), profiler))
    search = Search(strikes(guilty, launch=launch), profiler, before=before)
    assert search.taken(search.found.scope) == [(guilty, launch)]
    assert (search.resets, len(search.found.passed), search.found.next_step) == (resets, 7, None)


def test_the_tries_are_the_runs_of_each_scope_that_failed():
    search = Search(strikes("k2", "k5", launch=3, replay_avoids=False))
    assert len(search.tries) == search.resets == 4
    flaky = Search(lambda *_: None, tries=FLAKY)
    assert [each.step.why for each in flaky.tries] == ["does it still fail?"] * 4
    gone = Search(lambda *_: None)
    assert [each.step.why for each in gone.tries] == ["does it still fail?"]


def test_a_replay_that_does_not_help_is_reported():
    search = Search(strikes("k2", replay_avoids=False))
    assert (search.found.replay, search.resets) == (Answer.FAILS, 3)


@both_profilers
def test_names_that_contain_each_other_are_told_apart(profiler):
    launches = ["k10(int)", "void wrap<k1>(int)", "k1(int)", "ak1(k1*)"]
    search = Search(strikes("k1"), profiler, launches)
    assert search.taken(search.found.scope) == [("k1", 1)]
    assert search.found.passed == ["k10", "wrap", "ak1"]


@both_profilers
def test_a_kernel_is_not_blamed_for_one_whose_name_begins_alike(profiler):
    launches = ["matmul(int)", "matmul_optimized(int)"]
    found = Search(strikes("matmul_optimized"), profiler, launches).found
    assert (found.kernels, found.passed) == (("matmul_optimized",), ["matmul"])


@pytest.mark.parametrize(("other", "counts"), [("matmul2", True), ("matmul_optimized", False)])
def test_an_earlier_releases_trial_counts_unless_it_took_another_kernel_too(other, counts):
    filters = KernelFilters("nvprof", UNFILTERED, {"matmul(int)": 2, f"{other}(int)": 2})
    earlier = Scope("(^|[^A-Za-z0-9_])matmul([(<]|$)|^_Z.*6matmul", launch_count=1)
    today = filters.only_launches("matmul", [1])
    assert filters.up_to_date(earlier) == (today if counts else earlier)
    assert filters.up_to_date(today) == today


@both_profilers
@pytest.mark.parametrize(
    "scope", [Scope(launch_count=20), Scope(launch_skip=2, launch_count=20), Scope("k[2-5]")]
)
def test_the_sweeps_own_filters_are_respected(profiler, scope):
    search = Search(strikes("k3", launch=3), profiler, scope=scope)
    assert search.taken(search.found.scope) == [("k3", 3)]
    others = {each for each in search.taken(scope) if each[0] != "k3"}
    way_out = set(search.taken(search.filters.only(search.found.passed)))
    assert others <= way_out
    assert {name for name, _ in way_out} == {name for name, _ in others}


@pytest.mark.parametrize(("profiler", "count"), [("nvprof", 3), ("ncu", 5)])
def test_templates_of_one_name_are_counted_as_the_profiler_does(profiler, count):
    launches = ["void k<int>()"] * 2 + ["void k<float>()"] * 3
    assert Search(strikes(), profiler, launches).filters.launches == {"k": count}


def test_many_kernels_take_few_resets():
    search = Search(strikes("k199_"), launches=[f"k{n}_(int)" for n in range(200)])
    assert (search.found.kernels, len(search.found.passed)) == (("k199_",), 199)
    assert search.resets == 2
    assert len(search.attempts) < 30


def test_errors_are_halved():
    launches = [f"k{n}_(int)" for n in range(64)]
    search = Search(strikes("k63_", outcome=Outcome.ERROR), "ncu", launches, tries=[Outcome.ERROR])
    assert (search.found.kernels, len(search.attempts)) == (("k63_",), 14)


def test_a_second_guilty_kernel_stays_out_of_the_way_out():
    found = Search(strikes("k1", "k6")).found
    assert (found.kernels, found.more_kernels) == (("k1",), ["k6"])
    assert found.passed == ["k0", "k2", "k3", "k4", "k5", "k7"]


def test_the_budget_leaves_a_partial_answer():
    found = Search(strikes("k3", launch=2), budget=1).found
    assert (found.kernels, found.launches, found.passed) == (("k3",), (), ["k0", "k1", "k2"])
    assert found.scope == Scope("k3")
    assert found.next_step.why == "launch 1 of k3"


def test_nobody_is_blamed_when_it_takes_two_kernels():
    found = Search(lambda taken, _: {("k1", 1), ("k2", 1)} <= set(taken) and Outcome.FREEZE).found
    assert (found.kernels, found.scope, found.next_step) == ((), Scope(), None)


def test_another_kind_of_failure_neither_blames_nor_clears():
    error, freeze = strikes("k0", outcome=Outcome.ERROR), strikes("k4")
    found = Search(lambda *run: freeze(*run) or error(*run)).found
    assert found.kernels == ("k4",)
    assert found.passed == ["k1", "k2", "k3", "k5", "k6", "k7"]


def test_a_failure_that_comes_every_other_time_is_still_found():
    coin, freeze = iter([False, True] * 9), strikes("k5")
    search = Search(lambda *run: freeze(*run) and next(coin) and Outcome.FREEZE, tries=FLAKY)
    assert search.found.kernels == ("k5",)
    assert (len(search.found.failure.hits), len(search.found.failure.tries)) == (1, 2)


def test_one_launch_of_one_kernel_needs_only_the_reset_that_confirms_it():
    search = Search(strikes("k"), launches=["k(int)"])
    assert (search.found.kernels, list(search.found.launches), search.resets) == (("k",), [1], 1)


def test_a_failure_that_has_gone_is_not_said_to_be_cured_by_application_replay():
    found = Search(lambda launches, scope: None).found
    assert (found.is_gone, found.replay, found.kernels) == (True, None, ())


@pytest.mark.parametrize(
    ("printed", "name"),
    [
        ("saxpy", "saxpy"),
        ("(anonymous namespace)::fill(float*)", "fill"),
        ("void at::native::each<4, f(int)::{lambda(float)#1}>(int, a<b>)", "each"),
        ("std::enable_if<!T7, void>::type internal::gemvx::kernel<int, 5>(p<q>)", "kernel"),
        ("_Z5saxpyifPfS_", "_Z5saxpyifPfS_"),
        ("[CUDA memcpy HtoD]", ""),
    ],
)
def test_function_names(printed, name):
    assert function_name(printed) == name
