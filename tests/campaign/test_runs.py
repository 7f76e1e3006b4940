"""Labs of simulated boards, driven as a user drives them."""

import json
import signal

import pytest

import sweeper
from tests.campaign import labs
from tests.campaign.labs import SAFE, gated, lab, simulated, unreachable
from tests.user import fault, wait_until


def test_boards_and_workloads_end_in_one_dataset_and_one_matrix(user):
    command = lab(
        user,
        simulated(user, "left", fault("freeze", SAFE[0])),
        simulated(user, "right", board="nano", l4t="32.4.3"),
        workloads=[{"name": "one"}, {"name": "two", "boards": "right"}],
        on_finish='echo "$SWEEPER_STATE $SWEEPER_DIR $SWEEPER_SUMMARY" >>hook',
        metrics=[SAFE[0], "gld_transactions"],
        out="",
    )
    said = user.types(*command)

    (user.out,) = (user.home / "logs").iterdir()
    columns = ("board", "l4t", "workload", "verdict")
    assert [tuple(map(row.get, columns)) for row in user.table("verdicts.csv")][::2] == [
        ("simulated-tx2", "32.7.6", "one", "freeze"),
        ("simulated-nano", "32.4.3", "one", "ok"),
        ("simulated-nano", "32.4.3", "two", "ok"),
    ]
    assert {row["flags"] for row in user.table("dataset.csv")} == {"simulated"}
    assert {row["board"] for row in user.table("matrix.csv")} == {"simulated-tx2", "simulated-nano"}
    assert "Simulated lab finished" in said.stdout
    assert f"left, one: freeze: {SAFE[0]}" in said.stdout
    assert "right  two: finished." in said.stderr
    hook = (user.home / "hook").read_text()
    assert hook == f"finished {user.out} 3 of 3 sweeps finished: 5 ok, 1 freeze\n"
    assert len(sweeper.load(user.out).dataset) == len(user.table("dataset.csv")) == 40
    assert "finished; 5 ok, 1 freeze" in user.types("status").stdout
    assert (
        user.types("matrix", user.out, "--format=csv").stdout
        == (user.out / "matrix.csv").read_text()
    )
    assert user.types("report", user.out).stdout.count("Wrote ") == 3
    user.types("export", user.out, "--format=json", "-o", "all.json")

    before = user.values
    assert "3 sweeps on 2 boards" in user.types("resume").stderr
    assert user.values == before
    assert "already holds" in user.types(*command, "--out", user.out, exits=2).stderr


def test_dead_boards_hold_nobody_up_and_are_picked_up_later(user):
    mortal = simulated(user, "mortal", fault("dead", SAFE[1], only_first=1))
    command = lab(user, mortal, simulated(user, "sound"), unreachable(user, "gone"), retries=0)
    said = user.types(*command, exits=3)

    assert "2 of 3 sweeps did not finish" in said.stderr
    assert f"the board was lost with {SAFE[1]}" in said.stdout
    states = {each["name"]: each["state"] for each in labs.status(user)["sweeps"]}
    assert states == {"mortal": "stopped", "sound": "finished", "gone": "failed"}
    assert labs.verdicts(user)["mortal", SAFE[1]] == "pending"
    assert "Waiting" not in user.types("resume", user.out, exits=3).stderr

    (labs.folder(user, "mortal") / "simulated-board/run/dead").unlink()
    user.types("resume", labs.folder(user, "mortal"), exits=3)
    assert labs.verdicts(user)["mortal", SAFE[1]] == "freeze"
    assert labs.deliveries(user, "mortal", "sound") == {SAFE[0]: 2, SAFE[1]: 1}


