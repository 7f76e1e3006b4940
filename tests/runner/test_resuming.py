"""Whatever stops a sweep, `resume` ends with the same dataset and repeats nothing finished."""

import functools
import os
import random
import signal
import time
from collections import Counter

import psutil
import pytest

from sweeper.boards.simulated.files import reset
from sweeper.model.attempt import Outcome, Purpose
from tests.user import HARMLESS, User, fault, is_alive, on_both_profilers, pids_in, wait_until

SLOW = HARMLESS[2]
ALL_OK = dict.fromkeys(HARMLESS, "ok")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """Gives the values of a board's sweep that nothing stopped."""

    @functools.lru_cache
    def values_on(board):
        other = User(tmp_path_factory.mktemp("undisturbed"), board)
        other.types(*other.simulated())
        return other.values

    return values_on


def start_and_reach_the_slow_metric(user):
    """That attempt leaves a child in another session, and waits."""
    stray = "setsid sleep 300 & echo $! >>pids; sleep 300 & echo $! >>pids; wait"
    workload = user.script("app", f'echo >>runs; [ "$(wc -l <runs)" != 6 ] || {{ {stray}; }}')
    sweep = user.start(*user.simulated(), "--", workload)
    wait_until(lambda: len(pids_in(user.home / "pids")) == 2)
    assert user.history.open_attempt.metrics == (SLOW,)
    return sweep


def assert_whole(user, undisturbed):
    assert user.verdicts == ALL_OK
    assert user.values == undisturbed(user.board)
    finished = [each for each in user.history.attempts if each.outcome is Outcome.OK]
    collected = Counter(each.metrics for each in finished if each.purpose is Purpose.COLLECT)
    assert set(collected.values()) == {1}
    assert not user.history.resets
    assert not any(map(is_alive, pids_in(user.home / "pids")))


@pytest.mark.parametrize(
    ("user", "number"),
    [
        ("tx2", signal.SIGINT),
        ("tx2", signal.SIGTERM),
        ("tx2", signal.SIGHUP),
        ("orin-nano", signal.SIGINT),
    ],
    indirect=["user"],
)
def test_a_signal_blames_nothing(user, undisturbed, number):
    sweep = start_and_reach_the_slow_metric(user)

    os.killpg(sweep.pid, number)
    assert "sweeper resume" in user.finish(sweep, exits=128 + number).stderr
    assert not any(map(is_alive, pids_in(user.home / "pids")))
    assert list(user.verdicts.values()) == ["ok", "ok", "pending", "pending"]

    user.types("resume", user.out)
    assert_whole(user, undisturbed)


@pytest.mark.parametrize("with_its_agent", [False, True])
@pytest.mark.parametrize("reboots", [False, True])
def test_kill_9_blames_nothing_even_if_a_reboot_follows(user, undisturbed, with_its_agent, reboots):
    sweep = start_and_reach_the_slow_metric(user)
    agent = psutil.Process(sweep.pid).children()[0]

    sweep.send_signal(signal.SIGSTOP)
    if with_its_agent:
        agent.kill()
    sweep.kill()
    sweep.communicate()
    board = user.out / "simulated-board"
    wait_until(lambda: list(board.glob("var/lib/sweeper/*.outlived")))
    if reboots:
        reset(board)
    assert "cut off" in user.types("status", user.out).stdout

    assert "interrupted (simulated)" in user.types("resume", user.out).stderr
    assert_whole(user, undisturbed)


@on_both_profilers
def test_kill_9_at_random_moments(user, undisturbed):
    moments = random.Random(1)
    journal = user.out / "journal.jsonl"
    sweep = user.start(*user.simulated())
    for _ in range(8):
        size = journal.stat().st_size if journal.exists() else 0
        starts = journal.read_text().count('"type":"start"') if size else 0
        wanted = starts + moments.randint(1, 2)
        wait_until(
            lambda s=sweep, n=wanted: (
                s.poll() is not None
                or (journal.exists() and journal.read_text().count('"type":"start"') >= n)
            )
        )
        time.sleep(moments.uniform(0, 0.12))
        sweep.kill()
        sweep.communicate()
        sweep = user.start("resume", user.out)
    user.finish(sweep)

    assert_whole(user, undisturbed)


