"""However the disk fails, the hook runs, the exit is 4, and nothing says `finished` too soon."""

import errno
import json
import os
import subprocess
import sys
import tempfile

import pytest

from sweeper.boards import shell
from sweeper.runner import run
from tests.campaign import labs
from tests.disks import Disk
from tests.in_process import sweeper

HOOK = 'echo "$SWEEPER_STATE" >>hook'


@pytest.fixture
def disk(monkeypatch, user):
    monkeypatch.chdir(user.home)
    return Disk(monkeypatch)


def command(user):
    return [*user.simulated(metrics=["ipc"]), "--trace=off", "--on-finish", HOOK]


def told(user):
    return (user.home / "hook").read_text().split()


def state(user):
    return json.loads(sweeper("status", user.out, "--json").out)["state"]


@pytest.mark.parametrize(
    ("number", "name", "stays", "said", "standing"),
    [
        (errno.ENOSPC, "0002", True, "is full", "cut off"),
        (errno.EROFS, "0002", True, "is read-only", "cut off"),
        (errno.EACCES, "0002", False, "Permission denied", "stopped"),
        (errno.EROFS, "dataset.csv", True, "is read-only", "cut off"),
        (errno.EIO, "report.html", False, "Input/output error", "stopped"),
    ],
)
def test_a_sweep_stops_at_a_failing_disk_and_resumes(
    user, disk, number, name, stays, said, standing
):
    disk.breaks_at(number, lambda path: path.name == name, stays)

    assert said in sweeper(*command(user), exits=4).err
    assert (told(user), state(user)) == (["stopped"], standing)

    disk.mend()
    sweeper("resume", user.out)
    assert (told(user), state(user)) == (["stopped", "finished"], "finished")
    assert user.verdicts == {"ipc": "ok"}


@pytest.mark.parametrize("name", ["sweep", "simulated-board"])
def test_the_hook_hears_of_a_disk_that_fails_before_the_first_attempt(user, disk, name):
    disk.breaks_at(errno.EROFS, lambda path: path.name == name)

    sweeper(*command(user), exits=4)

    assert told(user) == ["stopped"]
    assert not user.out.exists()


def test_it_is_running_until_its_tables_are_written(user, disk, monkeypatch):
    seen = []
    monkeypatch.setattr(run, "write_report", lambda _: seen.append(state(user)))

    sweeper(*command(user))
    assert (seen, state(user)) == (["running"], "finished")

    (user.out / "dataset.csv").unlink()
    assert "tables are missing" in sweeper("status", user.out).out

    disk.breaks_at(errno.EROFS, lambda _: True)
    sweeper("resume", user.out, exits=4)
    assert told(user) == ["finished", "stopped"]


def test_the_hook_hears_of_a_fault_in_sweeper(user, disk, monkeypatch):
    monkeypatch.setattr(run, "write_report", lambda _: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        sweeper(*command(user))

    assert (told(user), state(user)) == (["failed"], "cut off")


@pytest.mark.parametrize(("name", "share"), [("matrix.json", False), ("0003", True)])
def test_a_lab_stops_at_a_failing_disk_and_resumes(user, disk, name, share):
    boards = [labs.simulated(user, each) for each in "ab"]
    disk.breaks_at(errno.EROFS, lambda path: path.name == name)

    said = sweeper(*labs.lab(user, *boards, share=share, on_finish=HOOK), exits=4)
    assert "is read-only" in said.err
    assert (told(user), state(user)) == (["stopped"], "cut off")

    sweeper("resume", user.out, exits=4)
    disk.mend()
    sweeper("resume", user.out)
    assert (told(user), state(user)) == (["stopped", "stopped", "finished"], "finished")


def test_a_command_runs_where_no_file_can_be_made(monkeypatch, tmp_path):
    def refuse(**_):
        raise OSError(errno.EROFS, "Read-only file system")

    assert shell.run("echo no; exit 3", {}, 60) == "exited with 3: no"
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)

    assert shell.run("echo no && exit 3", {}, 60) == "exited with 3"
    assert shell.run("true", {"A": "\0"}, 60).startswith("could not be started")


def test_an_input_that_the_disk_cannot_read_is_no_bad_usage():
    assert "Input/output error" in sweeper("matrix", "/proc/self/mem", exits=4).err
    sweeper("matrix", "missing.json", exits=2)


def test_the_exit_code_survives_output_that_goes_to_a_full_disk():
    variables = {name: text for name, text in os.environ.items() if name != "PYTHONUNBUFFERED"}
    argv = [sys.executable, "-m", "sweeper", "matrix", "--known"]
    with open("/dev/full", "w") as full:
        assert subprocess.run(argv, stdout=full, stderr=full, env=variables).returncode == 4
