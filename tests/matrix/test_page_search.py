"""The page's search and links, on the shipped catalogs."""

import pytest

from sweeper.data.catalogs import shipped_catalog
from sweeper.matrix.grid import Matrix
from sweeper.matrix.known import known_sources
from sweeper.matrix.page import as_html
from sweeper.matrix.sources import Basis, Column, Source
from tests.browser import fits, focused, is_focus_in_sight
from tests.in_process import sweeper
from tests.matrix.in_browser import cell, names


@pytest.fixture(scope="module")
def known():
    return Matrix.of(known_sources())


@pytest.fixture(scope="module")
def address(known, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "known metrics.html"
    path.write_text(as_html(known), encoding="utf-8")
    return path.as_uri()


def found(page, typed):
    page.fill("#search", typed)
    return names(page)


def offers(page, kind):
    return page.locator(f"#hints .{kind} button").all_text_contents()


def open_cell(page):
    page.locator("#details").wait_for()
    return page.inner_text("#details-title"), page.inner_text("#details-body p").split(",")[0]


def test_a_name_is_found_however_it_is_pasted(page, address):
    page.goto(address)
    for typed in (
        "gpu__time_duration.sum",
        "  GPU__Time_Duration.AVG.per_second ",
        '"gpu__time_duration.sum",',
        "\u201cgpu__time_duration.sum\u201d",
        "`gpu__time_duration.*`",
        "--metrics 'gpu__time_duration.sum'",
        "time_duration.sum",
        "gpu__time_duration.",
    ):
        assert found(page, typed) == ["gpu__time_duration"], typed
    assert "sm__warps_active" not in found(page, "occupancy")
    assert "lts__t_sector_hit_rate" in found(page, "l2 cache hit_rate")
    for typed in ("[z-a]", "[", "\\", "(", "constructor"):
        assert found(page, typed) == [], typed
    listed = sweeper("metrics", "gpu__time_duration.sum", "--chip", "orin").out
    assert [line.split()[0] for line in listed.splitlines()] == ["gpu__time_duration"]


def test_lists_and_globs_find_the_rows_that_the_command_keeps(page, address, known):
    page.goto(address)
    for typed in (
        "ipc,flop_count_sp",
        "issued_ipc ipc",
        "gpu__time_duration.sum,sm__warps_active.avg",
        "gpu__time_duration.sum sm_efficiency",
        "FLOP_*, sm_efficiency",
        "flop_count_?p",
        "flop_count_[!s]p_* no_such_name",
        "*_hit_rate",
    ):
        kept = known.narrowed(typed.replace(",", " ").split(), False).rows
        assert sorted(found(page, typed)) == [row.metric for row in kept] != [], typed


@pytest.mark.parametrize("chip", ["tx2", "orin"])
def test_near_matches_are_those_of_the_command(page, address, chip):
    page.goto(f"{address}#board={chip}")
    typos = [entry.name for entry in shipped_catalog(chip).entries if "read" in entry.name][:40:8]
    for typed in ("l2_l1_read_hit_rate", *(name.replace("read", "raed") for name in typos)):
        told = sweeper("metrics", typed, "--chip", chip).err.partition("Near matches: ")[2]
        assert found(page, typed) == []
        assert offers(page, "near") == told.strip().split(", "), typed


def test_an_offered_preset_leads_to_its_metrics(page, address):
    page.goto(f"{address}#board=tx2")
    assert found(page, "roofine") == []
    page.get_by_role("button", name="the preset roofline").click()
    listed = sweeper("metrics", "roofline", "--chip", "tx2").out
    assert set(names(page)) >= {line.split()[0] for line in listed.splitlines()} != set()


def test_an_offer_takes_the_place_of_the_typo_and_back_undoes_it(page, address):
    page.goto(address)
    assert found(page, "sm_efficiency, achieved_ocupancy") == ["sm_efficiency"]
    assert "This table has no achieved_ocupancy." in page.inner_text("#hints")
    page.locator("#hints .near button").first.press("Enter")
    assert names(page) == ["achieved_occupancy", "sm_efficiency"]
    assert focused(page) == "achieved_occupancy"
    page.go_back()
    page.locator("#hints .near").wait_for()
    assert names(page) == ["sm_efficiency"]


def test_equivalents_lead_both_ways(page, address):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(address)
    assert found(page, "l2_tex_read_hit_rate") == []
    (formula,) = offers(page, "equivalent")
    assert (
        f"name for {formula}," in sweeper("metrics", "l2_tex_read_hit_rate", "--chip", "orin").out
    )
    assert fits(page)
    page.get_by_role("button", name=formula).click()
    assert names(page) == ["lts__t_sector_op_read_hit_rate"]
    found(page, "sm__warps_active.avg.pct_of_peak_sustained_active")
    assert offers(page, "equivalent") == ["achieved_occupancy"]
    cell(page, "sm__warps_active", 0).click()
    page.locator("#details").get_by_role("button", name="achieved_occupancy").click()
    assert names(page) == ["achieved_occupancy"]
    assert page.is_hidden("#details")


def test_a_match_that_the_filters_hide_is_told_of(page, address):
    page.goto(f"{address}#status=freeze")
    assert found(page, "gpu__time_duration.sum") == []
    assert "The filters hide 1 match." in page.inner_text("#hints")
    assert page.is_hidden("#empty")
    page.get_by_role("button", name="Show it").click()
    assert names(page) == ["gpu__time_duration"]


def test_a_link_restores_the_open_cell_and_so_does_the_history(page, address):
    page.goto(f"{address}#metrics=flop&board=tx2")
    rows = names(page)
    cell(page, "flop_count_sp", 0).click()
    page.reload()
    assert open_cell(page) == ("flop_count_sp", "tx2")
    assert names(page) == rows
    page.keyboard.press("Escape")
    page.wait_for_url(f"{address}#metrics=flop&board=tx2")
    assert focused(page).startswith("freeze")
    page.go_back()
    assert open_cell(page) == ("flop_count_sp", "tx2")
    page.goto(f"{address}#status=freeze&cell=gpu__time_duration.sum&column=orin//ncu")
    page.locator("#details-title", has_text="gpu").wait_for()
    assert open_cell(page) == ("gpu__time_duration", "orin")
    page.go_back()
    page.locator("#details-title", has_text="flop").wait_for()
    page.go_back()
    page.locator("#details").wait_for(state="hidden")
    assert names(page) == rows

    page.goto(f"{address}#cell=ipc&column=tx1/32.7.1/nvprof")
    page.get_by_text("this page has no such cell").wait_for()
    assert "ipc" in names(page)


def test_a_link_far_down_draws_only_the_rows_around_its_cell(page, address, known):
    page.set_viewport_size({"width": 390, "height": 844})
    order = [row.metric for row in known.rows if not row.has_verdict]
    page.goto(f"{address}#cell={order[3000]}&column=xavier//ncu")
    assert open_cell(page) == (order[3000], "xavier")
    assert len(names(page)) < 500
    page.keyboard.press("Escape")
    assert is_focus_in_sight(page)
    first = names(page)[0]
    for _ in range(6):
        page.keyboard.press("PageUp")
    page.wait_for_function(
        "first => document.querySelector('tbody th').textContent != first", arg=first
    )
    assert is_focus_in_sight(page)
    page.keyboard.press("Home")
    assert focused(page) == order[2940]
    drawn = names(page)
    assert drawn == order[order.index(drawn[0]) :][: len(drawn)]


def test_a_name_that_is_not_listed_links_to_the_catalog_that_lacks_it(page, address, known):
    column = known.columns.index(Column("tx2", "", "nvprof"))
    metric = next(row.metric for row in known.rows if row.cells[column].unlisted)
    page.goto(f"{address}#cell={metric}&column=tx2//nvprof")
    assert "Catalogs that lack it" in page.inner_text("#details")
    assert "TopDownNvidia" in page.get_attribute("#details a", "href")


def test_links_of_the_release_lead_to_the_same_rows(page, address):
    page.goto(f"{address}#search=add*count&status=failing&evidence=reported&profiler=nvprof")
    assert names(page) == ["flop_count_sp_add"]
    assert page.input_value("#evidence") == "reported"


@pytest.mark.parametrize("has_clipboard", [True, False])
def test_the_link_is_copied_from_a_file(page, address, has_clipboard):
    if not has_clipboard:
        page.add_init_script("delete Navigator.prototype.clipboard")
    page.goto(f"{address}#metrics=ipc")
    cell(page, "ipc", 0).click()
    link = page.url
    page.locator("#details").get_by_role("button", name="Copy link").click()
    page.get_by_text("Copied.").wait_for()
    assert focused(page) == "Copy link"
    page.keyboard.press("Escape")
    page.fill("#search", "")
    page.keyboard.press("Control+V")
    assert page.input_value("#search") == link


def test_a_link_that_cannot_be_copied_is_shown_selected(page, address):
    page.add_init_script("delete Navigator.prototype.clipboard; document.execCommand = () => false")
    page.goto(f"{address}#metrics=ipc")
    page.get_by_role("button", name="Copy link").click()
    page.get_by_text("Copy the link from here").wait_for()
    assert page.evaluate("getSelection().toString()") == page.url


def test_only_plain_web_addresses_in_a_citation_are_links(page, tmp_path):
    citation = (
        "See https://example.org/t/1?a=b&c=d. (Also http://example.org/2) javascript:alert(1) "
        'file:///etc https://nvidia.com@example.org/ <a href="x">a</a> <img src=x>'
    )
    theirs = Source("theirs", Basis.REPORTED, Column("tx2", "", "nvprof"), citation=citation)
    shipped = next(source for source in known_sources() if source.id == "tx2-catalog")
    path = tmp_path / "matrix.html"
    path.write_text(as_html(Matrix.of([shipped, theirs])), encoding="utf-8")
    page.goto(path.as_uri())
    page.get_by_role("button", name="2 sources").click()
    assert citation in page.inner_text("#sources")
    links = page.eval_on_selector_all("a", "links => links.map((a) => [a.href, a.text, a.rel])")
    addresses = ["https://example.org/t/1?a=b&c=d", "http://example.org/2"]
    addresses.append(shipped.citation.split()[-1])
    assert links == [[each, each, "noopener noreferrer"] for each in addresses]
