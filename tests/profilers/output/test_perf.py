import pytest

from sweeper.profilers.perf import log as perf
from sweeper.profilers.readings import Gap, Problem
from tests.profilers import samples
from tests.profilers.output.reading import amounts, only_run, runs_in

COUNTS = [("task-clock", 0.0015, "s"), ("page-faults", 1234, "")]


@pytest.mark.parametrize(
    "log",
    [samples.PERF_CSV, samples.PERF_CSV.replace(";", ","), samples.PERF_CSV.replace(".", ",")],
)
def test_csv_with_any_separator_and_locale(log):
    reading = only_run(log)
    assert amounts(reading) == COUNTS
    assert reading.gaps == [Gap("cpu", "", None, "branches", "not counted")]
    assert [(it.problem, it.metric) for it in reading.diagnoses] == [
        (Problem.UNKNOWN_METRIC, "cycles")
    ]


def test_text():
    reading = only_run(samples.PERF_TEXT)
    assert amounts(reading) == [*COUNTS, ("time elapsed", 0.003, "s")]
    assert reading.command == "./blur 3"


def test_appended_runs_stay_apart():
    assert [amounts(run) for run in runs_in(samples.PERF_CSV * 2)] == [COUNTS, COUNTS]


def test_intervals_are_numbered_like_launches():
    log = "  1.000100000;5;;cs;900;100.00;;\n  2.000200000;8;;cs;900;100.00;;\n"
    assert [(value.launch, value.value) for value in only_run(log).values] == [(1, 5), (2, 8)]


def test_the_list_has_aliases_but_no_descriptions_templates_or_formulas():
    lines = [
        "  context-switches OR cs        [Software event]",
        "cache:",
        "  l2d_cache_refill",
        "       [Refills]",
        "  rNNN                          [Raw hardware event descriptor]",
        "Metric Groups:",
        "  IPC",
    ]
    names = [event.name for event in perf.read_list(lines)]
    assert names == ["context-switches", "cs", "l2d_cache_refill"]
