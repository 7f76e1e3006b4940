import pytest

from sweeper.model.setup import Scope, Tool
from sweeper.profilers.base import Mode, Request
from sweeper.profilers.kernel_names.spellings import Spellings
from sweeper.profilers.nsys.profiler import Nsys
from sweeper.profilers.readings import Problem, Side, Span, Timing
from sweeper.results.logs import log_lines
from tests.profilers.exports import KERNEL, SECRET, call, kernel, make_export, nvtx, work

NSYS = Nsys(Tool("nsys", "nsys", "2024.5.4", Nsys.newer_flags))
TITLES = "Time (%),Total Time (ns),{},Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),{}"
API, KERNELS = TITLES.format("Num Calls", "Name"), TITLES.format("Instances", "Name")
ROW = "75.0,9000000,30,300000.0,290000.0,210000,410000,31000.0,"
MEMCPY = Timing(Side.API, "cudaMemcpy", 30, 0.009, 0.009 / 30, 0.00021, 0.00041)


def exported(folder, **tables):
    make_export(folder / "trace.sqlite", **tables)
    return logged(folder)


def logged(folder):
    NSYS.make_log(folder)
    assert [path.name for path in folder.iterdir()] == ["profiler.log"]
    [reading] = NSYS.read(log_lines(folder / "profiler.log"))
    return reading


def parsed(*lines):
    [reading] = Nsys.parse("\n".join(lines).split("\n"))
    return reading


def test_an_export_becomes_a_log_without_its_private_tables(tmp_path):
    reading = exported(tmp_path)
    assert reading.spans == [
        Span(Side.GPU, KERNEL, 2e-6, 3e-6, 1, "Orin (0)", "7", None, "8x2x1", "32x1x1", 10),
        Span(Side.API, "cudaLaunchKernel", 1e-6, 5e-7, 1, "", "11", None, process=10),
    ]
    assert (reading.command, reading.gpus) == ("./app 'two words'", {"Orin"})
    text = (tmp_path / "profiler.log").read_text()
    assert SECRET not in text and "private-daemon" not in text


def test_copies_memsets_and_whole_graphs_are_gpu_work(tmp_path):
    reading = exported(
        tmp_path,
        KERNEL=None,
        MEMCPY=[work(0, 9, bytes=12, copyKind=kind) for kind in (1, 2, 8, 11, 99)],
        MEMSET=[work(0, 9, bytes=3)],
        GRAPH_TRACE=[work(0, 9, graphId=4)],
    )
    assert [(each.name, each.size_bytes) for each in reading.spans if each.side is Side.GPU] == [
        *((f"[CUDA memcpy {way}]", 12) for way in ("HtoD", "DtoH", "DtoD")),
        ("[CUDA Unified Memory memcpy HtoD]", 12),
        ("[CUDA memcpy]", 12),
        ("[CUDA memset]", 3),
        ("[CUDA graph 4]", None),
    ]
    assert "--cuda-graph-trace=node" in reading.remarks[0]


def test_ranges_keep_their_domain_and_an_open_one_lasts_to_the_end(tmp_path):
    events = [
        nvtx(0, None, "TensorRT", kind=75, domain=1),
        nvtx(0, 4000, None, domain=1, text_id=3),
        nvtx(1000, None, 'a "b",\nc', kind=60),
        nvtx(10, None, "a mark", kind=34),
    ]
    spans = exported(tmp_path, NVTX_EVENTS=events).spans
    ranges = [(each.name, each.duration_s) for each in spans if each.side is Side.NVTX]
    assert ranges == [("TensorRT:decode", 4e-6), ('a "b", c', 4e-6)]


def test_an_old_schema_gives_what_it_has(tmp_path):
    old = {"start": 5, "end": 7, "deviceId": 0, "streamId": 7, "shortName": 3}
    reading = exported(tmp_path, KERNEL=[old], TARGET_INFO_GPU=None, META_DATA_CAPTURE=None)
    assert reading.spans[0] == Span(Side.GPU, "decode", 5e-9, 2e-9, None, "GPU (0)", "7", None)
    assert (reading.command, reading.gpus) == ("", set())


def test_warnings_and_rows_without_times_are_told(tmp_path):
    said = {1: "Profiling has started.", 2: "No NVTX events collected.", 3: "Events were lost."}
    events = [{"severity": severity, "text": text} for severity, text in said.items()]
    reading = exported(tmp_path, KERNEL=[kernel(9, 0), kernel(1, 2)], DIAGNOSTIC_EVENT=events)
    assert reading.remarks == [
        "nsys warned: Events were lost.",
        "Left out for lack of a start or end: 1 row.",
    ]


def test_an_export_without_cuda_says_so(tmp_path):
    [diagnosis] = exported(tmp_path, KERNEL=None, RUNTIME=None).diagnoses
    assert diagnosis.problem is Problem.NO_KERNELS


@pytest.mark.parametrize("kept", [0, 50, 5000, -4096])
def test_a_cut_export_gives_a_fault_and_no_part_of_a_trace(tmp_path, kept):
    path = make_export(tmp_path / "trace.sqlite", RUNTIME=[call(1, 2)] * 500)
    path.write_bytes(path.read_bytes()[:kept])
    reading = logged(tmp_path)
    assert [each.problem for each in reading.diagnoses] == [Problem.PROFILER_FAULT]
    assert not reading.spans


