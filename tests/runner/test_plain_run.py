"""The run with no profiler, for --power and --capture, on simulated boards and on this machine."""

import signal
from types import SimpleNamespace

import pytest

import sweeper
from sweeper.boards.board import NoRoot
from sweeper.config.options import Config
from sweeper.journal.history import History
from sweeper.journal.journal import read_history
from sweeper.journal.records import End, Reset, ResetBy
from sweeper.model.attempt import Outcome
from sweeper.planning import trace
from sweeper.results import dataset
from sweeper.results.discovery import open_sweep
from sweeper.runner.plain_run import get_root_for_sensors
from tests import in_process
from tests.user import User, wait_until

QPS = ["--capture", r"qps=Throughput: ([\d.]+)"]
HERE = ["run", "--profiler", "none", "--watchdog", "off", "--sudo", "off", *QPS]


def figures(user):
    rows = [row for row in user.table("dataset.csv") if not row["kernel"]]
    return {row["metric"]: float(row["value"]) for row in rows}


def attempts(user):
    return [(row["purpose"], row["outcome"]) for row in user.table("attempts.csv")]


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("power"))
    ran = user.types(*user.simulated(metrics=["gld_transactions"], board="nano"), "--power", *QPS)
    user.summary = ran.stdout
    return user


def test_the_run_follows_the_controls_and_is_no_metric(swept):
    purposes = ["timing", "control", "plain", "trace", "collect"]
    assert attempts(swept) == [(purpose, "ok") for purpose in purposes]
    assert swept.verdicts == {"gld_transactions": "ok"}
    assert (swept.out / "attempts/0003/command.txt").read_text() == "./benchmark\n"


def test_its_figures_are_those_of_the_loaded_board(swept):
    found = figures(swept)
    assert found["wall_time"] >= 1.5
    assert 235 <= found["qps"] < 240
    assert found["total_power"] == found["power.POM_5V_IN"] == pytest.approx(6.2, rel=0.3)
    assert found["energy.POM_5V_IN"] == pytest.approx(found["total_power"] * found["wall_time"])
    assert found["qps_per_watt"] == pytest.approx(found["qps"] / found["total_power"])
    assert 30 < found["gpu_load"] < 80


def test_the_summary_and_the_report_show_them(swept):
    report = (swept.out / "report.html").read_text()
    assert "With no profiler (simulated)" in swept.summary
    for name in ("wall_time", "qps_per_watt", "POM_5V_GPU"):
        assert name in swept.summary
        assert name in report


def test_conditions_are_in_attempts_csv_in_a_merge_and_in_pandas(swept, tmp_path):
    rows = swept.table("attempts.csv")
    assert list(rows[0])[:5] == ["attempt", "purpose", "metrics", "outcome", "duration_s"]
    assert (rows[4]["metrics"], rows[4]["power_mode_name"]) == ("gld_transactions", "MAXN")
    assert (rows[4]["gpu_max_hz"], rows[4]["over_current_events"]) == ("921600000", "")
    in_process.sweeper("merge", swept.out, "-o", tmp_path / "all")
    assert in_process.table(tmp_path / "all/attempts.csv") == rows
    pytest.importorskip("pandas")
    frame = sweeper.load(tmp_path / "all").to_pandas("attempts")
    assert list(frame.temperature_c) == [float(row["temperature_c"]) for row in rows]
    assert frame.over_current_events.isna().all()


def test_a_reset_after_the_run_is_no_part_of_its_wall_time(swept):
    sweep = open_sweep(swept.out)
    sweep.history.apply(Reset(3, ResetBy.POWER_COMMAND, "", Outcome.OK, "", downtime_s=500))
    assert sweep.figures.values[0].value == figures(swept)["wall_time"]


def test_a_sweep_that_is_killed_after_the_run_still_owes_its_trace(swept, tmp_path):
    journal = (swept.out / "journal.jsonl").read_text()
    up_to_the_trace, found, _ = journal.partition('"purpose":"trace"')
    (tmp_path / "journal.jsonl").write_text(up_to_the_trace)
    history = read_history(tmp_path)

    assert found and history.last_attempt.is_for_figures
    assert trace.is_due(history) and not trace.is_due(swept.history)


