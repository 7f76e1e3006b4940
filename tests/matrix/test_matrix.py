import itertools
import json
import shutil

import pytest

from sweeper.cli.views.matrix import table
from sweeper.data.hazards import REPORTED_FREEZES
from sweeper.journal.journal import Journal
from sweeper.matrix.files import write_matrix_files
from sweeper.matrix.grid import Matrix
from sweeper.matrix.known import known_sources
from tests.corpus import CORPUS, needs_corpus
from tests.in_process import sweeper
from tests.sweeps import add_attempt, make_sweep

FORMATS = ("table", "md", "csv", "json", "html")


def fields(row, names):
    return tuple(row[name] for name in names.split())


def test_the_table(lab):
    assert sweeper("matrix") == (
        """\
metric             nano           tx2
                   L4T 32.5.1     L4T 32.7.1
                   JetPack 4.5.1  JetPack 4.6.1
                   nvprof         nvprof
-----------------  -------------  --------------
dram_read_bytes    not listed     unavailable
flop_count_sp      ok             freeze (1/3) *
gld_efficiency     ok *           ok
ipc                ok             ok
sysmem_read_bytes  ok *           not listed

nano, L4T 32.5.1, JetPack 4.5.1, nvprof: 4 ok, 1 unavailable
  * gld_efficiency: a rate above 100% (it read 104.2 %)
  * sysmem_read_bytes: known to read a false 0 on this board (it read 0)
tx2, L4T 32.7.1, JetPack 4.6.1, nvprof: 2 ok, 2 unavailable, 1 freeze
  * flop_count_sp: froze with 1 of 3 workloads (./net); passed with 2 of 3 workloads (./saxpy, ./sort)

Verdicts are measured unless marked. Offered or translated alone means not swept.
--all adds 1 metric that no sweep has tried.
""",  # noqa: E501
        "",
    )
    assert "stall_sync" in sweeper("matrix", "--all").out


def test_a_narrow_terminal_gets_several_tables_and_whole_names():
    matrix = Matrix.of(known_sources()).narrowed(["flop_count_sp", "op_dadd_pred_on"], False)
    lines = [line.plain for line in table(matrix, True, 80)]
    grids = lines[: next(n for n, line in enumerate(lines) if ":" in line)]
    assert max(map(len, grids)) <= 80
    assert [line.split()[1:] for line in grids if line.startswith("metric")] == [
        ["nano", "orin", "thor"],
        ["tx2", "xavier"],
    ]
    assert all(any(row.metric in line for line in grids) for row in matrix.rows)


def test_each_cell_says_how_it_is_known(cells, lab):
    found = cells(lab)
    assert fields(found["tx2", "ipc"], "l4t jetpack profiler") == ("32.7.1", "4.6.1", "nvprof")
    assert {
        metric: fields(row, "status evidence sweeps")
        for (board, metric), row in found.items()
        if board == "tx2"
    } == {
        "dram_read_bytes": ("unavailable", "measured", "1"),
        "flop_count_sp": ("freeze", "measured", "3"),
        "gld_efficiency": ("ok", "measured", "3"),
        "ipc": ("ok", "measured", "3"),
        "stall_sync": ("offered", "listed", "0"),
        "sysmem_read_bytes": ("unavailable", "listed", "0"),
    }
    assert fields(found["nano", "gld_efficiency"], "status flags") == ("ok", "over_100_percent")
    assert fields(found["nano", "sysmem_read_bytes"], "status flags") == ("ok", "known_false_zero")


@pytest.mark.parametrize(
    ("outcomes", "status", "caveat"),
    [
        (["freeze", "ok", "ok"], "freeze", "froze in 1 of 3 sweeps; passed in 2 of 3 sweeps"),
        (
            ["timeout", ["freeze", "ok"]],
            "flaky",
            "froze in 1 of 2 sweeps; timed out in 1 of 2 sweeps",
        ),
        ([["freeze", "ok"]], "flaky", "froze on one try and passed on another"),
        (["ok", "no_value"], "no_value", "gave no value in 1 of 2 sweeps; passed in 1 of 2 sweeps"),
        (["freeze", "skipped"], "freeze", ""),
        (["pending", "ok", "skipped"], "ok", ""),
        (["pending"], "pending", ""),
    ],
)
def test_the_worst_verdict_wins_and_the_others_stay_visible(
    cells, tmp_path, outcomes, status, caveat
):
    for number, outcome in enumerate(outcomes):
        make_sweep(tmp_path / str(number), {"ipc": outcome})
    assert fields(cells(tmp_path)["tx2", "ipc"], "status caveat") == (status, caveat)