@pytest.mark.parametrize("padding", [b"", b"\0" * 4000])
def test_a_journal_whose_tail_is_cut(user, undisturbed, padding):
    user.types(*user.simulated())
    journal = user.out / "journal.jsonl"
    whole = journal.read_bytes()
    journal.write_bytes(whole[: whole.rindex(SLOW.encode())] + padding)

    user.types("resume", user.out)

    assert_whole(user, undisturbed)


@pytest.mark.parametrize("kind", ["catalog", "setup", "plan"])
def test_a_damaged_line_is_made_good(user, undisturbed, kind):
    user.types(*user.simulated())
    journal = user.out / "journal.jsonl"
    journal.write_text(journal.read_text().replace(f'"type":"{kind}"', "damaged"))

    assert "damaged" in user.types("resume", user.out).stderr

    assert_whole(user, undisturbed)


def test_a_second_sweep_is_refused_while_the_first_runs(user):
    sweep = start_and_reach_the_slow_metric(user)

    assert "already running" in user.types("resume", user.out, exits=3).stderr
    assert f"now: {SLOW}" in user.types("status", user.out).stdout
    assert sweep.poll() is None


def test_run_never_overwrites_a_sweep(user):
    user.types(*user.simulated())
    journal = (user.out / "journal.jsonl").read_bytes()

    assert "sweeper resume" in user.types(*user.simulated(), exits=2).stderr
    assert (user.out / "journal.jsonl").read_bytes() == journal


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"l4t": "32.6.1"}, "release (l4t)"),
        ({"board": "nano"}, "board"),
        ({}, "workload file in.txt"),
    ],
)
def test_resume_refuses_a_change_and_names_it(user, change, field):
    (user.home / "in.txt").write_text("first")
    freeze = fault("freeze", HARMLESS[0])
    user.types(*user.simulated(freeze), "--max-resets=1", "--", "cat", "in.txt", exits=4)

    user.simulated(**change)
    if not change:
        (user.home / "in.txt").write_text("second")

    assert f"The {field} has changed" in user.types("resume", user.out, exits=3).stderr


def test_a_file_that_the_workload_writes_is_no_change(user):
    workload = user.script("app", 'echo $$ >"$1"')
    (user.home / "result.txt").write_text("from an earlier run")
    command = [*user.simulated(fault("freeze", SLOW)), "--max-resets=1", "--retries=0"]
    user.types(*command, "--", workload, "result.txt", exits=4)

    user.types("resume", user.out)

    assert user.verdicts == {**ALL_OK, SLOW: "freeze"}


def test_the_budget_stops_an_attempt_without_blame_and_the_hook_hears_of_it(user):
    slow = fault("slow", SLOW, seconds=200, only_first=1)
    hook = 'echo "$SWEEPER_STATE $SWEEPER_SUMMARY" >>heard'

    user.types(*user.simulated(slow), "--budget", "8s", "--on-finish", hook, exits=4)
    assert user.verdicts[SLOW] == "pending"
    user.types("resume", user.out, "--budget", "none")

    assert user.verdicts == ALL_OK
    stopped, finished = (user.home / "heard").read_text().splitlines()
    assert stopped.startswith("stopped")
    assert finished == "finished simulated-tx2: 4 ok"


def test_a_signal_does_not_wait_for_the_hook(user):
    hook = "echo $$ >hook; while [ -e hook ]; do sleep 0.05; done"
    sweep = user.start(*user.simulated(metrics=["ipc"]), "--on-finish", hook)
    wait_until(lambda: pids_in(user.home / "hook"))

    sweep.terminate()

    try:
        user.finish(sweep, exits=143)
    finally:
        (user.home / "hook").unlink()
    assert user.history.is_finished
