"""Salvage against a model of a board. Each step is decided anew from the history alone."""

from collections import Counter
from dataclasses import replace

import pytest

from sweeper.config.options import Config
from sweeper.data.hazards import REPORTED_FREEZES
from sweeper.journal.history import History
from sweeper.journal.records import End, SalvageBegun, Start, State, Stop
from sweeper.model.attempt import Outcome, Purpose, Step
from sweeper.model.identity import Identity
from sweeper.model.plan import Plan
from sweeper.model.setup import Scope, Setup, Tool, Workload
from sweeper.model.verdict import Verdict
from sweeper.model.workaround import APPLICATION_REPLAY, Workaround
from sweeper.planning.failures import failure_of
from sweeper.planning.kernel_filters import function_name
from sweeper.planning.limits import Limits
from sweeper.planning.narrowing import Narrowing
from sweeper.planning.native import survivors
from sweeper.planning.noise import Noise
from sweeper.planning.passes import Passes
from sweeper.planning.salvage import salvage_of
from sweeper.planning.workarounds import filters_of, findings_with_workarounds
from sweeper.results.flags import attempt_flags
from tests.planning.test_narrowing import EIGHT, UNFILTERED, both_profilers, profiled

SIX = REPORTED_FREEZES
EVERY_KERNEL = {f"k{number}" for number in range(8)}


class Night:
    """A finished sweep. `guilty` has the kernels in which each metric hangs, by metric."""

    def __init__(self, guilty, replay_helps=(), profiler="nvprof", launches=EIGHT, **more):
        self.guilty, self.replay_helps = guilty, replay_helps
        self.profiler, self.launches = profiler, launches
        self.hang = more.get("hang", Outcome.FREEZE)
        self.mishaps = more.get("mishaps", lambda step: None)
        self.scope, skipped = more.get("scope", UNFILTERED), more.get("skipped", ())
        planned = tuple(metric for metric in guilty if metric not in skipped)
        self.history = History(config=Config(salvage=True, **more.get("config", {})))
        self.history.apply(Setup(Identity("tx2"), Tool(profiler), Workload("app"), self.scope))
        self.history.apply(Plan(planned, skipped=dict.fromkeys(skipped, "it froze before")))
        self.run(Step(Purpose.CONTROL, ("ipc",)))
        for metric in planned:
            self.run(Step(Purpose.COLLECT, (metric,)))
        self.history.apply(Stop(State.FINISHED))

    def taken(self, scope):
        counts_like = "nvprof" if scope.count_each_kernel else self.profiler
        return profiled(counts_like, self.launches, scope)

    def run(self, step):
        scope, (metric,) = replace(self.scope, **step.scope), step.metrics
        taken = Counter(name for name, _ in self.taken(scope))
        is_hit = not set(self.guilty.get(metric, ())).isdisjoint(map(function_name, taken))
        is_avoided = scope.replay_mode == "application" and metric in self.replay_helps
        outcome = self.mishaps(step) or (self.hang if is_hit and not is_avoided else Outcome.OK)
        delivered = step.metrics if outcome is Outcome.OK else ()
        number = len(self.history.by_number) + 1
        self.history.apply(Start(number, **vars(step)))
        self.history.apply(End(number, outcome, delivered=delivered, launches=taken))

    def salvage(self):
        """Give the result, and the number of hangs that it took."""
        before = len(self.history.by_number)
        while (found := salvage_of(self.history)).next_step:
            self.run(found.next_step)
            assert len(self.history.by_number) < 400
        self.made = self.history.attempts[before:]
        return found, sum(each.outcome is self.hang for each in self.made)

    def minimise(self, metric):
        """Give the attempts that it took."""
        before = len(self.history.by_number)
        failure = failure_of(self.history, self.findings, [metric])
        narrowing = Narrowing(failure, filters_of(self.history), can_replay=True)
        for attempt in self.history.attempts:
            narrowing.observe(attempt)
        while step := narrowing.next_step():
            self.run(step)
            narrowing.observe(self.history.last_attempt)
        return self.history.attempts[before:]

    @property
    def findings(self):
        return findings_with_workarounds(self.history, self.history.attempts)


def all_in(*kernels):
    return dict.fromkeys(SIX, kernels)


def without(*kernels):
    return Workaround(kernels)


@both_profilers
def test_application_replay_recovers_all_six_with_no_reset(profiler):
    night = Night(all_in("k4"), SIX, profiler)
    found, resets = night.salvage()
    assert (found.recovered, resets) == (dict.fromkeys(SIX, APPLICATION_REPLAY), 0)
    assert len(night.made) == 6


@pytest.mark.parametrize(("known", "hangs"), [(APPLICATION_REPLAY, 3), (without("k1"), 4)])
def test_a_workaround_that_has_stopped_working_costs_no_reset_for_each_metric(known, hangs):
    night = Night(all_in("k4"), skipped=SIX)
    night.history.apply(SalvageBegun(dict.fromkeys(SIX, known)))
    found, resets = night.salvage()
    assert (found.recovered, resets) == (dict.fromkeys(SIX, without("k4")), hangs)


