"""What `--power` costs while the workload runs: `python -m tests.benchmarks.sampling`.

It counts sweeper, its agent and the witness together, over 15 s of a workload that sleeps, as the
median of three rounds. The sensors are plain files, so it leaves out what a real board's kernel
spends on I2C.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

ROUNDS = 3
WINDOW_S = 15
BOARDS = ("tx2", "agx-orin")  # The most rails, and the most files for each.


def cpu_s(processes):
    """The scheduler's own count for each thread. `times` has only ticks of 10 ms."""
    threads = (each for it in processes for each in Path(f"/proc/{it.pid}/task").iterdir())
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def share_of_a_core(board, *options):
    """That of the host, the agent and the witness together, while the workload sleeps."""
    with tempfile.TemporaryDirectory() as folder:
        run = [sys.executable, "-m", "sweeper", "run", "--simulate", board, "--profiler", "none"]
        command = [*run, *options, "--out", f"{folder}/out", "--", "sleep", str(WINDOW_S + 3)]
        host = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while not any(map(is_the_workload, host.children(recursive=True))):
            assert host.poll() is None
            time.sleep(0.1)
        time.sleep(1)
        processes = [host, *host.children(recursive=True)]
        before_s, began = cpu_s(processes), time.monotonic()
        time.sleep(WINDOW_S)
        share = (cpu_s(processes) - before_s) / (time.monotonic() - began)
        assert host.wait() == 0
        return share


def is_the_workload(process):
    try:
        return process.name() == "sleep"
    except psutil.NoSuchProcess:
        return False


def main():
    for board in BOARDS:
        without, sampling = (
            statistics.median(share_of_a_core(board, *options) for _ in range(ROUNDS))
            for options in ((), ("--power",))
        )
        print(f"{board}: {without:.2%} of a core without --power, {sampling:.2%} with it")


if __name__ == "__main__":
    main()
