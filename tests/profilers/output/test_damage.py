"""Logs that a freeze cut or holed, and text that no profiler would print."""

import math
from contextlib import suppress
from io import StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweeper.errors import InputError
from sweeper.profilers.ncu import log as ncu
from sweeper.profilers.nvprof import log as nvprof
from sweeper.profilers.output.lines import split_log
from sweeper.profilers.perf import log as perf
from tests.profilers import samples
from tests.profilers.output.reading import only_run, results, runs_in

PARSERS = {"NVPROF": nvprof, "NCU": ncu, "PERF": perf}
NEXT_RUN = {"NVPROF": samples.NVPROF_BANNER, "NCU": samples.NCU_BANNER, "PERF": "\0\n"}
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def read(name, text):
    return list(PARSERS[name.partition("_")[0]].read(split_log(StringIO(text)), decimal_mark="."))


def measurements(readings):
    """Without the parts that depend on other rows: launch numbers and a label's qualifier."""
    values = [value for reading in readings for value in reading.values]
    plain = {it._replace(launch=None, metric=it.metric.partition(" (")[0]) for it in values}
    return plain | {row for it in readings for row in (*it.timings, *it.spans)}


def check_invents_nothing(name, damaged_logs):
    whole = measurements(read(name, samples.LOGS[name]))
    for log in damaged_logs:
        readings = read(name, log)
        notes = " ".join(note for reading in readings for note in reading.unread)
        assert measurements(readings) <= whole or "its name may be cut short" in notes, log


@pytest.mark.parametrize("name", samples.LOGS)
def test_no_cut_gives_a_wrong_value(name):
    log = samples.LOGS[name]
    tails = ["", "\0" * 20, NEXT_RUN[name.partition("_")[0]]]
    check_invents_nothing(name, (log[:end] + tail for end in range(len(log)) for tail in tails))


@pytest.mark.parametrize("name", samples.LOGS)
@pytest.mark.parametrize("size", [3, 40, 150])
def test_no_hole_gives_a_wrong_value(name, size):
    log = samples.LOGS[name]
    holed = (log[:start] + "\0" * size + log[start + size :] for start in range(len(log) - size))
    check_invents_nothing(name, holed)


def test_a_cut_row_is_named():
    reading = only_run(samples.NVPROF_METRICS_CSV[:-4])
    assert len(reading.values) == 4
    assert reading.unread[0].startswith("Line 10 may be cut short")


@pytest.mark.parametrize("name", sorted(set(samples.LOGS) - {"NVPROF_LAUNCHES_CSV"}))
def test_a_missing_last_newline_loses_nothing(name):
    log = samples.LOGS[name]
    assert results(runs_in(log.rstrip("\n"))) == results(runs_in(log))


def test_a_count_that_may_have_lost_digits_is_all_that_its_row_loses():
    whole, cut = (only_run(samples.NVPROF_LAUNCHES_CSV[:end]) for end in (None, -1))
    assert cut.values == whole.values[:-1]
    assert "so inst_executed is left out" in cut.unread[0]


def test_a_last_mean_that_rounding_put_below_its_minimum_is_kept():
    log = samples.NVPROF_METRICS_CSV + '"G","k",1,"m","M",1.165500GB/s,1.165500GB/s,1.165100GB/s'
    (reading,) = nvprof.read(log.splitlines())
    assert reading.values[-1].metric == "m"


LINES = sorted({line for log in samples.LOGS.values() for line in log.splitlines(keepends=True)})
NOISE = st.sampled_from([*'",;\t\n\0 -.[]()%=', "", "nan", "1e99", "\u0663", "\u00b2", "9" * 70])


def check_is_read_or_refused(text):
    with suppress(InputError):
        for reading in runs_in(text):
            for value in reading.values:
                assert value.metric
                assert isinstance(value.value, (str, int)) or math.isfinite(value.value)


@SEEDED
@given(
    st.sampled_from(sorted(samples.LOGS)),
    st.lists(st.tuples(st.integers(0, 1000), st.integers(0, 30), NOISE), max_size=6),
)
def test_an_edited_log_is_read_or_refused(name, edits):
    text = samples.LOGS[name]
    for place, length, noise in edits:
        start = len(text) * place // 1000
        text = text[:start] + noise + text[start + length :]
    check_is_read_or_refused(text)


@SEEDED
@given(st.lists(st.sampled_from(LINES) | NOISE, max_size=25))
def test_shuffled_lines_are_read_or_refused(lines):
    check_is_read_or_refused("".join(lines))


# These take moments, but would pass any timeout if the work grew with the square of the size.
@pytest.mark.parametrize(
    ("head", "part"),
    [
        ('"==1== ', '"",'),
        ('"ID","Kernel Name",', "_"),
        ("Metric Name   Metric Description\n", "_"),
        (samples.NVPROF_METRICS_TEXT, " "),
        (samples.NCU_TEXT, "- "),
        (samples.PERF_TEXT, "1 "),
    ],
    ids=range(6),
)
def test_a_very_long_line_does_not_hold_up_the_rest(head, part):
    log = f"{head}{part * 500_000}!\n{samples.NVPROF_EVENTS_CSV}"
    assert "warps_launched" in {value.metric for run in runs_in(log) for value in run.values}


def test_many_runs_share_one_search_for_the_locale():
    runs = runs_in('ID,Kernel Name,a__b\n0,k,"1,234"\n' * 10_000 + "1,k,0.5\n")
    assert [run.values[0].value for run in runs] == [1234] * 10_000


def test_a_line_too_long_to_hold_counts_as_a_hole(monkeypatch):
    monkeypatch.setattr("sweeper.profilers.output.lines.MAX_LINE_CHARS", 5)
    lines = split_log(StringIO("12345\n" + "x" * 40 + "\nlast\n"))
    assert list(lines) == ["12345", "xxxxxx\0", "last", ""]
