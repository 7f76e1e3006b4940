"""What each board of a lab costs the host: `python -m tests.benchmarks.lab`.

It counts the sweeper process with all of its threads. That process's children are the simulated
boards, whose work real boards would do themselves. Each sweeps 20 metrics, one a process. A
real lab also runs an `ssh` client for each board.
"""

from __future__ import annotations

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.campaign.labs import SAFE

# The modules of a whole run are loaded first, so that their cost can be told from the boards'.
MEASURED = """
import atexit, json, resource
import sweeper.cli.commands.run
from sweeper.cli.main import main

def usage():
    used = resource.getrusage(resource.RUSAGE_SELF)
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024

at_start = usage()
atexit.register(lambda: print(json.dumps([*usage(), *at_start])))
main()
"""


class Cost(NamedTuple):
    cpu_s: float
    peak_mib: float
    start_cpu_s: float
    start_mib: float


def measure(boards: int, metrics: int) -> Cost:
    config = {
        "simulate": "tx2",
        "metrics": SAFE[:metrics],
        "strategy": "isolate",
        "timeout": "5m",  # The boards share this machine's cores.
        "boards": [{"name": f"tx2-{number}"} for number in range(boards)],
    }
    with tempfile.TemporaryDirectory() as home:
        Path(home, "lab.yaml").write_text(json.dumps(config))
        command = [sys.executable, "-c", MEASURED, "run", "-c", "lab.yaml"]
        ran = subprocess.run(command, cwd=home, capture_output=True, text=True, check=True)
        with next(Path(home).glob("logs/*/verdicts.csv")).open(newline="") as file:
            assert [row["verdict"] for row in csv.DictReader(file)] == ["ok"] * boards * metrics
    return Cost(*json.loads(ran.stdout.splitlines()[-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, nargs="+", default=[2, 8, 32])
    parser.add_argument("--metrics", type=int, default=20, help="for each board")
    parser.add_argument("--runs", type=int, default=3, help="of which the median is shown")
    options = parser.parse_args()
    print("| Boards | CPU | a board | less start-up | Peak memory | a board | less start-up |")
    print("|--:" * 7 + "|")
    for boards in options.boards:
        runs = [measure(boards, options.metrics) for _ in range(options.runs)]
        cpu_s, mib, start_cpu_s, start_mib = map(statistics.median, zip(*runs))
        cpu = (cpu_s, cpu_s / boards, (cpu_s - start_cpu_s) / boards)
        memory = (mib, mib / boards, (mib - start_mib) / boards)
        cells = [
            boards,
            *(f"{each:.2f} s" for each in cpu),
            *(f"{each:.1f} MiB" for each in memory),
        ]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
