"""Run sweeper as a user does: in a process of its own, from a directory of its own."""

import csv
import json
import os
import subprocess
import sys
import time

import psutil
import pytest

from sweeper.journal.journal import read_history
from tests import preloaded

HARMLESS = ["gld_transactions", "gst_transactions", "l2_read_transactions", "sm_efficiency"]
# Runs a test with the stand-in nvprof, and again with the stand-in ncu and nsys.
on_both_profilers = pytest.mark.parametrize("user", ["tx2", "orin-nano"], indirect=True)
_READ_AS_PYTHON_STARTS = ("PYTHON", "LD_", "LC_", "LANG", "TZ")


def _in_a_new_python(arguments, cwd, environment):
    return subprocess.Popen(
        [sys.executable, "-m", "sweeper", *map(str, arguments)],
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=preloaded.heed_signals,
    )


class User:
    def __init__(self, home, board="tx2"):
        self.home = home
        self.board = board
        self.limit_s = 200  # For each command.
        self.out = home / "sweep"
        self._started = []

    def start(self, *arguments, **variables):
        environment = {**os.environ, **variables}
        if any(name.startswith(_READ_AS_PYTHON_STARTS) for name in variables):
            process = _in_a_new_python(arguments, self.home, environment)
        else:
            process = preloaded.Command(arguments, self.home, environment)
        self._started.append(process)
        return process

    def finish(self, process, exits=0):
        stdout, stderr = process.communicate(timeout=self.limit_s)
        assert process.returncode == exits, stdout + stderr
        assert "Traceback" not in stderr
        return subprocess.CompletedProcess(process.args, exits, stdout, stderr)

    def types(self, *arguments, exits=0, **variables):
        return self.finish(self.start(*arguments, **variables), exits)

    def simulated(self, *faults, metrics=HARMLESS, **scenario):
        """The start of a command that sweeps a simulated board with these faults."""
        path = self.home / "board.json"
        path.write_text(json.dumps({"board": self.board, "faults": list(faults), **scenario}))
        return ["run", "--simulate", path, "--out", self.out, "--metrics", ",".join(metrics)]

    def script(self, name, body):
        path = self.home / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def table(self, name):
        with (self.out / name).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    @property
    def verdicts(self):
        return {row["metric"]: row["verdict"] for row in self.table("verdicts.csv")}

    @property
    def reasons(self):
        return {row["metric"]: row["reason"] for row in self.table("verdicts.csv")}

    @property
    def values(self):
        return sorted((r["metric"], r["kernel"], r["value"]) for r in self.table("dataset.csv"))

    @property
    def history(self):
        return read_history(self.out)

    def wait_for_attempt(self, metric):
        def is_running():
            attempt = (self.out / "journal.jsonl").exists() and self.history.open_attempt
            return attempt and attempt.metrics == (metric,)

        wait_until(is_running)

    def clean_up(self):
        for process in self._started:
            if process.poll() is None:
                process.kill()
                process.communicate()


@pytest.fixture
def user(tmp_path, request):
    person = User(tmp_path, getattr(request, "param", "tx2"))
    yield person
    person.clean_up()


def fault(effect, *metrics, **details):
    return {"effect": effect, "metrics": list(metrics), **details}


def wait_until(condition, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def pids_in(path):
    return [int(word) for word in path.read_text().split()] if path.exists() else []


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
