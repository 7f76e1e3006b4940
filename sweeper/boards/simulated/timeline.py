"""What the simulated workload does, call by call: upload, launch, wait, download, and again."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Iterator, Sequence

from sweeper.boards.simulated.counters import Launch
from sweeper.boards.simulated.gpus import Gpu
from sweeper.boards.simulated.kernels import FakeKernel

_UPLOAD_BYTES, _DOWNLOAD_BYTES, _COPY_BYTES_PER_NS = 3 * 2**20, 2**17, 2.4
_FIRST_STEP_AS_GRAPH = 4


class _SpanRecorder:
    def __init__(self) -> None:
        self.spans: list[dict[str, Any]] = []
        self._pushed: list[str] = []
        self._host_ns = self._gpu_ns = self._correlation = 0

    def call(self, name: str, duration_ns: int) -> None:
        self._correlation += 1
        self._add("api", name, self._host_ns, duration_ns)
        self._host_ns += duration_ns + 4_000

    def launch(self, launches: Sequence[Launch], number: int, as_graph: bool) -> None:
        if as_graph:
            self.call("cudaGraphLaunch", 76_000)
        for launch in launches:
            if not as_graph:
                self.call("cudaLaunchKernel", 38_000 + 900 * (self._correlation % 7))
            start_ns = max(self._gpu_ns + 2_000, self._host_ns)
            duration_ns = round(launch.duration_s * 1e9)
            details = {"launch": number, "shape": launch.shape, "in_graph": as_graph}
            ranges = {"pushed": list(self._pushed), "started": launch.kernel.range}
            self._add("gpu", launch.kernel.name, start_ns, duration_ns, **details, **ranges)
            self._gpu_ns = start_ns + duration_ns

    @contextmanager
    def nvtx_range(self, name: str) -> Iterator[None]:
        start_ns = self._host_ns
        self._pushed.append(name)
        yield
        self._pushed.pop()
        self._add("nvtx", name, start_ns, self._host_ns - start_ns)

    def synchronize(self) -> None:
        self.call("cudaDeviceSynchronize", max(self._gpu_ns - self._host_ns, 0) + 12_000)

    def copy(self, direction: str, size: int) -> None:
        start_ns, duration_ns = self._host_ns + 45_000, round(size / _COPY_BYTES_PER_NS)
        self.call("cudaMemcpy", duration_ns + 70_000)
        self._add("gpu", f"[CUDA memcpy {direction}]", start_ns, duration_ns, bytes=size)

    def _add(self, side: str, name: str, start_ns: int, duration_ns: int, **more: Any) -> None:
        times = {"start_ns": start_ns, "duration_ns": duration_ns}
        self.spans.append({"side": side, "name": name, "id": self._correlation, **times, **more})


def spans(kernels: Sequence[FakeKernel], gpu: Gpu, uses_graphs: bool) -> list[dict[str, Any]]:
    """API calls, GPU work and NVTX ranges by start time. Work has the `id` of its call."""
    timeline = _SpanRecorder()
    timeline.call("cuDeviceGetCount", 2_900)
    for duration_ns in (9_400_000, 410_000, 380_000):
        timeline.call("cudaMalloc", duration_ns)
    for number in range(1, max((kernel.launches for kernel in kernels), default=0) + 1):
        launches = [Launch(kernel, number, gpu) for kernel in kernels if number <= kernel.launches]
        with timeline.nvtx_range("step"):
            timeline.copy("HtoD", _UPLOAD_BYTES)
            with timeline.nvtx_range("forward"):
                timeline.launch(launches, number, uses_graphs and number >= _FIRST_STEP_AS_GRAPH)
                timeline.synchronize()
            timeline.copy("DtoH", _DOWNLOAD_BYTES)
    for _ in range(3):
        timeline.call("cudaFree", 190_000)
    return sorted(timeline.spans, key=lambda span: span["start_ns"])
