"""What a folder of earlier sweeps adds to `sweeper run`.

Run it with `python -m tests.benchmarks.earlier_sweeps`. It prints Markdown, and exits 1 if the
target is missed. Each figure is the CPU time of a whole sweep of one metric on a simulated TX2.
It is the best of five runs, beside copies of the demo's journal with and without `.lessons.json`.
"""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from sweeper.journal.directory import LOGS, SweepDirectory
from sweeper.journal.journal import read_history
from tests.benchmarks.merging import cost_of

MOST_ADDED_S = 1.0


def sweeper_s(*arguments):
    quietly = "import os, runpy; os.dup2(1, 2); runpy.run_module('sweeper', run_name='__main__')"
    return cost_of("-c", quietly, *arguments).cpu_s


def run_s():
    out = LOGS / "tonight"
    spent_s = sweeper_s("run", "--simulate", "tx2", "--metrics", "ipc", "--out", out)
    shutil.rmtree(out)
    return spent_s


def fill_logs(original, count):
    """Copies of a journal, each with an id of its own, and nothing kept beside them."""
    text, sweep_id = SweepDirectory(original).journal.read_text(), read_history(original).sweep_id
    for number in range(count):
        copy = SweepDirectory(LOGS / f"{number:04d}")
        copy.path.mkdir(parents=True)
        copy.journal.write_text(text.replace(sweep_id, f"{number:012x}"))


def one_round(original, count):
    """Each case once, so that a load that comes and goes falls on all alike."""
    alone_s = run_s()
    fill_logs(original, count)
    first_s, usual_s = run_s(), run_s()
    shutil.copytree(LOGS.rename("originals"), LOGS)
    copied_s = run_s()
    shutil.rmtree("originals")
    shutil.rmtree(LOGS)
    return alone_s, first_s, usual_s, copied_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweeps", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=5, help="the best of these counts")
    parser.add_argument("--like", type=Path, help="a sweep to copy, in place of a new demo")
    options = parser.parse_args()
    original = options.like.absolute() if options.like else Path("demo")

    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["SWEEPER_STATE_DIR"] = scratch
        if not options.like:
            sweeper_s("demo", "--out", original)
        rounds = [one_round(original, options.sweeps) for _ in range(options.repeats)]
    alone_s, first_s, usual_s, copied_s = map(min, zip(*rounds))
    print("| Earlier sweeps | `sweeper run` | Added |\n|---|---|---|")
    print(f"| None | {alone_s:.2f} s | |")
    for name, spent_s in (
        (f"{options.sweeps:,}", usual_s),
        ("The same, after they were copied", copied_s),
        ("The same, once, if none has `.lessons.json`", first_s),
    ):
        print(f"| {name} | {spent_s:.2f} s | {spent_s - alone_s:.2f} s |")
    return 0 if max(usual_s, copied_s) - alone_s < MOST_ADDED_S else 1


if __name__ == "__main__":
    sys.exit(main())
