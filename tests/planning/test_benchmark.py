"""The benchmark's times are modelled, so that its figures are the same on every machine."""

import pytest

from sweeper.text.metric_lists import metric_list
from tests.benchmarks.planner import TARGETS, halved, isolated, measure, oracle, planned
from tests.benchmarks.planner_names import TX2_METRICS
from tests.corpus import CORPUS, needs_corpus

SEEDS = range(200)


@pytest.mark.parametrize("case", TARGETS, ids=lambda case: case.name)
def test_the_planner_meets_its_target(case):
    assert case.is_met(measure(planned, case, SEEDS), measure(isolated, case, SEEDS))


def test_the_baselines_cost_what_arithmetic_says():
    reported = TARGETS[0]
    assert measure(isolated, reported, SEEDS) == (120 * 22 + 6 * 120, 6, 120)
    assert measure(oracle, reported, SEEDS) == (20 + 114 * 2 + 6 * 142, 6, 7)
    assert measure(halved, reported, SEEDS).resets == 23


@needs_corpus
def test_the_names_are_those_of_the_report():
    listed = (CORPUS / "tx2-freeze-report-metrics.txt").read_text(encoding="utf-8")
    assert metric_list(listed) == TX2_METRICS
