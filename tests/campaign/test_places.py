"""labgrid's places. In place of ssh, a script runs the agent here, on a stand-in for nvprof."""

import os
import shutil
import signal
import sys
import threading
from dataclasses import replace

import pytest

from sweeper.boards import shell
from sweeper.boards.simulated.scenario import load_scenario
from sweeper.boards.simulated.tools import install_alone
from sweeper.campaign import labgrid, places
from sweeper.campaign.description import Place
from sweeper.errors import SetupError
from sweeper.pace import Pace
from tests.campaign import labs
from tests.campaign.labs import SAFE, gated, lab
from tests.campaign.shelf import shelf_of
from tests.user import wait_until

SERVICES = {
    "left": {"address": "127.0.0.1", "username": "left"},
    "right": {"address": "127.0.0.1", "username": "right", "port": 2222},
}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    with shelf_of(tmp_path_factory.mktemp("labgrid"), SERVICES) as running:
        yield running


@pytest.fixture
def settings(shelf, user, monkeypatch):
    tools = user.home / "tools"
    install_alone(tools, replace(load_scenario("tx2"), faults=()), sys.executable)
    ssh = 'while [ $# -gt 2 ]; do shift; done; echo "$1" >>"$0.log"; exec sh -c "$2"'
    user.script("tools/ssh", ssh)
    (tools / "python3").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")
    monkeypatch.setenv("LG_COORDINATOR", shelf.address)
    return {
        "profiler": str(tools / "nvprof"),
        "watchdog": "off",
        "sudo": "off",
        "cwd": str(user.home),
        "workload": gated(user),
        "env": {"GATE": str(user.home / "gate")},
    }


def start_and_hold(user, settings, entry):
    (user.home / "gate").touch()
    process = user.start(*lab(user, {"name": "a", **entry}, **settings))
    wait_until(lambda: (user.home / "gate.met").exists() or process.poll() is not None)
    return process


def test_a_place_gives_its_address_and_its_power_and_ctrl_c_releases_it(shelf, user, settings):
    shelf.power["right"], shelf.switched = "0", []
    process = start_and_hold(user, settings, {"place": "right"})
    config = labs.history(user, "a").config
    assert config.host == "ssh://right@127.0.0.1:2222"
    assert shell.run(config.power_command + " --delay 0", {}, 100) == ""
    assert shelf.switched == [("right", "1"), ("right", "0"), ("right", "1")]

    os.killpg(process.pid, signal.SIGINT)
    user.finish(process, exits=130)

    assert shelf.in_use == []
    assert not (user.out / "boards/a/reservation.json").exists()


def test_a_resume_after_a_kill_releases_the_place_and_stays_with_its_board(shelf, user, settings):
    shelf.client("-p", "left", "acquire", user="colleague")
    process = start_and_hold(user, settings, {"tags": {"kind": "tx2"}})
    process.kill()
    process.communicate()
    shelf.client("-p", "left", "release", user="colleague")
    assert shelf.in_use[0] == "right"
    (user.home / "gate").unlink()

    user.types("resume", user.out)

    assert shelf.in_use == []
    assert set((user.home / "tools/ssh.log").read_text().split()) == {"ssh://right@127.0.0.1:2222"}
    assert labs.verdicts(user) == {("a", SAFE[0]): "ok", ("a", SAFE[1]): "ok"}


def test_errors_release_what_is_ours_and_nothing_else(shelf, user, settings):
    shelf.client("-p", "right", "acquire", user="colleague")
    boards = {"place": "left"}, {"place": "right", "place_wait": 1}, {"tags": {"kind": "orin"}}

    said = user.types(*lab(user, *boards, **{**settings, "workload": "/absent"}), exits=3).stderr

    assert "left: The workload '/absent' was not found on left@127.0.0.1" in said
    assert "right: The place right did not become free within 1s" in said
    assert "has no place with kind=orin" in said
    assert shelf.in_use == ["right"]
    shelf.client("-p", "right", "release", user="colleague")


def test_a_reservation_is_refreshed_and_a_place_that_is_taken_away_is_left(
    shelf, tmp_path, monkeypatch
):
    monkeypatch.setattr(places, "_REFRESH_S", 1)
    record, lost = tmp_path / "reservation.json", threading.Event()
    with places.holding(Place("left", {}, shelf.address), record, Pace(), lambda _: lost.set()):
        first = shelf.client("reservations")
        wait_until(lambda: shelf.client("reservations") != first)  # Its timeout has moved.
        assert not lost.is_set()
        shelf.client("-p", "left", "release", "--kick", user="colleague")
        shelf.client("cancel-reservation", *shelf.tokens)
        shelf.client("-p", "left", "acquire", user="colleague")
        assert lost.wait(60)
    assert shelf.in_use == ["left"]
    assert not record.exists()
    shelf.client("-p", "left", "release", user="colleague")


def test_ctrl_c_in_the_queue_cancels_the_reservation(shelf, user, settings):
    shelf.client("-p", "left", "acquire", user="colleague")
    process = user.start(*lab(user, {"place": "left"}, **settings))
    wait_until((user.out / "boards/left/reservation.json").exists)
    process.send_signal(signal.SIGINT)
    user.finish(process, exits=130)
    assert shelf.in_use == ["left"]
    shelf.client("-p", "left", "release", user="colleague")


def test_a_dry_run_reserves_nothing(shelf, user, settings):
    said = user.types(*lab(user, {"tags": {"kind": "tx2"}}, **settings), "--dry-run")
    assert "# Place       left or right" in said.stdout
    assert shelf.tokens == []


def test_without_labgrid_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(SetupError, match="`labgrid` extra"):
        labgrid.find_client()
