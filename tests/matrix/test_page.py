import pytest

from sweeper.matrix.grid import Matrix
from sweeper.matrix.inputs import read_sources
from sweeper.matrix.known import known_sources
from sweeper.matrix.latest import latest
from sweeper.matrix.page import as_html
from sweeper.matrix.sources import Basis, Column, Result, Source
from sweeper.model.verdict import Verdict
from sweeper.model.workaround import APPLICATION_REPLAY
from tests.browser import as_printed, fits, focused, is_focus_in_sight, tab_stops_in
from tests.matrix.in_browser import cell, names
from tests.sweeps import make_sweep


@pytest.fixture
def open_matrix(page, tmp_path):
    def open_(sources):
        matrix, path = Matrix.of(sources), tmp_path / "matrix.html"
        path.write_text(as_html(matrix), encoding="utf-8")
        page.goto(path.as_uri())
        return matrix

    return open_


def test_search_and_filters(page, open_matrix, lab):
    open_matrix(read_sources([lab]))
    assert names(page)[-1] == "stall_sync"  # It is only listed.
    page.fill("#search", "BYTES read")
    assert names(page) == ["dram_read_bytes", "sysmem_read_bytes"]
    page.fill("#search", "nothing like it")
    assert names(page) == []
    page.fill("#search", "gpu__time_duration.sum")
    assert "this table has no ncu column" in page.inner_text("#hints")
    page.get_by_role("button", name="Clear the filters").click()
    assert page.inner_text("#count") == "6 of 6"

    page.select_option("#status", "freeze")
    assert names(page) == ["flop_count_sp"]
    page.select_option("#status", "caution")
    page.select_option("#board", "nano")
    assert names(page) == ["gld_efficiency", "sysmem_read_bytes"]
    assert page.locator("thead th:visible").count() == page.locator("tbody tr > *").count() / 2 == 2
    page.reload()
    assert names(page) == ["gld_efficiency", "sysmem_read_bytes"]


def test_differences_are_those_of_the_command_among_the_columns_shown(page, open_matrix, lab):
    matrix = open_matrix(read_sources([lab]))
    page.get_by_label("Differences only").check()
    assert sorted(names(page)) == [row.metric for row in matrix.narrowed([], True).rows]
    page.select_option("#board", "tx2")
    assert names(page) == ["flop_count_sp"]


def test_a_cell_is_words_and_opens_its_evidence_by_keyboard(page, open_matrix, lab):
    open_matrix(read_sources([lab]))
    frozen = cell(page, "flop_count_sp", 1)
    assert frozen.locator("> *").all_inner_texts() == ["freeze", "1/3", "caution"]
    frozen.press("Enter")
    assert "froze with 1 of 3 workloads (./net)" in page.inner_text("#details")
    worst, *others = page.locator("#details .card").all_inner_texts()
    assert len(others) == 2
    for fact in ("measured", "the watchdog reset the board", "./net", "10.2.300"):
        assert fact in worst
    page.keyboard.press("Escape")
    cell(page, "gld_efficiency", 0).click()
    assert "104.2 %" in page.inner_text("#details")
    page.mouse.click(5, 5)
    page.get_by_role("button", name="Key").click()
    assert "This board and profiler do not offer it" in page.inner_text("dialog[open]")


def test_thousands_of_rows_are_drawn_as_they_are_needed(page, open_matrix):
    matrix = open_matrix(known_sources())
    assert len(matrix.rows) > 3000
    first = len(names(page))
    assert first < 200
    page.locator("tbody tr").last.scroll_into_view_if_needed()
    page.locator("tbody tr").nth(first).wait_for()
    page.fill("#search", matrix.rows[-1].metric)
    assert matrix.rows[-1].metric in names(page)
    page.fill("#search", "")
    page.select_option("#evidence", "reported")
    assert len(names(page)) == 6
    cell(page, "flop_count_sp", 3).click()
    for fact in ("NVIDIA forum thread", "--query-metrics", "smsp__sass_thread_inst_executed"):
        assert fact in page.inner_text("#details")


def test_other_peoples_text_stays_text(page, open_matrix):
    text = """</script><!--<img src=x onerror=alert(1)>"'&amp;"""
    result = Result(Verdict.ERROR, reason=text, flags=(text, "constructor"), flagged_value=text)
    results = {text: result, "__proto__": result}
    open_matrix([Source(text, Basis.MEASURED, Column(text, text, text), results=results)])
    page.select_option("#board", index=1)
    assert names(page) == [text, "__proto__"]
    cell(page, text, 0).click()
    assert page.inner_text("#details .card").count(text) == 3
    assert page.locator("img").count() == 0


