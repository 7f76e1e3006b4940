"""The cost of `sweeper merge`, beside a copy of the same rows through Python's csv module.

Run it with `python -m tests.benchmarks.merging`. It prints Markdown, and exits 1 if a target is
missed. Each figure is the CPU time or the peak memory of a whole process, start-up included.
It is the best of three runs, on ten sweeps of 500 kernels from made-up nvprof logs.
"""

from __future__ import annotations

import argparse
import random
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from sweeper.journal.directory import SweepDirectory
from sweeper.results.dataset import write_tables
from sweeper.results.discovery import open_sweep
from tests.benchmarks.costs import Cost, cost_of
from tests.sweeps import make_sweep

SWEEPS, KERNELS = 10, 500
MOST_TIMES_A_COPY, MOST_MB, MOST_GROWTH = 4, 150, 12

_CSV_COPY = """
import csv, sys
with open(sys.argv[1], newline="") as source, open(sys.argv[2], "w", newline="") as copy:
    csv.writer(copy).writerows(csv.reader(source))
"""


class Costs(NamedTuple):
    copy: Cost
    merge: Cost
    reparse: Cost  # A merge of sweeps whose own tables are all out of date.


def make_sweeps(folder, rows):
    """Counts, ratios, percentages and throughputs, as nvprof prints them."""
    draw = random.Random(0)
    spellings = ("{:.0f}", "{:.6f}", "{:.6f}%", "{:.6f}MB/s")
    kernels = [
        f"void layer_{n}<float, int=128>(float const *, float*, int)" for n in range(KERNELS)
    ]
    for number in range(SWEEPS):
        values = {
            f"metric_{n}": {k: spellings[n % 4].format(draw.uniform(0, 100)) for k in kernels}
            for n in range(rows // SWEEPS // KERNELS)
        }
        directory = make_sweep(folder / str(number), values=values)
        write_tables(directory, [open_sweep(directory)])


def measure(rows, repeats):
    with tempfile.TemporaryDirectory() as scratch:
        sweeps, merged = Path(scratch, "logs"), Path(scratch, "merged")
        # A child's peak memory starts from its parent's, so this process has to stay small.
        with ProcessPoolExecutor(1) as maker:
            maker.submit(make_sweeps, sweeps, rows).result()

        def merge():
            shutil.rmtree(merged, ignore_errors=True)
            cost = cost_of("-m", "sweeper", "merge", sweeps, "--out", merged)
            with SweepDirectory(merged).dataset.open("rb") as dataset:
                assert sum(1 for _ in dataset) == rows + 1
            return cost

        usual = min(merge() for _ in range(repeats))
        paths = (SweepDirectory(merged).dataset, Path(scratch, "copy.csv"))
        copy = min(cost_of("-c", _CSV_COPY, *paths) for _ in range(repeats))
        for sweep in sweeps.iterdir():
            SweepDirectory(sweep).tables_stamp.unlink()
        return Costs(copy, usual, min(merge() for _ in range(repeats)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="a multiple of 50,000")
    parser.add_argument("--repeats", type=int, default=3, help="the best of these counts")
    options = parser.parse_args()
    small, large = (measure(rows, options.repeats) for rows in (options.rows // 10, options.rows))
    print(
        f"| Work | {options.rows // 10:,} rows | {options.rows:,} rows "
        "| Growth | Against the copy | Peak memory |\n|---|---|---|---|---|---|"
    )
    names = ("Copy through `csv`", "`sweeper merge`", "`sweeper merge`, parsing every log anew")
    for name, few, many in zip(names, small, large):
        print(
            f"| {name} | {few.cpu_s:.2f} s | {many.cpu_s:.2f} s | {many.cpu_s / few.cpu_s:.1f}x "
            f"| {many.cpu_s / large.copy.cpu_s:.2f}x | {many.peak_mb:.0f} MB |"
        )
    met = large.merge.cpu_s <= MOST_TIMES_A_COPY * large.copy.cpu_s and all(
        many.peak_mb < MOST_MB and many.cpu_s <= MOST_GROWTH * few.cpu_s
        for few, many in zip(small[1:], large[1:])
    )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
