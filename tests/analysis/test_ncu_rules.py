"""ncu's own rule results are kept, and sweeper's limits and advice agree with them."""

import csv
import io
import re
from pathlib import Path

import pytest

import sweeper
from sweeper.analysis.bottlenecks.findings import bottlenecks
from sweeper.analysis.bottlenecks.limits import loads_of
from sweeper.analysis.bottlenecks.profiles import (
    Profile,
    ProfileBuilder,
    ProfiledBoard,
    profiles_of,
)
from sweeper.analysis.bottlenecks.roofline import roofline
from sweeper.analysis.kernel_times import KernelTimes
from sweeper.analysis.measures import Kernel, Measure, measures
from sweeper.analysis.times import read_times
from sweeper.results.dataset import rows
from sweeper.results.importer import ImportSettings, import_logs
from sweeper.results.rules import rule_rows
from tests import tools
from tests.analysis.logs import from_corpus, imported
from tests.corpus import CORPUS, needs_corpus
from tests.profilers.real.binaries import run

# How the Speed of Light rule's text begins or goes on, and the limits that agree with it.
LIMITS = {
    "greater than 80.0%": {"compute", "memory"},
    "grid is too small": {"small grid"},
    "low compute throughput": {"latency"},
    "Compute is more heavily": {"compute"},
    "Memory is more heavily": {"memory"},
    "well-balanced": {"balanced"},
}
ADVICE = {
    "SharedMemoryConflicts": "bank conflicts",
    "UncoalescedGlobalAccess": "uncoalesced",
    "ThreadDivergence": "divergence",
}
TEXT_PAGE = """\
[7] app@127.0.0.1
  k(float *) (4, 1, 1)x(32, 1, 1), Context 1, Stream 7, Device 0, CC 8.7
    Section: Occupancy
    ------------------ ----------- ------------
    Metric Name        Metric Unit Metric Value
    ------------------ ----------- ------------
    Achieved Occupancy           %        12,50
    ------------------ ----------- ------------

    OPT   Est. Local Speedup: 9,774%
          A first line, and one that ends
          in the number 4
    ----- --------------------------------------
    WRN   Another.

done in 3 steps!
"""


def ncus_limits(rules):
    [text] = [each.text for each in rules if each.name == "SOLBottleneck"]
    [limits] = [limits for words, limits in LIMITS.items() if words in text]
    if "Start by analyzing" in text:
        return {"compute" if "Compute Workload Analysis" in text else "memory"}
    return limits


@pytest.mark.parametrize("is_pasted", [False, True])
def test_a_text_page_gives_each_result_whole(tmp_path, is_pasted):
    lines = [" ".join(line.split()) if is_pasted else line for line in TEXT_PAGE.splitlines()]
    sweep = imported(tmp_path, "\n".join(lines) + "\n")
    about = ("app", 1, "0", "k(float *)", 1, "4x1x1", "32x1x1", "Occupancy", "")
    assert list(rule_rows(sweep)) == [
        (*about, "OPT", "A first line, and one that ends in the number 4", 9.774, "local"),
        (*about, "WRN", "Another.", None, ""),
    ]
    assert [(row.metric, row.value) for row in rows(sweep)] == [("Achieved Occupancy", 12.5)]


def test_a_rule_row_of_ncu_2022_belongs_to_its_launch_although_its_stream_differs(tmp_path):
    page = (
        '"ID","Process ID","Process Name","Kernel Name","Context","Stream","Section Name",'
        '"Metric Name","Metric Unit","Metric Value","Rule Name","Rule Type","Rule Description"\n'
    )
    for launch in (0, 1):
        page += f'"{launch}","9","app","k()","1","7","Launch","Waves Per SM","","2",\n'
        page += f'"{launch}","9","app","k()","1","1","Launch","","","","Tail","WRN","Text."\n'
    sweep = imported(tmp_path, page)
    assert (
        [each.launch for each in rule_rows(sweep)]
        == [each.launch for each in rows(sweep)]
        == [1, 2]
    )


@needs_corpus
def test_all_126_rows_of_a_details_page_are_kept(tmp_path):
    log = "published/ncu/orin_details_rule_rows.csv"
    sweep = from_corpus(tmp_path, log)
    printed = list(csv.DictReader(io.StringIO((CORPUS / log).read_text(encoding="utf-8"))))
    results = sweeper.load(sweep.directory.path)
    assert (len(results.dataset), len(results.rules), len(printed)) == (15, 111, 126)
    assert [(each.kernel, each.name, each.text) for each in results.rules] == [
        (row["Kernel Name"], row["Rule Name"], row["Rule Description"])
        for row in printed
        if row["Rule Name"]
    ]
    assert all(each.rules for each in bottlenecks(sweep).kernels)


