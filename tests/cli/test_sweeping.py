"""The commands around a sweep: dry run, doctor, metrics, init and status."""

import errno
import json
import os
import pty
import shlex
import subprocess
import sys
from contextlib import suppress

import pytest

from sweeper import durable
from sweeper.config.load import build_config
from sweeper.config.options import OPTIONS
from sweeper.config.settings import flag_name
from sweeper.errors import StoppedEarly
from sweeper.pace import Pace
from sweeper.runner.observer import Observer
from sweeper.runner.run import run
from tests.user import HARMLESS, fault


def test_every_config_key_is_a_flag_of_run(user):
    printed = user.types("run", "--help", COLUMNS="250", NO_COLOR="1").stdout

    assert [key for key in OPTIONS if flag_name(key) not in printed] == ["workload"]


def test_a_dry_run_prints_the_commands_of_the_real_one_and_runs_none(user):
    command = [*user.simulated(), "--kernels", "sgemm", "--", user.script("app", "touch ran")]

    printed = user.types(*command[:1], "--dry-run", *command[1:]).stdout
    assert not user.out.exists() and not (user.home / "ran").exists()

    user.types(*command)
    planned = [shlex.split(line, comments=True) for line in printed.splitlines() if "--csv" in line]
    assert [words[4:] for words in planned] == [list(a.command[4:]) for a in user.history.attempts]


def test_a_pasted_command_becomes_the_sweep(user):
    pasted = ["sudo", "nvprof", "--metrics", "ipc,sm_efficiency", "-o", "out.nvprof", "true"]

    user.types("run", "--simulate", "tx2", "--out", user.out, "--", *pasted)

    assert user.verdicts == {"ipc": "ok", "sm_efficiency": "ok"}


def test_doctor_runs_the_controls_and_names_what_fails(user):
    healthy = json.loads(user.types("doctor", "--simulate", "tx2", "--json").stdout)
    assert healthy["ready"]
    assert {check["standing"] for check in healthy["checks"]} == {"ok"}

    printed = user.types("doctor", "--simulate", "tx2", "--", "false", exits=3)
    assert "The workload fails by itself" in printed.stdout
    assert not (user.home / "logs").exists()


def test_metrics_answers_without_a_board(user):
    printed = user.types("metrics", "dram", "--chip", "nano").stdout
    assert [line.split()[0] for line in printed.splitlines()] == ["dram_utilization"]

    assert "op_ffma" in user.types("metrics", "flop_count_sp", "--chip", "orin").stdout
    assert "Near matches" in user.types("metrics", "l2_l1_read_hit_rate", "--chip", "tx2").stderr


def test_init_writes_a_config_that_runs_and_never_overwrites_one(user):
    user.types("init", "--simulate", "nano", "--", "echo", "a: b", "#c")

    user.types("run", "-c", "sweeper.yaml", "--metrics", "ipc", "--out", user.out)
    assert user.history.setup.workload.argv == ("echo", "a: b", "#c")
    assert "exists already" in user.types("init", "--simulate", "nano", exits=2).stderr


def test_the_summary_survives_an_ascii_terminal(user):
    printed = user.types(*user.simulated(metrics=["ipc", "größe"]), PYTHONIOENCODING="ascii")

    assert "unavailable" in printed.stdout


def test_status_finds_the_latest_sweep(user):
    user.out = user.home / "logs/night"
    user.types(*user.simulated(fault("freeze", HARMLESS[0])))

    status = json.loads(user.types("status", "--json").stdout)

    assert (status["state"], status["resets"], status["simulated"]) == ("finished", 2, True)
    assert (status["counts"]["ok"], status["counts"]["freeze"]) == (3, 1)


def test_a_terminal_gets_a_bar_with_the_metric_and_the_time_left(user):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "sweeper", *user.simulated(seconds=0.6)]
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment) as sweep:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while piece := os.read(screen, 4096):
                shown += piece
    os.close(screen)

    assert sweep.returncode == 0
    assert HARMLESS[1].encode() in shown and b"1/4, about" in shown


@pytest.mark.parametrize("writes", range(6, 22, 3))
def test_a_full_disk_is_named_and_loses_nothing(user, monkeypatch, writes):
    append, allowed = durable.append, iter(range(writes))

    def append_until_full(path, content):
        if next(allowed, None) is None:
            append(path, content[: len(content) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        append(path, content)

    monkeypatch.chdir(user.home)
    monkeypatch.setattr(durable, "append", append_until_full)
    config = build_config({"simulate": "nano", "metrics": tuple(HARMLESS), "out": str(user.out)})
    error = run(config, Observer(), Pace()).error
    assert isinstance(error, StoppedEarly) and "is full" in error.cause

    user.types("resume", user.out)
    assert user.verdicts == dict.fromkeys(HARMLESS, "ok")


def test_a_sweep_with_nothing_to_collect_says_so_before_its_first_attempt(user):
    said = user.types(*user.simulated(metrics=["l2_l1_read_hit_rate"])).stderr

    warning = "There is no metric to collect, so this sweep only times the workload."
    assert f"{warning} l2_l1_read_hit_rate: " in said.partition("control without metrics")[0]
    assert user.verdicts == {"l2_l1_read_hit_rate": "unavailable"}


def test_a_mistyped_metric_is_named_before_the_first_attempt(user):
    said = user.types(*user.simulated(metrics=["ipc", "achieved_ocupancy"])).stderr

    assert "goes on without achieved_ocupancy" in said.partition("control without metrics")[0]
    assert user.verdicts == {"ipc": "ok", "achieved_ocupancy": "unavailable"}
