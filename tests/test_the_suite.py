"""The suite itself: what lies around it changes no result, and no test is skipped unseen."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# It fails if it finds its metrics proven, because they then share one attempt.
BAR_TEST = "test_a_terminal_gets_a_bar_with_the_metric_and_the_time_left"


def pytest_on(tests, *options, cwd=None, **variables):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *options]
    command.append(Path(__file__).parent / tests)
    environment = {**os.environ, **variables}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True).stdout


def test_earlier_sweeps_under_logs_change_no_test(user):
    user.out = user.home / "logs/earlier"
    user.types(*user.simulated())
    before = sorted(user.home.glob("logs/**/*"))

    assert "1 passed" in pytest_on(f"cli/test_sweeping.py::{BAR_TEST}", cwd=user.home)
    assert sorted(user.home.glob("logs/**/*")) == before


@pytest.mark.parametrize(("required", "outcome"), [("", "1 skipped"), ("1", "1 error")])
def test_a_corpus_test_that_cannot_run_fails_where_the_corpus_is_required(user, required, outcome):
    variables = {
        "SWEEPER_CORPUS": str(user.home / "absent"),
        "SWEEPER_TEST_REQUIRE_CORPUS": required,
    }

    assert outcome in pytest_on("planning/test_benchmark.py", "-m", "corpus", **variables)
