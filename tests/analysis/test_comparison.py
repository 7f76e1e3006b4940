"""Pairing, changes and rules, on values that are given directly."""

import math

import pytest

from sweeper.analysis.comparison.changes import Significance
from sweeper.analysis.comparison.compare import compare_sides
from sweeper.analysis.comparison.pairing import pair_experiments, pair_names, read_pairs
from sweeper.analysis.comparison.rules import Rule, check
from sweeper.analysis.comparison.samples import Samples
from sweeper.analysis.measures import Kernel, Measure
from sweeper.errors import InputError
from sweeper.results.experiments import Experiment

ORIN = Experiment("orin", "36.4", "ncu", "./app")
TX2 = Experiment("tx2", "32.7", "nvprof", "./app")


def row(metric, *repeats, kernel="k()", grid="", unit="", flags=(), launches=1):
    place = Kernel("", kernel, "", grid, grid and "256x1x1")
    return [Measure(place, metric, each, unit, None, None, launches, 1, flags) for each in repeats]


def side(*rows, experiment=ORIN, conditions=()):
    samples = Samples(experiment, conditions=list(conditions))
    for measures in rows:
        for number, measure in enumerate(measures):
            samples.add(("sweep", number), measure)
    return [samples]


def compared(old, new):
    [pair] = compare_sides(old, new).experiments
    return pair


def only_change(old, new):
    [change] = compared(side(old), side(new)).changes()
    return change


@pytest.mark.parametrize(
    "old, new, percent, finding",
    [
        ([100], [142], 42, Significance.NOISE_UNKNOWN),
        ([99, 100, 101], [141, 142, 143], 42, Significance.CHANGED),
        ([90, 100, 110], [95, 105, 115], 5, Significance.WITHIN_NOISE),
        (
            [100, 101, 130],
            [199, 202, 203],
            100,
            Significance.CHANGED,
        ),  # Medians, as in summary.csv.
        ([32, 32, 32, 64, 64], [32, 32, 64, 64, 64], 100, Significance.WITHIN_NOISE),
        ([0], [0], 0, Significance.SAME),
        ([0], [7], math.inf, Significance.NOISE_UNKNOWN),
        ([7], [0], -100, Significance.NOISE_UNKNOWN),
        ([-10], [-5], 50, Significance.NOISE_UNKNOWN),
        ([0.1 + 0.2], [0.3], 0, Significance.SAME),
        ([10**15], [10**15 + 1], 1e-13, Significance.NOISE_UNKNOWN),
    ],
)
def test_a_change_and_its_finding(old, new, percent, finding):
    change = only_change(row("m", *old), row("m", *new))
    assert (change.percent, change.finding) == (pytest.approx(percent), finding)


@pytest.mark.parametrize(
    "old, new, reason",
    [
        (row("m", 5), row("m", 0, flags=("known_false_zero",)), "false 0 on NEW's board"),
        (row("m", 5, flags=("too_short",)), row("m", 9), "OLD was too short"),
        (row("m", 5, flags=("user_space_only",)), row("m", 9), "only one side counted"),
        (row("m", 5, unit="level"), row("m", 50, unit="%"), "level in OLD and % in NEW"),
        (row("m", 0.5), row("m", 50, unit="%"), "none in OLD and % in NEW"),
        (row("m", "CachePreferNone"), row("m", "CachePreferL1"), "to 'CachePreferL1'"),
    ],
)
def test_what_would_mislead_is_not_compared(old, new, reason):
    [kernel] = compared(side(old), side(new)).kernels
    assert kernel.changes == []
    assert reason in kernel.uncompared[0].reason


def test_a_count_may_name_its_unit_on_one_side_and_other_flags_are_shown():
    change = only_change(row("m", 5), row("m", 6, unit="inst", flags=("scaled",)))
    assert (change.percent, change.unit, change.flags) == (20, "inst", ("scaled",))


def test_a_missing_value_is_no_zero():
    old = side(row("a", 1), row("b", 2), row("wall_time", 3, kernel=""), row("a", 1, kernel="x()"))
    new = side(row("a", 1), row("b", math.nan), row("c", 3), row("a", 1, kernel="y()"))
    pair = compared(old, new)
    assert [(each.name, each.only_old, each.only_new) for each in pair.kernels] == [
        ("", ["wall_time"], []),
        ("k()", ["b"], ["c"]),
    ]
    assert [each.name for each in pair.only_old + pair.only_new] == ["x()", "y()"]


