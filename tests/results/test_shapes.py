"""A kernel's shapes stay apart in the tables, the report and the memory figures."""

import pytest

from sweeper import load
from sweeper.analysis.memory import memory_traffic
from sweeper.profilers.averages import means
from sweeper.profilers.readings import Value
from sweeper.results.dataset import ShapeRow, rows, shape_rows, write_tables
from sweeper.results.mixed_shapes import named_in
from tests.analysis.logs import from_corpus, imported
from tests.corpus import needs_corpus
from tests.in_process import sweeper, table
from tests.report.test_contents import data_of
from tests.results.ncu_sweeps import DURATION, raw_log, summary_log, sweep_of
from tests.small_buffers import shrink_buffers
from tests.sweeps import DEVICE, metric_log

SM = "sm__throughput.avg.pct_of_peak_sustained_elapsed"
READS, MISSES = "lts__t_sectors_op_read.sum", "lts__t_sectors_op_read_lookup_miss.sum"
LAUNCHES = [("gelu", 1, 1, {SM: 2}), ("add", 8, 2, {SM: 5}), ("gelu", 1024, 3, {SM: 42})]
BY_SHAPE = [
    ("gelu", "1x1x1", "128x1x1", SM, "2", "%", "1"),
    ("add", "8x1x1", "128x1x1", SM, "5", "%", "2"),
    ("gelu", "1024x1x1", "128x1x1", SM, "42", "%", "3"),
]
COLUMNS = ("kernel", "grid", "block", "metric", "value", "unit", "invocations")


def gelu(directory, page=summary_log, **options):
    return sweep_of(directory, ("collect", [SM], page(*LAUNCHES)), **options)


def kernel_rows(sweep, name="kernels"):
    data = data_of(sweep.directory.path)
    return {(data["names"][row[0][0]], row[0][1]): row[1:] for row in data["tables"][name]["rows"]}


@pytest.mark.parametrize("page", [summary_log, raw_log])
def test_the_dataset_keeps_its_mean_and_flags_it(tmp_path, page):
    found = [(r.kernel, r.value, r.invocations, r.flags) for r in rows(gelu(tmp_path, page))]
    assert found == [("gelu", 32, 4, "mixed_shapes"), ("add", 5, 2, "")]


@pytest.mark.parametrize(
    ("page", "per_launch"), [(summary_log, False), (raw_log, False), (raw_log, True)]
)
def test_each_shape_has_its_own_row(tmp_path, page, per_launch):
    write_tables(tmp_path, [gelu(tmp_path, page, per_launch=per_launch)])
    assert table(tmp_path / "shapes.csv", *COLUMNS) == BY_SHAPE
    assert table(tmp_path / "shapes.csv", "flags") == [("",)] * 3


def test_more_shapes_than_fit_in_memory_give_the_same(tmp_path, monkeypatch):
    launches = [("k", grid, 1, {SM: grid + run}) for run in (0, 2) for grid in range(1, 30)]
    shrink_buffers(monkeypatch, chunk_rows=7, sorted_at_once=11)
    sweep = sweep_of(tmp_path, ("collect", [SM], raw_log(*launches)))
    found = [(row.grid, row.value, row.invocations) for row in shape_rows(sweep)]
    assert found == [(f"{grid}x1x1", grid + 1, 2) for grid in range(1, 30)]


def test_a_mean_keeps_the_doubt_about_any_of_its_launches():
    first = Value("0", "k", 1, SM, 1, "%", None, None, None)
    [mean] = means([first, first._replace(launch=2, flag="doubted")])
    assert mean.flag == "doubted"


def test_one_launch_is_no_mixture(tmp_path):
    assert {row.flags for row in rows(gelu(tmp_path, raw_log, per_launch=True))} == {""}


