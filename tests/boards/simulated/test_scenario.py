import json
import re

import pytest

from sweeper import probe
from sweeper.boards.simulated.scenario import load_scenario
from sweeper.data.catalogs import shipped_catalog
from sweeper.data.hazards import REPORTED_FREEZES
from sweeper.errors import InputError


def test_the_tx2_freezes_as_reported():
    scenario = load_scenario("TX2")
    assert scenario.metrics == shipped_catalog("tx2").entries
    assert len(scenario.kernels) == 8
    assert [fault.metrics for fault in scenario.faults] == [(name,) for name in REPORTED_FREEZES]
    assert {(fault.effect, fault.kernel) for fault in scenario.faults} == {
        ("freeze", "net::convolve_rows(float const *, float*, int, int)")
    }


@pytest.mark.parametrize("board", ["tx2", "demo-orin-nano"])
def test_the_probe_launches_the_kernels_of_its_source(board):
    scenario = load_scenario(board, probe=True)
    names = [kernel.name.partition("(")[0] for kernel in scenario.kernels]
    assert names == re.findall(r"__global__ void (\w+)", probe.source().decode())
    assert {fault.kernel.partition("(")[0] for fault in scenario.faults} & set(names)


@pytest.mark.parametrize(
    ("parts", "first"),
    [
        ({"faults": [{"effect": "freeze", "kernel": "half"}]}, "single_precision"),
        ({"faults": [{"effect": "freeze", "kernel": "sgemm"}]}, "normalize_image"),
        ({"kernels": ["own()"]}, "own"),
    ],
)
def test_a_file_that_names_other_kernels_keeps_them_under_the_probe(tmp_path, parts, first):
    path = tmp_path / "board.json"
    path.write_text(json.dumps(parts))
    assert load_scenario(path, probe=True).kernels[0].name.startswith(first)


def test_a_file_overrides_only_its_parts(scenario_of):
    assert scenario_of() == load_scenario("tx2")
    assert scenario_of(board="nano") == load_scenario("nano")
    assert scenario_of(board="nano").faults == scenario_of(faults=[]).faults == ()
    scenario = scenario_of(
        l4t="R28.1", metrics=["ip?", "my_own"], kernels=["a()", {"name": "b()", "launches": 9}]
    )
    assert scenario.l4t == "28.1.0"
    assert [metric.name for metric in scenario.metrics] == ["ipc", "my_own"]
    assert [kernel[:2] for kernel in scenario.kernels] == [("a()", 3), ("b()", 9)]
    assert scenario.faults[0].kernel == "b()"


@pytest.mark.parametrize(
    ("parts", "l4t", "profiler", "ncu", "chip"),
    [
        ({"board": "xavier-nx"}, "32.7.6", "nvprof", "", "tx2"),
        ({"board": "agx-xavier", "l4t": "35.4.1"}, "35.4.1", "ncu", "2022.2.1", "xavier"),
        ({"board": "orin-nano"}, "36.4.7", "ncu", "2024.3.1", "orin"),
        ({"board": "agx-orin"}, "36.4.4", "ncu", "2024.3.1", "orin"),
        ({"board": "thor"}, "38.4.0", "ncu", "2025.3.1", "thor"),
    ],
)
def test_each_generation_has_its_tools(scenario_of, parts, l4t, profiler, ncu, chip):
    scenario = scenario_of(**parts)
    assert (scenario.l4t, scenario.profiler, scenario.toolkit.ncu) == (l4t, profiler, ncu)
    assert scenario.metrics == shipped_catalog(chip).entries
    assert scenario.faults == ()


def test_any_form_of_a_name_picks_from_ncus_catalog(scenario_of):
    scenario = scenario_of(
        board="thor", metrics=["lts__t_bytes.sum", "gst_transactions", "my__own"]
    )
    assert [metric.name for metric in scenario.metrics] == [
        "lts__t_bytes",
        "l1tex__t_sectors_pipe_lsu_mem_global_op_st",
        "my__own",
    ]


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        ({"board": "thor", "l4t": "35.1"}, "does not run on the thor"),
        (
            {"board": "thor", "faults": [{"effect": "hang", "metrics": ["dram__bytes"]}]},
            "offers no",
        ),
        ({"kernels": [{"name": "a", "grids": []}]}, "a list of numbers"),
        ({"kernels": [{"name": "a", "grids": [0]}]}, "a list of numbers"),
        ({"kernels": [{"name": "a", "streams": {"1": 2}}]}, "a list of numbers"),
        ({"bord": "nano"}, "Did you mean 'board'"),
        ({"board": "orin"}, "bad value 'orin'"),
        ({"l4t": "new"}, "such as 32.7.6"),
        ({"seconds": -1}, "Give a duration"),
        ({"kernels": ["a", "a"]}, "a name of its own"),
        ({"kernels": [{"name": "a", "launches": 0}]}, "from 1 to"),
        ({"faults": {"effect": "hang"}}, "not a list"),
        ({"faults": [{"metrics": ["ipc"]}]}, "needs an effect"),
        ({"faults": [{"effect": "frezze"}]}, "Did you mean 'freeze'"),
        ({"faults": [{"effect": "hang", "metrics": ["ipcc"]}]}, "Did you mean 'ipc'"),
        ({"faults": [{"effect": "hang", "kernel": "fft"}]}, "no kernel's name holds 'fft'"),
        ({"faults": [{"effect": "hang", "kernel": "softmax", "launch": 4}]}, "The last is 3"),
        ({"faults": [{"effect": "command"}]}, "both or neither"),
        ({"faults": [{"effect": "slow"}]}, 'needs "seconds"'),
    ],
)
def test_a_mistake_gets_its_line_and_advice(scenario_of, parts, said):
    with pytest.raises(InputError, match=said) as caught:
        scenario_of(**parts)
    assert "scenario.json:" in caught.value.cause


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("tx22", "Did you mean 'tx2'"),
        ("Orin", "Choose from: (?=.*orin-nano)(?=.*orin-nx)"),
        ("a.json", "Cannot read"),
    ],
)
def test_a_scenario_that_is_not_there(name, said):
    with pytest.raises(InputError, match=said):
        load_scenario(name)
