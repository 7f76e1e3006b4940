"""Made-up logs in each shape that grows large. A function yields the lines of `rows` rows."""

import random
from itertools import islice

from tests.profilers.samples import NCU_BANNER, NVPROF_BANNER

DEVICE = "NVIDIA Tegra X2 (0)"
# The first two give a memory figure for each kernel.
NVPROF_METRICS = ("l2_read_transactions", "l2_write_transactions", *(f"m{n}" for n in range(28)))
NCU_METRICS = tuple(f"sm__counter_{n}.sum" for n in range(30))
PERF_EVENTS = ("cycles", "instructions", "context-switches")
FEW_KERNELS = 200


def nvprof_launches(rows, metrics=NVPROF_METRICS[:1]):
    """A metric for each launch, which makes the most lines."""
    draw = random.Random(0)
    yield NVPROF_BANNER
    yield _quoted("Device", "Context", "Stream", "Kernel", "Correlation_ID", *metrics)
    for n in range(rows // len(metrics)):
        values = ",".join(str(draw.randrange(10**6)) for _ in metrics)
        yield f'"{DEVICE}","1","7","k{n % FEW_KERNELS}(int)",{n + 10},{values}\n'


def nvprof_summary(rows, metrics=NVPROF_METRICS):
    """As many kernels as it takes."""
    draw = random.Random(0)
    yield NVPROF_BANNER + "==41== Metric result:\n"
    yield _quoted(
        "Device", "Kernel", "Invocations", "Metric Name", "Metric Description", "Min", "Max", "Avg"
    )
    for n in range(rows // len(metrics)):
        for metric in metrics:
            low = draw.randrange(10**4)
            yield f'"{DEVICE}","layer_{n}(float*)",2,"{metric}","",{low},{low + 2},{low + 1}\n'


def nvprof_times(rows):
    """The time summary of the kernels of `nvprof_summary`."""
    draw = random.Random(0)
    yield NVPROF_BANNER + _quoted("Type", "Time(%)", "Time", "Calls", "Avg", "Min", "Max", "Name")
    yield ",%,ns,,ns,ns,ns,\n"
    for n in range(rows):
        mean = draw.randrange(10**6)
        yield f'"GPU activities",0.0,{2 * mean},2,{mean},{mean},{mean},"layer_{n}(float*)"\n'


def nvprof_trace(rows):
    """Calls, and the GPU work that each starts a little later."""
    draw = random.Random(0)
    yield NVPROF_BANNER
    yield _quoted("Start", "Duration", "Size", "Device", "Stream", "Name", "Correlation_ID")
    yield "ns,ns,B,,,,\n"
    for n in range(rows // 2):
        name, size = ("[CUDA memcpy HtoD]", 512) if n % 10 == 0 else (f"k{n % FEW_KERNELS}()", "")
        yield f'{n * 10_000},{draw.randrange(1000, 5000)},,,,"cudaLaunchKernel",{n + 10}\n'
        work = f"{n * 10_000 + 3000},{draw.randrange(1000, 12_000)},{size}"
        yield f'{work},"{DEVICE}","{7 + n % 2}","{name}",{n + 10}\n'


def ncu_wide(rows, metrics=NCU_METRICS):
    """The raw page. Its numbers need a search for the decimal mark."""
    yield NCU_BANNER
    yield _quoted("ID", "Process ID", "Kernel Name", "Device", *metrics)
    yield _quoted("", "", "", "", *["inst"] * len(metrics))
    for n, kernel, values in _ncu_launches(rows, metrics):
        yield _quoted(n, 41, kernel, 0, *values)


def ncu_long(rows, metrics=NCU_METRICS):
    yield NCU_BANNER
    yield _quoted("ID", "Kernel Name", "Device", "Metric Name", "Metric Unit", "Metric Value")
    for n, kernel, values in _ncu_launches(rows, metrics):
        for metric, value in zip(metrics, values):
            yield _quoted(n, kernel, 0, metric, "inst", value)


def ncu_text(rows, metrics=NCU_METRICS):
    """As in a real log, units change from launch to launch."""
    draw, rule = random.Random(1), f"    {'-' * 24} {'-' * 11} {'-' * 12}\n"
    yield NCU_BANNER + "[41] app@127.0.0.1\n"
    for _, kernel, values in _ncu_launches(rows, metrics):
        yield f"  {kernel} (8, 1, 1)x(32, 1, 1), Context 1, Stream 7, Device 0, CC 8.7\n"
        yield f"{rule}    {'Metric Name':24} Metric Unit Metric Value\n{rule}"
        for metric, value in zip(metrics, values):
            yield f"    {metric:24} {draw.choice(['byte', 'Kbyte']):>11} {value:>12}\n"
        yield rule + "\n"


def perf_intervals(rows, metrics=PERF_EVENTS):
    draw = random.Random(0)
    for n in range(rows // len(metrics)):
        for metric in metrics:
            yield f"{n / 100:16.9f};{draw.randrange(10**7)};;{metric};10000000;100.00;;\n"


SHAPES = {
    shape.__name__: shape
    for shape in (
        *(nvprof_launches, nvprof_summary, nvprof_trace),
        *(ncu_wide, ncu_long, ncu_text, perf_intervals),
    )
}


def write_log(path, lines):
    with open(path, "w", encoding="utf-8") as file:
        while block := "".join(islice(lines, 100)):
            file.write(block)
    return path


def _ncu_launches(rows, metrics):
    draw = random.Random(0)
    for n in range(rows // len(metrics)):
        values = [f"{draw.randrange(2 * 10**6):,}" for _ in metrics]
        yield n, f"k{n % FEW_KERNELS}(int)", values


def _quoted(*cells):
    return ",".join(f'"{cell}"' for cell in cells) + "\n"
