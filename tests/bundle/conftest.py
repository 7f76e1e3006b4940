from dataclasses import replace

import pytest

from sweeper.bundle.case import cases_of
from sweeper.bundle.reader import open_bundle
from sweeper.bundle.workload import sha256_of
from sweeper.bundle.writer import write_bundle
from sweeper.journal.journal import Journal
from sweeper.journal.records import Resumed, State, Stop
from sweeper.model.setup import Workload
from sweeper.results.discovery import open_sweep
from tests.sweeps import make_sweep

OUTCOMES = {"ipc": "ok", "flop_count_dp": "ok", "flop_count_sp": ["freeze"] * 3}
MIXED = {
    "ipc": "ok",
    "gld_efficiency": "error",
    "flop_count_sp": ["freeze"] * 2,
    "flop_count_sp_add": ["freeze", "ok", "freeze"],
    "shared_efficiency": "timeout",
}


def read_bundle(path):
    with open_bundle(path) as bundle:
        return bundle.manifest


@pytest.fixture
def project(tmp_path):
    """The reporter's directory, with a program that prints its arguments."""
    directory = tmp_path / "project"
    directory.mkdir()
    (directory / "app").write_text("#!/bin/sh\nprintf '%s\\0' reporter \"$@\"\n")
    (directory / "app").chmod(0o755)
    return directory


@pytest.fixture
def make_case(tmp_path, project):
    def make(argv=("./app",), outcomes=OUTCOMES, metric="flop_count_sp", config=(), **identity):
        directory = make_sweep(tmp_path / "sweep", outcomes, **identity)
        files = {word: sha256_of(project / word) for word in argv if (project / word).is_file()}
        with Journal(directory) as journal:
            workload = Workload(argv[0], tuple(argv), str(project), files)
            journal.append(replace(journal.history.setup, workload=workload))
            journal.append(Resumed(replace(journal.history.config, **dict(config))))
            journal.append(Stop(State.FINISHED))
        return cases_of(open_sweep(directory), [metric])[0]

    return make


@pytest.fixture
def make_bundle(tmp_path, make_case):
    def make(*arguments, include=False, name="bundle", **options):
        """It has every failure of the sweep."""
        write_bundle(cases_of(make_case(*arguments, **options).sweep), tmp_path / name, include)
        return tmp_path / name

    return make
