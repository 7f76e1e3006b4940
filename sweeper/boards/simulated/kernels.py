"""The kernels of the simulated workload: one step of a small neural network."""

from __future__ import annotations

from typing import NamedTuple


class FakeKernel(NamedTuple):
    name: str
    launches: int
    threads: int
    flops: int  # This and the next three count what one thread does.
    loads: int
    stores: int
    shared_loads: int
    coalescing: float  # The share of the bytes fetched that a thread asked for.
    l1_hit_rate: float
    l2_hit_rate: float


# fmt: off
KERNELS = (
    FakeKernel("normalize_image(unsigned char const *, float*, int, float, float)",
               3, 786432, 6, 3, 3, 0, 0.80, 0.25, 0.06),
    FakeKernel("void im2col<float>(float const *, float*, int, int, int, int)",
               4, 262144, 0, 9, 9, 0, 0.62, 0.58, 0.41),
    FakeKernel("void sgemm_tiled<int=32, bool=0>"
               "(float const *, float const *, float*, int, int, int)",
               6, 262144, 1024, 32, 1, 640, 1.00, 0.12, 0.83),
    FakeKernel("void net::bias_relu<float>(float*, float const *, int)",
               6, 524288, 2, 2, 1, 0, 0.89, 0.47, 0.09),
    FakeKernel("net::convolve_rows(float const *, float*, int, int)",
               5, 524288, 68, 4, 2, 34, 0.94, 0.21, 0.36),
    FakeKernel("void net::max_pool<float, int=2>(float const *, float*, int, int)",
               4, 131072, 4, 4, 1, 0, 0.50, 0.49, 0.14),
    FakeKernel("gather_embeddings(int const *, float const *, float*, int)",
               3, 65536, 0, 8, 4, 0, 0.16, 0.05, 0.22),
    FakeKernel("net::softmax(float const *, float*, int)",
               3, 32768, 44, 3, 1, 10, 0.97, 0.62, 0.71),
)
# fmt: on
GUILTY = 4  # The index of the kernel in which the simulated TX2 freezes.
