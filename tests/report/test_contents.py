"""What the page holds, without a browser."""

import html
import json
import re

import pytest

from sweeper.config.options import Config
from sweeper.journal.history import History
from sweeper.journal.journal import Journal
from sweeper.journal.records import State, Stop
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.identity import Identity
from sweeper.model.plan import Plan
from sweeper.model.setup import Setup, Tool, Workload
from sweeper.report import kernels
from sweeper.report.failures import MAX_FAILURES, failures
from sweeper.report.night import night
from sweeper.report.overview import overview
from sweeper.report.page import write_report
from sweeper.results.discovery import open_sweep
from tests.analysis.logs import counters_log, from_corpus, imported, ncu_log, timing_log
from tests.corpus import CORPUS, needs_corpus
from tests.sweeps import add_attempt, make_sweep


def text_of(directory):
    return html.unescape(write_report(open_sweep(directory)).read_text(encoding="utf-8"))


def data_of(directory):
    source = write_report(open_sweep(directory)).read_text(encoding="utf-8")
    return json.loads(re.search('id="data">(.*?)</script>', source)[1])


def test_power_mode_0_is_shown_with_its_name(tmp_path):
    sweep = open_sweep(make_sweep(tmp_path))
    sweep.history.last_attempt.conditions.update(power_mode=0, power_mode_name="MAXN")
    assert overview(sweep).facts["Power mode"] == "0 (MAXN)"


def test_a_power_mode_that_got_its_name_at_a_resume_is_shown_once(tmp_path):
    make_sweep(tmp_path, state=None)
    with Journal(tmp_path) as journal:
        add_attempt(journal, ("branch",), "error")
    sweep = open_sweep(tmp_path)
    sweep.history.attempts[0].conditions.update(power_mode=0)
    sweep.history.last_attempt.conditions.update(power_mode=0, power_mode_name="MAXN")
    assert overview(sweep).facts["Power mode"] == "0"


def test_a_run_with_no_profiler_is_shown_with_its_own_command(tmp_path):
    make_sweep(tmp_path, workload="./app 3", state=None)
    with Journal(tmp_path) as journal:
        add_attempt(journal, (), "error", purpose="plain")
    sweep = open_sweep(tmp_path)
    [failure] = failures(sweep).shown
    assert (failure.title, failure.command) == (
        "The workload with no profiler (attempt 2)",
        "sudo ./app 3",
    )
    assert night(sweep.history).lanes["error"][0].title.endswith("the workload with no profiler")


def test_a_sweep_that_never_reached_its_board(tmp_path):
    Journal.create(tmp_path, Config(workload=("./app", "3"))).close()
    text = text_of(tmp_path)
    assert "./app 3" in text
    assert "nothing has run" in text
    assert f"sweeper resume {tmp_path}" in text


def test_a_failed_control_is_shown_and_no_metric_is_blamed(tmp_path):
    make_sweep(tmp_path, {"ipc": "pending"}, state=None)
    with Journal(tmp_path) as journal:
        add_attempt(journal, ["ipc"], "error", "==1== Error: ERR_NVGPUCTRPERM\n", purpose="control")
        journal.append(Stop(State.FAILED, reason="the profiler was denied the counters"))
    [failure] = failures(open_sweep(tmp_path)).shown
    assert failure.title == "The control (attempt 1)"
    assert "no metric is blamed. The profiler was denied the counters." in text_of(tmp_path)
    assert "ERR_NVGPUCTRPERM" in text_of(tmp_path)


def test_a_culprit_has_its_trail_its_logs_and_its_command(tmp_path):
    make_sweep(tmp_path, dict.fromkeys("abcd", "pending"), state=None)
    with Journal(tmp_path) as journal:
        batch = add_attempt(journal, "abcd", "freeze")
        add_attempt(journal, "ab", "ok", counters_log(a=1, b=1), parent=batch)
        half = add_attempt(journal, "cd", "freeze", parent=batch)
        add_attempt(journal, "c", "ok", counters_log(c=1), parent=half)
        add_attempt(journal, "d", "freeze", parent=half)
    [failure] = failures(open_sweep(tmp_path)).shown
    assert [(step.attempt.number, step.cleared) for step in failure.trail] == [
        (1, 2),
        (3, 1),
        (5, 0),
    ]
    assert failure.excerpts["attempts/0005/kernel-log.txt"] == "nvgpu: channel timed out"
    assert failure.command == "sudo /usr/local/cuda/bin/nvprof --csv --metrics d ./app"
    assert "this can freeze the board" in text_of(tmp_path)


def test_metrics_that_fail_only_together_are_one_failure(tmp_path):
    make_sweep(tmp_path, dict.fromkeys("ab", "ok"), state=None)
    with Journal(tmp_path) as journal:
        batch = add_attempt(journal, "ab", "error")
        add_attempt(journal, "ab", "error", purpose="combination", parent=batch)
    [failure] = failures(open_sweep(tmp_path)).shown
    assert (failure.title, failure.reason) == (
        "a + b",
        "These metrics pass apart and fail together",
    )


def test_a_command_has_the_variables_but_no_secret(tmp_path):
    sweep = open_sweep(make_sweep(tmp_path, {"ipc": "error"}))
    variables = {"BATCH": "4 x", "HF_TOKEN": "hunter2hunter2"}
    sweep.history.config = Config(env=variables, stdin="in.txt", sudo="off")
    [failure] = failures(sweep).shown
    assert failure.command.startswith("""env 'BATCH=4 x' HF_TOKEN="$HF_TOKEN" /usr/local""")
    assert failure.command.endswith("./app < in.txt")


