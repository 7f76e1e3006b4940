"""Real profiler logs, which live beside the checkout because many carry no licence."""

import os
from pathlib import Path

import pytest

BESIDE_THE_CHECKOUT = Path(__file__).parents[2] / "shared" / "corpus"
CORPUS = Path(os.environ.get("SWEEPER_CORPUS") or BESIDE_THE_CHECKOUT).absolute()

needs_corpus = pytest.mark.corpus


def pytest_runtest_setup(item):
    if item.get_closest_marker("corpus") and not CORPUS.is_dir():
        pytest.skip("no corpus of real logs: set SWEEPER_CORPUS to its folder")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI sets the variable wherever the corpus is beside the checkout."""
    report = yield
    is_required = os.environ.get("SWEEPER_TEST_REQUIRE_CORPUS") == "1"
    if report.skipped and is_required and item.get_closest_marker("corpus"):
        report.outcome = "failed"
        report.longrepr = f"The corpus is required, and this test was skipped: {report.longrepr[2]}"
    return report
