import json

import pytest

from sweeper.cli.views.diff_markdown import diff_markdown
from sweeper.matrix.diff import compare
from sweeper.matrix.latest import latest
from sweeper.matrix.sources import Basis, Column, Result, Source
from sweeper.model.verdict import Verdict
from tests.in_process import sweeper
from tests.matrix.sources import ORIN, source
from tests.sweeps import make_sweep


def sweep_in_which(directory, state, **more):
    """`x` has a verdict, or is "offered", "unlisted", or "absent" from a sweep with no catalog."""
    is_swept = state not in ("offered", "unlisted", "absent")
    outcomes = {"ipc": "ok", **({"x": state} if is_swept else {})}
    catalog = (
        None if is_swept else {"offered": ["ipc", "x"], "unlisted": ["ipc"], "absent": []}[state]
    )
    return make_sweep(directory, outcomes, catalog=catalog, **more)


@pytest.mark.parametrize(
    ("old", "new", "change", "code", "strict_code"),
    [
        ("ok", "ok", None, 0, 0),
        ("freeze", "freeze", None, 0, 0),
        ("unavailable", "unlisted", None, 0, 0),
        ("offered", "absent", None, 0, 0),
        ("absent", "offered", None, 0, 0),
        ("ok", "freeze", "broke", 1, 1),
        ("ok", "timeout", "broke", 1, 1),
        ("ok", "error", "broke", 1, 1),
        ("ok", "no_value", "broke", 1, 1),
        ("ok", ["error", "ok"], "broke", 1, 1),
        ("ok", "skipped", "broke", 1, 1),
        ("ok", "unavailable", "removed", 1, 1),
        ("ok", "unlisted", "removed", 1, 1),
        ("ok", "absent", "removed", 1, 1),
        ("error", "unavailable", "removed", 0, 0),
        ("offered", "unlisted", "removed", 0, 0),
        ("error", "freeze", "changed", 0, 0),
        ("freeze", "ok", "fixed", 0, 0),
        ("unavailable", "ok", "added", 0, 0),
        ("unlisted", "offered", "added", 0, 0),
        ("absent", "freeze", "added", 0, 0),
        ("ok", "offered", "not retested", 0, 1),
        ("ok", "pending", "not retested", 0, 1),
        ("freeze", "skipped", "not retested", 0, 0),
    ],
)
def test_every_kind_of_change(tmp_path, old, new, change, code, strict_code):
    sweep_in_which(tmp_path / "old", old, l4t="32.5.1")
    sweep_in_which(tmp_path / "new", new)
    ran = sweeper("diff", "old", "new", "--json", exits=code)
    (comparison,) = json.loads(ran.out)["comparisons"]
    found = [(each["metric"], each["change"]) for each in comparison["changes"]]
    assert found == ([("x", change)] if change else [])
    sweeper("diff", "old", "new", "--strict", exits=strict_code)


def test_what_it_shows_for_directories_and_for_matrix_files(tmp_path):
    before = {"ipc": "ok", "tex": "ok", "l2": "ok", "flops": "freeze", "same": "ok"}
    after = {"ipc": "error", "l2": "pending", "flops": "ok", "same": "ok", "fresh": "ok"}
    make_sweep(tmp_path / "old", before, l4t="32.5.1")
    make_sweep(tmp_path / "new", after, workload="./other")
    expected = """\
OLD  tx2, L4T 32.5.1, JetPack 4.5.1, nvprof
NEW  tx2, L4T 32.7.1, JetPack 4.6.1, nvprof
The workloads differ, and a failure can belong to the workload.

Broke (1)
  ipc  ok -> error  Application received signal 139

Removed (1)
  tex  ok -> unavailable  not in this board's catalog

Fixed (1)
  flops  freeze -> ok

Added (1)
  fresh  unavailable -> ok

Not retested (1)
  l2  ok -> pending  no result yet

1 metric had the same verdict on both sides.

2 regressions.
NEW did not retest 1 metric that passed in OLD.
This compared verdicts and no values. `sweeper compare OLD NEW` shows what got slower.
"""
    assert sweeper("diff", "old", "new", exits=1) == (expected, "")
    for side in ("old", "new"):
        sweeper("matrix", side, "-o", f"{side}.json")
    assert sweeper("diff", "old.json", "new.json", exits=1) == (expected, "")
    sweeper("diff", "old", "old.json")


def columns(*names):
    return [Source(name, Basis.MEASURED, Column(*name.split())) for name in names]


def test_a_column_is_compared_with_itself_or_else_its_boards_latest_release():
    old = columns("tx2 32.5.1 nvprof", "tx2 32.6.1 nvprof", "agx 32.7.1 nvprof", "tx1 28.2.0 perf")
    new = columns("tx2 32.5.1 nvprof", "tx2 32.7.1 nvprof", "agx 35.4.1 ncu", "tx2 32.7.1 perf")
    found = compare(old, new)
    assert [(each.old.board, each.old.l4t, each.new.l4t) for each in found.comparisons] == [
        ("agx", "32.7.1", "35.4.1"),
        ("tx2", "32.5.1", "32.5.1"),
        ("tx2", "32.6.1", "32.7.1"),
    ]
    assert found.only_old == [("tx1", "28.2.0", "perf")]
    assert found.only_new == [("tx2", "32.7.1", "perf")]