@pytest.fixture(scope="module")
def nine_boards(tmp_path_factory):
    logs = tmp_path_factory.mktemp("boards")
    values = {f"metric_{number:02}": 1 for number in range(30)}
    for number in range(9):
        make_sweep(logs / str(number), values=values, board=f"board-{number}")
    return read_sources([logs])


def test_on_a_phone_the_matrix_is_one_tab_stop_and_focus_stays_in_sight(
    page, open_matrix, nine_boards
):
    page.set_viewport_size({"width": 390, "height": 844})
    open_matrix(nine_boards)
    assert fits(page)
    assert tab_stops_in(page, "main") == 1
    cell(page, "metric_00", 0).focus()
    for key in ("End", *["PageDown"] * 3, "ArrowLeft", "ArrowLeft", "PageUp", "PageUp", "Home"):
        page.keyboard.press(key)
        assert is_focus_in_sight(page), key
    assert focused(page) == "metric_09"


def test_a_print_has_every_board_and_tells_of_filters(page, open_matrix, nine_boards):
    open_matrix(nine_boards)
    page.fill("#search", "metric_1")
    as_printed(page)
    boards = page.locator("th strong:visible").all_inner_texts()
    assert boards == [f"board-{number}" for number in range(9)]
    assert page.locator("td:visible").count() == 90
    assert "The filters leave 10 of 30 metrics" in page.inner_text("#paper")
    assert fits(page)


def orin(day, results, **facts):
    column = Column("agx-orin", "36.4.0", "ncu")
    return Source(day, Basis.MEASURED, column, f"2025-01-{day}", results=results, **facts)


def test_sub_metrics_workarounds_and_earlier_freezes_are_shown(page, open_matrix):
    passed, froze = Result(Verdict.OK), Result(Verdict.FREEZE, reason="the board was reset")
    salvaged = froze._replace(workaround=APPLICATION_REPLAY)
    catalog = frozenset(["gpu__time_duration", "sm__cycles_active", "sm__warps_active"])
    old = {"sm__cycles_active.sum": froze, "sm__warps_active.max": salvaged}
    new = {"sm__cycles_active.sum": passed, "sm__warps_active.avg": passed}
    nano = Source("n", Basis.MEASURED, Column("nano", "32.7.1", "nvprof"), results={"x": passed})
    sources = [orin("01", old), orin("02", new, catalog=catalog), nano]
    matrix = open_matrix(latest(sources))
    assert names(page) == ["sm__cycles_active", "sm__warps_active", "x", "gpu__time_duration"]
    page.get_by_label("Differences only").check()
    assert names(page) == [row.metric for row in matrix.narrowed([], True).rows] != []
    page.get_by_label("Differences only").uncheck()

    assert "froze earlier" in cell(page, "sm__cycles_active", 0).inner_text()
    cell(page, "sm__cycles_active", 0).click()
    now, _, before = page.inner_text("#details").partition(
        "Earlier evidence for sm__cycles_active."
    )
    assert ("2025-01-02" in now, "the board was reset" in before) == (True, True)
    page.keyboard.press("Escape")

    assert cell(page, "gpu__time_duration", 1).inner_text().split("\n") == [
        "unavailable",
        "ncu only",
    ]
    cell(page, "gpu__time_duration", 1).click()
    assert "it is a metric of ncu" in page.inner_text("#details")
    page.keyboard.press("Escape")

    assert "untested" not in page.inner_text("header").lower()
    page.select_option("#board", "nano")
    page.fill("#search", "gpu__time_duration.sum")
    assert "ncu only" in cell(page, "gpu__time_duration", 0).inner_text()
    page.fill("#search", "active")
    assert names(page) == []
    page.select_option("#board", "")

    page.fill("#search", "sm__cycles_active.sum")
    assert "stands for" not in page.inner_text("#hints")
    page.fill("#search", "sm__cycles_active.avg, sm__warps_active.avg")
    assert page.locator("#hints p").all_inner_texts()[:2] == [
        "No sweep here has tried sm__cycles_active.avg. Its row stands for sm__cycles_active.sum.",
        "The row of sm__warps_active.avg also stands for sm__warps_active.max.",
    ]
    page.fill("#search", ".max")
    assert names(page) == ["sm__warps_active"]
    page.fill("#search", "")
    page.select_option("#status", "workaround")
    assert names(page) == ["sm__warps_active"]
    cell(page, "sm__warps_active", 0).click()
    shown = page.inner_text("#details")
    assert "Evidence for sm__warps_active.max\n\nIt works with application replay." in shown
    assert shown.index("for sm__warps_active.max") < shown.index("for sm__warps_active.avg")
