"""The CPU time and peak memory of a Python process. Its peak starts from this process's size."""

import os
import subprocess
import sys
import tempfile
from typing import NamedTuple


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


def cost_of(*arguments):
    with tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, *arguments]
        with subprocess.Popen(command, stdout=output, stderr=output) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            output.seek(0)
            sys.exit(f"python {arguments} failed:\n{output.read()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
