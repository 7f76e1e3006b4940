"""Ways to read a log that the parsers' tests share."""

import tempfile
from pathlib import Path

from sweeper.profilers.log_files import read_log


def runs_in(log, decimal_mark=None):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "saved.log")
        path.write_bytes(log if isinstance(log, bytes) else log.encode())
        return read_log(path, decimal_mark)


def only_run(log, decimal_mark=None):
    (reading,) = runs_in(log, decimal_mark)
    return reading


def results(readings):
    return [row for it in readings for row in (*it.values, *it.gaps, *it.timings, *it.spans)]


def amounts(reading):
    return [(value.metric, value.value, value.unit) for value in reading.values]


def problems(diagnoses):
    return [diagnosis.problem for diagnosis in diagnoses]