def test_nvprofs_metrics_are_computed_from_ncus_counters_where_they_mean_the_same():
    nvprof = side(
        row("achieved_occupancy", 0.5),
        row("dram_read_bytes", 4096),
        row("double_precision_fu_utilization", 3, unit="level"),
        row("launches", 9),
        experiment=TX2,
    )
    ncu = side(
        row("sm__warps_active.avg.pct_of_peak_sustained_active", 75, unit="%"),
        row("dram__bytes_read.sum", 0, unit="B", flags=("known_false_zero",)),
        row("smsp__inst_executed_pipe_fp64.avg.pct_of_peak_sustained_active", 30, unit="%"),
        row("launches", 3),
    )
    for old, new, percent in ((nvprof, ncu, 50), (ncu, nvprof, pytest.approx(-100 / 3))):
        [kernel] = compared(old, new).kernels
        assert [(each.metric, each.percent, each.flags) for each in kernel.changes] == [
            ("achieved_occupancy", percent, ("translated",))
        ]
        reasons = dict(kernel.uncompared)
        assert "false 0" in reasons["dram_read_bytes"]
        assert "level from 0 to 10" in reasons["double_precision_fu_utilization"]
        assert "same launches" in reasons["launches"]


def test_shapes_that_stayed_are_compared_apart_and_the_others_together():
    def shape(grid, time, launches):
        place = {"grid": grid, "launches": launches}
        return row("time", time, unit="s", **place), row("launches", launches, **place)

    old = side(*shape("1x1x1", 1.0, 1), *shape("8x1x1", 2.0, 3), *shape("16x1x1", 6.0, 1))
    new = side(*shape("1", 1.5, 1), *shape("32x1x1", 6.0, 4))
    reshaped, stayed = compared(old, new).kernels
    assert (stayed.is_reshaped, reshaped.is_reshaped) == (False, True)
    assert stayed.changes[0][:4] == ("time", "s", 1.0, 1.5)
    assert [each[:4] for each in reshaped.changes] == [("time", "s", 3, 6), ("launches", "", 4, 4)]


def test_a_size_that_is_told_only_as_a_product_is_the_same_shape():
    [kernel] = compared(side(row("m", 1, grid="8x4x1")), side(row("m", 2, grid="32"))).kernels
    assert not kernel.is_reshaped
    [kernel] = compared(side(row("m", 1, grid="8x4x1")), side(row("m", 2, grid="4x8x1"))).kernels
    assert kernel.is_reshaped


def test_the_most_telling_comes_first():
    def kernel(name, time, launches, **counts):
        values = {"launches": launches, **counts}
        rows = (row(metric, value, kernel=name) for metric, value in values.items())
        return *rows, row("time", time, kernel=name, unit="s")

    old = side(*kernel("rare()", 1.0, 1), *kernel("busy()", 1.0, 100, few=0, many=10**6))
    new = side(*kernel("rare()", 3.0, 1), *kernel("busy()", 1.1, 100, few=4, many=2 * 10**6))
    busy, rare = compared(old, new).kernels
    assert (busy.name, rare.name) == ("busy()", "rare()")
    assert [each.metric for each in busy.changes] == ["time", "many", "few", "launches"]


@pytest.mark.parametrize(
    "old, new, is_paired",
    [
        ("void f<int=4, bool=0>(float const *, int*)", "void f<4, 0>(const float *, int *)", True),
        ("void at::f<(int)4>(float *)", "void f<4>(float *)", True),
        ("void sobel<double>(int)", "void sobel<float>(int)", True),
        ("gemm(float*)", "gemm(float*, int)", True),
        ("gemm(float*)", "gemm_tiled(float*)", True),
        ("gemm_v1(float*)", "gemm_v2(float*)", True),
        ("relu(float*)", "gelu(float*)", False),
        ("void each<Add>(int)", "void each<Div>(int)", False),
    ],
)
def test_a_rename_is_paired_only_where_it_is_plain(old, new, is_paired):
    others = ["void each<Mul>(int)", "void f<8>(int)"]
    pairs = pair_names([old, *others], [*others, new], {})
    assert pairs.get(old) == (new if is_paired else None)
    assert pair_names([old], [new], {}) == {old: new}


def test_pairs_that_the_user_gives():
    old, new = ["void a<int=1>(int)", "void a<int=2>(int)", "b()"], ["b()", "bb()"]
    asked = read_pairs(["a<int=2> = b"], old, new)
    assert pair_names(old, new, asked) == {"void a<int=2>(int)": "b()"}
    for typed, cause in (
        (["a=b"], "fits 2 kernels of OLD"),
        (["b=c"], "no kernel of NEW"),
        (["b"], "does not name two"),
        (["b=b", "b=bb"], "has a partner"),
    ):
        with pytest.raises(InputError, match=cause):
            read_pairs(typed, old, new)


def test_campaigns_are_paired_setting_by_setting():
    def batches(experiment, *sizes):
        return [experiment._replace(setting=(("batch", size),)) for size in sizes]

    old, new = batches(TX2, "1", "4", "8"), batches(ORIN._replace(workload="./new"), "16", "4", "1")
    assert pair_experiments(old, new) == {old[0]: new[2], old[1]: new[1]}
    assert pair_experiments(old[:1], new[:1]) == {old[0]: new[0]}