@needs_corpus
@pytest.mark.parametrize(
    "log", ["published/ncu/orin_details_body_items_na.csv", "captured/ncu-details.csv"]
)
def test_the_limit_is_ncus_where_a_log_has_both_the_rule_and_its_inputs(tmp_path, log):
    [found] = bottlenecks(from_corpus(tmp_path, log)).kernels
    assert {found.limit.value} == ncus_limits(found.rules)


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """A real Orin's."""
    log = CORPUS / "published/ncu/orin_raw_page.csv"
    return import_logs([log], tmp_path_factory.mktemp("orin") / "sweep", ImportSettings()).sweep


@needs_corpus
def test_the_limits_of_an_orins_27_launches(sweep):
    """Its raw page has no rule results. These counts were worked out apart from sweeper."""
    launches = {}
    for row in rows(sweep):
        kernel = Kernel(row.device, row.kernel, "")
        measure = Measure(kernel, row.metric, row.value, row.unit, None, None, 1, 1, ())
        launches.setdefault((kernel, row.launch), []).append(measure)
    board = ProfiledBoard(sweep.setup.identity)
    loads = [loads_of(Profile(key[0], each, None, board)) for key, each in launches.items()]
    assert sorted(each.limit_without_dram.value for each in loads) == (
        2 * ["balanced"] + 3 * ["latency"] + 4 * ["memory"] + 18 * ["small grid"]
    )
    assert [each.limit for each in loads] == [each.limit_without_dram for each in loads]


@needs_corpus
def test_estimated_waves_give_the_same_limits_as_ncus_own(sweep):
    told = "launch__waves_per_multiprocessor"
    builder = ProfileBuilder(sweep)
    for measure in measures(sweep):
        if measure.metric != told:
            builder.add(measure)
    blind = builder.profiles(KernelTimes(sweep, read_times(sweep))).longest
    pairs = [tuple(map(loads_of, pair)) for pair in zip(profiles_of(sweep).longest, blind)]
    assert len(pairs) == 19
    assert all(guess.waves.value <= known.waves.value + 0.005 for known, guess in pairs)
    assert all(guess.limit is known.limit for known, guess in pairs)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """The sample reports of the newest ncu, imported with it."""
    ncu, found = tools.named_in("SWEEPER_TEST_NCU")[-1], []
    for report in sorted(Path(ncu).parents[1].glob("nsight*/extras/samples/*/*.ncu-rep")):
        folder = tmp_path_factory.mktemp("sample") / "sweep"
        found.append(
            (ncu, report, import_logs([report], folder, ImportSettings(vendor_tool=ncu)).sweep)
        )
    return found or tools.missing(f"{ncu} came without sample reports")


def test_the_limit_and_the_wastes_are_ncus_on_its_samples(samples):
    for _, report, sweep in samples:
        [found] = bottlenecks(sweep).kernels
        assert {found.limit.value} == ncus_limits(found.rules), report
        theirs = {ADVICE[each.name] for each in found.rules if each.name in ADVICE}
        assert {each.key for each in found.advice} & set(ADVICE.values()) == theirs, report


def test_the_first_advice_is_the_fault_that_a_sample_was_written_to_show(samples):
    faults = {
        "transposeCoalesced": "Remove bank conflicts",
        "addConstDouble3": "Coalesce global accesses",
        "sobelDouble": "Avoid double precision",
    }
    for _, report, sweep in samples:
        first = bottlenecks(sweep).kernels[0].advice[0].title
        assert (first if first in faults.values() else None) == faults.get(report.stem), report


def test_the_roofline_gives_ncus_share_of_the_peak(samples):
    compared = 0
    for _, report, sweep in samples:
        drawn = roofline(sweep)
        if drawn.work.value == "flop":
            [peak], point = drawn.peaks, drawn.points[0]
            said = " ".join(each.text for each in rule_rows(sweep) if each.name == "SOLFPRoofline")
            share = rf"{100 * point.rate / peak.value:.0f}% of \S+ (device's )?{peak.name.lower()}"
            assert re.search(share, said), report
            compared += 1
    assert compared


def test_a_report_and_its_pages_give_the_same_rules_and_no_more_values(samples, tmp_path):
    ncu, report, sweep = samples[-1]

    def page(name, *flags):
        (tmp_path / name).mkdir()
        printed = run([ncu, "--import", str(report), *flags], tmp_path).stdout
        return imported(tmp_path / name, printed)

    def said(source):
        return [(it.launch, it.grid, it.kind, it.speedup_percent) for it in rule_rows(source)]

    def texts(source):
        return ["".join(each.text.split()) for each in rule_rows(source)]

    text, details = page("text"), page("details", "--csv")
    assert list(rule_rows(details)) == list(rule_rows(sweep))
    assert (said(text), texts(text)) == (said(sweep), texts(sweep))
    raw = page("raw", "--csv", "--page", "raw", "--print-units", "base")
    assert [(it.metric, it.value) for it in rows(raw)] == [
        (it.metric, it.value) for it in rows(sweep)
    ]
    assert len(sweep.history.attempts) == 1
