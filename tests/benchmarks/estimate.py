"""Hold the estimate against the time that simulated sweeps then take. Exits 1 on a missed target.

Each simulated board starts up in 8 s and takes 3 s a pass, and nothing fails. It sweeps 16 metrics
under `isolate` and 100 under `batch`. The estimate is the one that is printed after the controls.
These boards count passes much as the estimate does, so a real one will be further off.

The sweeps run side by side and mostly sleep, for about 12 minutes.
"""

import argparse
import json
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from sweeper.boards.simulated.scenario import load_scenario
from sweeper.config.options import Config
from sweeper.model.attempt import Purpose
from sweeper.pace import Pace
from sweeper.planning.estimate import estimate
from sweeper.runner.observer import Observer
from sweeper.runner.run import run

BOARDS = ("tx2", "nano", "xavier-nx", "orin-nano", "agx-orin", "thor")
METRICS = {"isolate": 16, "batch": 100}  # Spread evenly over the board's catalog.
START_UP_S, PASS_S = 8.0, 3.0
TARGET = 0.25


class Stopwatch(Observer):
    """Notes when the sweep is expected to end: after the controls, and after each collection."""

    def __init__(self):
        self.history, self.estimates = None, []

    def ready(self, history, directory):
        self.history = history

    def estimated(self, outlook):
        self.estimates.append((time.monotonic(), estimate(self.history).left_s))

    def ended(self, attempt):
        if attempt.purpose is Purpose.COLLECT:
            self.estimated([])


def measure(board, strategy, save_s):
    """The attempts, the time after the controls, and the first estimate and one a third through."""
    names = [entry.name for entry in load_scenario(board).metrics]
    count = min(METRICS[strategy], len(names))
    metrics = tuple(names[index * len(names) // count] for index in range(count))
    scenario = {"board": board, "kernels": [{"name": "kernel(float*)", "launches": 1}]}
    scenario.update(seconds=START_UP_S, pass_seconds=PASS_S, save_seconds=save_s, faults=[])
    with tempfile.TemporaryDirectory() as folder:
        path, watch = Path(folder, "board.json"), Stopwatch()
        path.write_text(json.dumps(scenario))
        settings = {"simulate": str(path), "out": f"{folder}/sweep", "workload": ("true",)}
        result = run(Config(metrics=metrics, strategy=strategy, **settings), watch, Pace())
        ended_at = time.monotonic()
    assert result.error is None, result.error
    began_at, first_s = watch.estimates[0]
    real_s = ended_at - began_at
    later_at, later_s = next(it for it in watch.estimates if it[0] >= began_at + real_s / 3)
    return len(watch.estimates) - 1, real_s, first_s, later_at - began_at + later_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", nargs="+", default=BOARDS)
    parser.add_argument("--save-seconds", type=float, default=0.0, help="to copy the GPU's memory")
    options = parser.parse_args()
    cases = [(board, strategy) for board in options.boards for strategy in METRICS]
    print("| Simulated board | Strategy | Attempts | Took | Estimate | Off by | A third through |")
    print("|---|---|--:|--:|--:|--:|--:|")
    worst = 0.0
    with ProcessPoolExecutor(len(cases)) as pool:
        sweeps = []
        for case in cases:
            sweeps.append(pool.submit(measure, *case, options.save_seconds))
            time.sleep(2.5)  # So that their controls do not compete for the processor.
        for (board, strategy), sweep in zip(cases, sweeps):
            attempts, real_s, first_s, later_s = sweep.result()
            error, later_error = first_s / real_s - 1, later_s / real_s - 1
            worst = max(worst, abs(error))
            times = f"{real_s:.0f} s | {first_s:.0f} s | {error:+.0%} | {later_error:+.0%}"
            print(f"| {board} | `{strategy}` | {attempts} | {times} |", flush=True)
    return worst > TARGET


if __name__ == "__main__":
    sys.exit(main())
