"""What each sweep of a campaign costs as it grows: `python -m tests.benchmarks.campaign`.

It sweeps `true` under the real perf, with a setting for each sweep, in a fresh logs/. It counts the
sweeper process alone, with the campaign's tables and report, and without its imports.
Memory grows because those tables are made with all of the campaign's sweeps open.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# With so few descriptors, a campaign that kept one for each sweep would fail.
MEASURED = """
import atexit, json, resource
import sweeper.cli.commands.run
from sweeper.cli.main import main

def usage():
    used = resource.getrusage(resource.RUSAGE_SELF)
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024

resource.setrlimit(resource.RLIMIT_NOFILE, (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
start_s, _ = usage()
atexit.register(lambda: print(json.dumps([usage()[0] - start_s, usage()[1]])))
main()
"""


def measured(home: str, *words: str) -> tuple[float, float]:
    command = [sys.executable, "-c", MEASURED, *words]
    apart = {**os.environ, "SWEEPER_STATE_DIR": f"{home}/state"}  # From any real sweep.
    ran = subprocess.run(command, cwd=home, env=apart, capture_output=True, text=True, check=True)
    cpu_s, mib = json.loads(ran.stdout.splitlines()[-1])
    return cpu_s, mib


def row(sweeps: int) -> str:
    values = ",".join(map(str, range(sweeps)))
    options = ["--profiler=perf", "--metrics=page-faults", f"--param=step={values}"]
    with tempfile.TemporaryDirectory() as home:
        cpu_s, mib = measured(home, "run", *options, "--watchdog=off", "--", "true", "{step}")
        summary = next(Path(home).glob("logs/*/summary.csv"))
        assert len(summary.read_text().splitlines()) == 1 + sweeps
        resume_s, _ = measured(home, "resume")
    each = (f"{1000 * seconds / sweeps:.0f} ms" for seconds in (cpu_s, resume_s))
    return " | ".join([f"| {sweeps:,}", *each, f"{mib:.0f} MiB |"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweeps", type=int, nargs="+", default=[10, 100, 1000])
    print("| Sweeps | CPU a sweep | A resume of all, for each | Peak memory |")
    print("|--:" * 4 + "|")
    for sweeps in parser.parse_args().sweeps:
        print(row(sweeps), flush=True)


if __name__ == "__main__":
    main()
