"""repro, replay and the native export, through the real loop on a simulated board."""

import csv
import json
import shlex
import shutil
import subprocess
import sys
import time

import pytest

from sweeper.journal.journal import read_history
from sweeper.model.attempt import Outcome, Purpose
from tests import preloaded
from tests.in_process import table

SWEEPER = [sys.executable, "-m", "sweeper"]
MINIMIZE = ["repro", "sweep", "--metric", "flop_count_sp", "--minimize", "-o", "bug"]
FREEZE = {"metrics": ["flop_count_sp"], "effect": "freeze", "kernel": "max_pool", "launch": 3}


def sweeper(cwd, *arguments, code=0, answer=""):
    result = preloaded.run(*arguments, cwd=cwd, typed=answer)
    assert result.returncode == code, result.stdout + result.stderr
    return result


def scenario(path, *faults, **settings):
    path.write_text(json.dumps({"faults": faults, **settings}))
    return path


def sweep(cwd, board, metrics="ipc,flop_count_sp"):
    (cwd / "app").write_text('#!/bin/sh\necho "${CUDA_LAUNCH_BLOCKING}${EXTRA}" >>runs\n')
    (cwd / "app").chmod(0o755)
    options = ["--simulate", board, "--metrics", metrics, "--trace", "off", "--out", "sweep"]
    variables = ["--env", "CUDA_LAUNCH_BLOCKING=1", "--env", "EXTRA=x"]
    sweeper(cwd, "run", *options, *variables, "--", "./app")


def narrowing(cwd):
    return [a for a in read_history(cwd / "sweep").attempts if a.purpose is Purpose.NARROW]


@pytest.fixture(scope="module")
def reporter(tmp_path_factory):
    """A directory with a sweep that froze, minimised into the bundle `bug`."""
    cwd = tmp_path_factory.mktemp("reporter")
    sweep(cwd, scenario(cwd / "board.json", {**FREEZE, "avoided_by_application_replay": True}))
    shutil.copytree(cwd / "sweep", cwd / "before", ignore=shutil.ignore_patterns("simulated*"))
    (cwd / "said").write_text(sweeper(cwd, *MINIMIZE, "--include-workload").stdout)
    return cwd


@pytest.fixture
def reader(reporter, tmp_path):
    shutil.copytree(reporter / "bug", tmp_path / "bug")
    return tmp_path


def test_minimising_names_the_kernel_and_the_launch(reporter):
    report = (reporter / "bug/REPORT.md").read_text()
    assert "Kernel: max_pool, one of 8" in (reporter / "said").read_text()
    assert "Launch: launch 3 of 4 is enough" in report
    assert "avoids it" in report
    manifest = json.loads((reporter / "bug/manifest.json").read_text())
    assert (manifest["hits"], manifest["tries"]) == (4, 4)
    assert "**4 of 4**" in report
    assert "froze in 4 of 4" in (reporter / "said").read_text()
    assert "void net::max_pool<float, int=2>(" in report
    assert "- Power mode: `nvpmodel 0` (`MAXN`)" in report
    assert report.count("TEGRA_BCCPLEX_WATCHDOG") == 1
    for text in (report, (reporter / "bug/repro.sh").read_text()):
        assert "--kernels ::max_pool:3 --metrics flop_count_sp" in text
    assert sum(each.failed for each in narrowing(reporter)) == 2


def test_minimising_leaves_the_results_alone(reporter):
    after, before = reporter / "sweep", reporter / "before"
    assert table(after / "dataset.csv") == table(before / "dataset.csv")
    columns = ("metric", "verdict", "tries", "failures")
    assert table(after / "verdicts.csv", *columns) == table(before / "verdicts.csv", *columns)


def test_a_later_bundle_is_narrowed_without_a_board(reporter, tmp_path):
    journal = (reporter / "sweep/journal.jsonl").read_text()
    sweeper(reporter, "repro", "sweep", "--metric", "flop_count_sp", "-o", tmp_path)
    assert "::max_pool:3" in (tmp_path / "repro.sh").read_text()
    assert (reporter / "sweep/journal.jsonl").read_text() == journal


@pytest.mark.parametrize(("name", "kernels"), [("way-out", 7), ("way-out-replay", 8)])
def test_the_way_out_collects_without_a_reset(reporter, tmp_path, name, kernels):
    sweeper(tmp_path, "run", "-c", reporter / f"sweep/flop_count_sp-{name}.yaml", "--out", "new")
    assert len({row["kernel"] for row in table(tmp_path / "new/dataset.csv")}) == kernels
    assert not read_history(tmp_path / "new").resets


