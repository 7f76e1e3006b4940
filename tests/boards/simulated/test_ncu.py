"""The stand-in for ncu, by its own command line, and beside the real binaries."""

import csv
import re
import subprocess

import pytest

from sweeper.boards.simulated.stand_in import replay, state
from sweeper.boards.simulated.tools import HOME
from sweeper.profilers.readings import Problem
from tests.profilers.real.binaries import sample_report
from tests.tools import named_in

XAVIER = {"board": "xavier-nx", "l4t": "35.6.0"}
BY_YEAR = {"2022": XAVIER, "2023": {"board": "agx-orin", "l4t": "36.3"}, "2025": {"board": "thor"}}
RAW = ["--csv", "--page", "raw", "--print-units", "base"]
TIME, BUSY = "gpu__time_duration.sum", "sm__throughput.avg.pct_of_peak_sustained_elapsed"


@pytest.fixture
def orin(simulate):
    return simulate(board="orin-nano")


def rows(done):
    return list(csv.DictReader(line for line in done.stdout.splitlines() if line.startswith('"')))


def profiled(done):
    return re.findall(r'Profiling "(\w+)"', done.stdout)


def test_it_lists_its_catalog_as_csv_and_as_text(orin):
    for form in (["--csv"], []):
        listed = orin.profiler.read_catalog(orin.plain("--query-metrics", *form).stdout.split("\n"))
        assert [entry[:3] for entry in listed] == [entry[:3] for entry in orin.scenario.metrics]


@pytest.mark.parametrize("year", BY_YEAR)
def test_it_refuses_and_prints_what_the_real_one_does(simulate, tmp_path, monkeypatch, year):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.chdir(tmp_path)
    board, binaries = simulate(**BY_YEAR[year]), named_in("SWEEPER_TEST_NCU")

    def real(binary, *words):
        return subprocess.run([binary, *map(str, words)], capture_output=True, text=True)

    binary = next((it for it in binaries if f"Version {year}" in real(it, "--version").stdout), "")
    if not binary:
        pytest.skip(f"SWEEPER_TEST_NCU names no ncu {year}")
    for words in (
        "--bogus true",
        "--replay-mode x true",
        "--metrics a --metrics b true",
        "--launch-count x true",
        "--metrics",
        "@absent",
        "--metrics=a --cs --launch-c 1 ./absent",
        "--print-metric-name name --page raw true",
    ):
        ours, theirs = board.plain(*words.split()), real(binary, *words.split())
        assert (ours.returncode, ours.stderr) == (theirs.returncode, theirs.stderr), words
        assert ours.stdout in theirs.stdout, words

    sample = sample_report(binary)
    names = [
        "--metrics",
        f"{TIME},launch__func_cache_config,sm__inst_executed.avg.per_cycle_active",
    ]
    board.plain(*names, "-o", "ours", "true")
    for page, lines in ((RAW, 2), ([*RAW, "--print-summary", "per-kernel"], 1)):
        ours = board.plain("-i", "ours.ncu-rep", *page).stdout.splitlines()
        theirs = real(binary, "-i", sample, *page, *names).stdout.splitlines()
        assert ours[:lines] == [line for line in theirs if line.startswith('"')][:lines]


def test_jetpack_5_lacks_newer_flags_and_complains_on_stderr(simulate):
    done = simulate(**XAVIER).plain("--config-file", "off", "true")
    assert (done.returncode, done.stdout) == (255, "")
    assert done.stderr.startswith("unrecognised option '--config-file'\n")


def test_base_unknown_and_computed_names(orin):
    asked = "lts__t_bytes,l1tex__t_sector_hit_rate,dram__bytes.sum,launch__grid_size"
    _, first, *_ = rows(orin.plain(*RAW, "--metrics", asked, "true"))
    assert list(first)[11:] == [
        "dram__bytes.sum",
        *(f"l1tex__t_sector_hit_rate.{suffix}" for suffix in ("max_rate", "pct", "ratio")),
        "launch__grid_size",
        *(f"lts__t_bytes.{suffix}" for suffix in ("avg", "max", "min", "sum")),
    ]
    assert (first["dram__bytes.sum"], first["launch__grid_size"]) == ("n/a", "3072")


@pytest.mark.parametrize("name", ["sm__throughput", "dram__bytes", "ipc"])
def test_a_base_name_that_expands_to_nothing_fails_the_run(orin, name):
    done = orin.plain(*RAW, "--metrics", f"{TIME},{name}", "true")
    assert f"==ERROR== Failed to find metric regex:^{name}\\.(sum|" in done.stdout
    assert done.returncode and not rows(done)


@pytest.mark.parametrize(
    ("words", "functions"),
    [
        ("-k softmax", ["softmax"] * 3),
        ("-k soft", []),
        ("-k regex:net::soft", []),
        ("-k regex:net::soft --kernel-name-base demangled -c 1", ["softmax"]),
        ("-k regex:^_Z6im2colIfE --kernel-name-base mangled -s 3", ["im2col"]),
        ("-k regex:im2col|gelu -s 1 -c 3", ["gelu", "im2col", "gelu"]),
        ("--kernel-id :13::3", ["gather_embeddings"]),
    ],
)
def test_filters(orin, words, functions):
    assert profiled(orin.plain("--metrics", TIME, *words.split(), "true")) == functions


@pytest.mark.parametrize("option", ["--metrics", "--kernel-name", "--section"])
def test_a_pattern_that_does_not_compile_is_refused(orin, option):
    done = orin.plain(option, "regex:(", "true")
    assert (done.returncode, done.stderr) == (1, "")
    assert "==ERROR== Invalid regex" in done.stdout


