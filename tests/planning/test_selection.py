from dataclasses import replace

import pytest

from sweeper.config.options import Config
from sweeper.data.catalogs import shipped_catalog
from sweeper.data.hazards import REPORTED_FREEZES
from sweeper.errors import InputError
from sweeper.model.plan import Plan
from sweeper.model.setup import Tool
from sweeper.planning.limits import trace_length_s
from sweeper.planning.makeup import Makeup
from sweeper.planning.selection import (
    Earlier,
    make_plan,
    names_left_out,
    replayed_metrics,
    scope_for,
)
from sweeper.planning.strategies import instrumented_groups
from sweeper.profilers.registry import PROFILERS


def plan_on(chip, earlier=None, **settings):
    catalog = shipped_catalog(chip)
    profiler = PROFILERS[catalog.profiler](Tool(catalog.profiler), catalog.entries)
    return make_plan(Config(**settings), profiler, earlier or Earlier(set(), {}, set()))


def test_nvprof_sweeps_everything_by_default_with_the_reported_freezers_last():
    plan = plan_on("tx2")

    assert set(plan.metrics) == {entry.name for entry in shipped_catalog("tx2").entries}
    assert set(plan.hazards[-6:]) == set(REPORTED_FREEZES)


def test_a_name_that_the_board_lacks_points_to_what_it_has():
    plan = plan_on("tx2", metrics=("l2_l1_read_hit_rate", "IPC"))

    assert plan.metrics == ("ipc",)
    reason = plan.unavailable["l2_l1_read_hit_rate"]
    assert "tex_cache_hit_rate" in reason
    assert "l2_subp0_" in reason


@pytest.mark.parametrize(
    ("chip", "metrics", "ending"),
    [
        ("tx2", ("ipc", "achieved_ocupancy"), "near matches: achieved_occupancy."),
        ("orin", ("ipc", "memroy"), "near matches: the preset memory."),
        ("tx2", ("ipc", "x", "y"), "x, y. x: nvprof does not offer it on this board."),
    ],
)
def test_a_typed_name_that_the_board_lacks_gets_a_warning(chip, metrics, ending):
    assert names_left_out(Config(metrics=metrics), plan_on(chip, metrics=metrics)).endswith(ending)


def test_what_a_preset_lacks_gets_no_warning():
    plan = replace(plan_on("tx2", metrics=("memory",)), unavailable={"dram_read_bytes": "absent"})
    assert names_left_out(Config(metrics=("memory",)), plan) == ""


def test_ncu_takes_base_suffixed_uncatalogued_and_nvprof_names():
    names = ("lts__t_bytes", "sm__cycles_elapsed.max", "launch__grid_size", "flop_count_sp")

    plan = plan_on("orin", metrics=(*names, "dram__bytes.sum"))

    assert plan.metrics == names
    assert list(plan.unavailable) == ["dram__bytes.sum"]


def test_only_the_default_of_ncu_caps_its_launches():
    ncu = PROFILERS["ncu"]

    assert scope_for(Config(), ncu).launch_count == 100
    assert scope_for(Config(launch_count=0), ncu).launch_count == 0
    assert scope_for(Config(metrics=("memory",)), ncu).launch_count is None


def test_globs_and_exclusions():
    plan = plan_on("tx2", metrics=("flop_count_?p",), exclude=("*_HP", "flop_count"))
    assert plan.metrics == ("flop_count_dp", "flop_count_sp")

    plan = plan_on(
        "orin",
        metrics=("lts__t_byte?.sum", "sm__cycles_elapsed.max"),
        exclude=("sm__cycles_elapsed",),
    )
    assert plan.metrics == ("lts__t_bytes.sum",)

    with pytest.raises(InputError, match="No metric is left"):
        plan_on("tx2", metrics=("ipc",), exclude=("all",))


def test_groups_that_share_a_metric_become_one_tie():
    groups = (("ipc", "issued_ipc"), ("issued_ipc", "sm_efficiency"))

    plan = plan_on("tx2", metrics=("ipc",), together=groups)

    assert plan.ties == (("ipc", "issued_ipc", "sm_efficiency"),)