def test_the_bundles_way_out_runs_the_included_workload(reporter, reader):
    sweeper(reader / "bug", "run", "-c", "way-out.yaml", "--simulate", reporter / "board.json")
    (dataset,) = reader.glob("bug/logs/*/dataset.csv")
    assert len(table(dataset)) == 7


def test_a_budget_gives_a_partial_answer_and_a_kill_loses_nothing(tmp_path):
    sweep(tmp_path, scenario(tmp_path / "board.json", FREEZE, seconds=0.1))
    stopped = sweeper(tmp_path, *MINIMIZE, "--max-resets", "1", code=4)
    assert "Kernel: max_pool" in stopped.stdout
    assert "partial answer" in (tmp_path / "bug/REPORT.md").read_text()
    assert "::max_pool: " in (tmp_path / "bug/repro.sh").read_text()

    before = len(narrowing(tmp_path))
    resume = [*SWEEPER, "resume", "sweep", "--max-resets", "9"]
    with subprocess.Popen(resume, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while len(narrowing(tmp_path)) < before + 2 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert read_history(tmp_path / "sweep").job

    finished = sweeper(tmp_path, "resume", "sweep")
    assert "launch 3 of 4" in finished.stdout
    assert "does not avoid it" in finished.stdout
    report = (tmp_path / "bug/REPORT.md").read_text()
    assert "partial" not in report
    example = report.partition("raw files in `")[2].partition("`")[0]
    assert "::max_pool:3" in (tmp_path / "bug" / example / "command.txt").read_text()
    ended = [str(a.step.scope) for a in narrowing(tmp_path) if a.outcome is not Outcome.INTERRUPTED]
    assert len(ended) == len(set(ended))


def test_the_bundle_replays_and_the_matrix_takes_it(reporter, reader):
    (reader / "bug/workload/app").chmod(0o644)
    board = scenario(reader / "board.json", FREEZE, l4t="32.5.1")
    result = sweeper(reader, "replay", "bug", "--simulate", board, "--out", "again", answer="y\n")
    assert "reproduced 3 of 3" in result.stdout
    assert "L4T: 32.5.1 here, 32.7.6 in the report" in result.stdout
    for noise in ("hash", "Top kernels", "To report a freeze"):
        assert noise not in result.stdout
    assert "again/verdicts.csv" in result.stdout
    assert "--env EXTRA=x was not used" in result.stdout
    (runs,) = reader.glob("again/replay-*/runs")
    assert set(runs.read_text().split()) == {"1"}

    sweeper(reader, "resume", "again")
    assert len(read_history(reader / "again").resets) == 3
    matrix = sweeper(reader, "matrix", reporter / "sweep", "again", "--format", "csv").stdout
    frozen = [row for row in csv.DictReader(matrix.splitlines()) if row["status"] == "freeze"]
    assert {row["l4t"] for row in frozen} == {"32.5.1", "32.7.6"}


def test_another_workload_on_another_board_does_not_reproduce(reader):
    result = sweeper(reader, "replay", "bug", "--yes", "--simulate", "nano", "--", "true", code=1)
    assert "not reproduced in 5" in result.stdout
    assert "simulated-nano here, simulated-tx2 in the report" in result.stdout
    assert "its hash differs" in result.stdout
    assert "Your workload differs" in result.stderr


def test_a_board_that_lacks_the_metric_says_so(reader):
    board = scenario(reader / "board.json", metrics=["ipc"])
    result = sweeper(reader, "replay", "bug", "--yes", "--simulate", board, code=1)
    assert "does not offer flop_count_sp" in result.stdout


def test_a_board_of_another_generation_is_told_its_own_profiler(reader):
    said = sweeper(reader, "replay", "bug", "--yes", "--simulate", "orin-nano", code=3).stderr
    assert "Give --profiler ncu." in said


def test_a_filter_that_matches_nothing_is_put_down_to_the_bundle(reader):
    manifest = reader / "bug/manifest.json"
    manifest.write_text(manifest.read_text().replace("max_pool", "their_kernel"))
    replay = ["replay", "bug", "--yes", "--retries", "0", "--simulate"]
    replay.append(scenario(reader / "board.json", FREEZE))
    said = sweeper(reader, *replay, code=3).stderr
    assert "The bundle set --kernels their_kernel --launch-skip 2" in said
    assert "sweeper resume" not in said
    fix = shlex.split(said.partition("again with ")[2].partition(" before")[0])
    assert "reproduced 1 of 1" in sweeper(reader, *replay, *fix).stdout


def test_several_failures_go_through_one_archive(tmp_path):
    second = {**FREEZE, "metrics": ["shared_efficiency"]}
    faults = [{**each, "avoided_by_application_replay": True} for each in (FREEZE, second)]
    sweep(tmp_path, scenario(tmp_path / "board.json", *faults), "flop_count_sp,shared_efficiency")
    repro = ["repro", "sweep", "--minimize", "--include-workload", "-o", "bug.zip"]
    assert "partial answer" in sweeper(tmp_path, *repro, "--max-resets", "2", code=4).stdout
    said = sweeper(tmp_path, "resume", "sweep").stdout
    assert "For each of them:\n  Kernel: max_pool" in said
    assert "To collect flop_count_sp, shared_efficiency for every kernel" in said
    assert sum(each.failed for each in narrowing(tmp_path)) == 3

    board = scenario(tmp_path / "other.json", second)
    replay = ["replay", "bug.zip", "--yes", "--simulate", board, "--retries", "1", "--out", "again"]
    stopped = sweeper(tmp_path, *replay, "--max-resets", "1", code=4)
    assert "up to 1, where --max-resets stops it; a whole replay may need 4" in stopped.stderr
    (tmp_path / "bug.zip").unlink()
    said = sweeper(tmp_path, "resume", "again", "--max-resets", "9").stdout
    assert "flop_count_sp: not reproduced in 2.\n  shared_efficiency: reproduced 2 of 2." in said


def edit_workload(reader, **changes):
    manifest = json.loads((reader / "bug/manifest.json").read_text())
    manifest["workload"].update(changes)
    manifest["scope"]["profiler_args"] = ["--log-file", "elsewhere"]
    manifest.update(host="elsewhere", on_finish="touch hooked")
    (reader / "bug/manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("answer", ["", "n\n"])
def test_all_is_shown_and_nothing_runs_without_consent(reader, answer):
    edit_workload(reader, argv=["./app", "a\rb\x1b[2K\u202e"], env={"LD_PRELOAD": "./x.so"})
    said = sweeper(reader, "replay", "bug", "--simulate", "tx2", code=2, answer=answer).stderr
    command = "nvprof --csv --kernels ::max_pool:3 --metrics flop_count_sp"
    assert f"  {command} ./app 'a\\rb\\x1b[2K\\u202e'\n" in said
    assert "  --env LD_PRELOAD=./x.so\n  --profiler-args '--log-file elsewhere'\n" in said
    assert [path.name for path in reader.iterdir()] == ["bug"]


def test_a_bundle_sets_no_host_hook_or_loader(reader):
    edit_workload(reader, env={"PATH": ".", "OMP_NUM_THREADS": "2"}, stdin="../secret")
    options = ["--yes", "--simulate", "nano", "--retries", "0", "--out", "again"]
    assert "not reproduced in 1" in sweeper(reader, "replay", "bug", *options, code=1).stdout
    config = read_history(reader / "again").config
    assert (config.host, config.on_finish, config.stdin, config.profiler_args) == ("", "", "", ())
    assert config.env == {"OMP_NUM_THREADS": "2"}


@pytest.mark.parametrize("argv", [["./nvprof", "./app"], ["LD_PRELOAD=x", "./app"]])
def test_a_workload_cannot_bring_a_profiler_or_variables(reader, argv):
    edit_workload(reader, argv=argv)
    said = sweeper(reader, "replay", "bug", "--yes", "--simulate", "tx2", code=2).stderr
    assert "begins with a profiler or with variables" in said


def test_a_missing_workload_is_asked_for(reader):
    edit_workload(reader, included=[], executable=[])
    said = sweeper(reader, "replay", "bug", "--yes", "--watchdog", "off", code=2).stderr
    assert "does not include its workload: ./app" in said


def test_the_native_report_holds_the_survivors(tmp_path):
    sweep(tmp_path, scenario(tmp_path / "board.json", FREEZE), "ipc,flop_count_sp,gld_efficiency")
    result = sweeper(tmp_path, "export", "sweep", "--format", "native", "-o", "out/app.nvprof")
    report = (tmp_path / "out/app.nvprof").read_text()
    assert '"ipc"' in report
    assert '"gld_efficiency"' in report
    assert "flop" not in report
    assert "flop_count_sp: freeze" in result.stdout
    assert "untested" in result.stderr


def test_survivors_that_freeze_together_give_no_file(tmp_path):
    together = {"metrics": ["flop_count_sp", "gld_efficiency"], "effect": "freeze"}
    sweep(tmp_path, scenario(tmp_path / "board.json", together), "flop_count_sp,gld_efficiency")
    result = sweeper(tmp_path, "export", "sweep", "--format", "native", "-o", "a.nvprof", code=3)
    assert "together froze" in result.stderr
    assert not (tmp_path / "a.nvprof").exists()
    assert len(read_history(tmp_path / "sweep").resets) == 1
    assert {row["verdict"] for row in table(tmp_path / "sweep/verdicts.csv")} == {"ok"}