@pytest.mark.parametrize(
    ("page", "flags"), [(summary_log, ["mixed_shapes", ""]), (raw_log, [""] * 6)]
)
def test_an_import_has_shapes(tmp_path, page, flags):
    directory = imported(tmp_path, page(*LAUNCHES)).directory
    assert table(directory.shapes, *COLUMNS) == BY_SHAPE
    assert [row["flags"] for row in table(directory.dataset)] == flags


def test_a_translated_metric_is_computed_for_each_shape(tmp_path):
    warps = "sm__warps_active.avg.pct_of_peak_sustained_active"
    log = summary_log(("k", 1, 1, {warps: 10}), ("k", 64, 1, {warps: 90}))
    sweep = sweep_of(tmp_path, ("collect", ["achieved_occupancy"], log))
    assert [(row.value, row.flags) for row in rows(sweep)] == [(0.5, "translated;mixed_shapes")]
    found = [(row.grid, row.value, row.flags) for row in shape_rows(sweep)]
    assert found == [("1x1x1", 0.1, "translated"), ("64x1x1", 0.9, "translated")]


def test_a_merge_joins_shapes_and_a_report_renews_an_old_one(tmp_path):
    for name in "ab":
        gelu(tmp_path / name)
    merged = tmp_path / "merged"
    sweeper("merge", tmp_path / "a", tmp_path / "b", "--out", merged)
    assert table(merged / "shapes.csv", *COLUMNS) == BY_SHAPE * 2

    before = (merged / "dataset.csv").read_text()
    for path in merged.rglob("shapes.csv"):
        path.unlink()
    sweeper("report", merged)
    assert table(merged / "shapes.csv", *COLUMNS) == BY_SHAPE * 2
    assert (merged / "dataset.csv").read_text() == before

    next(merged.rglob("journal.jsonl")).unlink()
    sweeper("report", merged)
    assert (merged / "dataset.csv").read_text() == before


def test_python_has_shapes(tmp_path):
    pytest.importorskip("pandas")
    gelu(tmp_path)
    results = load(tmp_path)
    assert [(row.grid, row.value) for row in results.shapes][2] == ("1024x1x1", 42)
    frame = results.to_pandas("shapes")
    assert tuple(frame.columns[: len(ShapeRow._fields)]) == ShapeRow._fields
    assert list(frame["value"]) == [2, 5, 42]


def test_a_summary_and_a_raw_page_of_one_workload_agree_on_its_launches(tmp_path):
    pages = [("collect", [SM], page(*LAUNCHES)) for page in (summary_log, raw_log)]
    assert sweep_of(tmp_path, *pages).census.warnings() == []


def test_the_report_gives_each_shape_its_values_and_its_time(tmp_path):
    timing = summary_log(
        ("gelu", 1, 1, {DURATION: 1000}),
        ("gelu", 1024, 3, {DURATION: 2000}),
        ("gelu", 2, 1, {DURATION: 1000}),
        ("add", 8, 2, {DURATION: 1000}),
    )
    sweep = sweep_of(tmp_path, ("timing", [], timing), ("collect", [SM], summary_log(*LAUNCHES)))
    found = {key: [cell and cell[1] for cell in row] for key, row in kernel_rows(sweep).items()}
    assert found == {
        ("gelu", "grid 1024, block 128"): pytest.approx([6e-6, 0.6, 3, 42]),
        ("add", "grid 8, block 128"): pytest.approx([2e-6, 0.2, 2, 5]),
        ("gelu", "grid 1, block 128"): pytest.approx([1e-6, 0.1, 1, 2]),
        ("gelu", "grid 2, block 128"): pytest.approx([1e-6, 0.1, 1, None]),
    }


def test_memory_figures_are_by_shape_and_add_up(tmp_path):
    log = summary_log(("k", 1, 1, {READS: 10, MISSES: 10}), ("k", 9, 3, {READS: 330, MISSES: 30}))
    traffic = memory_traffic(sweep_of(tmp_path, ("collect", [READS, MISSES], log)))
    rates = {k.grid: figures["l2_miss_rate"].value for k, figures in traffic.by_kernel.items()}
    assert rates == {"1x1x1": 100, "9x1x1": pytest.approx(100 / 11)}
    assert traffic.total["l2_miss_rate"].value == pytest.approx(10)
    assert traffic.total["l2_reads"].value == 32_000


