"""The answer in the terminal: after a run and an import, and from `sweeper show`."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from tests.analysis.logs import call, counters_log, imported, ncu_log, timing_log, trace_log, work
from tests.corpus import CORPUS, needs_corpus
from tests.in_process import sweeper
from tests.sweeps import make_sweep

RELEASED = Path(__file__).parents[1] / "released"
LIMITS = {"compute", "memory", "balanced", "latency", "small grid", "unknown"}
HTOD, DTOH = "[CUDA memcpy HtoD]", "[CUDA memcpy DtoH]"


def shown(*arguments):
    return sweeper("show", *arguments).out.replace("\N{MULTIPLICATION SIGN}", "x")


def as_json(*arguments):
    return json.loads(sweeper("show", *arguments, "--json").out)


def section(printed, title):
    [found] = [each for each in printed.split("\n\n") if each.startswith(title)]
    return found.rstrip("\n").splitlines()


def shaped_trace(*launches):
    """Each launch is (name, grid, ns)."""
    sizes = [f'"{what} {axis}"' for what in ("Grid", "Block") for axis in "XYZ"]
    lines = [f'"Start","Duration",{",".join(sizes)},"Device","Name"', "ns,ns,,,,,,,,"]
    for at, (name, grid, duration) in enumerate(launches):
        lines.append(f'{at * 10**7},{duration},{grid},1,1,128,1,1,"NVIDIA Tegra X2 (0)","{name}"')
    return "==1== Profiling application: ./app\n==1== Profiling result:\n" + "\n".join(lines) + "\n"


def test_a_run_ends_with_the_answer_that_show_gives_again():
    options = ["--simulate", "orin-nano", "--metrics", "default", "--strategy", "batch"]
    ending = sweeper("run", *options).out.replace("\N{MULTIPLICATION SIGN}", "x")

    again = shown()
    for title in ("Top kernels by GPU time (simulated)", "Time (simulated)"):
        assert section(ending, title) == section(again, title)
    assert "host to device" in again and "MiB" in again
    document = as_json()
    times = [each["time_s"] for each in document["kernels"]]
    assert document["simulated"] and times == sorted(times, reverse=True)
    assert all(
        each["grid"] and each["limit"] in LIMITS - {"unknown"} for each in document["kernels"]
    )


def test_gpu_stands_beside_api_time_and_a_short_trace_says_what_it_sized(tmp_path):
    gpu = {"k()": (2, 3_000_000), HTOD: (3, 600_000), DTOH: (1, 100_000)}
    summary = timing_log(gpu, {"cudaMemcpy": (4, 4_000_000)})
    copies = [work(HTOD, 0, 9, 1, size=1024), work(HTOD, 20, 9, 2, size=2048)]
    trace = trace_log(call("cudaMemcpy", 0, 9, 1), *copies, work(DTOH, 40, 9, 3, size=16))
    imported(tmp_path, summary, trace)

    assert section(shown(tmp_path / "sweep"), "Time") == [
        "Time, from the time summary (attempt 1)",
        "  GPU                       3.7 ms  6x",
        "    kernels                   3 ms  2x",
        "    copies, host to device  600 µs  3x  3 KiB in 2 traced",
        "    copies, device to host  100 µs  1x  16 B",
        "  API calls                   4 ms  4x",
        "    cudaMemcpy                4 ms  4x",
        "  API calls can overlap GPU work, so the two do not add up. Copies move bytes",
        "  between buffers, and are no cache traffic.",
    ]
    [times] = as_json(tmp_path / "sweep")["times"]
    assert (times["gpu_s"], times["api_s"]) == pytest.approx((0.0037, 0.004))
    assert [each["size_bytes"] for each in times["copies"]] == [3072, 16]


def test_a_trace_splits_a_kernel_by_shape_unless_a_metric_is_a_mean_over_them(tmp_path):
    trace = shaped_trace(("k()", 8, 1000), ("k()", 64, 5000), ("k()", 8, 1000), ("j()", 2, 10))
    for name, logs in {"alone": [trace], "with": [trace, counters_log(ipc=1.5)]}.items():
        (tmp_path / name).mkdir()
        imported(tmp_path / name, *logs)

    def kernels(name):
        found = as_json(tmp_path / name / "sweep")["kernels"]
        return [(each["kernel"], each["grid"], round(each["time_s"] * 1e9)) for each in found]

    assert kernels("alone") == [
        ("k()", "64x1x1", 5000),
        ("k()", "8x1x1", 2000),
        ("j()", "2x1x1", 10),
    ]
    assert kernels("with") == [("k()", None, 7000), ("j()", "2x1x1", 10)]
    assert "2 shapes, taken together\n    1.5  ipc  mixed_shapes\n" in shown(
        tmp_path / "with/sweep"
    )


def test_kernels_of_different_workloads_are_not_ranked_together(tmp_path):
    logs = [timing_log({name: (1, ns)}, workload=f"./{name}") for name, ns in (("a", 9), ("b", 1))]
    imported(tmp_path, *logs)

    printed = shown(tmp_path / "sweep")
    assert "100.0%" in section(printed, "Top kernels of ./a")[2]
    assert "100.0%" in section(printed, "Top kernels of ./b")[2]


def test_a_kernel_is_given_with_its_metrics_even_without_a_time():
    values = {f"m{n}": {"a[bold]()": n, "b()": 9} for n in range(6)}
    make_sweep(Path("night"), values=values, state=None)

    assert "these are its results so far" in shown("night")
    printed = shown("night", "--kernel", "^a")
    assert "a[bold]()" in printed and "  5  m5\n" in printed and "b()" not in printed
    [kernel] = as_json("night", "--kernel", "^a")["kernels"]
    assert {each["metric"]: each["value"] for each in kernel["metrics"]}["m3"] == 3
    assert "No kernel in night matches" in sweeper("show", "night", "--kernel", "z", exits=2).err
    assert "no regular expression" in sweeper("show", "night", "--kernel", "(", exits=2).err


def test_the_command_for_details_runs_as_it_is_printed():
    make_sweep(Path("a night"), values={"ipc": {"void net::pool<float>(int*)": 2.5}})

    [command] = [line for line in shown("a night").splitlines() if "sweeper show" in line]
    assert "  2.5  ipc\n" in sweeper(*shlex.split(command)[1:]).out


def test_a_limit_that_a_full_dram_would_change_comes_with_the_command(tmp_path):
    loads = {"issue_slot_utilization": 20, "special_fu_utilization": 1, "l2_utilization": 3}
    log = counters_log(**loads, tex_utilization=2, stall_memory_dependency=89, warps_launched=9999)
    imported(tmp_path, log)

    printed = shown(tmp_path / "sweep")
    assert "compute about 20%, memory about 30%, DRAM not measured\n" in printed
    assert "To learn more of their limits" in printed and "--metrics bottleneck" in printed


@needs_corpus
def test_a_kernels_details_have_what_ncu_said_of_it():
    sweeper("import", CORPUS / "published/ncu/orin_details_rule_rows.csv", "--out", "orin")

    rules = as_json("orin", "--kernel", "32x128")["kernels"][0]["ncu_rules"]
    printed = " ".join(shown("orin", "--kernel", "32x128").split())
    assert rules and all(f"ncu {' '.join(each['text'].split()[:4])}" in printed for each in rules)


def test_a_log_without_results_says_so_and_why():
    Path("log").write_text(
        "==1== Profiling application: ./app\n======== Error: Application received signal 139\n"
    )
    sweeper("import", "log", "--out", "sweep")

    printed = shown("sweep")
    assert "signal 139" in printed and printed.endswith("It holds no times and no values.\n")


def test_an_import_of_perf_ends_with_its_counts():
    counts = {"cycles": 2000, "instructions": 3000, "cache-references": 200, "cache-misses": 5}
    Path("log").write_text("".join(f"{n};;{name};1000;100.00;;\n" for name, n in counts.items()))

    printed = sweeper("import", "log", "--out", "sweep").out

    assert section(printed, "Values") == [
        "Values",
        "  cycles            2,000",
        "  instructions      3,000  1.5 a cycle",
        "  cache-references    200",
        "  cache-misses          5",
    ]
    assert section(printed, "CPU caches")[1:] == ["  Cache miss rate  2.5%  derived"]
    assert as_json("sweep")["kernels"] == []


def test_the_memory_table_has_the_local_share_and_names_what_it_lacks(tmp_path):
    counters = {"l2_tex_read_transactions": 32, "l2_global_load_bytes": 256}
    imported(tmp_path, counters_log(**counters, l2_local_load_bytes=768))

    assert section(shown(tmp_path / "sweep"), "Memory") == [
        "Memory traffic of 1 kernel, over the profiled launches",
        "  DRAM to L2                      -  unavailable  [1]",
        "  L2 to L1                    2 KiB  derived",
        "  L1 to kernel, global loads      -  unavailable  [2]",
        "  L2 miss rate, all reads         -  unavailable  [3]",
        "  Local memory, of L2 to L1     75%  derived      [4]",
        "  [1] It lacks l2_subp0_read_sector_misses, l2_subp1_read_sector_misses.",
        "  [2] It lacks gld_requested_throughput.",
        "  [3] It lacks l2_subp0_read_sector_misses, l2_subp1_read_sector_misses,",
        "      l2_subp0_total_read_sector_queries, l2_subp1_total_read_sector_queries.",
        "  [4] Local memory holds spilled registers and threads' own arrays. Texture",
        "      loads are left out.",
        "  L2 and DRAM counts include other users of the GPU, such as a desktop.",
    ]


def test_there_is_no_memory_table_without_one_of_its_figures(tmp_path):
    imported(tmp_path, ncu_log(lts__t_sectors_srcunit_tex_op_write=5, dram__bytes_read=0))
    assert "Memory traffic" not in shown(tmp_path / "sweep")


def test_a_merged_directory_gives_each_of_its_sweeps():
    for name in ("a", "b"):
        make_sweep(Path(name), timing=timing_log({f"{name}()": (1, 1000)}), workload=name)
    sweeper("merge", "a", "b", "--out", "both")

    assert shown("both").count("Top kernels") == 2
    document = as_json("both")
    assert {"a()", "b()"} <= {each["kernel"] for each in document["kernels"]}
    assert len(document["sweeps"]) == 2


def test_a_campaign_gives_one_repeat_of_each_setting():
    metrics = "ipc,gld_efficiency,gst_efficiency,achieved_occupancy"
    options = ["--simulate", "tx2", "--metrics", metrics, "--trace", "off", "--repeat", "2"]
    sweeper("run", *options, "--strategy", "batch", "--param", "b=7", "--", "true", "{b}")

    printed = shown()
    assert "holds 2 sweeps" in printed and "Medians of 2 repeats" in printed
    assert printed.count("Top kernels") == 1 and "\nb=7\n" in printed
    medians = printed[printed.index("Medians") : printed.index(": finished")].splitlines()[:-1]
    assert max(map(len, medians)) <= 80
    assert medians[1].split()[0].startswith("sgemm_tiled") and "whole workload" in medians[1]
    assert set(metrics.split(",")) <= set(" ".join(medians).split())


@pytest.mark.parametrize(
    "sample", sorted(RELEASED.glob("format-1*/*/")), ids=lambda path: path.name
)
def test_what_the_release_stored_is_shown_and_left_as_it_is(sample):
    if not sample.is_dir() or not list(sample.rglob("journal.jsonl")):
        assert "error" in sweeper("show", sample, exits=2).err
        return
    copy = shutil.copytree(sample, Path("copy"))
    before = {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()}

    assert shown(copy).startswith("copy")
    assert {each["limit"] for each in as_json(copy)["kernels"]} <= LIMITS
    assert {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()} == before


@needs_corpus
def test_the_real_orin_log_fits_80_columns_with_limits_and_advice():
    sweeper("import", CORPUS / "published/ncu/orin_raw_page.csv", "--out", "orin")

    lines = shown("orin").splitlines()
    assert max(len(line) for line in lines if " sweeper " not in line) <= 80
    first = lines[lines.index("Top kernels by GPU time") + 2]
    assert first.split() == ["ampere_sgemm_64x64_tn", "510.2", "µs", "47.8%", "2", "balanced"]
    assert sum(line.startswith("    Try: ") for line in lines) == 5
