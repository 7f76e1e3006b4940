"""A boot unit of sweeper 0.1 holds two command lines, which must start every later release."""

import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from sweeper.boards.link import Link
from sweeper.pace import Pace

HERE = Path(__file__).parent
STARTS_SWEEPER = (
    "import sys;sys.path[:]=[*filter(None,sys.path),sys.argv.pop(1)];"
    "from sweeper.cli.main import main;main()"
)
STARTS_THE_AGENT = (
    'import json,os,sys;os.write(1,b"sweeper-agent-"+b"ready"+bytes([10]));'
    's=json.loads(sys.stdin.buffer.readline().decode());exec(s["loader"]);start(s)'
)


def test_it_starts_todays_command():
    arguments = [HERE.parents[1], "status", HERE / "format-1/sweep", "--json"]

    printed = subprocess.check_output([sys.executable, "-c", STARTS_SWEEPER, *arguments])

    assert json.loads(printed)["resets"] == 1


def test_it_starts_todays_agent():
    with closing(Link.spawn([sys.executable, "-I", "-S", "-c", STARTS_THE_AGENT])) as link:
        link.start_agent(Pace(), iter(()))

        assert link.call("cancel", {}, Pace(), timeout_s=60) is None
