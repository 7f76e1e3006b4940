"""The suite neither learns from the sweeps in the directory that it starts in, nor adds to them."""

import subprocess
import sys
from pathlib import Path

# It fails if it finds its metrics proven, because they then share one attempt.
BAR_TEST = "test_a_terminal_gets_a_bar_with_the_metric_and_the_time_left"


def test_earlier_sweeps_under_logs_change_no_test(user):
    user.out = user.home / "logs/earlier"
    user.types(*user.simulated())
    before = sorted(user.home.glob("logs/**/*"))

    tests = Path(__file__).with_name("cli")
    pytest = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", tests, "-k", BAR_TEST]
    done = subprocess.run(pytest, cwd=user.home, capture_output=True, text=True)

    assert "1 passed" in done.stdout, done.stdout
    assert sorted(user.home.glob("logs/**/*")) == before
