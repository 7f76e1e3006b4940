"""The time and memory that `run`, `import` and `report` take for one log of 3 million rows.

Run it with `python -m tests.benchmarks.large_logs`. It prints Markdown, and exits 1 if a command
takes 150 MB. Each figure is the CPU time or the peak memory of a whole process, start-up included.
A shell script stands in for the profiler, and hands one attempt a made-up log. `run` parses that
twice: once to judge the attempt, and once for the tables, the report and the answer together.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.costs import cost_of
from tests.benchmarks.large_sweeps import prepare
from tests.benchmarks.log_shapes import SHAPES

MOST_MB = 150

# sweeper, with the CPU time of its judge and of its tables and report written to a file.
_TIMED_SWEEPER = """
import atexit, json, pathlib, sys, time
from sweeper.report import page
from sweeper.results import dataset
spent = {"judge": 0, "tables": 0}
def timed(part, function):
    def call(*arguments, **keywords):
        start = time.process_time()
        result = function(*arguments, **keywords)
        spent[part] += time.process_time() - start
        return result
    return call
dataset.write_tables = timed("tables", dataset.write_tables)
page.write_report = timed("tables", page.write_report)
from sweeper.runner.judge import Judge
Judge.__init__, Judge.end = timed("judge", Judge.__init__), timed("judge", Judge.end)
notes = pathlib.Path(sys.argv.pop(1))
atexit.register(lambda: notes.write_text(json.dumps(spent)))
from sweeper.cli.main import main
main()
"""


def measure(folder, shape, rows):
    """Print the shape's line of the table, and give its highest peak."""
    arguments = prepare(folder, shape, rows)
    log, swept = folder / "large.log", folder / "swept"
    run = cost_of("-c", _TIMED_SWEEPER, folder / "spent.json", *arguments)
    spent = json.loads((folder / "spent.json").read_text())
    sizes = [path.stat().st_size for path in swept.glob("attempts/*/profiler.log")]
    assert sizes.count(log.stat().st_size) == 1, "One attempt must have the large log."
    report = cost_of("-m", "sweeper", "report", swept)
    shutil.rmtree(swept)
    imported = cost_of("-m", "sweeper", "import", log, "--out", folder / "imported")
    costs = (run, imported, report)
    cells = [shape, f"{log.stat().st_size / 2**20:.0f} MB"]
    cells += [f"{cost.cpu_s:.0f} s, {cost.peak_mb:.0f} MB" for cost in costs]
    cells += [f"{spent['judge']:.0f} s", f"{spent['tables'] / spent['judge']:.1f}x"]
    print(f"| {' | '.join(cells)} |", flush=True)
    return max(cost.peak_mb for cost in costs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    options = parser.parse_args()
    print(
        "| Shape | Log | `run` | `import` | `report` | The judge | Tables and report against it |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    peaks_mb = []
    for shape in options.shapes:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:  # /tmp may be made of memory.
            os.environ["SWEEPER_STATE_DIR"] = f"{folder}/state"  # Apart from any real sweep.
            peaks_mb.append(measure(Path(folder), shape, options.rows))
    return 0 if max(peaks_mb) < MOST_MB else 1


if __name__ == "__main__":
    sys.exit(main())
