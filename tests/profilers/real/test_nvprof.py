"""The real nvprof. Without a driver it checks options up to the first that needs a device."""

import ctypes.util

import pytest

from sweeper.data.catalogs import Listed
from sweeper.model.setup import Scope
from sweeper.profilers.base import LOG_PATTERN, Mode, Request
from sweeper.profilers.nvprof.profiler import Nvprof
from sweeper.profilers.readings import Problem
from sweeper.profilers.registry import PROFILERS
from tests import tools
from tests.profilers.real.binaries import (
    AWKWARD_ARGUMENTS,
    GPU_SCOPES,
    answer_to,
    attempt,
    flags_in,
    installed,
    run,
)

pytestmark = pytest.mark.skipif(
    bool(ctypes.util.find_library("cuda")), reason="these answers are those without a driver"
)

NEEDS_A_DEVICE = ("--kernels", "--metrics", "--events")
STOPPED_AT_THE_DEVICE = 4
SCOPES = {
    **GPU_SCOPES,
    "no replay": Scope(replay_mode="disabled"),
    "extra": Scope(profiler_args=("--demangling", "off")),
}
ECHO = ("printf", r"<%s>\n", *AWKWARD_ARGUMENTS)


@pytest.fixture(scope="module")
def nvprof(tmp_path_factory):
    path = tools.named_in("SWEEPER_TEST_NVPROF")[0]
    tool = installed(Nvprof, path, tmp_path_factory.mktemp("nvprof")).tool
    return Nvprof(tool, [Listed("ipc"), Listed("warps_launched", "event")])


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("mode", Mode)
def test_every_command_line_is_accepted(nvprof, mode, scope, logs, tmp_path):
    metrics = ("ipc", "warps_launched") if mode in (Mode.METRICS, Mode.NATIVE) else ()
    command = nvprof.command(Request(mode, metrics, ECHO, SCOPES[scope], str(logs), trace_s=30))
    options = command[: -len(ECHO)]
    if metrics:
        assert run(command, tmp_path).returncode == STOPPED_AT_THE_DEVICE
        first = min(options.index(flag) for flag in NEEDS_A_DEVICE if flag in options)
        options, unchecked = options[:first], options[first:]
        assert set(unchecked[::2]) <= set(NEEDS_A_DEVICE)
    answer = answer_to(nvprof, [*options, *ECHO], tmp_path)
    assert (answer.code, answer.lines) == (0, [f"<{word}>" for word in AWKWARD_ARGUMENTS])
    assert Problem.NO_DRIVER in answer.problems
    assert list(logs.glob(LOG_PATTERN))


def test_only_long_standing_flags_are_used(nvprof):
    """JetPack 3 has CUDA 8. Before a flag joins this list, check that its nvprof has it."""
    requests = [
        Request(mode, ("ipc", "warps_launched"), (), scope, "d", 1)
        for mode in Mode
        for scope in GPU_SCOPES.values()
    ]
    assert flags_in(word for request in requests for word in nvprof.command(request)) == {
        *NEEDS_A_DEVICE,
        *("--csv", "--log-file", "-o", "-u", "--print-gpu-trace", "--print-api-trace"),
        *("--timeout", "--replay-mode", "--profile-child-processes", "--profile-from-start"),
    }


def test_its_version_is_taken_for_no_other_profilers(nvprof, tmp_path):
    printed = run([nvprof.tool.path, "--version"], tmp_path).stdout
    assert [name for name, kind in PROFILERS.items() if kind.version_in(printed)] == ["nvprof"]


@pytest.mark.parametrize("query", Nvprof.catalog_queries)
def test_a_catalog_query_gets_as_far_as_the_driver(nvprof, query, tmp_path):
    answer = answer_to(nvprof, [nvprof.tool.path, *query], tmp_path)
    assert (answer.problems, nvprof.read_catalog(answer.lines)) == ({Problem.NO_DRIVER}, [])


@pytest.mark.parametrize("has_log", [True, False])
@pytest.mark.parametrize(
    ("workload", "extra", "problem"),
    [
        (("./gone",), (), Problem.WORKLOAD_MISSING),
        (("false",), (), Problem.WORKLOAD_FAILED),
        (("sh", "-c", "kill -KILL $$"), (), Problem.WORKLOAD_FAILED),
        (("true",), ("--bogus",), Problem.BAD_OPTION),
        (("true",), ("--print-summary", "--print-gpu-trace"), Problem.BAD_OPTION),
    ],
)
def test_failures_are_diagnosed(nvprof, workload, extra, problem, has_log, tmp_path):
    directory = str(tmp_path) if has_log else ""
    request = Request(Mode.TIMING, (), workload, Scope(profiler_args=extra), directory)
    assert attempt(nvprof, request, tmp_path).problems - {Problem.NO_DRIVER} == {problem}


def test_importing_junk_is_diagnosed_though_it_exits_0(nvprof, tmp_path):
    (tmp_path / "junk.nvvp").write_text("no profile\n")
    answer = answer_to(nvprof, [nvprof.tool.path, "-i", "junk.nvvp", "--csv"], tmp_path)
    assert (answer.code, answer.problems) == (0, {Problem.PROFILER_FAULT})
