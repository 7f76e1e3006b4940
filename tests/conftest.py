import os
import tempfile
from contextlib import contextmanager, suppress

import pytest

from tests.corpus import pytest_runtest_makereport, pytest_runtest_setup  # noqa: F401
from tests.user import user  # noqa: F401


@contextmanager
def _kept_if_used(tmp_path_factory, prefix):
    """Make a directory. Most stay empty, and thousands of those would slow every `tmp_path`."""
    path = tempfile.mkdtemp(prefix=prefix, dir=tmp_path_factory.getbasetemp())
    yield path
    with suppress(OSError):
        os.rmdir(path)


@pytest.fixture(autouse=True, scope="session")
def away_from_the_checkout(tmp_path_factory):
    """A sweep learns from ./logs and writes there, so no test or fixture runs in the checkout."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("session"))
        yield


@pytest.fixture(autouse=True)
def own_directory(tmp_path_factory, monkeypatch):
    """Nor does a test learn from the sweeps of an earlier test."""
    with _kept_if_used(tmp_path_factory, "cwd-") as path:
        monkeypatch.chdir(path)
        yield


@pytest.fixture(autouse=True)
def own_board_state(request, tmp_path_factory, monkeypatch):
    """Each test's sweeps get a board lock and a state directory that no real sweep uses."""
    with _kept_if_used(tmp_path_factory, "state-") as path:
        if not request.node.get_closest_marker("rig"):
            monkeypatch.setenv("SWEEPER_STATE_DIR", path)
        yield
