import re
import shlex
import subprocess

import pytest

from sweeper.config.load import build_config
from sweeper.config.pasted import extract_profiler
from sweeper.data.catalogs import shipped_catalog
from sweeper.errors import InputError
from sweeper.profilers.launch_numbers import launch_pattern
from sweeper.profilers.ncu import sections
from sweeper.profilers.ncu.pasted import NCU_OPTIONS
from sweeper.profilers.nsys.pasted import NSYS_OPTIONS
from sweeper.profilers.nvprof.pasted import NVPROF_OPTIONS
from sweeper.profilers.perf.pasted import PERF_OPTIONS
from tests import tools

NO_METRICS = {"metrics": ("none",)}
IMPLIED = {"nvprof": NO_METRICS, "nsys": NO_METRICS, "ncu": {"child_processes": True}}


def pasted(command, **settings):
    understood, notes = extract_profiler({"workload": tuple(shlex.split(command)), **settings})
    assert extract_profiler(understood) == (understood, [])
    return {key: value for key, value in understood.items() if value != {}}, "\n".join(notes)


def test_the_forum_post():
    command = "sudo -E LD_LIBRARY_PATH=/x nvprof --analysis-metrics -o out.nvprof ./app -o 3"
    settings, notes = pasted(command)
    assert settings == {
        "profiler": "nvprof",
        "metrics": ("analysis",),
        "env": {"LD_LIBRARY_PATH": "/x"},
        "workload": ("./app", "-o", "3"),
    }
    assert notes.splitlines() == [
        "Read the workload as a command of nvprof, and will sweep it safely.",
        "Took `--profiler nvprof`.",
        "Took `--metrics analysis`.",
        "Took the variables LD_LIBRARY_PATH for the workload.",
        "Dropped `-o out.nvprof`: after the sweep, `sweeper export --format native` writes the "
        "profiler's own file.",
    ]
    config = build_config({"workload": tuple(command.split())})
    assert (config.metrics, config.workload) == (("analysis",), ("./app", "-o", "3"))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("nvprof -m a,b -e c --metrics=a,d --", {"metrics": ("a", "b", "c", "d")}),
        ("nvprof --metrics all --events all", {"metrics": ("metrics", "events")}),
        ("$ nvprof \u2013metrics \u201cipc\u201d -fo out", {"metrics": ("ipc",)}),
        ("sudo -u root env -u X /usr/bin/time -v nvprof --csv -t 5", {"duration": 5}),
        ("sudo -D /srv nvprof", {"cwd": "/srv"}),
        ("nvprof --kernels net::gemm", {"kernels": "net::gemm"}),
        ("nvprof --kernels ::gemm:3", {"kernels": "gemm", "launch_skip": 2, "launch_count": 1}),
        ("nvprof --kernels 1:7::[1-4]", {"launch_count": 4}),
        ("nvprof --kernels :::[135]", {}),
        ("nvprof --kernels ::a:1 -m x --kernels b", {"kernels": "a|b", "metrics": ("x",)}),
        ("nvprof --print-gpu-trace", {}),
        ("nvprof --print-gpu-trace -m x", {"per_launch": True, "metrics": ("x",)}),
        (
            "nvprof --replay-mode application --profile-from-start off --devices 0",
            {
                "replay_mode": "application",
                "profile_from_start": False,
                "profiler_args": ("--devices", "0"),
            },
        ),
        ("nvprof --profile-child-processes --log-file %p.log", {"child_processes": True}),
        ("ncu -k gemm -s 2 -c5", {"kernels": "^gemm$", "launch_skip": 2, "launch_count": 5}),
        ("ncu --kernel-name=regex:a|b --launch-c 1", {"kernels": "a|b", "launch_count": 1}),
        ("ncu --kernel-id ::gemm:2", {"kernels": "^gemm$", "launch_skip": 1, "launch_count": 1}),
        ("ncu --kernel-id ::regex:^gemm:", {"kernels": "^gemm"}),
        ("ncu --kernel-id :::2", {"profiler_args": ("--kernel-id", ":::2")}),
        ("ncu --target-processes all -f --csv --page raw", {"child_processes": True}),
        ("ncu --target-processes application-only", {"child_processes": False}),
        ("sudo nsys profile -t cuda,osrt -o out -f true --stats=true", {}),
        (
            "A=1 nsys profile -d 30 -c cudaProfilerApi -e B=2,C=3",
            {
                "trace": 30,
                "duration": 30,
                "profile_from_start": False,
                "env": {"A": "1", "B": "2", "C": "3"},
            },
        ),
        ("ncu --nvtx --nvtx-include TensorRT@enqueue/", {"nvtx": "TensorRT@enqueue"}),
        (
            "ncu --nvtx --nvtx-include a/b",
            {"profiler_args": ("--nvtx", "--nvtx-include", "a/b")},
        ),
        ("nsys profile -c nvtx -p enqueue@TensorRT", {"nvtx": "TensorRT@enqueue"}),
        ("nvprof -t 5 --replay-mode application", {"replay_mode": "application"}),
        ("perf stat --timeout 1500", {"duration": 1.5}),
        ("ncu --nvtx --kill yes", {"profiler_args": ("--nvtx", "--kill", "yes")}),
        (
            r"ncu --metrics 'a__b.sum,regex:^lts__t.*,regex:hit\.pct$,group:x,regex:(a|b)'",
            {"metrics": ("a__b.sum", "lts__t*", "*hit.pct")},
        ),
        ("nv-nsight-cu-cli --kernel-regex gemm", {"profiler": "ncu", "kernels": "gemm"}),
        ("perf stat -e a,cpu/x=1,y=2/ -eb -r 5 -x, --", {"metrics": ("a", "cpu/x=1,y=2/", "b")}),
        (
            "perf stat -e a,{b,c}:u",
            {"metrics": ("a", "b:u", "c:u"), "together": (("b:u", "c:u"),)},
        ),
        ("perf stat -ddd --no-big-num", {"metrics": ("default", "cache")}),
        ("sudo perf stat -aC 0", {"sudo": "on", "profiler_args": ("--all-cpus", "--cpu", "0")}),
    ],
)
def test_options(options, expected):
    named = re.search("nvprof|ncu|nsys|perf|$", options)[0]
    settings, _ = pasted(f"{options} ./app --metrics mine")
    workload = ("./app", "--metrics", "mine")
    usual = IMPLIED.get(expected.get("profiler", named), {})
    assert settings == {"profiler": named, "workload": workload, **usual, **expected}


