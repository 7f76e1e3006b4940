"""Paste a page's commands into bash, in a home directory of their own."""

import os
import shlex
import subprocess
import sys
from contextlib import suppress
from typing import List, NamedTuple

import psutil

from tests.user import wait_until

# Whatever a page says, a test must not sweep the machine that it runs on, nor any other.
_SWEEPER = """#!/bin/sh
case $1 in run | doctor | init | metrics | replay)
    config=$(printf '%s\\n' "$@" | sed -n '/^-c$/{n;p;}')
    case " $* " in
    *" --simulate "* | *" --chip "*) ;;
    *) grep -qs '^simulate:' "$config" || { echo "no simulated board: $*"; exit 99; } ;;
    esac
esac
exec PYTHON -m sweeper "$@"
"""
_REFUSAL = '#!/bin/sh\necho "$0 $*" >>"$HOME/refused"\nexit 99\n'
_OFF_LIMITS = ("sudo", "ssh", "systemctl")
_KEPT_VARIABLES = ("PYTHONPATH", "SWEEPER_STATE_DIR", "TMPDIR", "LD_LIBRARY_PATH")


class Pasted(NamedTuple):
    printed: str
    failures: List[int]  # The exit code of each command that failed.


def paste(blocks, home):
    """Run the blocks in one shell, so that a `cd` lasts, and tell what each of them did."""
    tools, records = home / "bin", home / "records"
    tools.mkdir()
    records.mkdir()
    programs = dict.fromkeys(_OFF_LIMITS, _REFUSAL)
    programs["sweeper"] = _SWEEPER.replace("PYTHON", shlex.quote(sys.executable))
    for name, text in programs.items():
        (tools / name).write_text(text)
        (tools / name).chmod(0o755)

    script = ""
    for number, commands in enumerate(blocks):
        (records / f"{number}.failures").touch()
        script += f"trap 'echo $? >>~/records/{number}.failures' ERR\n"
        script += f"exec >~/records/{number}.printed 2>&1\n{commands}"
    environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    environment.update(HOME=str(home), PATH=f"{tools}:{os.defpath}", PYTHONUTF8="1", COLUMNS="80")
    try:
        subprocess.run(["bash", "-c", script], cwd=home, env=environment, stdin=subprocess.DEVNULL)
        wait_until(lambda: not _started_in(home))
    finally:
        for process in _started_in(home):
            with suppress(psutil.NoSuchProcess):
                process.kill()

    assert not (home / "refused").exists(), (home / "refused").read_text()
    return [
        Pasted(
            (records / f"{number}.printed").read_text(encoding="utf-8"),
            [int(code) for code in (records / f"{number}.failures").read_text().split()],
        )
        for number in range(len(blocks))
    ]


def arguments_in(commands):
    """Give the words of each sweeper command as bash splits them, and run none of them."""
    lines = commands.replace("\\\n", "").splitlines()
    calls = [line for line in lines if line and not line.startswith("#")]
    assert all(line.startswith(("sweeper ", "sh ")) for line in calls), commands
    script = "sweeper() { printf '%s\\0' \"$@\"; echo; }; sh() { :; }\n" + commands
    printed = subprocess.check_output(["bash", "-ec", script], text=True)
    return [line.split("\0")[:-1] for line in printed.splitlines()]


def _started_in(home):
    """A detached sweep has left the shell's process tree, but still has its HOME."""
    return [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("HOME") == str(home)
    ]
