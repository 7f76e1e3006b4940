"""When a scenario's faults strike, and what they do to the board, whichever profiler runs."""

from __future__ import annotations

import json
import os
import signal
import sys
import time
from typing import NoReturn, Protocol

from .state import BOOT_ID, IDLE_MILLIDEGREES, RESET_REASON, TEMPERATURE, Json, read, write

_RESETS = {
    "freeze": "TEGRA_BCCPLEX_WATCHDOG",
    "thermal": "TEGRA_SENSOR",
    "dead": "TEGRA_POWER_ON_RESET",
}
_LAST_WORDS = {
    "thermal": "[  412.031] soctherm: critical temperature reached, shutting down (simulated)\n",
    "freeze": "[  412.031] nvgpu: gk20a_channel_timeout_handler [ERR] Job on channel 507 timed out"
    " (simulated)\n[  415.114] nvgpu: gk20a_fifo_preempt_tsg [ERR] preempt timeout (simulated)\n",
}
_LONGEST_HANG_S = 3600  # So that a hang which nobody kills does end.


class Profiled(Protocol):
    """What one run of a profiler collects."""

    asked: list[tuple[str, str]]  # Each a kind, metric or event, and a name.
    launches: dict[int, Json]
    replay: str


class Faults:
    """The board's own state: its boot, its heat, and the faults that have struck."""

    def __init__(self, home: str, board: Json) -> None:
        self.board, self.path = board, os.path.join(home, "state.json")
        self.root = board["root"] and os.path.normpath(os.path.join(home, board["root"]))
        self.state = json.loads(read(self.path) or '{"runs": 0, "wedged": null, "strikes": {}}')
        self.boot = read(f"{self.root}/{BOOT_ID}")

    def striking(self, request: Profiled) -> list[Json]:
        """Those that strike this run. They are counted first, since the run may never end."""
        struck = []
        if request.asked and self.state["wedged"] == self.boot:
            struck.append({"effect": "hang", "seconds": None})
        for index, fault in enumerate(self.board["faults"]):
            strikes = self.state["strikes"].get(str(index), 0)
            if _applies(fault, request) and not 0 < fault["only_first"] <= strikes:
                self.state["strikes"][str(index)] = strikes + 1
                struck.append(fault)
        if any(fault["effect"] == "wedge" for fault in struck):
            self.state["wedged"] = self.boot
        self.state["runs"] += 1
        write(self.path, json.dumps(self.state))
        if self.root:
            warming = 28 * (1 - 0.97 ** self.state["runs"]) + self.state["runs"] % 3
            write(f"{self.root}/{TEMPERATURE}", f"{IDLE_MILLIDEGREES + 500 * round(warming)}\n")
        elif struck:
            os.sync()  # A `command` may be about to freeze this system for real.
        return struck

    def suffer(self, fault: Json) -> bool:
        """Carry out a fault. False for one that only shows in the profiler's output."""
        effect = fault["effect"]
        if effect in _RESETS and self.root:
            self._go_down(effect)
        elif effect in (*_RESETS, "hang", "wedge"):
            _hang(fault["seconds"])
        elif effect == "slow":
            time.sleep(fault["seconds"])
        elif effect == "command":
            os.system(fault["command"])
        else:
            return False
        return True

    def _go_down(self, effect: str) -> NoReturn:
        if effect == "dead":
            write(f"{self.root}/run/dead", "")
        cause = "thermal" if effect == "thermal" else "freeze"
        write(f"{self.root}/sys/fs/pstore/console-ramoops-0", _LAST_WORDS[cause])
        write(f"{self.root}/{RESET_REASON}", f"{_RESETS[effect]}\n")
        write(f"{self.root}/{BOOT_ID}", read("/proc/sys/kernel/random/uuid") + "\n")
        agent = os.getppid()
        if read(f"{self.root}/run/board.pid") == str(agent):
            os.kill(agent, signal.SIGKILL)
        sys.exit(128 + signal.SIGKILL)


def _applies(fault: Json, request: Profiled) -> bool:
    if fault["avoided_by_application_replay"] and request.replay == "application":
        return False
    if not set(fault["metrics"]) <= {name for _, name in request.asked}:
        return False
    return not (fault["metrics"] or fault["kernel"] or fault["launch"]) or any(
        fault["kernel"] in span["name"] and fault["launch"] in (0, span["launch"])
        for span in request.launches.values()
    )


def _hang(seconds: float | None) -> None:
    """Be as hard to kill as a process can be: ignore TERM, and leave a child in another session."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    is_child = os.fork() == 0
    if is_child:
        os.setsid()
    time.sleep(_LONGEST_HANG_S if seconds is None else seconds)
    if is_child:
        os._exit(0)