@pytest.mark.parametrize(
    "text",
    [
        f"{API}\n{ROW}cudaMemcpy",
        f"{API}\n{ROW}cudaMemcpy".replace(",", ";").replace(".", ","),
        f"{API}\n{ROW}cudaMemcpy".replace(",", "\t"),
        "Time(%)  Total Time  Calls  Average  Minimum  Maximum  Name\n"
        "-------  ----------  -----  -------  -------  -------  ------\n"
        "   75.0     9000000     30  30000.0   210000   410000  cudaMemcpy",
        " Time(%)  Total Time (ns)  Num Calls  Minimum (ns)  Maximum (ns)  Name\n"
        " -------  ---------------  ---------  ------------  ------------  ----\n"
        "75.0        9,000,000         30       210,000       410,000  cudaMemcpy",
        "+----------+\n| Time (%) | Total Time (ms) | Num Calls | Min (ms) | Max (ms) | Name |\n"
        "+----------+\n|     75.0 |           9.000 |        30 | 0.210 | 0.410 | cudaMemcpy |",
    ],
)
def test_stats_are_read_in_each_form(text):
    reading = parsed("Generating CUDA API Statistics...", text)
    assert (reading.timings, reading.unread, reading.remarks) == ([MEMCPY], [], [])


def test_a_kernel_that_two_tables_list_counts_once_and_the_c_library_not_at_all():
    reading = parsed(
        *(API, f"{ROW}poll", API, f"{ROW}cudaMemcpy", KERNELS, f"{ROW}k"),
        TITLES.format("Instances", "Category,Operation"),
        *(f"{ROW}CUDA_KERNEL,k", f"{ROW}MEMORY_OPER,[CUDA memcpy Host-to-Device]"),
        *(TITLES.format("Instances", "Style,Range"), f"{ROW}PushPop,:step"),
    )
    assert [(each.side.value, each.name) for each in reading.timings] == [
        *(("api", "cudaMemcpy"), ("gpu", "k"), ("gpu", "[CUDA memcpy HtoD]"), ("nvtx", "step"))
    ]
    assert "line 2 (poll" in reading.remarks[0]


def test_a_table_of_an_unknown_kind_is_named_beside_known_ones():
    unknown = ("Range,Proj Avg (ns),Proj Max (ns)", "step,5,6")
    assert "line 1 is left out" in parsed(*unknown, API, f"{ROW}cudaMemcpy").remarks[0]
    assert not Nsys.recognises(parsed(*unknown))


def test_a_table_that_comes_again_is_another_run():
    readings = Nsys.parse([API, f"{ROW}cudaMemcpy"] * 2)
    assert [reading.timings for reading in readings] == [[MEMCPY], [MEMCPY]]


def test_rows_that_cannot_be_read_are_named():
    reading = parsed(KERNELS, "75.0,9000", ROW.replace("210000", "x") + "k", f'{ROW}"k(int,\0')
    assert [text.split(":")[0] for text in reading.unread] == [
        "Line 2 is cut short",
        "Line 3 has no time under 'Min (ns)'",
        "Line 4 is cut short",
    ]


def test_a_last_name_without_a_newline_is_kept_with_a_warning():
    reading = parsed(API, f"{ROW}cudaMemcpy\0")
    assert reading.timings == [MEMCPY] and "may be cut short" in reading.remarks[0]


def test_a_trace_in_columns_keeps_its_empty_cells_apart():
    reading = parsed(
        " Start (ns)  Duration (ns)  CorrId  GrdX  Bytes (MB)   Device   Strm  Name",
        " ----------  -------------  ------  ----  ----------  --------  ----  ----",
        "       1000           2000       5           622.330  Orin (0)    13  [CUDA memset]",
        "       4000           2000       6             0.000  Orin (0)    13  [CUDA memset]",
    )
    sizes = [(each.correlation, each.stream, each.size_bytes) for each in reading.spans]
    assert sizes == [(5, "13", 622_330_000), (6, "13", None)]


def test_stats_of_a_workload_with_graphs_warn_that_their_time_is_missing():
    assert "leaves their time out" in parsed(API, f"{ROW}cudaGraphLaunch").remarks[0]


def test_only_options_that_a_release_has_and_the_user_has_not_given_are_added():
    scope = Scope(profile_from_start=False, profiler_args=("-t", "cuda"))
    command = Nsys(Tool("nsys", "nsys")).command(Request(Mode.TRACE, (), ("a",), scope, "/5%", 3))
    assert " ".join(command) == (
        "nsys profile --sample=none --capture-range=cudaProfilerApi --duration=3 --export=sqlite "
        "--force-overwrite=true --output=/5%%/trace -t cuda a"
    )


def test_the_workloads_own_refusal_of_an_option_is_not_nsyss():
    assert NSYS.diagnose_stderr(["unrecognised option '--x'", "usage: app"], ()) == []


@pytest.mark.parametrize(
    ("of_ncu", "of_nsys"),
    [
        ("void net::blur<4, 1>(const float *, float *)", KERNEL),
        ("void blur<4, 1>(const float *, float *)", KERNEL),
        ("blur", KERNEL),
        ("void at::<unnamed>::k<(int)-2>(T1)", "void at::native::<unnamed>::k<(int)-2>(T1)"),
        ("void k<3, 0>(int)", "void k<(unsigned long)3, (ns::Mode)0>(int)"),
        ("void net::blur<8, 1>(const float *, float *)", None),
        ("a::twin(int)", "a::twin(int)"),
        ("twin(int)", None),
    ],
)
def test_ncus_name_finds_nsyss_unless_it_fits_several(of_ncu, of_nsys):
    known = filter(None, [KERNEL, "a::twin(int)", "b::twin(int)", of_nsys])
    assert Spellings(known).of(of_ncu) == of_nsys
