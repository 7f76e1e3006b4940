"""What limits a kernel, what to try next, and the data of its roofline."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from sweeper.analysis.bottlenecks.findings import bottleneck_of, bottlenecks
from sweeper.analysis.bottlenecks.hardware import jetson_of
from sweeper.analysis.bottlenecks.profiles import Profile, ProfiledBoard
from sweeper.analysis.bottlenecks.roofline import WorkUnit, roofline, roofline_of
from sweeper.analysis.measures import Kernel, Measure
from sweeper.analysis.recipes import Standing
from sweeper.config.load import build_config
from sweeper.model.identity import Identity
from sweeper.model.setup import Scope
from sweeper.results.discovery import open_sweep
from tests.analysis.logs import counters_log, from_corpus, imported, ncu_log, timing_log
from tests.corpus import needs_corpus
from tests.in_process import sweeper
from tests.sweeps import KERNEL, make_sweep

COMPUTE = "sm__throughput.avg.pct_of_peak_sustained_elapsed"
MEMORY = "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"
WAVES, DURATION = "launch__waves_per_multiprocessor", "gpu__time_duration.sum"
FILLS, WRITES = "lts__d_sectors_fill_sysmem.sum", "lts__t_sectors_aperture_sysmem_op_write.sum"
OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"
WAITING = {COMPUTE: 10, MEMORY: 30, WAVES: 8}
NVPROF_WAITING = {"issue_slot_utilization": 20, "special_fu_utilization": 1, "l2_utilization": 2}
NVPROF_WAITING["tex_utilization"] = 1


def profile(values, board="thor", flags=None, device=""):
    kernel = Kernel(device, "k()", "./app")
    measured = [
        Measure(kernel, name, value, "", None, None, 1, 1, (flags or {}).get(name, ()))
        for name, value in values.items()
    ]
    return Profile(kernel, measured, None, ProfiledBoard(Identity(board)))


def judged(values, **more):
    return bottleneck_of(profile(values, **more))


def figure(found, key):
    return next(each for each in found.figures if each.quantity.key == key)


def advised(found):
    return [advice.key for advice in found.advice]


@pytest.mark.parametrize(
    ("compute", "memory", "waves", "limit"),
    [
        (80, 79, 0.1, "compute"),
        (75, 80, 4, "memory"),
        (79.9, 70, 4, "balanced"),
        (70, 60, 4, "compute"),
        (50, 60, 0.5, "memory"),
        (60, 51, 4, "balanced"),
        (59.9, 5, 1, "latency"),
        (59.9, 59.9, 0.99, "small grid"),
        (85, None, 4, "compute"),
        (79, None, 4, "unknown"),
        (None, 0, 0.1, "unknown"),
    ],
)
def test_the_limit_at_each_threshold(compute, memory, waves, limit):
    values = {COMPUTE: compute, MEMORY: memory, WAVES: waves}
    found = judged({name: value for name, value in values.items() if value is not None})
    assert (found.limit.value, found.is_estimated) == (limit, False)
    assert bool(found.advice) == (limit != "unknown")


def test_a_thor_kernel_that_streams_244_gb_a_second_is_limited_by_memory():
    found = judged({**WAITING, DURATION: 0.001, FILLS: 200e6 / 32, WRITES: 44e6 / 32})
    assert (found.limit.value, found.is_estimated) == ("memory", True)
    assert figure(found, "dram").value == pytest.approx(100 * 244 / 273)
    assert figure(found, "dram").standing is Standing.ESTIMATED
    assert found.reason == (
        "It keeps compute at 10% and DRAM at about 89% of the peak, which leaves little room."
    )
    assert "only 30%" in found.cautions[0]
    assert "the limit is latency" in found.cautions[0]


def test_the_writes_that_the_memory_preset_counts_are_dram_traffic_too():
    traffic = {FILLS: 100e6 / 32, "lts__t_sectors_op_write.sum": 144e6 / 32}
    found = judged({**WAITING, DURATION: 0.001, **traffic})
    assert found.limit.value == "memory"
    assert figure(found, "dram").value == pytest.approx(100 * 244 / 273)


def test_on_a_desktop_system_memory_is_not_the_dram():
    found = judged({**WAITING, DURATION: 0.001, FILLS: 244e6 / 32}, board="NVIDIA RTX A4500")
    assert (found.limit.value, found.cautions) == ("latency", ())


def test_the_default_metrics_give_a_rough_dram_figure_and_the_waves():
    traffic = {DURATION: 0.001, "lts__t_bytes.sum": 250e6, "lts__t_sector_hit_rate.pct": 20}
    launch = {"launch__grid_size": 60, "launch__block_size": 256}
    assert figure(judged(traffic), "dram").value == pytest.approx(100 * 200 / 273)
    assert figure(judged(launch), "waves").value == 60 / (20 * 6)
    few_fit = judged({**launch, "launch__registers_per_thread": 128})
    assert figure(few_fit, "waves").value == 60 / (20 * 2)


def test_an_impossible_dram_estimate_says_so():
    found = judged({**WAITING, DURATION: 0.001, FILLS: 600e6 / 32})
    assert figure(found, "dram").value == 100
    assert any("over the module's peak" in each for each in found.cautions)


@pytest.mark.parametrize(("gb_per_s", "is_estimated"), [(30, False), (50, True)])
def test_a_limit_that_depends_on_an_unknown_module_is_an_estimate(gb_per_s, is_estimated):
    values = {**WAITING, "launch__sm_count": 8, DURATION: 1, FILLS: gb_per_s * 1e9 / 32}
    found = judged(values, board="Orin")
    assert (found.limit.value, found.is_estimated) == ("latency", is_estimated)
    assert found.cautions[-1].endswith("the limit is memory.") == is_estimated


@pytest.mark.parametrize(
    ("compute", "memory", "waves", "lacks_dram"),
    [
        (10, 10, 0.5, True),
        (65, 60, 4, True),
        (70, 9, 4, True),
        (85, 9, 4, False),
        (9, 70, 4, False),
    ],
)
def test_an_unmeasured_dram_is_named_where_it_could_change_the_limit(
    compute, memory, waves, lacks_dram
):
    found = judged({COMPUTE: compute, MEMORY: memory, WAVES: waves})
    assert (found.lacks_dram, found.lacks_metrics, bool(found.cautions)) == (lacks_dram,) * 3


def test_bank_conflicts_do_not_come_first_where_dram_is_the_limit():
    values = {**WAITING, "shared_ld_bank_conflict": 9, "shared_ld_transactions": 10}
    assert advised(judged({**values, MEMORY: 90})) == ["bank conflicts", "traffic"]
    full = judged({**values, DURATION: 0.001, FILLS: 244e6 / 32})
    assert advised(full) == ["traffic", "bank conflicts"]


def test_a_dram_counter_that_reads_0_is_no_sign_of_an_idle_dram():
    found = judged({**WAITING, DURATION: 0.001, "dram__bytes.sum": 0}, board="orin-nano")
    assert [each.quantity.key for each in found.figures] == ["compute", "memory", "waves"]
    assert "DRAM traffic was not measured" in found.cautions[0]


def test_dram_utilization_counts_only_where_the_gpu_has_its_own_memory():
    values = {**NVPROF_WAITING, "dram_utilization": 10}
    assert judged(values, board="nano").limit.value == "latency"
    assert judged(values, board="unknown", device="NVIDIA Tegra X1 (0)").limit.value == "latency"
    assert judged(values, board="Tesla P100").limit.value == "memory"


def test_one_idle_unit_says_nothing_of_the_others():
    assert judged({"special_fu_utilization": 0, "tex_utilization": 1}).limit.value == "unknown"


def test_flagged_values_are_left_out_or_make_an_estimate():
    impossible = {"lts__t_sector_hit_rate.pct": ("over_100_percent",)}
    traffic = {DURATION: 0.001, "lts__t_bytes.sum": 1e9, "lts__t_sector_hit_rate.pct": 9}
    assert judged({**WAITING, **traffic}, flags=impossible).limit.value == "latency"
    mixed = judged(WAITING, flags={COMPUTE: ("mixed_shapes",)})
    assert mixed.is_estimated
    assert "several shapes" in mixed.cautions[0]


@pytest.mark.parametrize(
    ("values", "key", "words"),
    [
        (
            {"stall_sync": 31, "stall_memory_dependency": 20},
            "stall",
            "31% of its warps' time. Even out",
        ),
        (
            {"smsp__warp_issue_stalled_long_scoreboard_per_warp_active.pct": 70},
            "stall",
            "Load early",
        ),
        ({"warp_execution_efficiency": 50}, "divergence", "Only 16 of"),
        (
            {"gld_efficiency": 12.5, "gst_efficiency": 0},
            "uncoalesced",
            "12% of the bytes that global loads",
        ),
        ({"local_memory_overhead": 40}, "local memory", "40% of"),
        ({"local_memory_overhead": 100.04}, "local memory", "nearly all of"),
        ({"shared_ld_bank_conflict": 1, "shared_ld_transactions": 10}, "bank conflicts", "10%"),
        ({"achieved_occupancy": 0.2}, "occupancy", "is 20%"),
        ({OCCUPANCY: 60, "sm__maximum_warps_per_active_cycle_pct": 100}, "imbalance", "60% where"),
        (
            {
                "sm__maximum_warps_per_active_cycle_pct": 33,
                "launch__occupancy_limit_registers": 2,
                "launch__occupancy_limit_warps": 6,
            },
            "occupancy",
            "Registers are the cap",
        ),
    ],
)
def test_each_waste_is_named_with_its_figure(values, key, words):
    found = judged({**WAITING, "stall_pipe_busy": 1, **values})
    assert advised(found) == [key, "latency"]
    assert words in found.advice[0].text


@pytest.mark.parametrize(
    "values",
    [
        {"stall_sync": 30},
        {"stall_sync": 60, "issue_slot_utilization": 80},
        {"warp_execution_efficiency": 75},
        {"gld_efficiency": 0, "gst_efficiency": 100},
        {"shared_load_transactions_per_request": 0},
        {"shared_ld_bank_conflict": 0, "shared_ld_transactions": 0},
    ],
)
def test_what_is_healthy_or_unused_earns_no_advice(values):
    assert advised(judged({**WAITING, "stall_pipe_busy": 1, **values})) == ["latency"]


def test_a_kernel_that_waits_for_no_known_reason_gets_a_command(tmp_path):
    values = {**NVPROF_WAITING, "warps_launched": 9999, "dram_read_bytes": 1, "dram_write_bytes": 1}
    timing = timing_log({KERNEL: (2, 20_000)})
    catalog = [*values, "stall_sync"]
    sweep = open_sweep(make_sweep(tmp_path / "s", values=values, catalog=catalog, timing=timing))
    found = bottlenecks(sweep)
    assert advised(found.kernels[0]) == ["find out"]
    assert found.command == "sweeper run --metrics bottleneck --watchdog off -- ./app"


@pytest.mark.parametrize(
    ("l2", "fills", "words"),
    [(85, 9, "L2 is the busiest"), (40, 9, "L1 and shared"), (85, 0, "Use narrower types")],
)
def test_advice_on_memory_names_the_busiest_level_if_all_were_measured(l2, fills, words):
    levels = {"lts__throughput.avg.pct_of_peak_sustained_elapsed": l2, FILLS: fills, DURATION: 1}
    assert judged({COMPUTE: 20, MEMORY: 85, **levels}).advice[0].text.startswith(words)


def test_a_waste_on_the_limiting_side_comes_first():
    wastes = {"warp_execution_efficiency": 40, "gld_efficiency": 40}
    assert advised(judged({COMPUTE: 90, MEMORY: 20, **wastes}))[0] == "divergence"
    assert advised(judged({COMPUTE: 20, MEMORY: 90, **wastes}))[0] == "uncoalesced"


@pytest.mark.parametrize(
    ("identity", "more", "gb_per_s", "is_sure"),
    [
        (Identity("orin-nano", module="p3767-0005"), {"max_hz": 624.75e6}, 68, True),
        (Identity("orin-nano", module="p3767-0005"), {"max_hz": 918e6}, 102, True),
        (Identity("orin-nano", module="p3767-0004"), {"max_hz": 1020e6}, 51, True),
        (Identity("Jetson Orin Nano"), {}, 102, False),
        (Identity("Orin"), {}, 204.8, False),
        (Identity("Orin"), {"sms": 8}, 102.4, False),
        (Identity("Orin"), {"sms": 8, "clock_hz": 1005e6}, 102.4, True),
        (Identity("Orin"), {"sms": 8, "clock_hz": 635e6}, 102.4, False),
        (Identity("Orin"), {"sms": 8, "clock_hz": 1300e6}, 204.8, True),
        (Identity("agx-orin"), {"sms": 8}, 204.8, True),
        (Identity("tegra194", soc="tegra194"), {"sms": 6}, 59.7, True),
        (Identity("NVIDIA Tegra X1"), {}, 25.6, True),
        (Identity("simulated-tx2-nx"), {}, 51.2, True),
    ],
)
def test_the_peak_is_the_highest_that_the_module_may_have(identity, more, gb_per_s, is_sure):
    jetson = jetson_of(identity, **more)
    assert jetson.fastest.dram_bytes_per_s == pytest.approx(gb_per_s * 1e9)
    assert (not jetson.doubt) == is_sure


def test_kernels_come_by_time_and_one_without_metrics_is_unknown(tmp_path):
    timing = timing_log({"short()": (2, 1000), "long()": (1, 9000), "[CUDA memset]": (1, 10**6)})
    found = bottlenecks(imported(tmp_path, timing, counters_log("short()", **NVPROF_WAITING)))
    assert [(each.kernel.name, each.time_s, each.limit.value) for each in found.kernels] == [
        ("long()", pytest.approx(9e-6), "unknown"),
        ("short()", pytest.approx(1e-6), "latency"),
    ]
    assert (found.kernel_count, found.gpu_s) == (2, pytest.approx(1e-5))
    assert found.command == "sweeper run --metrics bottleneck --top 10 -- ./app"


def test_a_log_that_names_no_workload_gets_a_command_that_asks(tmp_path):
    found = bottlenecks(imported(tmp_path, ncu_log(sm__warps_launched=4)))
    assert [each.limit.value for each in found.kernels] == ["unknown"]
    assert words_run_by(found.command, "./app 3\n")[-3:] == ["--", "./app", "3"]


def words_run_by(command, typed="", **variables):
    script = f'sweeper() {{ printf "\\0%s" "$@"; }}; {command}'
    environment = {**os.environ, **variables}
    shown = subprocess.check_output(["sh", "-c", script], input=typed, text=True, env=environment)
    return shown.split("\0")[1:]


def test_the_command_repeats_the_sweeps_settings_and_hides_its_secrets(tmp_path, monkeypatch):
    settings = {
        "simulate": "tx2",
        "env": {"MODE": "a b", "API_TOKEN": "hunter2hunter2"},
        "kernels": "^(a|b)$",
        "profile_from_start": False,
        "profiler_args": ("--devices", "0"),
        "duration": 2.5,
        "strategy": "batch",
        "copy": (str(tmp_path / "my app"), str(tmp_path / "data")),
    }
    made = make_sweep(
        tmp_path / "s",
        catalog=["ipc", "l2_utilization"],
        workload="./app $x",
        timing=timing_log({KERNEL: (2, 20_000)}),
        config=settings,
        scope=Scope(launch_count=100),
    )
    command = bottlenecks(open_sweep(made)).command
    assert "hunter2" not in command
    started = []
    for name in settings["copy"]:
        Path(name).touch()
    monkeypatch.setattr("sweeper.cli.commands.run.follow_sweep", started.append)
    sweeper(*words_run_by(command, API_TOKEN="hunter2hunter2"))
    same = {"workload": ("./app", "$x"), "watchdog": "off", "launch_count": 100, **settings}
    assert started == [build_config({**same, "cwd": os.getcwd(), "metrics": ("bottleneck",)})]


def test_a_command_in_batches_leaves_out_what_froze(tmp_path):
    outcomes = {"issue_slot_utilization": "freeze", "flop_count_sp": "freeze", "ipc": "ok"}
    catalog, timing = [*outcomes, "l2_utilization"], timing_log({KERNEL: (2, 20_000)})
    config = {"strategy": "batch"}
    made = make_sweep(tmp_path / "s", outcomes, catalog=catalog, timing=timing, config=config)
    command = bottlenecks(open_sweep(made)).command
    assert command.endswith(" --strategy batch --exclude issue_slot_utilization -- ./app")


@pytest.mark.parametrize("probe", [False, True])
def test_the_probes_kernels_get_a_limit_but_no_advice(tmp_path, probe):
    catalog, timing = [*NVPROF_WAITING, "stall_sync"], timing_log({KERNEL: (2, 20_000)})
    config = {"probe": probe}
    made = make_sweep(
        tmp_path, values=NVPROF_WAITING, catalog=catalog, timing=timing, config=config
    )
    said = sweeper("show", made).out
    assert "latency" in said
    assert [words in said for words in ("Try: ", "sweeper run", "advice")] == [not probe] * 3


def test_an_input_that_froze_is_named_and_not_asked_for_again(tmp_path):
    outcomes = {"issue_slot_utilization": "freeze", "l2_utilization": "ok"}
    found = bottlenecks(open_sweep(make_sweep(tmp_path / "s", outcomes)))
    [kernel] = found.kernels
    assert kernel.cautions == (
        "There is no value for issue_slot_utilization: the verdict is freeze.",
    )
    assert (kernel.limit.value, found.command) == ("unknown", "")


COUNTS = {"inst_executed": 8000, "l2_read_transactions": 3000, "l2_write_transactions": 1000}
COUNTS.update({f"l2_subp{n}_{op}_sector_misses": 250 for n in (0, 1) for op in ("read", "write")})


def nano_sweep(folder, flop):
    values = {**COUNTS, "flop_count_sp": flop, "flop_count_dp": 5}
    outcomes = {name: "freeze" if value == "freeze" else "ok" for name, value in values.items()}
    timing = timing_log({KERNEL: (2, 20_000)})
    return open_sweep(make_sweep(folder, outcomes, values=values, board="nano", timing=timing))


def ceilings(found):
    return {each.name: each.value for each in (*found.peaks, *found.bandwidths)}


def test_a_roofline_has_a_point_for_each_level(tmp_path):
    found = roofline(nano_sweep(tmp_path / "s", 64_000))
    assert (found.work, found.command) == (WorkUnit.FLOP, "")
    assert ceilings(found) == pytest.approx({"FP32": 256 * 921.6e6, "DRAM": 25.6e9})
    assert [(it.level, it.intensity, it.rate, it.is_estimated) for it in found.points] == [
        ("DRAM", 2, pytest.approx(6.4e9), True),
        ("L2", 0.5, pytest.approx(6.4e9), False),
    ]


def test_where_the_flop_count_froze_it_counts_instructions(tmp_path):
    found = roofline(nano_sweep(tmp_path / "s", "freeze"))
    assert (found.work, found.command) == (WorkUnit.INSTRUCTIONS, "")
    assert ceilings(found) == pytest.approx({"Instructions": 4 * 921.6e6, "DRAM": 25.6e9 / 32})
    assert [(each.intensity, each.rate) for each in found.points] == [
        (8, pytest.approx(8e8)),
        (2, pytest.approx(8e8)),
    ]
    assert "There is no value for flop_count_sp: the verdict is freeze." in found.notes


def test_a_roofline_without_dram_says_nothing_of_its_peak():
    values = {"inst_executed": 9, "lts__t_bytes.sum": 32, DURATION: 1}
    for fills, is_said in ((0, False), (1, True)):
        notes = roofline_of([profile({**values, FILLS: fills}, board="Orin")]).notes
        assert any("DRAM's peak" in each for each in notes) == is_said


def test_the_roof_follows_the_clock_of_the_run():
    run = {"gpc__cycles_elapsed.avg.per_second": 306e6, "launch__sm_count": 8, DURATION: 1}
    found = roofline_of([profile({**run, "flop_count_sp": 1, FILLS: 1}, board="agx-orin")])
    assert (found.peaks[0].value, found.peaks[0].is_estimated) == (8 * 256 * 306e6, False)


@needs_corpus
def test_a_real_nano_kernel_of_four_warps(tmp_path):
    logs = [f"captured/jetson-nano-{kind}.log" for kind in ("summary", "metrics", "events")]
    sweep = from_corpus(tmp_path, *logs)
    [found] = bottlenecks(sweep).kernels
    assert found.limit.value == "small grid"
    assert advised(found)[:3] == ["grid", "local memory", "divergence"]
    assert roofline(sweep).work is WorkUnit.INSTRUCTIONS  # It has no floating point.


@needs_corpus
def test_a_real_nano_kernel_whose_traffic_is_all_local(tmp_path):
    [found] = bottlenecks(from_corpus(tmp_path, "published/nvprof/nano_metrics_all.txt")).kernels
    assert advised(found)[:2] == ["grid", "local memory"]
    assert advised(found)[-1] == "uncoalesced"  # Its global loads are 14 KiB of 2.9 GiB.


@needs_corpus
def test_a_log_with_no_kernel_has_no_findings(tmp_path):
    sweep = from_corpus(tmp_path, "published/tegra/tegrastats_nano.log")
    assert (bottlenecks(sweep), roofline(sweep).points) == (([], 0, 0, ""), [])


@pytest.mark.parametrize(
    ("board", "limits"),
    [
        ("tx2", {"compute", "memory", "balanced", "latency"}),
        ("orin-nano", {"compute", "memory", "latency", "small grid"}),
    ],
)
def test_the_command_for_an_unknown_limit_collects_it(tmp_path, board, limits):
    first, second = tmp_path / "first", tmp_path / "second"
    sweeper("run", "--simulate", board, "--metrics", "none", "--out", first)
    before = bottlenecks(open_sweep(first))
    assert {each.limit.value for each in before.kernels} == {"unknown"}
    sweeper(*shlex.split(before.command)[1:], "--strategy", "batch", "--out", second)
    sweep = open_sweep(second)
    after, drawn = bottlenecks(sweep), roofline(sweep)
    assert ({each.limit.value for each in after.kernels}, after.command) == (limits, "")
    assert {"bank conflicts", "stall"} <= {key for it in after.kernels for key in advised(it)}
    assert len({point.kernel for point in drawn.points}) == len(after.kernels)
    roofs = ceilings(drawn)
    for point in drawn.points:
        assert point.rate < min(roofs[point.peak], point.intensity * roofs.get(point.level, 1e99))