@pytest.mark.parametrize(
    ("wrappers", "kept"),
    [
        ("timeout 600", ""),
        ("nohup timeout -s KILL -k 5 10m stdbuf -oL", ""),
        ("taskset -c 2", "taskset -c 2"),
        ("sudo /usr/bin/taskset 0x4 nice -n -5", "/usr/bin/taskset 0x4 nice -n -5"),
        ("nice -10 timeout 5 chrt -f 50 env", "nice -10 chrt -f 50"),
        ("numactl --physcpubind=0-3 ionice -c2", "numactl --physcpubind=0-3 ionice -c2"),
    ],
)
def test_wrappers_that_shape_the_workload_stay_with_it(wrappers, kept):
    settings, _ = pasted(f"{wrappers} ncu --metrics lts__t_bytes.sum ./app")
    assert settings["metrics"] == ("lts__t_bytes.sum",)
    assert settings["workload"] == (*kept.split(), "./app")


def test_a_shell_that_only_starts_the_profiler_is_seen_through():
    settings, _ = pasted("""sudo bash -c 'A=1 nvprof -m ipc ./app "a b"'""")
    assert (settings["metrics"], settings["workload"]) == (("ipc",), ("./app", "a b"))


def test_a_trace_with_metrics_of_your_own_goes_to_the_boards_profiler():
    settings, _ = pasted("nsys profile --delay 3 ./app", metrics=("ipc",))
    assert settings == {"metrics": ("ipc",), "workload": ("./app",)}


@pytest.mark.parametrize(
    ("own", "args"),
    [("--nvtx", "--nvtx --clock-control none"), ("--clock-control=base", "--clock-control=base")],
)
def test_clock_control_stays_off_beside_arguments_of_your_own(own, args):
    settings, _ = pasted("ncu --clock-control none ./app", profiler_args=(own,))
    assert settings["profiler_args"] == tuple(args.split())


@pytest.mark.parametrize(("first", "count"), [(1, 12), (7, None), (95, 30)])
def test_sweepers_own_launch_patterns_read_back(first, count):
    settings, _ = pasted(f"nvprof --kernels ':::{launch_pattern(first, count)}' ./app")
    assert (settings.get("launch_skip", 0) + 1, settings.get("launch_count")) == (first, count)


def test_sets_and_sections_become_their_metrics():
    def metrics(options):
        return set(pasted(f"ncu {options} ./app")[0]["metrics"])

    occupancy = metrics("--section Occupancy")
    assert "sm__warps_active.avg.pct_of_peak_sustained_active" in occupancy
    assert "sm__maximum_warps_per_active_cycle_pct" in occupancy
    assert occupancy < metrics("--set basic") < metrics("--set detailed") < metrics("--set full")
    assert occupancy == metrics("--section regex:^Occ")
    assert "Dropped `--section Nvlink`" in pasted("ncu --section Nvlink ./app")[1]


@pytest.mark.parametrize("chip", ["xavier", "orin"])
def test_the_sections_name_only_metrics_that_exist(chip):
    offered = {entry.name for entry in shipped_catalog(chip).entries}
    names = {name for listed in sections.metrics_by_name().values() for name in listed}
    assert all(name.split(".")[0] in offered or sections.is_computed(name) for name in names)


def test_sweepers_own_settings_win():
    own = {"metrics_file": "list", "kernels": "mine", "env": {"A": "own"}, "profiler": "ncu"}
    settings, notes = pasted("A=1 B=2 nvprof --demangling off --kernels k -m ipc ./app", **own)
    assert settings == {**own, "env": {"A": "own", "B": "2"}, "workload": ("./app",)}
    assert "Dropped `--metrics ipc`: your own setting wins." in notes
    assert "Dropped `--demangling off`: ncu would not understand it." in notes


