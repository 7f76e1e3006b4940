"""The memory that is left to an attempt, on boards with and without zram."""

import pytest

from sweeper.agent.memory import spare_memory_bytes

MB = 2**20
ZRAM = ["/dev/zram0 partition 512000 {} 5", "/dev/zram1\tpartition\t512000\t{}\t5"]


def spare_mb(system, swaps=(), used_mb=0, anonymous_mb=3000, compression=None):
    anonymous = f"Active(anon): {anonymous_mb * 512} kB\nInactive(anon): {anonymous_mb * 512} kB"
    system.put("/proc/meminfo", f"MemAvailable:   {50 * 1024} kB\n{anonymous}\n")
    lines = [line.format(used_mb * 1024) for line in swaps]
    system.put("/proc/swaps", "\n".join(["Filename Type Size Used Priority", *lines]))
    for device in ("zram0", "zram1") if compression else ():
        statistics = f"  {used_mb * MB} 1 {int(used_mb * MB / compression)} 0 0 0 0"
        system.put(f"/sys/block/{device}/mm_stat", statistics)
    return round(spare_memory_bytes(system) / MB)


def test_swap_on_a_disk_adds_nothing(system):
    assert spare_mb(system) == spare_mb(system, ["/swapfile file 4096000 {} -2"]) == 50


def test_empty_zram_frees_half_of_its_size(system):
    assert spare_mb(system, ZRAM) == spare_mb(system, ZRAM, compression=1) == 550


@pytest.mark.parametrize(("compression", "spare"), [(0.9, 50), (1.25, 210), (2, 450), (9, 450)])
def test_zram_counts_for_as_much_as_it_compresses_up_to_half(system, compression, spare):
    assert spare_mb(system, ZRAM, used_mb=100, compression=compression) == spare


def test_full_zram_adds_nothing(system):
    assert spare_mb(system, ZRAM, used_mb=500, compression=3) == 50


def test_zram_cannot_take_the_gpus_memory(system):
    assert spare_mb(system, ZRAM, anonymous_mb=40) == 70


@pytest.mark.parametrize(("meminfo", "spare"), [("MemAvailable: 0 kB", 0), ("MemFree: 9 kB", None)])
def test_nothing_is_not_unknown(system, meminfo, spare):
    system.put("/proc/meminfo", meminfo)

    assert spare_memory_bytes(system) == spare
