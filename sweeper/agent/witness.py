"""Prove that the board outlived the agent, so that a later reboot is not taken for a freeze.

A freeze stops every process at once. If the witness sees the agent end and can still write that
down, then the sweep was killed, lost its link, or was shut down in good order.
"""

import contextlib
import os
import select
import subprocess
from typing import Optional

from . import files
from .processes import letting_daemons_go
from .system import BOOT_ID, System

# It is sh so that killing every Python leaves it standing. It reads lines of "ATTEMPT [GROUP]"
# until the agent ends. Its arguments are the note's path, the boot id's path and the boot id.
_SCRIPT = """
trap '' HUP INT TERM
exec 3<&0
{
    while read -r a g; do attempt=$a group=$g; done <&3
    [ -z "$group" ] || kill -s KILL -- "-$group"
    [ -n "$attempt" ] && [ "$(cat "$2")" = "$3" ] || exit 0
    mkdir -p "${1%/*}" && echo "$attempt" >"$1" && sync "$1" "${1%/*}"
} &
"""


class Witness:
    """A shell process that outlives the agent, and then notes which attempt was the last."""

    def __init__(self, system: System, state_directory: str, sweep_id: str) -> None:
        self._note = os.path.join(state_directory, sweep_id + ".outlived")
        boot = [system.path(BOOT_ID), system.read(BOOT_ID)]
        with letting_daemons_go():
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT, "witness", self._note, *boot],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                cwd="/",
                start_new_session=True,
            )
            self._shell.wait()

    def outlived_attempt(self) -> int:
        """The attempt that the board outlived, as noted by this sweep's last witness, or 0."""
        text = files.read(self._note)
        return int(text) if text.isdigit() else 0

    def follow(self, attempt: int, group: Optional[int] = None) -> None:
        """Name the attempt to note if the agent ends, and the process group to kill then."""
        self._tell("{} {}".format(attempt, group or ""))

    def forget(self) -> None:
        """Have nothing noted or killed if the agent ends."""
        self._tell("")

    def stand_down(self) -> None:
        """Forget the last attempt and remove its note, once the host has recorded its outcome."""
        self.forget()
        with contextlib.suppress(OSError):
            os.remove(self._note)

    def close(self) -> None:
        assert self._shell.stdin and self._shell.stdout
        self._shell.stdin.close()
        select.select([self._shell.stdout], [], [], 10)  # The next agent will want its note.
        self._shell.stdout.close()

    def _tell(self, line: str) -> None:
        assert self._shell.stdin
        with contextlib.suppress(OSError):
            self._shell.stdin.write(line.encode() + b"\n")
