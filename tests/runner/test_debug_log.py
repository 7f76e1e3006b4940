"""sweeper-debug.log explains a night."""

import pytest

from sweeper.runner import attempt
from tests.campaign.labs import lab, simulated
from tests.in_process import sweeper
from tests.user import HARMLESS, fault


def test_it_tells_of_a_freeze_in_order_across_a_resume_and_holds_no_secret(user):
    command = user.simulated(fault("freeze", HARMLESS[0]))
    secrets = ["--env", "API_TOKEN=hunter2", "--", "true", "--password", "hunter2"]
    user.types(*command, "--max-resets", "1", *secrets, exits=4)
    user.types("resume", user.out, "--max-resets", "5")

    log = rest = (user.out / "sweeper-debug.log").read_text()
    story = [
        *("Connected to simulated-tx2", "attempt 4 starts", "The link closed during `run`"),
        *("Connected to", "TEGRA_BCCPLEX_WATCHDOG"),
        *("Reached --max-resets", "process", "Connected to", "finished"),
    ]
    for event in story:
        _, found, rest = rest.partition(event)
        assert found, f"{event!r} is missing or out of order in\n{log}"
    assert "hunter2" not in log


def test_each_board_of_a_lab_keeps_its_own(user):
    user.types(*lab(user, simulated(user, "left"), simulated(user, "right")))

    for name, other in (("left", "right"), ("right", "left")):
        (log,) = user.out.glob(f"boards/{name}/*/sweeper-debug.log")
        assert f"/boards/{name}/" in log.read_text()
        assert f"/boards/{other}/" not in log.read_text()


def test_a_bug_on_the_host_leaves_its_traceback(user, monkeypatch):
    monkeypatch.setattr(attempt, "Judge", None)

    with pytest.raises(TypeError):
        sweeper(*user.simulated())

    assert "in run_attempt" in (user.out / "sweeper-debug.log").read_text()


def test_a_log_that_cannot_be_written_costs_nothing(user):
    user.out.mkdir()
    (user.out / "sweeper-debug.log").symlink_to("/dev/full")

    assert "Logging error" not in user.types(*user.simulated()).stderr
    assert user.verdicts == dict.fromkeys(HARMLESS, "ok")