def test_a_metrics_known_workaround_is_tried_although_it_hangs_others():
    night = Night(all_in(*EVERY_KERNEL), replay_helps=SIX[-1:], skipped=SIX)
    night.history.apply(SalvageBegun({SIX[-1]: APPLICATION_REPLAY}))
    assert night.salvage()[0].recovered == {SIX[-1]: APPLICATION_REPLAY}


@both_profilers
@pytest.mark.parametrize("hang", [Outcome.FREEZE, Outcome.TIMEOUT])
@pytest.mark.parametrize(("kernels", "cost"), [(2, 2), (8, 2), (40, 3)])
def test_leaving_out_a_kernel_is_found_once_for_all_six(profiler, hang, kernels, cost):
    launches = [f"k{number}(int)" for number in range(kernels)]
    found, hangs = Night(all_in("k1"), (), profiler, launches, hang=hang).salvage()
    assert (found.recovered, hangs) == (dict.fromkeys(SIX, without("k1")), cost)


def test_several_guilty_kernels_are_left_out_even_if_they_come_first():
    found, resets = Night(all_in("k0", "k1", "k2")).salvage()
    assert (found.recovered, resets) == (dict.fromkeys(SIX, without("k0", "k1", "k2")), 4)


def test_a_search_that_meets_many_guilty_kernels_collects_those_that_passed():
    found, resets = Night(all_in("k2", "k3", "k4", "k5", "k6", "k7")).salvage()
    assert found.recovered[SIX[0]] == without("k2", "k3", "k4", "k5", "k6", "k7")
    assert (len(found.recovered), resets) == (6, 5)


def test_another_metric_may_have_another_guilty_kernel():
    found, resets = Night({**all_in("k4"), SIX[-1]: ("k6",)}).salvage()
    assert found.recovered == {**dict.fromkeys(SIX, without("k4")), SIX[-1]: without("k6")}
    assert resets == 4


def test_what_failed_for_one_is_not_tried_first_on_the_next():
    night = Night(all_in("k4"), replay_helps=SIX[:1])
    found, resets = night.salvage()
    assert found.recovered == {**dict.fromkeys(SIX, without("k4")), SIX[0]: APPLICATION_REPLAY}
    assert resets == 2


def test_with_no_workaround_it_gives_up_after_two_families():
    night = Night(all_in(*EVERY_KERNEL))
    found, resets = night.salvage()
    assert (found.recovered, found.waiting, resets) == ({}, [], 6)
    assert {each.metrics[0] for each in night.made} == {SIX[0], "shared_efficiency"}
    assert set(found.in_vain) == set(SIX) and len(found.unsearched) == 4


def test_what_works_later_is_tried_on_a_metric_that_was_given_up():
    guilty = {"flop_count_sp": ("k0", "k7", "k6"), "shared_efficiency": ("k0", "k7", "k6")}
    found, _ = Night(guilty).salvage()
    assert found.recovered == dict.fromkeys(guilty, without("k0", "k6", "k7"))


def test_a_workload_of_one_kernel_has_only_replay_to_try():
    found, resets = Night(all_in("k0"), launches=["k0(int)"]).salvage()
    assert resets == 2
    assert found.in_vain[SIX[0]] == (
        "it froze with application replay, in attempt 8; there is no other kernel to collect"
    )


@pytest.mark.parametrize(
    "more",
    [
        {"scope": Scope(replay_mode="application")},
        {"scope": Scope(duration=5.0)},
        {"scope": Scope(child_processes=True)},
        {"config": {"stdin": "frames.bin"}},
    ],
)
def test_a_workload_that_cannot_be_replayed_goes_straight_to_the_kernels(more):
    night = Night(all_in("k4"), **more)
    found, resets = night.salvage()
    assert (found.recovered, resets) == (dict.fromkeys(SIX, without("k4")), 1)
    assert not any("replay_mode" in each.step.scope for each in night.made)


def test_range_replay_leaves_nothing_to_try():
    night = Night(all_in("k4"), profiler="ncu", scope=Scope(replay_mode="range"))
    found, _ = night.salvage()
    assert not night.made and "neither a kernel filter" in found.in_vain[SIX[0]]


def test_perf_says_that_it_has_nothing_to_try():
    night = Night({"cycles": ("k4",)}, profiler="perf")
    found, _ = night.salvage()
    assert not night.made and "perf has no replay and no kernels" in found.in_vain["cycles"]


def test_a_replay_that_keeps_failing_gives_way_to_the_kernels():
    def mishaps(step):
        return Outcome.ERROR if "replay_mode" in step.scope else None

    night = Night(all_in("k4"), SIX, mishaps=mishaps)
    found, resets = night.salvage()
    assert (found.recovered, resets) == (dict.fromkeys(SIX, without("k4")), 1)
    assert sum(each.outcome is Outcome.ERROR for each in night.made) == 2


