"""A bug in the agent is reported as one. These tests plant it in the code that is sent."""

import json
import socket
import subprocess
import sys

import pytest

from sweeper.boards import link
from tests.in_process import sweeper
from tests.user import HARMLESS

READING = "return self._sensors.conditions()"
BUG = "None.decode()"


@pytest.fixture
def plant(monkeypatch):
    def plant(line, replacement):
        sources = json.loads(link._agent_code())
        assert line in sources["server"]
        sources["server"] = sources["server"].replace(line, replacement)
        monkeypatch.setattr(link, "_agent_code", lambda: json.dumps(sources).encode() + b"\n")

    return plant


@pytest.mark.parametrize("line", [READING, "agent.check_keeper()", 'os.chdir("/")'])
@pytest.mark.parametrize("command", ["run", "doctor"])
def test_it_is_named_with_its_traceback_and_the_link_is_not_blamed(plant, command, line):
    plant(line, BUG)

    said = " ".join("".join(sweeper(command, "--simulate", "tx2", exits=3)).split())

    assert "agent failed on the board: AttributeError: 'NoneType' object" in said
    assert 'File "agent/server.py", line' in said
    assert "Check the link" not in said


def test_one_that_strikes_once_does_not_end_the_night(plant, user):
    struck = user.home / "struck"
    once = f"if attempt == 5 and not os.path.exists('{struck}'): os.mkdir('{struck}'); {BUG}"
    line = "folder = os.path.join(self._scratch, str(attempt))"
    plant(line, f"{once}\n        {line}")

    printed = sweeper(*user.simulated())

    assert printed.err.count("agent failed on the board") == 1
    assert user.verdicts == dict.fromkeys(HARMLESS, "ok")
    assert not user.history.resets


def test_one_that_keeps_striking_stops_the_sweep_and_blames_no_metric(plant, user):
    line = "folder = os.path.join(self._scratch, str(attempt))"
    plant(line, f"if attempt >= 5: {BUG}\n        {line}")

    assert BUG in sweeper(*user.simulated(), exits=3).err

    assert set(user.verdicts.values()) == {"ok", "pending"}
    assert "AttributeError" in user.history.stop.reason


def test_its_traceback_is_kept_although_the_sweep_never_began(plant, user):
    plant(READING, BUG)

    sweeper(*user.simulated(), exits=3)

    assert [path.name for path in user.out.iterdir()] == ["sweeper-debug.log"]
    assert BUG in (user.out / "sweeper-debug.log").read_text()


def test_an_agent_that_nobody_needed_is_no_fault():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        command = [sys.executable, *link.AGENT_ARGUMENTS]
        agent = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE)
        assert ours.recv(1, socket.MSG_PEEK)

    assert agent.communicate()[1] == b""