def test_two_single_sweeps_are_compared_whatever_their_boards(tmp_path):
    make_sweep(tmp_path / "old", board="nano")
    make_sweep(tmp_path / "new", {"ipc": "freeze"}, board="simulated-tx2")
    ran = sweeper("diff", "old", "new", exits=1)
    assert "Simulated results say nothing about a real board.\nThe boards differ." in ran.out


def test_a_board_that_new_lacks_is_named(lab):
    ran = sweeper("diff", lab, lab / "d")
    assert "Only OLD has tx2" in ran.err
    sweeper("diff", lab, lab / "d", "--strict", exits=1)


def test_bad_input_is_no_regression(lab, tmp_path):
    make_sweep(tmp_path / "orin", board="agx-orin")
    ran = sweeper("diff", lab, "orin", exits=2)
    assert "OLD has nano, tx2 and NEW has agx-orin" in ran.err
    sweeper("diff", lab, "missing", exits=2)
    (lab / "a" / "journal.jsonl").write_text("rubbish\n")
    sweeper("diff", lab / "b", lab, exits=2)


def test_markdown_gives_the_verdict_first_and_keeps_text_inert(tmp_path):
    odd = "<b>|@team #1"
    make_sweep(tmp_path / "old", {"a": "freeze", "l2": "ok", odd: "ok"}, l4t="32.5.1")
    make_sweep(tmp_path / "new", {"a": "ok", "l2": "pending", odd: "unavailable"})
    expected = """\
**1 regression.**

NEW did not retest 1 metric that passed in OLD.

### tx2, L4T 32.7.1, JetPack 4.6.1, nvprof

OLD is tx2, L4T 32.5.1, JetPack 4.5.1, nvprof.

| Metric | Change | OLD | NEW | Why |
| --- | --- | --- | --- | --- |
| &lt;b&gt;\\|@&#8203;team #&#8203;1 | **removed** | ok | unavailable | this board's catalog lacks it |
| a | fixed | freeze | ok |  |
| l2 | not retested | ok | pending | no result yet |

0 metrics had the same verdict on both sides.

This compared verdicts and no values. `sweeper compare OLD NEW` shows what got slower.
"""  # noqa: E501
    assert sweeper("diff", "old", "new", "--format", "md", exits=1) == (expected, "")
    ran = sweeper("diff", "old", "new", "-o", "comment.md", exits=1)
    assert ran.err == "Wrote comment.md.\n1 regression.\n"
    assert (tmp_path / "comment.md").read_text() == expected
    as_json = sweeper("diff", "old", "new", "--json", exits=1)
    assert sweeper("diff", "old", "new", "-f", "json", exits=1) == as_json
    assert "two forms" in sweeper("diff", "old", "new", "--json", "-f", "md", exits=2).err


def test_markdown_says_why_strict_fails():
    found = compare([source(1, "ok")], [source(2, "pending")])
    assert diff_markdown(found, strict=False).startswith("**No regressions.**\n")
    assert diff_markdown(found, strict=True).startswith("**No regressions, but NEW is incomplete")


def test_markdown_fits_a_comment_and_counts_what_it_leaves_out():
    def lab(result):
        results = {f"{'&' * 300}{number}": result for number in range(60)}
        return [source(1, results, column=Column(f"b{n}", "", "ncu")) for n in range(20)]

    text = diff_markdown(compare(lab("ok"), lab(Result(Verdict.ERROR, reason="<" * 999))), False)
    assert len(text.encode()) < 65_536
    assert text.startswith("**1,200 regressions.**")
    assert "Not shown: 35 broke." in text
    assert "There is no room for " in text


def test_markdown_does_not_pass_off_old_evidence_as_a_new_pass():
    table = [source(1, "ok"), source(2, "ok", column=ORIN)]
    text = diff_markdown(compare(table, latest([*table, source(3, "ok")])), strict=False)
    assert f"Not swept again: ({ORIN})." in text
    assert text.count("###") == text.count("1 metric had the same verdict") == 1


def test_a_fix_under_another_replay_mode_has_a_caveat():
    (found,) = compare([source(1, "freeze")], [source(2, "ok", replay="application")]).comparisons
    assert found.caveats == [
        "The replay modes or profiler options differ, and can avoid a failure."
    ]


def test_a_freeze_between_two_passes_is_shown_once():
    old = [source(1, "ok")]
    new = latest([*old, source(2, "freeze", "./net"), source(3, "ok")])
    ((change,),) = (each.changes for each in compare(old, new).comparisons)
    assert (change.kind, change.is_regression) == ("changed", False)
    assert change.why == "froze earlier, last on 1970-01-03, with ./net"
    assert not compare(new, latest([*new, source(4, "ok")])).comparisons[0].changes