@pytest.mark.parametrize(("share", "shown"), [(40, [40, 0]), (0, [None, None])])
def test_an_orins_dram_load_is_shown_unless_its_counters_are_dead(tmp_path, share, shown):
    of_all, of_cpu = (
        f"mcc__dram_throughput_{source}op_read.avg.pct_of_peak_sustained_elapsed"
        for source in ("", "srcnode_cpu_")
    )
    values = {READS: 10, of_all: share, of_cpu: 0}
    attempt = ("collect", list(values), summary_log(("k", 1, 1, values)))
    total = memory_traffic(sweep_of(tmp_path, attempt)).total
    assert [total[key].value for key in ("dram_read_load", "cpu_read_load")] == shown
    assert "dram_write_load" not in total


def nvprof_trace(*launches):
    """Each launch is a kernel, its grid's width and its stream."""
    sizes = ",".join(f'"{size} {axis}"' for size in ("Grid", "Block") for axis in "XYZ")
    lines = [
        "==100== Profiling application: ./app\n==100== Profiling result:",
        f'"Start","Duration",{sizes},"Device","Stream","Name","Correlation_ID"',
        "ns,ns,,,,,,,,,,",
    ]
    for n, (kernel, grid, stream) in enumerate(launches):
        lines.append(f'{n}00,50,{grid},1,1,32,1,1,"{DEVICE}","{stream}","{kernel}",{n + 1}')
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    ("grids", "streams", "options", "is_mixed"),
    [
        ([4, 4, 9], [7, 7, 7], {}, True),
        ([4, 4, 4], [7, 7, 7], {}, False),
        ([4, 4, 9], [7, 7, 7], {"launch_count": 2}, False),
        ([9, 4, 4], [7, 7, 7], {"launch_skip": 1}, False),
        ([4, 4, 9], [7, 7, 8], {"launch_count": 1}, True),
    ],
)
def test_nvprofs_means_are_flagged_by_its_trace(tmp_path, grids, streams, options, is_mixed):
    trace = nvprof_trace(("even()", 2, 7), *(("k()", *each) for each in zip(grids, streams)))
    log = metric_log({"ipc": {"k()": 1, "even()": 2}})
    attempts = [("trace", [], trace), ("collect", ["ipc"], log)]
    sweep = sweep_of(tmp_path, *attempts, profiler="nvprof", **options)
    assert [row.flags for row in rows(sweep)] == ["mixed_shapes" if is_mixed else "", ""]
    assert list(shape_rows(sweep)) == []
    assert ("k()", "several shapes, averaged" if is_mixed else "") in kernel_rows(sweep)


@pytest.mark.parametrize(("respelled", "found"), [(True, {"fill<4>(int)"}), (False, set())])
def test_a_kernel_of_another_tools_trace_is_found_by_its_own_spelling(respelled, found):
    values = [Value("0", name, 1, SM, 1, "%", None, None, None) for name in ("fill<4>(int)", "k")]
    assert named_in(values, frozenset(["fill<(int)4>(int)", "unprofiled()"]), respelled) == found


@needs_corpus
def test_a_real_orins_gelu_is_two_rows(tmp_path):
    sweep = from_corpus(tmp_path, "published/ncu/orin_raw_page.csv")
    found = [row for row in shape_rows(sweep) if "gelu" in row.kernel.lower() and row.metric == SM]
    assert {row.grid: round(row.value, 2) for row in found} == {
        "1x1x1": 0.37,
        "1024x1x1": pytest.approx(36.5, abs=0.1),
    }
    places = {place for name, place in kernel_rows(sweep) if "gelu" in name.lower()}
    assert {place.partition(",")[0] for place in places} == {"grid 1", "grid 1024"}