def test_what_hung_before_runs_last_and_what_froze_only_on_request():
    earlier = Earlier({"ipc"}, {"sm_efficiency": "sweep abc"}, {"issued_ipc"})
    metrics = ("sm_efficiency", "issued_ipc", "flop_count_sp", "ipc")

    plan = plan_on("tx2", earlier, metrics=metrics)
    assert (plan.proven, plan.hazards) == (("ipc",), ("flop_count_sp", "issued_ipc"))
    assert "sweep abc" in plan.skipped["sm_efficiency"]

    assert "sm_efficiency" in plan_on("tx2", earlier, metrics=metrics, retest=True).hazards


def test_a_freezer_that_is_left_out_still_keeps_its_group_from_being_batched():
    earlier = Earlier(set(), {"flop_count_dp": "sweep abc"}, set())
    asked = {"metrics": ("flop_count_dp*",), "exclude": ("flop_count_dp",), "strategy": "batch"}

    plan = replace(plan_on("tx2", earlier, **asked), chip="tx2")

    assert len(plan.metrics) > 1 and instrumented_groups(plan, {}, Makeup("tx2")) == {}


@pytest.mark.parametrize("chip", ["xavier", "orin", "thor"])
def test_replay_is_timed_by_many_passes_but_not_by_a_metric_that_has_hung(chip):
    ncu = PROFILERS["ncu"](Tool("ncu"), shipped_catalog(chip).entries)

    usual, *_ = replayed_metrics(Config(), ncu, Plan())
    spare, *_ = replayed_metrics(Config(), ncu, Plan(hung_before=("sm__throughput",)))

    assert usual.startswith("sm__throughput.") and Makeup(chip).size([usual]) >= 6
    assert spare.startswith("lts__") and Makeup(chip).size([spare]) > 1


def test_a_suspect_leaves_a_presets_tie_but_not_the_users():
    tie = max(plan_on("tx2", metrics=("memory",)).ties, key=len)
    earlier = Earlier(set(), {}, {tie[0]})

    alone = plan_on("tx2", earlier, metrics=("memory",))
    assert not any(tie[0] in each for each in alone.ties)
    assert alone.hazards[-1] == tie[0]
    assert plan_on("tx2", earlier, metrics=tie, together=(tie,)).ties == (tie,)


def test_names_that_ncu_computes_are_planned_though_its_catalog_omits_them():
    names = ("sm__maximum_warps_per_active_cycle_pct", "profiler__replayer_passes")

    plan = plan_on("orin", metrics=(*names, "launch__occupancy_limit_w*"))

    assert (plan.metrics, plan.unavailable) == ((*names, "launch__occupancy_limit_warps"), {})


@pytest.mark.parametrize("chip", ["orin", "thor"])
def test_the_memory_preset_has_the_only_dram_counters_of_newer_boards(chip):
    planned = {name.partition(".")[0] for name in plan_on(chip, metrics=("memory",)).metrics}

    assert {"mcc__dram_throughput_op_read", "mcc__dram_throughput_srcnode_gpu_op_write"} <= planned


def test_a_translated_metric_is_a_hazard_only_if_its_counters_are():
    names = ("gld_throughput", "gld_efficiency")

    assert plan_on("tx2", metrics=names).hazards == names
    assert plan_on("orin", metrics=names).hazards == ("gld_efficiency",)


def test_the_preset_none_asks_for_the_trace_alone():
    plan = plan_on("tx2", metrics=("none",))

    assert (plan.only_traces, plan.metrics, plan.unavailable) == (True, (), {})
    assert plan_on("tx2", metrics=("none", "ipc")).metrics == ("ipc",)


@pytest.mark.parametrize(
    ("workload_s", "rows", "length_s"), [(3, 500, 0), (60, 500, 10), (8, 800_000, 2)]
)
def test_a_trace_is_cut_short_when_it_would_be_long_or_large(workload_s, rows, length_s):
    assert trace_length_s(10, workload_s, rows) == length_s
