"""What sweeper itself costs beside the profiler: `python -m tests.benchmarks.overhead`.

It compares 200 attempts of real perf on `true` with a shell loop that runs the same commands under
`timeout`. The figure is the median of five rounds, with sweeper's start-up, syncs and report.

Waiting is 30 s in a sweep of all of a simulated Orin's metrics, with its catalog and counters
loaded. Memory is the PSS of sweeper and its agent. There is no terminal, and no keeper for the
watchdog, which would be a third Python process.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from sweeper.journal.journal import read_history

ROUNDS = 5
WAIT_S = 30
# Software events that every machine counts. An unused field makes each a metric of its own.
EVENTS = [f"software/config={index % 7},config1={index}/" for index in range(1000)]
PERF = ("--profiler", "perf", "--strategy", "isolate")
ORIN = ("--simulate", "orin-nano", "--strategy", "batch")  # Its catalog and counters are loaded.
SHELL_LOOP = 'for event; do timeout 60 "$0" stat -x ";" -o log -e "$event" -- true; done'


def sweep(folder, metrics, workload=("true",), board=PERF):
    out = Path(tempfile.mkdtemp(dir=folder))
    options = [*board, "--watchdog", "off", "--out", out, "--metrics", " ".join(metrics)]
    command = [sys.executable, "-m", "sweeper", "run", *options]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([*command, "--", *workload], cwd=folder, **quiet), out


def timed_sweep(folder, events):
    started = time.perf_counter()
    process, out = sweep(folder, events)
    assert process.wait() == 0
    elapsed = time.perf_counter() - started
    assert sum(len(each.delivered) for each in read_history(out).attempts[2:]) == len(events)
    return elapsed, out


def timed(command, folder):
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def added_to_each_attempt(folder):
    events, perf = EVENTS[:200], shutil.which("perf")
    loop = ["sh", "-c", SHELL_LOOP, perf, *events]
    rounds = [(timed(loop, folder), timed_sweep(folder, events)[0]) for _ in range(ROUNDS)]
    shell_ms, sweep_ms = (statistics.median(each) * 1000 / len(events) for each in zip(*rounds))
    added_ms = sweep_ms - shell_ms
    print(f"Each of {len(events)} attempts, start-up and report included:")
    print(f"  shell loop {shell_ms:.1f} ms, sweeper {sweep_ms:.1f} ms, added {added_ms:.1f} ms")


def while_waiting(folder):
    process, out = sweep(folder, ["all"], ["sleep", "600"], ORIN)
    while not (out / "attempts").exists():
        time.sleep(0.1)
    time.sleep(2)
    host = psutil.Process(process.pid)
    both = [host, *host.children()]

    def cpu_s():
        return sum(sum(each.cpu_times()[:2]) for each in both)

    before = cpu_s()
    time.sleep(WAIT_S)
    share = (cpu_s() - before) / WAIT_S
    sizes = [each.memory_info().rss / 1e6 for each in both]
    together = sum(each.memory_full_info().pss for each in both) / 1e6
    process.terminate()
    process.wait()
    print(f"Waiting on an attempt: {share:.2%} of a core,", end=" ")
    print(
        f"RSS {sizes[0]:.0f} MB and {sizes[1]:.0f} MB in the agent, PSS {together:.0f} MB for both"
    )


def growth(folder):
    for count in (100, 1000):
        sweep_s, out = timed_sweep(folder, EVENTS[:count])
        resume_s = timed([sys.executable, "-m", "sweeper", "resume", out], folder)
        print(f"{count} metrics: sweep {sweep_s:.1f} s, resume {resume_s:.2f} s")


def main():
    with tempfile.TemporaryDirectory(dir=".") as folder:  # Not /tmp, where a sync may be free.
        for measure in (added_to_each_attempt, while_waiting, growth):
            measure(Path(folder).absolute())


if __name__ == "__main__":
    main()