def test_a_finished_board_takes_over_all_but_the_killer(user):
    metrics, gate = SAFE[:12], user.home / "gate"
    gate.touch()
    # The first board to take its portion waits in it, and dies there once the other has finished.
    hold = f"touch {gate}.met; while [ -e {gate} ]; do sleep 0.05; done"
    faults = fault("command", metrics[0], command=hold), fault("dead", metrics[1])
    first, second = simulated(user, "first", *faults), simulated(user, "second", *faults)
    second["after_boot"] = f"until [ -e {gate}.met ]; do sleep 0.05; done"
    process = user.start(*lab(user, first, second, metrics=[*metrics, "absent"], share=True))
    wait_until(lambda: gate.with_suffix(".met").exists() and labs.history(user, "second").stop)
    assert labs.status(user)["counts"]["pending"] == 3
    gate.unlink()

    said = user.finish(process, exits=4)

    assert "Leaves 1 metric to the other boards" in said.stderr
    assert labs.verdicts(user) == {
        ("first", "absent"): "unavailable",
        ("first", metrics[0]): "ok",
        ("first", metrics[1]): "pending",
        **{("second", metric): "ok" for metric in metrics[2:]},
    }


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_shared_list_survives_its_lab_being_stopped(user, number):
    metrics, gate = SAFE[:10], user.home / "gate"
    gate.touch()
    hold = f"while [ -e {gate} ]; do touch {gate}.$$; sleep 0.05; done"
    faults = [fault("command", metric, command=hold) for metric in metrics[4:]]
    boards = [simulated(user, name, *faults) for name in "ab"]
    process = user.start(*lab(user, *boards, metrics=metrics, share=True, on_finish="echo >>hook"))
    wait_until(lambda: len(list(user.home.glob("gate.*"))) == 2)
    assert labs.status(user)["state"] == "running"
    assert "already running" in user.types("resume", user.out, exits=3).stderr

    process.send_signal(number)
    user.finish(process, exits=130 if number == signal.SIGINT else -number)

    status = labs.status(user)
    assert status["state"] == ("interrupted" if number == signal.SIGINT else "cut off")
    assert status["counts"]["ok"] + status["counts"]["pending"] == 10
    assert number == signal.SIGKILL or len(labs.verdicts(user)) == 10
    gate.unlink()
    user.types("resume", user.out)
    assert labs.deliveries(user, "a", "b") == dict.fromkeys(metrics, 1)
    assert sorted(metric for _, metric in labs.verdicts(user)) == sorted(metrics)
    assert (user.home / "hook").read_text() == "\n"


def test_taking_more_never_renews_the_limit_on_resets(user):
    board = simulated(user, "a", *(fault("freeze", metric) for metric in SAFE[:4]))
    command = lab(user, board, metrics=SAFE[:4], share=True, retries=0, max_resets=2)
    user.types(*command, exits=4)
    assert sorted(labs.verdicts(user).values()) == ["freeze", "freeze", "pending", "pending"]
    user.types("resume", user.out, "--max-resets", "5")
    assert list(labs.verdicts(user).values()) == ["freeze"] * 4


def test_a_broken_workload_costs_only_itself_and_files_are_copied_first(user):
    user.script("app", "cat data/input >seen")
    (user.home / "data").mkdir()
    (user.home / "data/input").write_text("42")
    boards = [{**simulated(user, name), "cwd": str(user.home / name)} for name in "ab"]
    workloads = ["/absent", {"workload": "./app", "copy": ["app", "data"]}]

    user.types(*lab(user, *boards, workloads=workloads), exits=3)

    assert [(user.home / name / "seen").read_text() for name in "ab"] == ["42", "42"]
    assert [row["state"] for row in user.table("sweeps.csv")] == ["failed", "finished"] * 2


def test_a_budget_covers_all_of_a_boards_workloads(user):
    (user.home / "gate").touch()
    settings = {"workload": gated(user), "env": {"GATE": str(user.home / "gate")}, "budget": 2}
    command = lab(user, simulated(user, "a"), workloads=[{"name": "x"}, {"name": "y"}], **settings)
    assert "The time budget is spent" in user.types(*command, exits=4).stderr
    assert not labs.history(user, "a", "y").by_number
    (user.home / "gate").unlink()
    user.types("resume", user.out, "--budget", "none")


def test_a_lab_that_ran_nothing_gives_way_to_a_mended_one(user):
    user.types(*lab(user, unreachable(user, "typo")), exits=3)
    user.types(*lab(user, simulated(user, "a")))
    assert [path.name for path in (user.out / "boards").iterdir()] == ["a"]


def test_a_dry_run_plans_every_board_and_writes_nothing(user):
    command = lab(user, unreachable(user, "gone"), simulated(user, "a"))
    said = user.types(*command, "--dry-run", exits=3)
    assert "### a: sweep" in said.stdout
    assert f"--metrics {SAFE[1]} " in said.stdout
    assert not user.out.exists()


def test_a_newer_or_damaged_description_is_refused(user):
    user.types(*lab(user, unreachable(user, "gone")), exits=3)
    assert "--host cannot apply" in user.types("resume", user.out, "--host=a", exits=2).stderr
    path = user.out / "lab.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "format": 2}))
    assert "Upgrade sweeper" in user.types("resume", user.out, exits=2).stderr
    path.write_text("[]")
    assert "damaged" in user.types("status", user.out, exits=2).stderr
