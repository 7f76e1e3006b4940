"""Each real ncu. With no GPU it still runs a static program, and reads its own sample reports."""

import csv
import os
import subprocess
from functools import lru_cache
from itertools import product

import pytest

from sweeper.data.catalogs import shipped_catalog
from sweeper.model.setup import Scope
from sweeper.profilers.base import LOG_NAME, Mode, Request
from sweeper.profilers.ncu.profiler import DURATION, Ncu
from sweeper.profilers.readings import Problem
from sweeper.profilers.registry import PROFILERS
from tests import tools
from tests.profilers.output.reading import only_run
from tests.profilers.real.binaries import (
    AWKWARD_ARGUMENTS,
    GPU_SCOPES,
    answer_to,
    attempt,
    flags_in,
    installed,
    run,
    sample_report,
)

BINARY_COUNT = len(os.environ.get("SWEEPER_TEST_NCU", "").split(":"))
SCOPES = {
    **GPU_SCOPES,
    "range replay": Scope(replay_mode="range"),
    "app-range replay": Scope(replay_mode="app-range"),
    "nvtx": Scope(nvtx="My domain@layer [1/2], a+b*c@d"),
    "extra": Scope(profiler_args=("--cache-control", "none")),
}
IN_TOGETHER = ("skip", "count", "kernel replay", "children", "late start", "per launch")
# The mode changes only where the results go, so a few scopes do for the second.
COMMAND_LINES = [
    *((Mode.METRICS, scope) for scope in SCOPES if scope not in IN_TOGETHER),
    *((Mode.NATIVE, scope) for scope in ("plain", "together", "application replay")),
]
ECHO_SOURCE = r"""
#include <stdio.h>
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) printf("<%s>\n", argv[i]);
    return argc == 2;
}
"""
NOTHING_TO_PROFILE = {Problem.NO_KERNELS, Problem.CHILDREN_NOT_PROFILED}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Shared, because ncu first copies its sections there."""
    return tmp_path_factory.mktemp("ncu")


@pytest.fixture(scope="module", params=range(BINARY_COUNT))
def ncu(request, home):
    return installed(Ncu, tools.named_in("SWEEPER_TEST_NCU")[request.param], home)


@pytest.fixture(scope="module")
def echo(home):
    """Prints its arguments, and fails if it has just one."""
    command = [tools.program("gcc"), "-static", "-xc", "-", "-o", str(home / "echo")]
    if subprocess.run(command, input=ECHO_SOURCE, text=True, check=False).returncode:
        tools.missing("gcc cannot link statically")
    return command[-1]


@pytest.fixture(scope="module")
def report(ncu):
    return sample_report(ncu.tool.path)


def printed(ncu, home, *arguments):
    return run([ncu.tool.path, *arguments], home).stdout


@lru_cache(maxsize=None)
def numbers_in(ncu, home, report, options):
    reading = only_run(printed(ncu, home, "--import", report, *options.split()))
    return {it.metric: it.value for it in reading.values if not isinstance(it.value, str)}


@pytest.mark.parametrize(("mode", "scope"), COMMAND_LINES)
def test_every_command_line_is_accepted(ncu, echo, mode, scope, logs, home, tmp_path):
    if scope == "app-range replay" and ncu.tool.version < "2023":
        pytest.skip("this ncu has no such mode, and says so")
    metrics = ("sm__inst_executed", "achieved_occupancy", "launch__grid_size")
    request = Request(mode, metrics, (echo, *AWKWARD_ARGUMENTS), SCOPES[scope], str(logs))
    answer = attempt(ncu, request, tmp_path, HOME=str(home))
    assert (answer.code, answer.problems - NOTHING_TO_PROFILE) == (0, set())
    echoed = [line for line in answer.lines if not line.startswith("==")]
    assert echoed == [f"<{word}>" for word in AWKWARD_ARGUMENTS]
    assert (logs / LOG_NAME).exists()


def test_the_command_lines_that_are_tried_have_every_flag(ncu):
    def flags(command_lines):
        requests = [Request(mode, (), (), SCOPES[scope], "d") for mode, scope in command_lines]
        return flags_in(word for request in requests for word in ncu.command(request))

    assert flags(COMMAND_LINES) == flags(product(Mode, SCOPES))


def test_all_of_a_thors_metrics_fit_into_one_command(ncu, echo, logs, home, tmp_path):
    names = tuple(entry.name for entry in shipped_catalog("thor").entries)
    request = Request(Mode.NATIVE, names, (echo,), Scope(), str(logs))
    for name, text in ncu.input_files(request).items():
        (logs / name).write_text(text)
    answer = attempt(ncu, request, tmp_path, HOME=str(home))
    assert (answer.code, answer.problems - NOTHING_TO_PROFILE) == (0, set())


def test_every_throughput_metric_is_asked_for_by_a_name_that_ncu_knows(ncu, home):
    query = ("--query-metrics", "--csv", "--chips", "ga10b")
    listed = csv.reader(printed(ncu, home, *query).splitlines())
    bases = tuple(row[0] for row in listed if row[1] == "Throughput")
    suffixed = printed(
        ncu, home, *query, "--query-metrics-mode=suffix", "--metrics", ",".join(bases)
    )
    asked = ncu.command(Request(Mode.METRICS, bases, (), Scope(), ""))[-1].split(",")
    assert len(asked) > 15
    assert set(asked) <= {row[0] for row in csv.reader(suffixed.splitlines())}


def test_the_other_modes_are_the_control(ncu):
    commands = [ncu.command(Request(mode, (), ("app",), Scope(), "d")) for mode in Mode]
    assert commands[0] == commands[1] == commands[2]


def test_only_long_standing_flags_are_used_without_asking(ncu):
    """JetPack 5 has ncu 2022.2. A newer flag belongs in `Ncu.newer_flags`."""
    requests = [Request(mode, (), (), scope, "d") for mode in Mode for scope in GPU_SCOPES.values()]
    used = flags_in(word for request in requests for word in ncu.command(request))
    assert used - set(Ncu.newer_flags) == {
        *("--csv", "--page", "--print-units", "--print-summary", "--log-file", "-o", "--metrics"),
        *("--launch-skip", "--launch-count", "--replay-mode", "--profile-from-start"),
        *("--target-processes", "--kernel-name-base", "--kernel-id"),
    }


def test_a_config_file_in_the_working_directory_is_ignored(ncu, echo, home, tmp_path):
    (tmp_path / "config.ncu-cfg").write_text("[Default]\n--bogus\n")
    request = Request(Mode.METRICS, (), (echo,), Scope(), "")
    assert attempt(ncu, request, tmp_path, HOME=str(home)).code == 0


def test_its_version_is_taken_for_no_other_profilers(ncu, home):
    version = printed(ncu, home, "--version")
    assert [name for name, kind in PROFILERS.items() if kind.version_in(version)] == ["ncu"]


def test_failures_are_diagnosed(ncu, echo, home, tmp_path):
    for workload, extra, problem in [
        (("./gone",), (), Problem.WORKLOAD_MISSING),
        ((echo, "fail"), (), Problem.WORKLOAD_FAILED),
        ((echo,), ("--bogus",), Problem.BAD_OPTION),
        ((echo,), ("--metrics", "twice"), Problem.BAD_OPTION),
        ((echo,), ("--replay-mode", "none"), Problem.BAD_OPTION),
    ]:
        request = Request(Mode.METRICS, (), workload, Scope(profiler_args=extra), "")
        answer = attempt(ncu, request, tmp_path, HOME=str(home))
        assert answer.problems - NOTHING_TO_PROFILE == {problem}


def test_the_query_and_the_cleanup_get_as_far_as_the_driver(ncu, home):
    query = answer_to(ncu, [ncu.tool.path, *ncu.catalog_queries[0]], home)
    if ncu.read_catalog(query.lines):
        pytest.skip("this machine has a GPU, whose clocks the cleanup would reset")
    assert query.problems == {Problem.NO_DRIVER}
    assert answer_to(ncu, ncu.cleanup_after_kill(Scope()), home).problems == {Problem.NO_DRIVER}


def test_an_offline_catalog_reads_the_same_as_csv_and_as_text(ncu, home):
    as_csv, as_text = (
        ncu.read_catalog(printed(ncu, home, *query, "--chips", "ga10b").splitlines())
        for query in (ncu.catalog_queries[0], ["--query-metrics"])
    )
    assert len(as_csv) > 2500
    assert [entry[:3] for entry in as_text] == [entry[:3] for entry in as_csv]
    assert all(map(Ncu(ncu.tool, as_csv).offered_name, Ncu.harmless_metrics))


def test_shipped_catalogs_are_what_their_source_prints(ncu, home):
    shipped = map(shipped_catalog, ("xavier", "orin", "thor"))
    ours = [it for it in shipped if ncu.tool.version.startswith(it.source.split()[1])]
    if not ours:
        pytest.skip("no shipped catalog comes from this version")
    for catalog in ours:
        listed = ncu.read_catalog(printed(ncu, home, *catalog.source.split()[2:]).splitlines())
        assert {entry[:3] for entry in listed} == {entry[:3] for entry in catalog.entries}


@pytest.mark.parametrize("per_launch", [False, True])
def test_the_format_of_a_sweep_gives_its_values(ncu, report, per_launch, logs, home, tmp_path):
    metrics = (DURATION, "inst_executed", "launch__grid_size")
    command = ncu.command(
        Request(Mode.METRICS, metrics, (), Scope(per_launch=per_launch), str(logs))
    )
    live_only = command.index("--target-processes")
    command[live_only : live_only + 2] = ["--import", report]
    values = answer_to(ncu, command, tmp_path, HOME=str(home)).values
    found = {it.requested: it.value for it in ncu.collected(metrics, values)}
    assert (found["inst_executed"].value, found["launch__grid_size"].value) == (1376256, 12288)
    assert (found[DURATION].unit, found[DURATION].launch) == ("s", 1 if per_launch else None)
    assert 1e-5 < found[DURATION].value < 1e-3


@pytest.mark.parametrize(
    "page",
    [
        "--page raw",
        "--page raw --print-summary per-kernel",
        "--page raw --print-metric-instances values",
        "--print-metric-name name",
        "--print-metric-name name --print-details all",
        "--print-metric-name name --print-summary per-gpu",
    ],
)
def test_every_page_agrees_with_the_raw_one(ncu, report, page, home):
    if "--print-metric-name" in page and ncu.tool.version < "2023":
        pytest.skip("this ncu prints only labels on its details page")
    exact, as_text, as_csv = (
        numbers_in(ncu, home, report, options)
        for options in ("--csv --page raw --print-units base", page, f"{page} --csv")
    )
    shared = as_csv.keys() & exact.keys()
    assert len(shared) > 50
    expected = pytest.approx({name: exact[name] for name in shared}, rel=0.01, abs=0.006)
    assert {name: as_csv[name] for name in shared} == expected
    assert {name: as_text[name] for name in shared} == expected
