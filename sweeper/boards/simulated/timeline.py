"""What the simulated workload does, call by call: upload, launch, wait, download, and again."""

from __future__ import annotations

from typing import Any, Sequence

from sweeper.boards.simulated.counters import Launch
from sweeper.boards.simulated.kernels import FakeKernel

_UPLOAD_BYTES, _DOWNLOAD_BYTES, _COPY_BYTES_PER_NS = 3 * 2**20, 2**17, 2.4
_BLOCK_THREADS = 256


class _Timeline:
    def __init__(self) -> None:
        self.spans: list[dict[str, Any]] = []
        self._host_ns = self._gpu_ns = self._correlation = 0

    def call(self, name: str, duration_ns: int) -> None:
        self._correlation += 1
        self._add("api", name, self._host_ns, duration_ns)
        self._host_ns += duration_ns + 4_000

    def launch(self, kernel: FakeKernel, number: int) -> None:
        self.call("cudaLaunchKernel", 38_000 + 900 * (self._correlation % 7))
        start_ns = max(self._gpu_ns + 2_000, self._host_ns)
        duration_ns = round(Launch(kernel, number).duration_s * 1e9)
        shape = [kernel.threads // _BLOCK_THREADS, 1, 1, _BLOCK_THREADS, 1, 1]
        self._add("gpu", kernel.name, start_ns, duration_ns, launch=number, shape=shape)
        self._gpu_ns = start_ns + duration_ns

    def synchronize(self) -> None:
        self.call("cudaDeviceSynchronize", max(self._gpu_ns - self._host_ns, 0) + 12_000)

    def copy(self, direction: str, size: int) -> None:
        start_ns, duration_ns = self._host_ns + 45_000, round(size / _COPY_BYTES_PER_NS)
        self.call("cudaMemcpy", duration_ns + 70_000)
        self._add("gpu", f"[CUDA memcpy {direction}]", start_ns, duration_ns, bytes=size)

    def _add(self, side: str, name: str, start_ns: int, duration_ns: int, **more: Any) -> None:
        times = {"start_ns": start_ns, "duration_ns": duration_ns}
        self.spans.append({"side": side, "name": name, "id": self._correlation, **times, **more})


def spans(kernels: Sequence[FakeKernel]) -> list[dict[str, Any]]:
    """API calls and the GPU work that they start, by start time. A pair shares its `id`."""
    timeline = _Timeline()
    timeline.call("cuDeviceGetCount", 2_900)
    for duration_ns in (9_400_000, 410_000, 380_000):
        timeline.call("cudaMalloc", duration_ns)
    for number in range(1, max((kernel.launches for kernel in kernels), default=0) + 1):
        timeline.copy("HtoD", _UPLOAD_BYTES)
        for kernel in kernels:
            if number <= kernel.launches:
                timeline.launch(kernel, number)
        timeline.synchronize()
        timeline.copy("DtoH", _DOWNLOAD_BYTES)
    for _ in range(3):
        timeline.call("cudaFree", 190_000)
    return sorted(timeline.spans, key=lambda span: span["start_ns"])
