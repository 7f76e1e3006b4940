from dataclasses import replace

import pytest

from sweeper.bundle.case import Case
from sweeper.bundle.workload import sha256_of
from sweeper.bundle.writer import write_bundle
from sweeper.journal.journal import Journal
from sweeper.journal.records import Resumed, State, Stop
from sweeper.model.setup import Workload
from sweeper.results.discovery import open_sweep
from tests.sweeps import make_sweep

OUTCOMES = {"ipc": "ok", "flop_count_dp": "ok", "flop_count_sp": ["freeze"] * 3}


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
        return Case(open_sweep(directory), [metric])

    return make


@pytest.fixture
def make_bundle(tmp_path, make_case):
    def make(*arguments, include=False, **options):
        write_bundle(make_case(*arguments, **options), tmp_path / "bundle", include)
        return tmp_path / "bundle"

    return make
