import json

import pytest

from sweeper.errors import InputError
from sweeper.export.timeline import write_timeline
from sweeper.results.discovery import open_sweep
from tests.analysis.logs import call, from_corpus, trace_log, work
from tests.corpus import needs_corpus
from tests.sweeps import make_sweep


class Exported:
    def __init__(self, sweep):
        path = sweep.directory.path / "trace.json"
        self.warnings = write_timeline(sweep, path)
        document = json.loads(path.read_text())
        self.about, self._events = document["otherData"], document["traceEvents"]

    def events(self, phase):
        return [event for event in self._events if event["ph"] == phase]

    def links(self):
        """Each call with its GPU work, found by track and time as a viewer does."""
        slices = {_place(event): event for event in self.events("X")}
        starts = {event["id"]: slices[_place(event)] for event in self.events("s")}
        return [(starts[event["id"]], slices[_place(event)]) for event in self.events("f")]

    def processes(self):
        return [e["args"]["name"] for e in self.events("M") if e["name"] == "process_name"]


def _place(event):
    return event["pid"], event["tid"], event["ts"]


@needs_corpus
def test_a_real_trace_links_all_gpu_work_to_the_call_before_it(tmp_path):
    exported = Exported(from_corpus(tmp_path, "captured/nvprof-nano-combined-trace.csv"))
    links = exported.links()
    assert (len(exported.events("X")), len(links), exported.warnings) == (1397, 122, [])
    assert all(cause["ts"] <= effect["ts"] for cause, effect in links)
    cause, effect = next(link for link in links if link[0]["args"]["correlation"] == 151)
    assert (cause["name"], cause["ts"]) == ("cudaMemcpyAsync", 5_952_089.531)
    assert (effect["ts"], effect["dur"]) == (5_952_791.982, 35_453.47)


@needs_corpus
def test_traces_printed_apart_are_marked_and_not_linked(tmp_path):
    logs = (f"captured/nvprof-nano-{side}-trace.csv" for side in ("gpu", "api"))
    exported = Exported(from_corpus(tmp_path, *logs))
    assert (exported.links(), exported.about["aligned"]) == ([], False)
    assert ["not aligned" in name for name in exported.processes()] == [True, True]
    assert "--print-gpu-trace --print-api-trace" in exported.warnings[0]


def test_calls_that_overlap_get_tracks_of_their_own(tmp_path):
    trace = trace_log(call("a", 0, 100, 1), call("b", 50, 100, 2), call("c", 100, 10, 3))
    slices = Exported(open_sweep(make_sweep(tmp_path, trace=trace))).events("X")
    tracks = {event["name"]: event["tid"] for event in slices}
    assert tracks["a"] == tracks["c"] != tracks["b"]


def test_one_call_can_start_several_kernels(tmp_path):
    name = 'k<"\\">(µ)'
    trace = trace_log(call("cudaGraphLaunch", 0, 9, 1), work(name, 10, 5, 1), work("b", 20, 5, 1))
    exported = Exported(open_sweep(make_sweep(tmp_path, trace=trace, board="simulated-tx2")))
    assert [effect["name"] for _, effect in exported.links()] == [name, "b"]
    assert ["simulated" in each for each in exported.processes()] == [True, True]


def test_without_a_trace_it_writes_nothing_and_says_how_to_take_one(tmp_path):
    with pytest.raises(InputError, match=r"--print-gpu-trace --print-api-trace \./app"):
        write_timeline(open_sweep(make_sweep(tmp_path)), tmp_path / "trace.json")
    assert not (tmp_path / "trace.json").exists()
