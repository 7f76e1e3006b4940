import csv
import io
from dataclasses import replace

import pytest

from sweeper.cli.views.matrix import table
from sweeper.errors import InputError
from sweeper.matrix import labels
from sweeper.matrix.diff import compare
from sweeper.matrix.grid import Matrix
from sweeper.matrix.known import known_sources
from sweeper.matrix.sources import Column
from sweeper.matrix.tables import as_csv
from tests.matrix.sources import ORIN, source

TIME = "gpu__time_duration"


def shown(matrix):
    return {row.metric: list(map(labels.label, row.cells)) for row in matrix.rows}


def orin(results, day=1):
    return source(day, results, column=ORIN, catalog=frozenset([TIME, "sm__inst"]))


def test_a_base_name_and_its_sub_metrics_are_one_row():
    matrix = Matrix.of([orin({f"{TIME}.sum": "ok", f"{TIME}.avg": "ok"})])
    assert shown(matrix) == {TIME: ["ok"], "sm__inst": ["offered"]}


def test_a_sub_metric_that_differs_is_named_and_keeps_its_line():
    matrix = Matrix.of([orin({f"{TIME}.sum": "ok", f"{TIME}.avg": "freeze", f"{TIME}.max": "ok"})])
    assert shown(matrix)[TIME] == ["freeze (sub-metrics differ) *"]
    assert list(labels.notes(matrix, ORIN)) == [f"{TIME}: .avg: freeze; .max, .sum: ok"]
    assert [row.metric for row in matrix.narrowed([], True).rows] == [TIME]
    lines = csv.DictReader(io.StringIO(as_csv(matrix.narrowed([TIME], False))))
    assert [(line["metric"], line["status"]) for line in lines] == [
        (TIME, "offered"),
        (f"{TIME}.avg", "freeze"),
        (f"{TIME}.max", "ok"),
        (f"{TIME}.sum", "ok"),
    ]


def test_perfs_dotted_events_stay_apart():
    events = {"l2_rqsts.miss": "ok", "l2_rqsts.hit": "ok"}
    assert len(Matrix.of([source(1, events, column=Column("x86_64", "", "perf"))]).rows) == 2


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (f"{TIME}.sum", {f"{TIME}.sum": ["ok"]}),
        (f"{TIME}.min", {TIME: ["freeze (sub-metrics differ) *"]}),
        ("sm__inst.sum", {"sm__inst": ["offered"]}),
        ("SM__*.avg.per_second", {"sm__inst": ["offered"]}),
        (".sum", {f"{TIME}.sum": ["ok"]}),
    ],
)
def test_a_name_with_a_suffix_finds_its_row(pattern, expected):
    matrix = Matrix.of([orin({f"{TIME}.sum": "ok", f"{TIME}.avg": "freeze"})])
    assert shown(matrix.narrowed([pattern], False)) == expected


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ({".sum": "ok", ".avg": "freeze"}, {".sum": "error", ".avg": "freeze"}, {".sum": "broke"}),
        ({"": "ok"}, {".sum": "freeze"}, {"": "not retested", ".sum": "broke"}),
        ({".sum": "ok"}, {"": "ok"}, {"": "added"}),
        ({".sum": "ok"}, {"": "freeze"}, {"": "added", ".sum": "not retested"}),
    ],
)
def test_diff_follows_each_sub_metric(old, new, changes):
    sides = [[orin({TIME + suffix: got for suffix, got in side.items()})] for side in (old, new)]
    (comparison,) = compare(*sides).comparisons
    assert {each.metric[len(TIME) :]: each.kind.value for each in comparison.changes} == changes


def test_what_is_known_is_said_and_what_is_unknown_stays_so():
    nano, xavier = Column("nano", "32.7.1", "nvprof"), Column("xavier-nx", "32.7.1", "nvprof")
    sources = [
        source(1, {"ipc": "ok"}, column=nano),
        orin({f"{TIME}.sum": "ok", "flop_count_sp": "ok"}),
        source(1, {"tex": "ok"}, catalog=frozenset(["tex"])),
        source(1, {"tex": "ok"}, column=xavier),
    ]
    found = shown(Matrix.of(sources))
    assert found[TIME] == ["ncu only", "ok", "ncu only", "untested"]
    assert found["flop_count_sp"] == ["untested", "ok", "not listed", "untested"]
    assert found["tex"] == ["untested", "nvprof only", "ok", "ok"]
    assert TIME not in shown(Matrix.of(sources).narrowed([], True))


def test_an_imported_catalog_may_be_a_part_so_it_makes_nothing_unavailable():
    metrics_only = source(1, {}, catalog=frozenset(["ipc"]), imported=True)
    event = source(2, {"warps_launched": "ok"}, column=Column("nano", "32.7.1", "nvprof"))
    _, cell = Matrix.of([metrics_only, event]).rows[-1].cells
    assert (cell.status, cell.evidence, labels.label(cell)) == ("untested", "", "not listed")


def test_measured_columns_come_first_and_all_fits_a_narrow_terminal():
    simulated = Column("simulated-tx2", "32.7.6", "nvprof")
    sources = [source(1, {"ipc": "freeze"}, "./x " * 30, column=simulated), *known_sources()]
    sources.append(source(2, {"ipc": "ok"}, column=simulated))
    matrix = Matrix.of(sources)
    assert [column.board for column in matrix.columns][:2] == ["simulated-tx2", "nano"]
    assert max(line.cell_len for line in table(matrix, False, 80)) <= 80


@pytest.fixture(scope="module")
def boards():
    names = "nano tx2 tx2-nx simulated-tx2 agx-orin orin-nano simulated-orin-nano thor x86_64"
    sources = [source(1, "ok", column=Column(name, "1.0.0", "perf")) for name in names.split()]
    catalog = next(each for each in known_sources() if each.column.board == "orin")
    return Matrix.of([*sources, replace(catalog, catalog=frozenset([TIME]))])


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("nano", "nano"),
        ("Jetson Nano 2GB", "nano"),
        ("TX2", "tx2 simulated-tx2"),
        ("tx2 NX", "tx2-nx"),
        ("simulated-tx2", "simulated-tx2"),
        ("Orin Nano", "orin-nano simulated-orin-nano orin"),
        ("NVIDIA Jetson Orin Nano Super Developer Kit", "orin-nano simulated-orin-nano orin"),
        ("orin", "agx-orin orin-nano simulated-orin-nano orin"),
        ("Orin AGX", "agx-orin orin"),
        ("orin_nx", "orin"),
        ("AGX Thor,x86_64", "thor x86_64"),
        ("simulated", "simulated-orin-nano simulated-tx2"),
    ],
)
def test_boards_are_found_as_people_type_them(boards, typed, expected):
    chosen = boards.with_boards(typed.split(","))
    assert [column.board for column in chosen.columns] == expected.split()
    assert {each.column for each in chosen.sources} == set(chosen.columns)


def test_a_board_without_a_column_gets_the_nearest(boards):
    with pytest.raises(InputError, match=r"'Orin Nanno'.\nDid you mean 'orin-nano'\? There are"):
        boards.with_boards(["nano", "Orin Nanno"])
