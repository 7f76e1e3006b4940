import pytest

from sweeper.analysis.hints import hints
from sweeper.analysis.measures import Kernel
from sweeper.analysis.times import overlap, read_times
from sweeper.analysis.trace import read_trace
from sweeper.results.discovery import open_sweep
from tests.analysis.logs import call, from_corpus, imported, timing_log, trace_log, work
from tests.corpus import needs_corpus
from tests.sweeps import make_sweep

MS = 10**6


def hints_of(folder, gpu, api=None, trace=None):
    sweep = open_sweep(make_sweep(folder, timing=timing_log(gpu, api), trace=trace))
    return dict(hints(read_times(sweep).by_workload["./app"], read_trace(sweep)))


def test_concurrent_work_and_the_calls_that_wait_for_it_count_once(tmp_path):
    trace = trace_log(
        call("cudaLaunchKernel", 0, 10, 1),
        work("a()", 20, 50, 1),
        work("b()", 40, 60, 2, stream=8),
        call("cudaDeviceSynchronize", 30, 80, 3),
    )
    found = overlap(read_trace(open_sweep(make_sweep(tmp_path, trace=trace))))
    assert [*found, found.neither_s] == pytest.approx([110e-9, 80e-9, 90e-9, 70e-9, 10e-9])


def test_each_process_keeps_its_own_clock(tmp_path):
    make_sweep(tmp_path, trace=trace_log(call("cudaFree", 0, 10, 1), work("a()", 50, 10, 1)))
    other = trace_log(work("b()", 0, 10, 1), call("cudaFree", 50, 10, 1))
    (tmp_path / "attempts/0001/profiler.200.log").write_text(other)
    trace = read_trace(open_sweep(tmp_path))
    assert overlap(trace).both_s == pytest.approx(0)
    assert "own zero" in trace.notes[0].text


@pytest.mark.parametrize(
    ("options", "duration_s", "notes"),
    [(("--timeout", "10"), 12, 1), (("--timeout", "10"), 4, 0), ((), 12, 0)],
)
def test_a_trace_says_when_it_was_cut_short(tmp_path, options, duration_s, notes):
    trace = trace_log(call("cudaFree", 0, 10, 1), work("a()", 50, 10, 1))
    sweep = open_sweep(make_sweep(tmp_path, trace=trace, workload="./app --timeout 3"))
    sweep.history.by_number[1].command = ("nvprof", *options, *sweep.setup.workload.argv)
    sweep.history.by_number[1].duration_s = duration_s
    assert ["stopped 10 s" in note.text for note in read_trace(sweep).notes] == [True] * notes


@needs_corpus
def test_a_real_trace_agrees_with_the_summary_of_the_same_profile(tmp_path):
    logs = ("captured/nvprof-nano-summary.csv", "captured/nvprof-nano-combined-trace.csv")
    sweep = from_corpus(tmp_path, *logs)
    [summary], found = read_times(sweep).by_workload.values(), overlap(read_trace(sweep))
    assert found.gpu_s == pytest.approx(sum(row.total_s for row in summary.gpu), rel=1e-3)
    assert found.api_s == pytest.approx(sum(row.total_s for row in summary.api), rel=1e-3)
    assert 0.035 < found.both_s < found.gpu_s  # One blocking copy alone takes 35 ms.


@needs_corpus
def test_traces_printed_apart_have_no_overlap_and_name_the_command(tmp_path):
    logs = (f"captured/nvprof-nano-{side}-trace.csv" for side in ("api", "gpu"))
    trace = read_trace(from_corpus(tmp_path, *logs))
    assert overlap(trace) is None
    assert "cannot be aligned exactly" in trace.notes[0].text
    assert "--print-gpu-trace --print-api-trace" in trace.notes[0].command


def test_without_a_summary_both_sides_come_from_traces_printed_apart(tmp_path):
    calls = trace_log(call("cudaFree", 0, 10, 1), call("cudaFree", 20, 30, 2))
    sweep = imported(tmp_path, calls, trace_log(work("a()", 0, 5, 1)))
    summary = read_times(sweep).by_workload["./app"]
    rows = [(row.name, row.calls, round(row.total_s * 1e9)) for row in summary.api + summary.gpu]
    assert rows == [("cudaFree", 2, 40), ("a()", 1, 5)]


def test_a_kernel_does_not_take_the_time_of_its_namesake_in_another_workload(tmp_path):
    times = read_times(imported(tmp_path, timing_log({"k()": (1, MS)}, workload="./v1")))
    assert times.of(Kernel("", "k()", "./v1")).total_s == pytest.approx(1e-3)
    assert times.of(Kernel("", "k()", "./v2")) is None


def test_heavy_allocation_is_told_from_start_up(tmp_path):
    api = {
        "cudaMalloc": (5, 335 * MS, 334 * MS),
        "cudaFree": (900, 300 * MS),
        "cudaMemcpy": (1, MS),
    }
    found = hints_of(tmp_path, {}, api)
    assert list(found) == ["Heavy cudaMalloc", "Heavy cudaFree"]
    assert "creates the context" in found["Heavy cudaMalloc"]
    assert "reuse" in found["Heavy cudaFree"]


def test_light_costs_get_no_hint(tmp_path):
    api = {"cudaMalloc": (5, 2 * MS), "cudaDeviceSynchronize": (1, 900 * MS)}
    assert hints_of(tmp_path, {"[CUDA memcpy HtoD]": (500, 500 * MS)}, api) == {}


def test_small_copies_are_found_by_their_size(tmp_path):
    copies = (work("[CUDA memcpy HtoD]", n * 10, 5, n, size=24) for n in range(150))
    found = hints_of(tmp_path, {"k()": (1, MS)}, trace=trace_log(*copies))
    assert "150 of the 150 traced copies move less than 64 KiB" in found["Many small copies"]


def test_without_a_trace_small_copies_are_found_by_their_time(tmp_path):
    assert "Many small copies" in hints_of(tmp_path, {"[CUDA memcpy DtoH]": (5000, 5 * MS)})
