"""Drive the real runner through seeded, noisy nights in virtual time. Exits 1 on a missed target.

A night has the default settings and a budget of 8 hours. Of the 120 metrics of the TX2 freeze
report, six freeze and one gives an error. A run takes 20 s, and a reset 3 minutes. Each run has a
1% chance of each of three mishaps: a stray reset, a link that drops for 1 s to 2 minutes, and an
outage of the workload for 5 s to 20 minutes.

The board never wedges, so any reset that sweeper causes is needless. An outage begins only after a
run has passed, so none falls on the very start, and no two add up to more than the patience. A
culprit that ends with another failing verdict than its own is not counted as missed. A sweep of few
attempts, as with `--strategy batch`, shows its noise less often and leaves more metrics `flaky`.

The policy was tuned on the default seeds, and `--first-seed` gives others. It takes about 30
minutes of CPU time.
"""

import argparse
import os
import random
import sys
import tempfile
from collections import Counter
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple

from sweeper.data.hazards import REPORTED_FREEZES
from sweeper.model.attempt import Outcome
from tests.benchmarks.planner_names import TX2_METRICS
from tests.runner.nights import PaperBoard, night

MISHAP_RATE = 0.01  # Of each of the three kinds.
OUTAGE_S, DROP_S = (5, 1200), (1, 120)
BUDGET_S = 8 * 3600


class Case(NamedTuple):
    name: str
    effect: str
    rate: float
    # The targets, as shares of nights and of innocent metrics.
    finished: float
    convicted: float
    flaky: float
    needless_resets: float


CASES = (
    Case("Fails 5%", "fail", 0.05, 0.999, 0.0005, 0.002, 0),
    Case("Fails 20%", "fail", 0.20, 0.99, 0.002, 0.005, 0),
    Case("Hangs 5%", "hang", 0.05, 0.999, 0.0005, 0.002, 0.01),
)


class World:
    """Decides each run by chance. Nothing ever wedges, so any reset by sweeper is needless."""

    def __init__(self, case, seed):
        self._case, self._random = case, random.Random(f"{case.name} {seed}")
        self.erring = self._random.choice([m for m in TX2_METRICS if m not in REPORTED_FREEZES])
        self._down_until = 0.0
        self._has_passed = False  # Since the start, or since the last outage began.

    def __call__(self, board, metrics):
        stray_reset, drop, outage = (self._random.random() < MISHAP_RATE for _ in range(3))
        # Until a run has passed the user is there, and sweeper is meant to fail within seconds.
        if outage and self._has_passed:
            self._has_passed = False
            self._down_until = board.now + self._seconds(*OUTAGE_S)
        if stray_reset:
            return "freeze"
        if drop:
            board.silent_until = board.now + self._seconds(*DROP_S)
            return "drop"
        if board.now < self._down_until:
            return "fail"
        if self._random.random() < self._case.rate:
            return self._case.effect
        if not set(metrics).isdisjoint(REPORTED_FREEZES):
            return "freeze"
        self._has_passed = True
        return "error" if self.erring in metrics else "ok"

    def _seconds(self, least, most):
        """Short ones are as common as long ones, on a logarithmic scale."""
        return least * (most / least) ** self._random.random()


def tally_night(case, seed, folder, strategy="auto"):
    world = World(case, seed)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        board = PaperBoard(TX2_METRICS, world)
        result = night(Path(scratch, "sweep"), board, budget=BUDGET_S, strategy=strategy)
    guilt = {**dict.fromkeys(REPORTED_FREEZES, "freeze"), world.erring: "error"}
    tally = Counter(nights=1, finished=result.error is None, needless=board.own_resets)
    tally.update(hours=board.now / 3600, resets=board.boots)
    for metric, finding in result.findings.items():
        verdict = finding.verdict.value
        if metric in guilt:
            tally["missed"] += result.error is None and verdict not in ("freeze", guilt[metric])
            tally["mistaken"] += verdict == "freeze" != guilt[metric]
            continue
        tally["innocent"] += 1
        tally["convicted"] += verdict in ("error", "timeout", "freeze")
        tally["flaky"] += verdict == "flaky" and finding.worst is not Outcome.FREEZE
        tally["unsettled"] += result.error is None and verdict in ("pending", "no_value")
    return tally


def meets(case, tally):
    return (
        tally["finished"] >= case.finished * tally["nights"]
        and tally["convicted"] <= case.convicted * tally["innocent"]
        and tally["flaky"] <= case.flaky * tally["innocent"]
        and tally["needless"] <= case.needless_resets * tally["nights"]
        and not tally["missed"] + tally["unsettled"]
    )


def row(case, tally):
    nights, innocent = tally["nights"], tally["innocent"]
    cells = (
        case.name,
        f"{tally['finished'] / nights:.1%}",
        f"{tally['convicted'] / innocent:.3%}",
        f"{tally['flaky'] / innocent:.3%}",
        *(tally[name] for name in ("missed", "mistaken", "needless")),
        f"{tally['hours'] / nights:.1f} h, {tally['resets'] / nights:.1f}",
        "met" if meets(case, tally) else "missed",
    )
    return f"| {' | '.join(map(str, cells))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--strategy", default="auto")
    parser.add_argument("--only", default="", help='the rows that begin so, as in "Hangs"')
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    folder = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    seeds = range(options.first_seed, options.first_seed + options.nights)
    print(
        "| Workload by itself | Finished | Innocent convicted | Innocent `flaky` | Culprits missed "
        "| Error called `freeze` | Needless resets | Mean time, resets | Targets |"
    )
    print("|---" * 9 + "|")
    is_met = True
    with Pool(options.jobs) as pool:
        for case in [each for each in CASES if each.name.startswith(options.only)]:
            total = Counter()
            nights = [(case, seed, folder, options.strategy) for seed in seeds]
            for seed, tally in zip(seeds, pool.starmap(tally_night, nights)):
                total.update(tally)
                if tally["missed"] or tally["needless"] or not tally["finished"]:
                    print(f"{case.name}, seed {seed}: {dict(+tally)}", file=sys.stderr)
            print(row(case, total), flush=True)
            is_met = is_met and meets(case, total)
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
