"""What is said of the launches that a sweep profiles."""

import pytest

from sweeper.results import launches
from tests.analysis.logs import timing_log
from tests.in_process import sweeper
from tests.report.test_contents import text_of
from tests.results.ncu_sweeps import DURATION, summary_log, sweep_of
from tests.results.test_shapes import nvprof_trace


@pytest.mark.parametrize(
    ("profiler", "options", "words"),
    [
        ("ncu", {}, "the first 100; --launch-count 0 profiles all"),
        ("ncu", {"metrics": ("ipc",)}, "all launches; --launch-count 100 profiles fewer"),
        ("ncu", {"launch_count": 0}, "all launches"),
        ("ncu", {"launch_count": 1, "kernels": "a\nb"}, "launch 1 of kernels that match a b"),
        ("nvprof", {}, "all launches"),
        ("nvprof", {"launch_skip": 10, "launch_count": 5}, "launches 11 to 15 of each kernel"),
        ("nvprof", {"launch_skip": 999}, "all from launch 1,000 on of each kernel"),
        ("nvprof", {"profile_from_start": False}, "all launches, once cudaProfilerStart is called"),
        ("perf", {}, ""),
    ],
)
def test_which_launches_are_profiled(tmp_path, profiler, options, words):
    assert launches.profiled_in(sweep_of(tmp_path, profiler=profiler, **options).history) == words


@pytest.mark.parametrize(
    ("profiler", "options", "warns"),
    [
        ("ncu", {"metrics": ("default", "ipc")}, True),
        ("ncu", {"metrics": ("default", "ipc"), "launch_count": 0}, False),
        ("ncu", {"metrics": ("default", "ipc"), "launch_count": 5}, False),
        ("ncu", {"metrics": ("default",)}, False),
        ("nvprof", {"metrics": ("default", "ipc")}, False),
    ],
)
def test_a_lifted_cap_is_told_before_the_first_attempt(tmp_path, profiler, options, warns):
    history = sweep_of(tmp_path, profiler=profiler, **options).history
    assert ("--launch-count 100 keeps the cap" in launches.warning_before(history)) == warns


@pytest.mark.parametrize(
    ("profiler", "options", "count", "warning_attempts"),
    [
        ("ncu", {"launch_count": 0}, 101, [1]),
        ("ncu", {"launch_count": 0}, 100, []),
        ("ncu", {"launch_count": 5000}, 5000, []),
        ("nvprof", {}, 5000, [1]),
        ("nvprof", {}, 1000, []),
        ("nvprof", {"kernels": "k"}, 5000, [2]),
    ],
)
def test_many_launches_are_told_once(tmp_path, profiler, options, count, warning_attempts):
    attempts = [(purpose, [], "", {"k": count}) for purpose in ("timing", "control", "control")]
    history = sweep_of(tmp_path, *attempts, profiler=profiler, **options).history
    said = {each.number: launches.warning_after(history, each) for each in history.attempts}
    assert [number for number, text in said.items() if text] == warning_attempts
    assert all(f"all {count:,} launches" in said[number] for number in warning_attempts)


def test_ncus_timing_control_counts_the_launches_of_every_shape(tmp_path):
    log = summary_log(("k", 1, 2, {DURATION: 5}), ("k", 8, 3, {DURATION: 5}))
    sweep = sweep_of(tmp_path, ("timing", [], log))
    [timing] = sweep.history.attempts
    assert launches.timed_launches(timing, sweep.reading(timing)) == {"k": 5}


@pytest.mark.parametrize(
    ("profiled", "traced", "options", "said"),
    [
        (99, None, {}, ""),
        (100, None, {}, "The cap of 100 launches was reached, so it may have cut the run"),
        (100, 130, {}, "The cap of 100 launches cut the run: it profiled 100 of at least 130"),
        (
            100,
            130,
            {"kernels": "k"},
            "The cap of 100 launches was reached, so it may have cut the run",
        ),
        (
            1,
            9,
            {"launch_count": 1, "launch_skip": 3},
            "The cap of 1 launch cut the run: it profiled 1 of at least 6",
        ),
        (130, 130, {"launch_count": 0}, ""),
    ],
)
def test_a_cut_under_ncu(tmp_path, monkeypatch, profiled, traced, options, said):
    attempts = [("control", [DURATION], "", {"k": profiled})]
    if traced:
        attempts.append(("trace", [], ""))
    sweep = sweep_of(tmp_path / "ncu", *attempts, **options)
    if traced:  # Any profiler's trace has the same spans.
        trace = ("trace", [], nvprof_trace(*[("k", 1, 7)] * traced))
        other = sweep_of(tmp_path / "nvprof", trace, profiler="nvprof")
        monkeypatch.setattr(sweep, "reading", lambda _: other.reading(other.history.last_attempt))
    assert launches.cut_by_cap(sweep).partition(".")[0] == said


@pytest.mark.parametrize(
    ("calls", "said"),
    [(5, ""), (8, "The cap of 5 launches for each kernel cut the run: it profiled 7 of 10")],
)
def test_a_cut_under_nvprof_is_in_the_report(tmp_path, calls, said):
    timing = timing_log({"a()": (calls, 80), "b()": (2, 20), "[CUDA memset]": (50, 50)})
    attempts = [("timing", [], timing), ("control", ["ipc"], "", {"a()": 5, "b()": 2})]
    sweep = sweep_of(tmp_path, *attempts, profiler="nvprof", launch_count=5)
    assert launches.cut_by_cap(sweep).partition(".")[0] == said
    text = text_of(tmp_path)
    assert "the first 5 of each kernel" in text
    assert ("cut the run" in text) == bool(said)


def test_an_orin_tells_of_its_cap_by_the_trace(user):
    kernels = [{"name": "k(int)", "launches": 12}]
    command = user.simulated(metrics=["ipc"], board="orin-nano", kernels=kernels)
    said = "The cap of 5 launches cut the run: it profiled 5 of at least 12."
    assert said in " ".join(sweeper(*command, "--launch-count", "5").out.split())


def test_an_uncapped_run_warns_before_its_first_metric(user):
    kernels = [{"name": "k(int)", "launches": 101}]
    command = user.simulated(metrics=["ipc"], board="orin-nano", kernels=kernels)
    before, warning, _ = sweeper(*command, "--trace", "off").err.partition("all 101 launches")
    assert warning
    assert "control with " not in before


def test_a_sweep_for_the_trace_alone_says_so(user):
    ran = sweeper("run", "--simulate", "orin-nano", "--profiler", "nsys", "--out", user.out)
    assert ": the trace only\n" in ran.err
    assert "1  trace: ok" in ran.err
    assert "finished: a trace and no metrics" in ran.out
    assert "--format timeline" in ran.out


def test_a_run_and_its_dry_run_say_it(user):
    command = [*user.simulated(metrics=["ipc"]), "--launch-count", "1", "--trace", "off"]
    assert "# Launches    launch 1 of each kernel\n" in sweeper(*command, "--dry-run").out
    ran = sweeper(*command)
    assert "Launches    launch 1 of each kernel\n" in ran.err
    assert "The cap of 1 launch for each kernel cut the run" in ran.out
