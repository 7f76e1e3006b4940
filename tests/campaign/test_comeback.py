"""A lab waits for a board that has gone, and takes it back."""

from tests.campaign.labs import SAFE, folder, gated, history, lab, simulated, verdicts
from tests.user import fault, wait_until


def dead_marker(user, board, workload="sweep"):
    return folder(user, board, workload) / "simulated-board/run/dead"


def is_given_up(user, board):
    return (folder(user, board) / "journal.jsonl").exists() and history(user, board).stop


def test_a_board_that_comes_back_late_is_taken_back_while_another_works(user):
    gate = user.home / "gate"
    gate.touch()
    late = simulated(user, "late", fault("dead", SAFE[0], only_first=1))
    slow = {**simulated(user, "slow"), "env": {"GATE": str(gate)}}
    running = user.start(*lab(user, late, slow, power_after=1, workload=gated(user)))
    wait_until(lambda: is_given_up(user, "late"))

    dead_marker(user, "late").unlink()
    wait_until(lambda: history(user, "late").is_finished)
    gate.unlink()

    assert "It is back" in user.finish(running).stderr
    assert [verdicts(user)["late", metric] for metric in SAFE[:2]] == ["flaky", "ok"]
    assert history(user, "late").resets_before == 0  # Its limit on resets was not renewed.


def test_the_last_board_at_work_is_waited_for_with_patience(user):
    only = simulated(user, "only", fault("dead", SAFE[0], only_first=1))
    running = user.start(*lab(user, only, power_after=1, patience="10m"))
    wait_until(lambda: is_given_up(user, "only"))

    dead_marker(user, "only").unlink()

    user.finish(running)
    assert history(user, "only").is_finished


def test_a_board_that_is_silent_between_two_workloads_gets_its_power_cycled(user):
    dead = dead_marker(user, "board", "second")
    unplug = user.script("unplug", f"mkdir -p '{dead.parent}'; touch '{dead}'")
    board = {**simulated(user, "board"), "power_command": f"rm '{dead}'; touch cycled"}
    workloads = [{"name": "first", "workload": str(unplug)}, {"name": "second"}]

    user.types(*lab(user, board, workloads=workloads, power_after=1))

    assert history(user, "board", "second").is_finished
    assert (user.home / "cycled").exists()


def test_tables_that_cannot_be_written_cost_no_other_workload(user):
    workloads = [{"name": "first"}, {"name": "second"}]
    command = lab(user, simulated(user, "board"), workloads=workloads)
    user.types(*command, "--budget", "0.001", exits=4)
    assert "budget" in (folder(user, "board", "first") / "sweeper-debug.log").read_text()
    (folder(user, "board", "first") / "report.html").unlink(missing_ok=True)
    (folder(user, "board", "first") / "report.html").mkdir()

    user.start("resume", user.out, "--budget", "none").communicate(timeout=200)

    assert history(user, "board", "second").is_finished