def test_a_freezing_combination_shows_and_narrowing_does_not(cells, tmp_path):
    with Journal(make_sweep(tmp_path / "s", dict.fromkeys("abc", "ok"))) as journal:
        batch = add_attempt(journal, ["a", "b"], "freeze")
        add_attempt(journal, ["a", "b"], "freeze", purpose="combination", parent=batch)
        add_attempt(journal, ["c"], "freeze", purpose="narrow")
    found = cells("s")
    assert fields(found["tx2", "a"], "status caveat") == ("ok", "froze together with other metrics")
    assert fields(found["tx2", "c"], "status caveat") == ("ok", "")


@pytest.mark.parametrize("form", FORMATS)
def test_neither_order_nor_repeats_change_anything(lab, tmp_path, form):
    copy = shutil.copytree(lab / "a", tmp_path / "copy")
    expected = sweeper("matrix", lab, "--format", form)
    for order in itertools.islice(itertools.permutations(sorted(lab.iterdir())), 0, None, 7):
        assert (
            sweeper("matrix", copy, *order, order[0] / "journal.jsonl", "--format", form)
            == expected
        )


def test_releases_are_columns_in_order_even_unknown_ones(tmp_path):
    for number, l4t in enumerate(["32.10.0", "32.7.1", "", "R32.7.1"]):
        make_sweep(tmp_path / str(number), l4t=l4t)
    assert sweeper("matrix", ".", "--format", "md").out.splitlines()[0] == (
        "| Metric | tx2, L4T unknown, nvprof | tx2, L4T 32.7.1, JetPack 4.6.1, nvprof "
        "| tx2, L4T 32.10.0, nvprof |"
    )


@pytest.mark.parametrize("form", FORMATS)
def test_simulated_results_are_marked(tmp_path, form):
    make_sweep(tmp_path / "s", board="simulated-tx2")
    mark = {"csv": ",simulated,", "json": '"simulated-tx2"'}.get(form, "nothing about a real board")
    assert mark in sweeper("matrix", "s", "--format", form).out


def test_known_answers_without_a_board(cells):
    found = cells("--known")
    failing = {key for key, row in found.items() if row["status"] not in ("offered", "unavailable")}
    assert failing == {("tx2", metric) for metric in REPORTED_FREEZES}
    summary = "status evidence flags"
    assert fields(found["tx2", "flop_count_sp"], summary) == ("freeze", "reported", "")
    assert fields(found["nano", "flop_count_sp"], summary) == ("offered", "listed", "")
    assert fields(found["orin", "flop_count_sp"], summary) == ("offered", "listed", "translated")
    assert fields(found["tx2", "sm__cycles_elapsed"], summary) == ("unavailable", "listed", "")
    assert found["nano", "sysmem_read_bytes"]["flags"] == "known_false_zero"


@needs_corpus
def test_imported_logs_of_two_profilers_get_a_column_each(cells):
    logs = ["nvprof/nano_metrics_all.txt", "ncu/orin_raw_page.csv"]
    paths = [CORPUS / "published" / log for log in logs]
    sweeper("import", *paths, "--out", "s", "--board", "agx-orin")
    document = json.loads(sweeper("matrix", "s", "--format", "json").out)
    assert [source["profiler"] for source in document["sources"]] == ["ncu", "nvprof"]
    sweeper("import", paths[1], "--out", "orin", "--board", "agx-orin")
    dram = [row for (_, metric), row in cells("orin").items() if metric.startswith("dram__")]
    assert {fields(row, "status flags") for row in dram} == {("ok", "known_false_zero")}