def test_a_rebuilt_workload_is_paired_by_its_variables():
    def built(digest, batch):
        return ORIN._replace(details=(("env.BATCH", batch), ("file.app", digest)))

    old, new = [built("aa", "1"), built("aa", "16")], [built("bb", "16")]
    assert pair_experiments(old, new) == {old[1]: new[0]}


def test_two_workloads_that_are_left_over_are_no_pair():
    old, new = ([ORIN, ORIN._replace(workload=name)] for name in ("./b", "./c"))
    assert pair_experiments(old, new) == {ORIN: ORIN}


def test_a_power_mode_stored_without_its_name_compares_by_its_number():
    maxn, slow = ({"power_mode": 0, "power_mode_name": name} for name in ("MAXN", "15W"))

    def warnings(old, new):
        return compared(*(side(row("m", 1), conditions=each) for each in (old, new))).cautions

    assert warnings([{"power_mode": 0}], [maxn]) == []
    assert warnings([maxn], [{"power_mode": 0}, maxn]) == []
    assert warnings([{"power_mode": 1}], [maxn]) == ["The power mode differs: 1 in OLD, 0 in NEW."]
    assert warnings([slow], [maxn]) == ["The power mode differs: 0 (15W) in OLD, 0 (MAXN) in NEW."]


def test_other_clocks_are_a_warning_and_untold_ones_are_none():
    fast = {"power_mode": 0, "gpu_min_hz": 918 * 10**6, "gpu_max_hz": 918 * 10**6}
    slow = {"power_mode": 1, "gpu_min_hz": 306 * 10**6, "gpu_max_hz": 624 * 10**6}

    def warnings(old, new):
        return compared(*(side(row("m", 1), conditions=each) for each in (old, new))).cautions

    assert warnings([fast], [slow]) == [
        "The power mode differs: 0 in OLD, 1 in NEW.",
        "The GPU's clock range differs: 918 MHz in OLD, 306 MHz to 624 MHz in NEW.",
    ]
    assert warnings([fast], [{}, fast]) == warnings([fast], [{}]) == []
    measured = compared(*(side(row("gpu_clock", hz, unit="Hz")) for hz in (10**9, 6 * 10**8)))
    assert measured.cautions == ["The clock (gpu_clock) differs: 1 GHz in OLD, 600 MHz in NEW."]


@pytest.mark.parametrize(
    "rule, old, new, fails, within_noise",
    [
        ("m > +5%", [100], [106], 1, 0),
        ("m>5%", [0.1], [0.105], 0, 0),
        ("m >= +5%", [0.1], [0.105], 1, 0),
        ("m > +5%", [100], [50], 0, 0),
        ("m < -5%", [100], [50], 1, 0),
        ("m > +5%", [0], [1], 1, 0),
        ("m > +5%", [0], [0], 0, 0),
        ("m > +10", [1000], [1011], 1, 0),
        ("M* > 0", [1000], [1001], 1, 0),
        ("m > +5%", [80, 100, 120], [90, 110, 130], 0, 1),
        ("m > +5%", [99, 100, 101], [109, 110, 111], 1, 0),
        ("m > +50%", [99, 100, 101], [109, 110, 111], 0, 0),
        ("m > -5%", [80, 100, 120], [80, 99, 120], 1, 0),  # It asks for a gain, and got none.
    ],
)
def test_when_a_rule_holds(rule, old, new, fails, within_noise):
    found = check(Rule.parse(rule), compare_sides(side(row("m", *old)), side(row("m", *new))))
    assert (found.values, len(found.failures), len(found.within_noise)) == (1, fails, within_noise)


def test_two_repeats_that_agree_tell_no_noise_where_the_metric_jumps_as_far():
    def kernels(*repeats):
        return side(*(row("m", *each, kernel=f"k{at}()") for at, each in enumerate(repeats)))

    found = compare_sides(
        kernels((100, 100), (50, 55), (10, 10)), kernels((110, 110), (55, 50), (20, 20))
    )
    findings = {each.old: each.finding for each in found.changes()}
    assert findings == {
        100: Significance.NOISE_UNKNOWN,
        52.5: Significance.SAME,
        10: Significance.CHANGED,
    }
    assert len(check(Rule.parse("m > +5%"), found).failures) == 2


def test_what_a_rule_names():
    assert Rule.parse("gpu_time > +1%").names("gpu_time (no unit)")
    assert Rule.parse("gpu__time_duration > +1%").names("gpu__time_duration.sum")
    assert Rule.parse("L2 Hit Rate < -1 %").names("L2 Hit Rate")
    assert Rule.parse("power.* > +1%").names("power.VDD_IN")
    assert not Rule.parse("time > +1%").names("wall_time")


@pytest.mark.parametrize("text", ["time", "time = 5%", "> +5%", "qps < 5%", "ipc > 2", "t > +nan"])
def test_a_rule_that_could_be_misread_is_refused(text):
    with pytest.raises(InputError, match="--fail-if"):
        Rule.parse(text)