def test_a_stray_error_costs_no_kernel_its_values():
    night = Night(all_in("k4"), mishaps=lambda step: step.why == "only k2" and Outcome.ERROR)
    assert night.salvage()[0].recovered[SIX[0]] == without("k4")


@both_profilers
@pytest.mark.parametrize(
    "scope",
    [
        Scope(kernels="k3|k4|k5"),
        Scope(kernels="k3|k4|k5", launch_skip=2, launch_count=2, count_each_kernel=True),
        Scope(nvtx="step", launch_count=20),
    ],
)
def test_a_workaround_takes_the_sweeps_own_launches_of_the_other_kernels(profiler, scope):
    if profiler == "nvprof":
        scope = replace(scope, nvtx="")
    night = Night(all_in("k4"), profiler=profiler, scope=scope)
    night.salvage()
    used = replace(scope, **night.made[-1].step.scope)
    usual = [each for each in night.taken(scope) if "k4" not in each[0]]
    assert night.taken(used) == usual and used.nvtx == scope.nvtx


def test_values_from_other_launches_are_flagged():
    night = Night(all_in("k4"), profiler="ncu", scope=Scope(launch_skip=8))
    night.salvage()
    flags = attempt_flags(night.history)[night.made[-1].number]
    assert flags == ("kernels_left_out", "other_launches")


def test_a_flaky_metric_has_its_values_already():
    night = Night({"flop_count_sp": ("k4",)})
    night.guilty = {}
    night.run(Step(Purpose.COLLECT, ("flop_count_sp",)))
    night.salvage()
    assert night.findings["flop_count_sp"].verdict is Verdict.FLAKY and not night.made


def test_skipped_metrics_begin_with_what_an_earlier_sweep_found():
    night = Night(all_in("k4"), skipped=SIX)
    night.history.apply(SalvageBegun({SIX[2]: without("k4", "not_in_this_sweep")}))
    found, resets = night.salvage()
    assert (found.recovered, resets) == (dict.fromkeys(SIX, without("k4")), 0)
    assert night.findings[SIX[0]].verdict is Verdict.SKIPPED


def test_dead_ends_among_other_metrics_stop_no_search():
    night = Night(all_in("k4"))
    night.history.apply(SalvageBegun(in_vain=("stall_sync", "stall_other")))
    assert set(night.salvage()[0].recovered) == set(SIX)


def test_what_an_earlier_sweep_has_given_up_is_not_searched_again():
    night = Night(all_in(*EVERY_KERNEL), skipped=SIX)
    night.history.apply(SalvageBegun(in_vain=SIX))
    assert set(night.salvage()[0].in_vain) == set(SIX) and not night.made


def test_salvage_changes_no_verdict_and_no_count():
    night = Night(all_in("k4"))
    before = night.findings
    night.salvage()
    for metric, after in night.findings.items():
        assert after.reason == f"{before[metric].reason}; salvaged: works without k4"
        same = replace(after, reason=before[metric].reason, workaround=None, is_salvaged=False)
        assert same == before[metric]
    assert survivors(night.history, night.findings)[0] == []


def test_controls_that_fail_during_salvage_excuse_no_metric():
    night = Night(all_in("k4"), SIX)
    night.salvage()
    for outcome in (Outcome.ERROR, Outcome.OK):
        night.mishaps = lambda step, outcome=outcome: outcome
        night.run(Step(Purpose.CONTROL, ("ipc",)))
    assert not Noise(night.history.attempts).strays


def test_salvage_uses_what_minimising_proved():
    night = Night(all_in("k4"))
    night.minimise(SIX[3])
    proved = night.findings[SIX[3]]
    assert (proved.workaround, proved.is_salvaged) == (without("k4"), False)
    assert proved.reason.endswith("; works without k4")
    found, resets = night.salvage()
    assert (len(found.recovered), len(night.made), resets) == (6, 6, 0)


def test_minimising_after_salvage_has_only_the_launch_to_find():
    night = Night(all_in("k4"))
    night.salvage()
    assert [each.step.why for each in night.minimise(SIX[0])] == ["launch 1 of k4"]


def test_application_replay_gets_a_whole_run_for_each_pass():
    night = Night({"flop_count_sp": ()})
    night.run(Step(Purpose.PASSES, ("gld_efficiency",)))
    passes = Passes(night.history.setup)
    limits = Limits(None, passes)
    for attempt in night.history.attempts:
        limits.observe(replace(attempt, duration_s=10.0))
    step = Step(Purpose.SALVAGE, ("shared_efficiency",), scope={"replay_mode": "application"})
    assert passes.of(step.metrics) > 1
    assert limits.of(step) == passes.of(step.metrics) * limits.of(Step(Purpose.TRACE))


@pytest.mark.parametrize(
    ("kernels", "words"),
    [
        ("", "works with application replay"),
        ("a", "works without a"),
        ("abc", "works without a, b and c"),
        ("abcde", "works without a, b and 3 other kernels"),
    ],
)
def test_a_workaround_in_words(kernels, words):
    assert str(without(*kernels)) == words