def test_an_excerpt_is_the_short_plain_end_of_a_log(tmp_path):
    make_sweep(tmp_path, {"ipc": "error"})
    noise = b"line\n" * 100_000 + b"x" * 9000 + b"\n\x1b[31mfailed\x00 \xff\n"
    (tmp_path / "attempts/0001/stderr.txt").write_bytes(noise)
    excerpt = failures(open_sweep(tmp_path)).shown[0].excerpts["attempts/0001/stderr.txt"]
    assert excerpt.endswith("…\nfailed \ufffd")
    assert len(excerpt) < 400


def test_failures_are_limited_and_the_gravest_stay(tmp_path):
    outcomes = {**{f"m{n}": "error" for n in range(MAX_FAILURES + 4)}, "last": "freeze"}
    found = failures(open_sweep(make_sweep(tmp_path, outcomes)))
    assert (found.shown[0].title, len(found.shown), found.left_out) == ("last", MAX_FAILURES, 5)


def test_the_night_follows_durations_and_not_the_wall_clock(tmp_path):
    history = open_sweep(
        make_sweep(tmp_path, {"a": "timeout", "b": "freeze", "c": "timeout"})
    ).history
    history.by_number[3].started_at = 0.0
    drawn = night(history)
    assert [(bar.left, bar.right) for bar in drawn.lanes["timeout"]] == [(0, 25), (75, 100)]
    assert [reset.at for reset in drawn.resets] == [75]
    assert drawn.ticks[:2] == [(0, "0 min"), (25, "1 min")]


def test_a_long_night_has_a_bounded_chart_that_keeps_its_failures_and_its_peak():
    history = History()
    for number in range(1, 20_001):
        history.by_number[number] = Attempt(
            number,
            Step(Purpose.COLLECT, ("ipc",)),
            conditions={"temperature_c": 90 if number == 777 else 40},
            outcome=Outcome.ERROR if number == 9999 else Outcome.OK,
            duration_s=2.0,
        )
    drawn = night(history)
    assert len(drawn.lanes["ok"]) <= 400
    assert [bar.first.number for bar in drawn.lanes["error"]] == [9999]
    assert drawn.temperature.points.count(",10.0") == 1


def test_a_large_sweep_keeps_the_kernels_with_most_gpu_time(tmp_path, monkeypatch):
    monkeypatch.setattr(kernels, "MAX_VALUES", 12)
    names = [f"k{n}()" for n in range(50)]
    timing = timing_log({name: (2, 1000 + n) for n, name in enumerate(names)})
    make_sweep(tmp_path, dict.fromkeys("abcd", "ok"), kernels=names, timing=timing)
    data = data_of(tmp_path)
    table = data["tables"]["kernels"]
    assert [data["names"][row[0][0]] for row in table["rows"]] == ["k49()", "k48()", "k47()"]
    assert all(map(all, table["rows"]))
    assert "leaves out 47 further kernels" in text_of(tmp_path)


def test_an_ncu_sweep_has_kernel_times_and_counts_translated_slices_once(tmp_path):
    halves = ("l2_subp0_read_sector_misses", "l2_subp1_read_sector_misses")
    setup = Setup(Identity("agx-orin"), Tool("ncu", "/opt/ncu"), Workload("./app", ("./app",)))
    with Journal.create(tmp_path, Config()) as journal:
        journal.append(setup)
        journal.append(Plan(halves))
        add_attempt(journal, (), "ok", ncu_log("ns", gpu__time_duration=2500), purpose="timing")
        add_attempt(journal, halves, "ok", ncu_log(lts__t_sectors_op_read_lookup_miss=10))
    tables = data_of(tmp_path)["tables"]
    [row] = tables["kernels"]["rows"]
    assert (row[1][0], row[-1][-1]) == ("2.5 µs", "translated")
    assert tables["traffic"] is None
    assert "ncu takes no trace" in text_of(tmp_path)


def test_namesakes_in_two_workloads_are_two_rows(tmp_path):
    logs = [counters_log(ipc=n).replace("./app", f"./v{n}") for n in (1, 2)]
    rows = data_of(imported(tmp_path, *logs).directory.path)["tables"]["kernels"]["rows"]
    assert [(row[0][1], row[-1][1]) for row in rows] == [("./v1", 1), ("./v2", 2)]


@pytest.mark.parametrize("board", ["simulated-tx2", "tx2"])
def test_only_a_simulated_sweep_is_marked(tmp_path, board):
    text = text_of(make_sweep(tmp_path, board=board))
    assert ("This sweep is simulated" in text) == (board == "simulated-tx2")


@needs_corpus
def test_every_published_log_at_once(tmp_path):
    logs = [log for log in sorted(CORPUS.glob("published/n*/*")) if "fragment" not in log.name]
    text = text_of(from_corpus(tmp_path, *logs).directory.path)
    assert f"<b>{len(logs)}</b> <strong>logs</strong>" in text
    assert "signal 139" in text


def test_an_import_shows_its_first_warnings_and_counts_the_rest(tmp_path):
    sweep = imported(tmp_path, counters_log(ipc=1))
    sweep.directory.import_warnings.write_text("".join(f"log: line {n}\n" for n in range(25)))
    [notice] = overview(sweep).notices
    assert (
        notice.text == "The import gave 25 warnings. These are the first, and warnings.txt has all."
    )
    assert notice.items == tuple(f"log: line {n}" for n in range(10))


def test_columns_go_from_the_headlines_to_the_zeros(tmp_path):
    values = {"zero": 0, "same": 5, "differs": {"a()": 1, "b()": 2}, "ipc": 1}
    make_sweep(tmp_path, values=values, kernels=["a()", "b()"])
    columns = data_of(tmp_path)["tables"]["kernels"]["columns"]
    assert [each["label"] for each in columns[4:]] == ["ipc", "differs", "same", "zero"]
