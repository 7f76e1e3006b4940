"""The kernels that a simulated board launches: a small neural network's, or the probe's."""

from __future__ import annotations

from typing import NamedTuple

BLOCK_THREADS = 256
DEFAULT_STREAM = 7


class FakeKernel(NamedTuple):
    name: str  # As nvprof prints it.
    launches: int
    grids: tuple[int, ...]  # The blocks of each launch. This and the streams repeat.
    flops: int  # This and the next three count what one thread does.
    loads: int
    stores: int
    shared_loads: int
    coalescing: float  # The share of the bytes fetched that a thread asked for.
    l1_hit_rate: float
    l2_hit_rate: float
    streams: tuple[int, ...] = (DEFAULT_STREAM,)
    range: str = ""  # An NVTX start/end range around each launch: NAME or DOMAIN@NAME.
    slack: float = 1.45  # Its duration, over the least that its instructions or its bytes need.
    bank_conflicts: int = 0  # For each load from shared memory.

    def grid_of(self, launch: int) -> int:
        return self.grids[(launch - 1) % len(self.grids)]

    def stream_of(self, launch: int) -> int:
        return self.streams[(launch - 1) % len(self.streams)]


# fmt: off
KERNELS = (
    FakeKernel("normalize_image(unsigned char const *, float*, int, float, float)",
               3, (3072,), 6, 3, 3, 0, 0.80, 0.25, 0.06),
    FakeKernel("void im2col<float>(float const *, float*, int, int, int, int)",
               4, (1024,), 0, 9, 9, 0, 0.62, 0.58, 0.41),
    FakeKernel("void sgemm_tiled<int=32, bool=0>"
               "(float const *, float const *, float*, int, int, int)",
               6, (1024,), 1024, 32, 1, 640, 1.00, 0.12, 0.83, slack=1.0),
    FakeKernel("void net::bias_relu<float>(float*, float const *, int)",
               6, (2048,), 2, 2, 1, 0, 0.89, 0.47, 0.09),
    FakeKernel("net::convolve_rows(float const *, float*, int, int)",
               5, (2048,), 68, 4, 2, 34, 0.94, 0.21, 0.36, slack=1.15, bank_conflicts=1),
    FakeKernel("void net::max_pool<float, int=2>(float const *, float*, int, int)",
               4, (512,), 4, 4, 1, 0, 0.50, 0.49, 0.14),
    FakeKernel("gather_embeddings(int const *, float const *, float*, int)",
               3, (256,), 0, 8, 4, 0, 0.16, 0.05, 0.22, streams=(13,), slack=1.9),
    FakeKernel("net::softmax(float const *, float*, int)",
               3, (128,), 44, 3, 1, 10, 0.97, 0.62, 0.71),
)
# The boards with ncu also run a kernel at two sizes, and on two streams.
GELU = FakeKernel("void net::gelu<float>(float const *, float*, int)",
                  4, (1, 1024), 96, 4, 4, 0, 1.00, 0.10, 0.30, streams=(7, 7, 13, 13))
# Their names, launches and grids are those of probe.cu.
PROBE_KERNELS = (
    FakeKernel("single_precision(float*)", 2, (64,), 320, 1, 1, 0, 1.00, 0.10, 0.50),
    FakeKernel("double_precision(double*)", 2, (64,), 0, 1, 2, 0, 1.00, 0.10, 0.50),
    FakeKernel("half_precision(float*)", 2, (64,), 1, 1, 1, 0, 1.00, 0.10, 0.50),
    FakeKernel("integer_work(unsigned int*)", 2, (64,), 0, 1, 1, 0, 1.00, 0.10, 0.50),
    FakeKernel("shared_memory(unsigned int*)",
               2, (64,), 0, 1, 1, 64, 1.00, 0.10, 0.50, bank_conflicts=1),
    FakeKernel("atomic_counts(unsigned int*, unsigned int*)",
               2, (64,), 0, 2, 1, 1, 1.00, 0.10, 0.90),
    FakeKernel("global_traffic(unsigned int const *, unsigned int*)",
               2, (64,), 0, 256, 128, 0, 0.22, 0.05, 0.10),
)
# fmt: on
FREEZING_KERNEL = 4  # The index of the kernel in which the simulated TX2 freezes.