@pytest.mark.parametrize(
    ("options", "metrics"),
    [
        (["--metrics", "IPC,*_bytes"], {"ipc", "dram_read_bytes", "sysmem_read_bytes"}),
        (["--differences"], {"flop_count_sp", "stall_sync", "sysmem_read_bytes"}),
        (["--differences", "--metrics", "flop"], {"flop_count_sp"}),
    ],
)
def test_filters(cells, lab, options, metrics):
    assert {metric for _, metric in cells(lab, *options)} == metrics


def test_writes_the_form_that_the_file_name_asks_for(lab, tmp_path):
    for form in FORMATS:
        path = tmp_path / "new" / f"matrix.{form}"
        assert sweeper("matrix", lab, "-o", path) == ("", f"Wrote {path}.\n")
        assert path.read_text(encoding="utf-8") == sweeper("matrix", lab, "-f", form).out


def test_writes_every_file_for_a_list_of_sweeps(lab):
    paths = write_matrix_files([lab / "a", lab / "d"], lab)
    assert [path.suffix for path in paths] == [".html", ".md", ".csv", ".json"]
    for path in paths:
        expected = sweeper("matrix", lab / "a", lab / "d", "-f", path.suffix[1:]).out
        assert path.read_text(encoding="utf-8") == expected


def test_other_peoples_text_stays_text(cells, tmp_path):
    make_sweep(tmp_path / "s", {"=a|b\n<i>[x](y) _z_\x1b[2J": "unavailable"})
    assert list(cells("s")) == [("tx2", "'=a|b <i>[x](y) _z_ [2J")]
    row = r"| =a\|b &lt;i&gt;\[x\](y) \_z\_ \[2J | unavailable |"
    assert row in sweeper("matrix", "s", "-f", "md").out.splitlines()
    assert "=a|b <i>[x](y) _z_ [2J  unavailable" in sweeper("matrix", "s").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing"], "missing does not exist"),
        (["logs/a/attempts"], "There is no sweep in logs/a/attempts"),
        (["logs/a/attempts/0001/profiler.log"], "is not a matrix file"),
        (["logs", "-o", "logs"], "logs is not a regular file"),
        (["logs", "-o", f"logs/a/{'journal.jsonl'}/m.md"], "Cannot write"),
        (["logs", "-f", "json", "--differences"], "holds whole sweeps"),
    ],
)
def test_bad_usage(lab, arguments, cause):
    ran = sweeper("matrix", *arguments, exits=2)
    assert ran.out == ""
    assert cause in ran.err


def test_with_no_sweep_it_points_to_known():
    ran = sweeper("matrix", exits=2)
    assert "--known" in ran.err


@pytest.mark.parametrize(
    "damage", [lambda text: "rubbish\n", lambda text: text.replace('"nvprof"', '"other"')]
)
def test_a_damaged_sweep_costs_only_itself(lab, damage):
    journal = lab / "d" / "journal.jsonl"
    journal.write_text(damage(journal.read_text()))
    ran = sweeper("matrix", "logs")
    assert "freeze" in ran.out
    assert "logs/d" in ran.err
    sweeper("matrix", "logs/d", exits=2)


def test_warns_of_lost_lines_and_logs(lab):
    with (lab / "b" / "journal.jsonl").open("a") as journal:
        journal.write("rubbish\n")
    shutil.rmtree(lab / "b" / "attempts" / "0001")
    assert sweeper("matrix", "logs/b").err == (
        "warning: logs/b/journal.jsonl has 1 damaged line.\n"
        "warning: logs/b lacks the logs of 1 attempt, whose values do not count.\n"
    )


@pytest.mark.parametrize("form", FORMATS)
def test_board_keeps_only_its_columns(lab, form):
    assert (
        "tx2" not in sweeper("matrix", "--board", "Jetson Nano", "-f", form).out.split("<script")[0]
    )
    both = sweeper("matrix", "--board", "nano", "--board", "TX2, nano", "-f", form)
    assert both == sweeper("matrix", "-f", form)
