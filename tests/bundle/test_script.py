import os
import shutil
import subprocess

import pytest

from tests.bundle.conftest import MIXED

ODD = ["two words", "$(touch x)", "`touch x`", "it's", 'a"b\\', "*", "", "line\nEND\n", "\x1b[2J"]
SHELL = shutil.which("dash") or "sh"


@pytest.fixture
def run(tmp_path):
    """Runs repro.sh on the reader's board, whose nvprof notes its options and runs the rest."""
    tools, here = tmp_path / "tools", tmp_path / "reader"
    tools.mkdir()
    here.mkdir()
    (tools / "nvprof").write_text(f'#!/bin/sh\necho "$1 $2 $3" >{here}/ran\nshift 3\nexec "$@"\n')
    (here / "mine").write_text('#!/bin/sh\nprintf \'%s\\0\' reader "$@" ${MODE:+"$MODE"}\n')
    for program in (tools / "nvprof", here / "mine"):
        program.chmod(0o755)

    def run(bundle, *arguments, answer=""):
        result = subprocess.run(
            [SHELL, bundle / "repro.sh", *arguments],
            input=answer,
            capture_output=True,
            text=True,
            cwd=here,
            env={"PATH": f"{tools}:{os.defpath}", "HOME": str(here)},
        )
        result.words = result.stdout.split("\0")[:-1]
        result.options = (here / "ran").read_text().split() if (here / "ran").exists() else None
        return result

    return run


@pytest.mark.parametrize("answer", ["", "\n", "n\n", "yes please\n"])
def test_it_warns_and_runs_nothing_without_a_yes(make_bundle, run, answer):
    result = run(make_bundle(), "./mine", answer=answer)
    assert (result.returncode, result.options) == (2, None)
    assert "may freeze the board" in result.stderr
    assert "nvprof --csv --metrics flop_count_sp ./mine" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "answer"), [(["mine"], "y\n"), (["--yes", "./mine"], ""), (["mine", "--yes"], "")]
)
def test_odd_text_reaches_the_readers_workload_as_it_was(make_bundle, run, arguments, answer):
    bundle = make_bundle(["./app", *ODD], config={"env": {"MODE": "$(touch x) '"}})
    result = run(bundle, *arguments, answer=answer)
    assert result.words == ["reader", *ODD, "$(touch x) '"]
    assert result.options == ["--csv", "--metrics", "flop_count_sp"]
    assert "SHA-256 differs" in result.stderr
    assert "\x1b" not in result.stderr


def test_several_arguments_are_the_whole_command(make_bundle, run):
    assert run(make_bundle(["./app", "a"]), "--yes", "./mine", "b").words == ["reader", "b"]


def test_a_path_replaces_the_script_and_not_its_interpreter(make_bundle, run):
    assert run(make_bundle(["/bin/sh", "app", "a"]), "--yes", "mine").words == ["reader", "a"]


def test_an_included_workload_runs_although_an_archive_dropped_its_mode(make_bundle, run):
    bundle = make_bundle(["./app", "a"], include=True)
    (bundle / "workload/app").chmod(0o644)
    result = run(bundle, "--yes")
    assert result.words == ["reporter", "a"]
    assert "differs" not in result.stderr


def test_it_runs_any_one_of_several_failures(make_bundle, run):
    bundle = make_bundle(outcomes=MIXED)
    unknown = run(bundle, "--yes", "--metric", "ipc", "./mine")
    assert (unknown.returncode, unknown.options) == (2, None)
    for late in (["--metric", "gld_efficiency"], ["--metric=gld_efficiency"]):
        refused = run(bundle, "--yes", "./mine", *late)
        assert (refused.options, "before the workload" in refused.stderr) == (None, True)
    assert "  gld_efficiency\n" in run(bundle, "--help").stdout
    assert run(bundle, "--yes", "./mine").options[-1] == "flop_count_sp"
    chosen = run(bundle, "--metric", "shared_efficiency", "--yes", "./mine", "--metric", "own")
    assert (chosen.options[-1], chosen.words) == (
        "shared_efficiency",
        ["reader", "--metric", "own"],
    )
    assert "had not ended after 1m" in chosen.stderr


def test_a_missing_workload_is_named(make_bundle, run):
    result = run(make_bundle(), "--yes")
    assert (result.returncode, result.options) == (2, None)
    assert "./app was not found" in result.stderr


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
@pytest.mark.parametrize("include", [False, True])
def test_shellcheck_finds_nothing(make_bundle, include):
    config = {"env": {"A": "b c"}, "stdin": "in put"}
    bundle = make_bundle(["./app", *ODD, "/home/x/y"], MIXED, config=config, include=include)
    result = subprocess.run(["shellcheck", bundle / "repro.sh"], capture_output=True, text=True)
    assert (result.stdout, result.returncode) == ("", 0)