def test_a_profilers_path_is_kept_where_it_may_exist(tmp_path):
    here, elsewhere = tmp_path / "nvprof", "/nowhere/cuda-8.0/bin/nvprof"
    here.touch()
    assert pasted(f"{here} ./app", profiler="auto")[0]["profiler"] == str(here)
    assert pasted(f"{here} ./app", simulate="tx2")[0]["profiler"] == "nvprof"
    assert pasted(f"{elsewhere} ./app", host="tx2")[0]["profiler"] == elsewhere
    settings, notes = pasted(f"{elsewhere} ./app")
    assert settings["profiler"] == "nvprof"
    assert "no such file here" in notes


@pytest.mark.parametrize(
    "command",
    [
        *("", "./app nvprof", "sudo ./app", "env -S x", "sudo", "perf bench mem", "a=b"),
        *("timeout", "timeout 5 ./app", "taskset -c 2 ./app ncu"),
    ],
)
def test_other_workloads_are_left_alone(command):
    assert pasted(command) == ({"workload": tuple(command.split())}, "")


def test_variables_before_a_plain_workload():
    assert pasted("A=1 ./app B=2")[0] == {"env": {"A": "1"}, "workload": ("./app", "B=2")}


def test_the_probe_can_stand_for_the_program():
    assert pasted("nvprof -m ipc", probe=True)[0]["workload"] == ()


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("nvprof --query-metrics", "sweeper metrics"),
        ("nvprof --metrics", "lacks its value"),
        ("nvprof --metrcs ipc ./app", "Did you mean '--metrics'"),
        ("ncu -c many ./app", "`-c many`"),
        ("nvprof --kernels '(' ./app", "no regular expression"),
        ("nvprof sudo ncu ./app", "ncu under nvprof"),
        ("ncu timeout 9 nsys profile ./app", "nsys under ncu"),
        ("mpirun -n 1 nvprof ./app", "runs nvprof itself, under `mpirun`"),
        ("flock /tmp/gpu ncu --set full app", "runs ncu itself"),
        ("bash -lc 'cd build&&sudo nsys profile python3 a.py | tee log'", "runs nsys profile"),
        ("ncu @options ./app", "Write them out"),
        ("nvprof A=1 ./app", "--env"),
    ],
)
def test_commands_that_cannot_be_swept(command, said):
    with pytest.raises(InputError, match=said):
        pasted(command)


@pytest.mark.parametrize(
    "command",
    [
        "python3 bench.py --tool ncu -o out.txt ./data",
        "./bench ncu --epochs 3",
        "./bench nvprof fast",
        "sh -c 'ncu --version; ./app'",
    ],
)
def test_a_profilers_name_among_the_workloads_arguments(command):
    assert pasted(command) == ({"workload": tuple(shlex.split(command))}, "")


def assert_table_covers(table, command, option_pattern):
    done = subprocess.run(command, capture_output=True, text=True)
    options = list(re.finditer(option_pattern, done.stdout + done.stderr, re.MULTILINE))
    assert len(options) > 30
    for option in options:
        spellings = table.valued if option["value"] else table.switches
        assert option["long"] in spellings
        assert spellings[option["short"] or option["long"]] == option["long"][2:]


GNU_OPTION = r"^ {2,8}(?:(?P<short>-\w), +)?(?P<long>--[\w-]+)(?P<value> <)?"


def test_nvprofs_table_agrees_with_its_help():
    for nvprof in tools.named_in("SWEEPER_TEST_NVPROF"):
        assert_table_covers(NVPROF_OPTIONS, [nvprof, "--help"], GNU_OPTION)


def test_ncus_table_agrees_with_its_help():
    pattern = r"^  (?:(?P<short>-\w) \[ )?(?P<long>--[\w-]+)(?: \])?(?P<value> arg)?"
    for ncu in tools.named_in("SWEEPER_TEST_NCU"):
        assert_table_covers(NCU_OPTIONS, [ncu, "--help"], pattern)


def test_nsyss_table_agrees_with_its_help():
    pattern = r"^\t(?:(?P<short>-\w), )?(?P<long>--(?!help)[\w-]+)(?P<value>=)"
    for nsys in tools.named_in("SWEEPER_TEST_NSYS"):
        assert_table_covers(NSYS_OPTIONS, [nsys, "profile", "--help"], pattern)


def test_perfs_table_agrees_with_its_help():
    """perf is the machine's own, of any age, so only the options that both know are compared."""
    done = subprocess.run([tools.program("perf"), "stat", "-h"], capture_output=True, text=True)
    table = PERF_OPTIONS
    takes_value = {
        option["long"]: bool(option["value"])
        for option in re.finditer(GNU_OPTION, done.stdout + done.stderr, re.MULTILINE)
        if option["long"] in {**table.valued, **table.switches}
    }
    assert len(takes_value) > 30
    assert takes_value == {flag: flag in table.valued for flag in takes_value}