def test_the_summary_keeps_shapes_apart(orin):
    summary = [*RAW, "--print-summary", "per-kernel", "-k", "gelu"]
    small, large = rows(orin.plain(*summary, "--metrics", BUSY, "true"))
    assert (small["Grid Size"], large["Grid Size"]) == ("(1, 1, 1)", "(1024, 1, 1)")
    assert small["Invocations"] == large["Invocations"] == "2"
    assert float(large["Average"]) > 20 * float(small["Average"])


@pytest.mark.parametrize("parts", [XAVIER, {"board": "thor"}])
@pytest.mark.parametrize("summary", ["none", "per-kernel"])
def test_every_page_says_the_same(simulate, parts, summary):
    board = simulate(**parts)

    def read(*form):
        words = [*form, "--print-summary", summary, "--metrics", f"{TIME},{BUSY}", "-c", "2"]
        (reading,) = board.profiler.read(board.plain(*words, "true").stdout.split("\n"))
        assert not reading.unread
        return {(each.kernel, each.metric, each.unit): each.value for each in reading.values}

    exact = read(*RAW)
    assert len(exact) == 4
    for form in ([], ["--csv"], ["--page", "raw"], ["--csv", "--page", "raw"]):
        assert read(*form) == pytest.approx(exact, rel=0.03)


def test_kernel_replay_runs_the_workload_once_and_application_replay_for_each_pass(orin):
    words = ["--metrics", BUSY, "-c", "1", "echo", "started"]
    by_kernel = orin.plain(*words).stdout
    assert '"normalize_image" - 0 (1/1): 0%....50%....100% - 6 passes\n' in by_kernel
    assert by_kernel.count("started") == 1
    by_application = orin.plain("--replay-mode", "application", *words).stdout
    assert re.findall(r"replay pass (\d)", by_application) == list("123456")
    assert by_application.count("started") == 6


def test_memory_is_saved_only_for_several_passes(monkeypatch):
    slept = []
    monkeypatch.setattr(replay.time, "sleep", slept.append)
    for passes in (1, 6):
        replay.replay_launch(passes, {"pass_seconds": 2, "save_seconds": 100})
    assert slept == [2, 112]


@pytest.mark.parametrize(("parts", "by_default"), [(XAVIER, False), ({"board": "thor"}, True)])
def test_kernels_in_a_child(simulate, parts, by_default):
    board = simulate(**parts, in_child=True)
    assert bool(profiled(board.plain("--metrics", TIME, "true"))) == by_default
    assert profiled(board.plain("--metrics", TIME, "--target-processes", "all", "true"))


@pytest.mark.parametrize(("script", "code"), [("exit 3", 3), ("kill -TERM $$", 15)])
def test_the_workloads_exit_code_is_passed_on(orin, script, code):
    done = orin.plain("--metrics", TIME, "sh", "-c", script)
    assert done.returncode == code
    assert f"The application returned an error code ({code})." in done.stdout


def test_the_workloads_own_response_files_are_left_to_it(orin):
    assert "@absent -c\n" in orin.plain("--metrics", TIME, "echo", "@absent", "-c").stdout


def test_a_report_is_written_once_and_imported(orin, tmp_path):
    (tmp_path / "names").write_text(f"--metrics {TIME},{BUSY}\n")
    export = [f"@{tmp_path}/names", "-o", f"{tmp_path}/100%%", "true"]
    assert not rows(orin.plain("--csv", *export))
    assert "Use '-f' for overwriting" in orin.plain(*export).stdout
    imported = rows(orin.plain("-i", f"{tmp_path}/100%.ncu-rep", *RAW))
    direct = rows(orin.plain(*RAW, export[0], "true"))
    assert [row[BUSY] for row in imported] == [row[BUSY] for row in direct]
    assert orin.plain("-i", f"{tmp_path}/names").returncode == 1


def clock_resets(root):
    """How often `ncu --clock-control reset` has run on this board."""
    return len(state.read(str(root / HOME / state.CLOCK_RESETS)).split())


def test_only_a_reset_of_the_clocks_is_recorded(orin):
    orin.plain("--clock-control", "none", "true")
    assert clock_resets(orin.root) == 0
    orin.plain("--clock-control", "reset")
    assert clock_resets(orin.root) == 1


@pytest.mark.parametrize("named", ["lts__t_sectors_op_read", "lts__t_sectors_op_read.sum"])
def test_a_fault_strikes_in_its_launch(simulate, named):
    fault = {"metrics": [named], "effect": "freeze", "kernel": "sgemm", "launch": 2}
    board = simulate(board="orin-nano", faults=[fault])
    assert board.plain("--metrics", "lts__t_sectors_op_write", "true").returncode == 0
    log = board.plain("--metrics", "lts__t_sectors_op_read", "true").stdout
    assert log.endswith('==PROF== Profiling "sgemm_tiled" - 11: 0%')


@pytest.mark.parametrize(
    ("fault", "code", "problem", "kept"),
    [
        ({"effect": "error"}, 9, Problem.PROFILER_FAULT, set()),
        ({"effect": "error", "names_metric": True}, 9, Problem.UNKNOWN_METRIC, set()),
        ({"effect": "crash_after"}, 11, Problem.WORKLOAD_FAILED, {TIME}),
        ({"effect": "overflow"}, 0, None, {TIME}),
    ],
)
def test_failures_of_a_metric_that_is_named_as_nvprof_names_it(
    simulate, fault, code, problem, kept
):
    board = simulate(board="orin-nano", faults=[{"metrics": ["ipc"], **fault}])
    exit_code, reading = board.collect("ipc", TIME)
    assert exit_code == code
    assert not problem or reading.diagnoses[0].problem is problem
    assert {value.metric for value in reading.values} == kept