def test_a_run_that_failed_gives_no_figure_but_a_reason(swept):
    sweep = open_sweep(swept.out)
    sweep.history.apply(End(3, Outcome.ERROR, "it exited with 3", 3))
    assert {row.metric for row in dataset.rows(sweep)} == {"gld_transactions"}
    assert dataset.warnings_about([sweep]) == [
        "The run with no profiler failed, so it gave no figures: it exited with 3."
    ]


def test_a_freeze_in_the_run_blames_no_metric_and_the_run_is_tried_again(user):
    root = user.out / "simulated-board"
    app = user.script(
        "app",
        f"""if [ "$(cat {root}/run/board.pid)" = $PPID ] && mkdir froze; then
            cat /proc/sys/kernel/random/uuid > {root}/proc/sys/kernel/random/boot_id
            kill -9 $PPID
        fi
        echo Throughput: 7""",
    )
    options = ["--trace", "off", "--power", *QPS]
    ran = user.types(
        *user.simulated(metrics=["gld_transactions"], board="nano"), *options, "--", app
    )
    plain = [outcome for purpose, outcome in attempts(user) if purpose == "plain"]
    assert (plain, user.verdicts, figures(user)["qps"]) == (
        ["freeze", "ok"],
        {"gld_transactions": "ok"},
        7,
    )
    assert "too short for the sensors" in ran.stderr


def test_with_no_profiler_at_all_it_survives_a_kill_and_the_loss_of_its_files(user):
    app = user.script(
        "app",
        r"""mkdir began 2>/dev/null && exec sleep 600
        seq 20000; printf '\033[1mThroughput:\033[0m 12.5\r\n'; seq 20000""",
    )
    killed = user.start(*HERE, "--power", "--max-output", "2KB", "--out", user.out, "--", app)
    wait_until((user.home / "began").exists)
    killed.send_signal(signal.SIGKILL)
    killed.communicate()

    user.types("resume", user.out)
    assert attempts(user) == [("plain", "interrupted"), ("plain", "ok")]
    assert figures(user)["qps"] == 12.5
    assert (user.out / "attempts/0002/stdout.txt").stat().st_size < 2200

    (user.out / "attempts/0002/wall-time.txt").unlink()
    user.types("resume", user.out)
    assert (len(attempts(user)), figures(user)["qps"]) == (3, 12.5)


def test_with_no_profiler_a_workload_that_fails_is_a_failed_set_up(user):
    options = [
        "--out",
        user.out,
        "--",
        "sh",
        "-c",
        "echo Throughput: 1; echo no engine >&2; exit 3",
    ]
    ran = user.types(*HERE, *options, exits=3)
    assert "The workload fails by itself. With no profiler, it exited with 3: no e" in ran.stderr
    assert not figures(user)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--profiler", "none", "--metrics", "ipc"], "--profiler none collects no metrics."),
        (["--metrics", "ipc", "--capture", r"ipc=(\d)"], "ipc is both a metric and a --capture"),
    ],
)
def test_options_that_do_not_fit_together_are_refused(user, options, said):
    ran = in_process.sweeper("run", "--simulate", "nano", "--dry-run", *options, exits=2)
    assert said in ran.err


@pytest.mark.parametrize(
    ("settings", "is_forbidden", "asks"),
    [
        ({"power": True}, True, True),
        ({"power": True}, False, False),
        ({"power": True, "sudo": "off"}, True, False),
        ({"capture": {"fps": "(.)"}}, True, False),
    ],
)
def test_sudo_is_asked_only_for_sensors_that_need_it_and_may_refuse(settings, is_forbidden, asks):
    reasons = []

    def refuse(why):
        reasons.append(why)
        raise NoRoot("No password.")

    board = SimpleNamespace(is_root=False, forbids_sensors=lambda: is_forbidden, become_root=refuse)
    config = Config(**settings)
    get_root_for_sensors(
        SimpleNamespace(board=board, config=config, history=History(config=config))
    )
    assert reasons == (["--power"] if asks else [])
