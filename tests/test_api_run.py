"""`sweeper.run`, on a simulated board."""

import pickle
import re
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import sweeper
from sweeper.api import running
from sweeper.journal.directory import new_directory
from tests import in_process

QUICK = {"simulate": "tx2", "metrics": ["ipc"], "trace": False}


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    """It runs in a thread, from a config file and keys that win over it."""
    root = tmp_path_factory.mktemp("run")
    (root / "c.yaml").write_text("params: {batch: [1, 4]}\nenv: {BATCH: '{batch}'}\nrepeat: 9\n")
    keys = {"repeat": 1, "power": True, "capture": {"qps": r"Throughput: ([\d.]+)"}, **QUICK}
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(sweeper.run, config=root / "c.yaml", out=root / "out", **keys).result()


def test_it_returns_what_load_does_with_each_parameter(campaign):
    assert campaign.dataset == sweeper.load(campaign.directory).dataset
    qps = {(row.batch, row.repeat): row.value for row in campaign.dataset if row.metric == "qps"}
    assert list(qps) == [(1, 1), (4, 1)]
    assert qps[4, 1] > qps[1, 1]
    written = in_process.table(campaign.directory / "summary.csv", "batch", "metric", "median")
    assert [(int(batch), metric, float(median)) for batch, metric, median in written] == [
        (row.batch, row.metric, row.median) for row in campaign.summary
    ]


def test_rows_with_parameters_can_be_pickled(campaign):
    for rows in (campaign.dataset, campaign.summary):
        again = pickle.loads(pickle.dumps(rows))
        assert (again, again[0].batch) == (rows, rows[0].batch)


def test_a_warning_that_every_sweep_gives_is_printed_once(capsys):
    sweeper.run(["true"], profiler="none", watchdog="off", repeat=2, capture={"fps": "(x)"})
    assert capsys.readouterr().err.count("fps has no value") == 1


def test_report_renews_a_campaign_that_was_cut_off(campaign):
    path = Path(shutil.copytree(campaign.directory, "copy"))
    for table in (*path.glob("*.csv"), path / "report.html"):
        table.unlink()
    shutil.rmtree(*path.glob("boards/*/*batch=4*"))
    said = in_process.sweeper("report", path).out
    assert re.search(r"(?s)qps +qps_per_watt \S+ +wall_time .* total_power \[W\].*\bipc", said)
    assert "1 of 2 sweeps finished" in (path / "report.html").read_text(encoding="utf-8")
    assert set(in_process.table(path / "dataset.csv", "batch", "repeat")) == {("1", "1")}
    assert "has yet to begin 1 sweep" in sweeper.load(path).warnings[0]
    assert sweeper.load(*path.glob("boards/*/*_r1")).warnings == []
    assert "has yet to begin" in in_process.sweeper("merge", path, "--out", "merged").err
    assert "1 of 2 sweeps finished" in Path("merged/report.html").read_text(encoding="utf-8")


def test_an_interrupt_stops_it_in_good_order(monkeypatch, capsys):
    def interrupt(observer, attempt):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        assert stopping.wait(60)

    class Pace(running.Pace):
        def __setattr__(self, name, value):
            super().__setattr__(name, value)
            if name == "signal_number" and value:
                stopping.set()

    stopping, before = threading.Event(), signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(running, "Pace", Pace)
    monkeypatch.setattr(
        running._Warnings, "ended", lambda *given: stopping.is_set() or interrupt(*given)
    )
    try:
        with pytest.raises(KeyboardInterrupt):
            sweeper.run(out="out", **QUICK)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert "To go on: sweeper resume" in capsys.readouterr().err
    assert "interrupted" in in_process.sweeper("status", "out").out


@pytest.mark.parametrize(
    ("keys", "kind", "said"),
    [
        ({"repeats": 2}, sweeper.InputError, "unknown key 'repeats'.\nDid you mean 'repeat'"),
        ({"budget": "soon"}, sweeper.InputError, "'soon' for budget.\nGive a duration"),
        ({"detach": True}, sweeper.InputError, "cannot detach"),
        ({"dry_run": True}, sweeper.InputError, "sweeper run --dry-run"),
        ({"workload": ["./absent"]}, sweeper.SetupError, "was not found.*\nCheck its path[^\n]*$"),
        ({"workload": ["gld_efficiency"]}, sweeper.SetupError, "with a comma and no space"),
        ({"budget": 0.001}, sweeper.StoppedEarly, r"(?s)budget.*sweeper.load\('.*out'\) gives"),
    ],
)
def test_errors_have_a_cause_and_a_fix(keys, kind, said):
    with pytest.raises(kind, match=said):
        sweeper.run(out="out", **QUICK, **keys)


def test_two_sweeps_that_begin_at_once_get_two_directories():
    assert new_directory(False) != new_directory(False)
