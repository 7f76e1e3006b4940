"""A campaign's page, in chromium, and its figures in the terminal."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from sweeper.analysis import trends
from sweeper.cli.views.trends import show_trends
from sweeper.journal.journal import Journal
from sweeper.journal.records import End, Start
from sweeper.model.attempt import Outcome, Purpose
from sweeper.model.workaround import APPLICATION_REPLAY, Workaround
from sweeper.report.campaign import summarise
from sweeper.results.dataset import write_tables
from sweeper.results.discovery import open_sweeps
from sweeper.results.repeats import group_repeats
from tests.analysis.logs import timing_log
from tests.browser import as_printed, fits, tab_stops_in
from tests.in_process import sweeper, table
from tests.report.test_browser import HOSTILE
from tests.sweeps import KERNEL, make_repeats, make_sweep, metric_log

IN = Path("in")


def summarised(folder=IN):
    sweeps = open_sweeps([folder])
    for sweep in sweeps:
        write_tables(sweep.directory.path, [sweep])
    return summarise(folder, sweeps)


def show(page, folder=IN):
    page.goto((folder / "report.html").absolute().as_uri())


def plot(page, metric):
    return page.locator(f".plot:has(b:text-is('{metric}'))").first


def told(page, metric):
    return plot(page, metric).locator("g > title").all_text_contents()


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    """Sweeps that ran in no order. `flops` freezes with one setting, and one has a wide spread."""
    root = tmp_path_factory.mktemp("campaign")
    for batch in (16, 1, 4):
        for mode, speed in (("slow", 1), (HOSTILE, 2)):
            flops = "freeze" if (batch, speed) == (4, 1) else batch
            noise = 8 if (batch, speed) == (16, 1) else 0
            tries = [{"ipc": batch * speed + more, "flops": flops} for more in (0, noise)]
            make_repeats(root / "in", {"batch": str(batch), "mode": mode}, *tries, kernels=["k()"])
    sweeper("merge", root / "in", "--out", root / "out #1?")
    return root / "out #1?", sweeper("report", root / "out #1?").out


def test_the_terminal_has_each_setting_with_its_spread(campaign):
    lines = [line.split() for line in campaign[1].splitlines() if " slow " in line]
    assert lines == [
        ["1", "slow", "1", "(0%)", "1", "(0%)"],
        ["4", "slow", "4", "(0%)", "freeze"],
        ["16", "slow", "20", "(40%)", "!", "16", "(0%)"],
    ]
    assert "ipc of k(): 40% with batch=16, mode=slow" in campaign[1]


def test_a_plot_has_a_line_for_each_setting_of_the_other_parameter(page, campaign):
    show(page, campaign[0])
    assert told(page, "ipc")[:3] == [
        "batch=1, mode=slow: 1, from 1 to 1 (n = 2)",
        "batch=4, mode=slow: 4, from 4 to 4 (n = 2)",
        "batch=16, mode=slow: 20, from 16 to 24 (n = 2)",
    ]
    assert f"mode={HOSTILE}" in page.inner_text("#legend")
    one, four, sixteen = (
        each.bounding_box() for each in page.locator(".series-1 .point .mark").all()[:3]
    )
    for side in "xy":  # Both axes are to scale.
        assert (sixteen[side] - one[side]) / (four[side] - one[side]) == pytest.approx(5, 0.01)
    assert plot(page, "ipc").locator(".halo").count() == 1
    assert "40% with batch=16, mode=slow" in page.inner_text("#wide")


def test_a_frozen_value_is_a_gap_in_its_line(page, campaign):
    show(page, campaign[0])
    assert told(page, "flops")[1] == "batch=4, mode=slow: missing (freeze)"
    assert "L" not in plot(page, "flops").locator(".series-0 .line").get_attribute("d")
    assert page.locator("#gaps td").all_inner_texts() == [
        "flops",
        "freeze",
        "2",
        "(batch=4, mode=slow)",
    ]


@pytest.mark.parametrize(
    ("workaround", "is_missing"), [(APPLICATION_REPLAY, False), (Workaround(("gemm",)), True)]
)
def test_a_salvaged_metric_is_missing_only_if_kernels_were_left_out(workaround, is_missing):
    (directory,) = make_repeats(IN, {"batch": "1"}, {"ipc": 1, "flops": "freeze"})
    with Journal(directory) as journal:
        journal.append(Start(3, Purpose.SALVAGE, ("flops",), workaround=workaround))
        folder = journal.directory.attempt(3)
        folder.path.mkdir()
        folder.log.write_text(metric_log({"flops": {KERNEL: 8}}))
        journal.append(End(3, Outcome.OK, exit_code=0, delivered=("flops",)))
    summarised()
    assert ("What is missing?" in (IN / "report.html").read_text()) == is_missing


def test_the_keyboard_changes_the_axis_and_opens_the_values(page, campaign):
    show(page, campaign[0])
    page.focus("#choices select")
    for key in ("ArrowDown", "Tab", "ArrowDown", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    page.wait_for_selector(".plot table")
    assert plot(page, "ipc").locator("[scope=row]").all_text_contents() == ["slow ", f"{HOSTILE} "]
    assert plot(page, "ipc").locator("tbody td:nth-child(2)").all_text_contents() == ["1", "2"]
    assert plot(page, "ipc").locator(".line").get_attribute("d") == ""  # Words lie on no scale.


def test_it_fits_a_phone_and_links_to_every_sweep(page, campaign):
    page.set_viewport_size({"width": 390, "height": 800})
    show(page, campaign[0])
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    links = page.eval_on_selector_all("#sweeps a", "links => links.map(each => each.href)")
    assert (
        len({path for each in links if (path := Path(unquote(urlsplit(each).path))).is_file()})
        == 12
    )


def test_long_names_on_the_axis_keep_what_tells_them_apart(page, campaign):
    show(page, campaign[0])
    names = ["engines/r50_fp16.plan", "engines/r50_int8.plan"]
    assert page.evaluate("names => withoutSharedEnds(names)", names) == ["…fp16…", "…int8…"]


def test_many_lines_are_held_to_one_value_until_asked_for(page):
    for size in range(2):
        for other in range(9):
            make_repeats(IN, {"size": str(size), "other": str(other)}, {"m": other})
    summarised()
    show(page)
    assert told(page, "m") == ["size=0: 0 (n = 1)", "size=1: 0 (n = 1)"]
    page.select_option("#held select", label="a line for each")
    assert "Only 8 of 9 lines" in page.inner_text("#crowded")


def test_sweeps_without_parameters_are_plotted_by_board_and_variant(page):
    make_sweep(IN / "a", values={"t": "2048B/s"}, config={"env": {"BATCH": "1"}})
    make_sweep(IN / "b", values={"t": "4096B/s"}, config={"env": {"BATCH": "16"}})
    make_sweep(IN / "c", values={"t": "1024B/s"}, config={"env": {"BATCH": "1"}}, board="nano")
    summarised()
    show(page)
    assert told(page, "t") == [
        "board=tx2, env.BATCH=1: 2 KiB/s (n = 1)",
        "board=nano, env.BATCH=1: 1 KiB/s (n = 1)",
        "board=tx2, env.BATCH=16: 4 KiB/s (n = 1)",
    ]


def test_repeats_alone_make_one_point_and_say_what_differed(page, capsys):
    for value in (1, 3):
        place = {"setting": {}, "repeat": value}
        make_sweep(IN / str(value), values={"m": value}, place=place, files={"in.bin": str(value)})
    show_trends(summarised())
    show(page)
    assert told(page, "m") == ["2, from 1 to 3 (n = 2)"]
    for text in (capsys.readouterr().out, page.inner_text("header")):
        assert "Repeats ran with different contents of in.bin." in text


def test_the_longest_kernels_come_first_and_the_rest_stay_in_the_summary(monkeypatch):
    monkeypatch.setattr(trends, "MOST_POINTS", 14)
    timing = timing_log({"slow()": (2, 9000), "middling()": (2, 500), "quick()": (2, 10)})
    for size in "12":
        kernels = ["quick()", "slow()", "middling()"]
        make_repeats(IN, {"size": size}, {"m": 1}, kernels=kernels, timing=timing)
    assert [(each.kernel, each.metric) for each in summarised().shown] == [
        ("", "gpu_time"),
        *(
            (name, metric)
            for name in ("slow()", "middling()")
            for metric in ("m", "time", "gpu_time")
        ),
    ]
    assert "leaves out 6 further values" in (IN / "report.html").read_text(encoding="utf-8")
    assert len(table(IN / "summary.csv")) == 20


def test_kernels_times_are_summarised_and_crowd_out_no_chosen_metric():
    for total_ns in (1000, 3000, 1200):
        timing = timing_log({"chosen()": (2, total_ns), "other()": (1, 9000)})
        make_repeats(IN, {"size": "1"}, {"m": 1}, kernels=["chosen()"], timing=timing)
    found = summarised()
    rows = table(IN / "summary.csv", "kernel", "metric", "unit", "n", "median")
    medians = {row[:4]: float(row[4]) for row in rows}
    assert medians["chosen()", "time", "s", "3"] == pytest.approx(6e-7)
    assert medians["chosen()", "gpu_time", "s", "3"] == pytest.approx(1.2e-6)
    assert medians["", "gpu_time", "s", "3"] == pytest.approx(1.02e-5)
    assert found.shown[1].kernel == "chosen()"
    assert [each.metric for each in found.leading(5)] == ["m", "gpu_time"]


def test_a_kernel_has_one_plot_whichever_profiler_named_it():
    make_repeats(IN, {}, {"m": 1}, kernels=["void k<int=2>(float const *)", "old()"])
    make_repeats(IN, {}, {"m": 2}, kernels=["void k<2>(const float *)", "old_v2()"], board="orin")
    sweeps = open_sweeps([IN])
    repeats = [
        each._replace(experiment=each.experiment._replace(profiler=each.experiment.board))
        for each in group_repeats(sweeps)
    ]
    assert [len(each.points) for each in trends.Trends(sweeps, repeats).shown] == [2, 1, 1]


def test_a_kernels_telling_metric_leads():
    make_repeats(IN, {}, {"device__attribute_warp_size": 32, "m": 1, "ipc": 2}, kernels=["a()"])
    assert [each.metric for each in summarised().leading(3)] == [
        "ipc",
        "m",
        "device__attribute_warp_size",
    ]


def test_every_workload_has_a_figure_in_the_terminal():
    make_repeats(IN, {}, {"x": 1, "y": 2}, kernels=["a()"], workload="./a")
    make_repeats(IN, {}, {"x": 3}, kernels=["b()"], workload="./b")
    assert [each.kernel for each in summarised().leading(2)] == ["a()", "b()"]


def test_links_are_one_tab_stop_and_a_print_says_what_it_leaves_out(page, campaign):
    show(page, campaign[0])
    assert tab_stops_in(page, "#sweeps .scroll") == 1
    page.click("#sweeps summary")
    page.click(".kernel > summary")
    as_printed(page)
    assert "This print has 0 of 2 plots" in page.inner_text("#overview")
    assert page.is_visible("#sweeps table")
    assert fits(page)


def test_a_search_for_a_metric_that_always_froze_gives_its_verdict(page):
    for batch in "12":
        make_repeats(IN, {"batch": batch}, {"ipc": 1, "flops": "freeze"})
    summarised()
    show(page)
    for query, answer in (("flops", "flops has no value: freeze"), ("xyz", "Nothing matches.")):
        page.fill("#choices input", query)
        assert page.inner_text("#unplotted").startswith(answer)
