"""Which boot units a sweep installs and removes when it starts, on a board that only lists them."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from sweeper.boards.board import NoRoot
from sweeper.boards.messages import InstalledUnit
from sweeper.config.options import Config
from sweeper.errors import SetupError
from sweeper.journal.journal import Journal
from sweeper.runner.boot_unit import BootUnit
from sweeper.runner.context import Context


class Board:
    own_protection = None
    was_started_at_boot = False
    state_directory = ""
    is_root = False
    gives_root = True

    def __init__(self):
        self.facts = SimpleNamespace(container=False, systemd=True)
        self.identity = SimpleNamespace(is_jetson=False)
        self.login = SimpleNamespace(search_paths={})
        self.directories = {"old": "/home/me/last night"}

    def become_root(self, why):
        if not self.gives_root:
            raise NoRoot(why)
        self.is_root = True

    def boot_units(self):
        return [InstalledUnit(i, f"sweeper-{i}.service", d) for i, d in self.directories.items()]

    def remove_boot_unit(self, sweep_id):
        del self.directories[sweep_id]

    def install_boot_unit(self, job):
        self.directories[job.sweep_id] = job.directory
        return f"sweeper-{job.sweep_id}.service"


class Sweep:
    def __init__(self, journal, board):
        self.id, self.stop_file = journal.history.sweep_id, journal.directory.stop_file
        self.said = []
        observer = SimpleNamespace(note=self.said.append, warn=self.said.append)
        self._unit = BootUnit(Context(journal, board, observer))

    def connect(self):
        self._unit.get_root()
        self._unit.settle()
        return self


@pytest.fixture
def board():
    return Board()


@pytest.fixture
def new_sweep(board):
    journals = []

    def new_sweep(**settings):
        journals.append(Journal.create(Path("tonight"), Config(**settings)))
        return Sweep(journals[0], board)

    yield new_sweep
    journals[0].close()


@pytest.mark.parametrize("resume_at_boot", [False, True])
def test_tonights_sweep_removes_an_earlier_unit_and_says_so(board, new_sweep, resume_at_boot):
    sweep = new_sweep(resume_at_boot=resume_at_boot).connect()

    assert list(board.directories) == ([sweep.id] if resume_at_boot else [])
    assert sweep.said[0] == (
        "Removed sweeper-old.service, which an earlier sweep had left to run at the next boot. "
        "To go on with that sweep later: sweeper resume '/home/me/last night'"
    )


def test_without_root_it_says_how_to_remove_one(board, new_sweep):
    board.gives_root = False

    (warning,) = new_sweep().connect().said

    assert "sudo systemctl disable sweeper-old.service && sudo rm /etc/" in warning
    assert "old" in board.directories


def test_root_that_is_taken_to_remove_one_is_not_for_the_users_commands(board, new_sweep):
    new_sweep(sudo="off").connect()

    assert (board.is_root, board.has_borrowed_root) == (True, True)


def test_no_root_is_asked_for_where_nothing_is_left_over(board, new_sweep):
    board.directories = {}

    assert new_sweep().connect().said == []
    assert not board.is_root


@pytest.mark.parametrize("state_directory", ["", "/tmp/state"])
def test_no_resume_at_boot_removes_the_sweeps_own_unit(board, new_sweep, state_directory):
    sweep = new_sweep(resume_at_boot=False)
    board.directories, board.state_directory = {sweep.id: "tonight"}, state_directory

    assert "no longer goes on after a reset" in sweep.connect().said[0]
    assert not board.directories


@pytest.mark.parametrize(("watchdog", "left"), [("auto", ["old"]), ("on", [])])
def test_with_its_own_state_only_a_sweep_that_can_reset_removes_any(
    board, new_sweep, watchdog, left
):
    board.state_directory = "/tmp/state"

    new_sweep(watchdog=watchdog).connect()

    assert list(board.directories) == left


def test_a_sweep_that_a_unit_started_changes_nothing(board, new_sweep):
    board.was_started_at_boot = True

    assert new_sweep(resume_at_boot=True).connect().said == []
    assert list(board.directories) == ["old"]


def test_an_old_stop_file_is_removed_and_a_new_one_is_not(new_sweep):
    sweep = new_sweep(resume_at_boot=True)
    sweep.stop_file.touch()

    assert f"Removed the old {sweep.stop_file}" in sweep.connect().said[1]
    assert not sweep.stop_file.exists()

    sweep.stop_file.touch()
    assert sweep.connect().stop_file.exists()


def test_a_stop_file_that_cannot_be_removed_is_an_error(board, new_sweep):
    sweep = new_sweep(resume_at_boot=True)
    sweep.stop_file.mkdir()

    with pytest.raises(SetupError, match="would cancel the boot unit"):
        sweep.connect()

    assert sweep.id not in board.directories
