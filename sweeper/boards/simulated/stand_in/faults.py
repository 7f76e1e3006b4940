"""When a scenario's faults strike, and what they do to the board, whichever profiler runs."""

from __future__ import annotations

import json
import os
import re
import signal
import sys
import time
from contextlib import suppress
from typing import NoReturn, Protocol

from .state import BOOT_ID, CONSOLE, KERNEL_LOG, TEMPERATURE, Json, hardware, new_boot, read, write

_RESETS = {"freeze": "watchdog", "thermal": "thermal", "brownout": "power", "dead": "power"}
_LAST_WORDS = {
    "thermal": ["soctherm: critical temperature reached, shutting down"],
    "freeze": [
        "nvgpu: gk20a_channel_timeout_handler [ERR] Job on channel 507 timed out",
        "nvgpu: gk20a_fifo_preempt_tsg [ERR] preempt timeout",
    ],
}
_SAG_S = 1.5  # Long enough for the agent, which looks twice a second, to pass the alarm on.
_LONGEST_HANG_S = 3600  # So that a hang which nobody kills does end.


class Profiled(Protocol):
    """What one run of a profiler collects."""

    asked: list[tuple[str, str]]  # Each a kind, metric or event, and a name.
    launches: dict[int, Json]
    replay: str


class Faults:
    """Decides which faults strike a run, and carries them out. Its counts last from run to run."""

    def __init__(self, home: str, board: Json) -> None:
        self.board, self.path = board, os.path.join(home, "state.json")
        # Empty on a real system, which a stand-in cannot reset.
        self.root = os.path.normpath(os.path.join(home, board["root"])) if board["root"] else ""
        self.state = json.loads(read(self.path) or '{"runs": 0, "wedged": null, "strikes": {}}')
        self.boot = read(f"{self.root}/{BOOT_ID}")

    def striking(self, request: Profiled) -> list[Json]:
        """List the faults that strike this run, and count them first, since it may never end."""
        struck = []
        if request.asked and self.state["wedged"] == self.boot:
            struck.append({"effect": "hang", "seconds": None, "kernel": "", "launch": 0})
        for index, fault in enumerate(self.board["faults"]):
            strikes = self.state["strikes"].get(str(index), 0)
            is_spent = fault["only_first"] and strikes >= fault["only_first"]
            if _applies(fault, request) and not is_spent:
                self.state["strikes"][str(index)] = strikes + 1
                struck.append(fault)
        if any(fault["effect"] == "wedge" for fault in struck):
            self.state["wedged"] = self.boot
        self.state["runs"] += 1
        write(self.path, json.dumps(self.state))
        if self.root:
            warming = 28 * (1 - 0.97 ** self.state["runs"]) + self.state["runs"] % 3
            millidegrees = hardware(self.root)["idle_millidegrees"] + 500 * round(warming)
            write(f"{self.root}/{TEMPERATURE}", f"{millidegrees}\n")
        elif struck:
            os.sync()  # A `command` may be about to freeze this system for real.
        return struck

    def carry_out(self, fault: Json) -> bool:
        """Carry out a fault. False for one that only shows in the profiler's output."""
        effect = fault["effect"]
        if effect == "brownout" and self.root:
            self._sag()
            time.sleep(_SAG_S if fault["seconds"] is None else fault["seconds"])
            self._go_down(effect)
        elif effect in _RESETS and self.root:
            self._go_down(effect)
        elif effect == "sag":
            self._sag()
        elif effect in (*_RESETS, "hang", "wedge"):
            _hang(fault["seconds"])
        elif effect == "slow":
            time.sleep(fault["seconds"])
        elif effect == "command":
            os.system(fault["command"])
        else:
            return False
        return True

    def _sag(self) -> None:
        """Raise the alarm and the count of a weak supply, where the board has them."""
        if not self.root:
            return
        board = hardware(self.root)
        if board["logs_alarm"]:
            with open(f"{self.root}/{KERNEL_LOG}", "a", encoding="utf-8") as log:
                log.write(f"3,0,{_uptime_us()},-;soctherm: OC ALARM 0x00000001 (simulated)\n")
        if board["under_voltage_count"]:
            counter = f"{self.root}/{board['under_voltage_count']}"
            write(counter, f"{int(read(counter)) + 1}\n")

    def _console(self, last_words: list[str]) -> str:
        """All that this boot has logged, as pstore keeps it."""
        lines = re.findall(r"^\d+,\d+,(\d+),-;(.*)", read(f"{self.root}/{KERNEL_LOG}"), re.M)
        lines += [(_uptime_us(), f"{text} (simulated)") for text in last_words]
        return "".join(f"[{int(stamp) / 1e6:12.6f}] {text}\n" for stamp, text in lines)

    def _go_down(self, effect: str) -> NoReturn:
        """Leave the traces of a reset, start a new boot, and kill the agent."""
        if effect == "dead":
            write(f"{self.root}/run/dead", "")
        if effect == "brownout":  # A loss of power erases pstore.
            with suppress(FileNotFoundError):
                os.remove(f"{self.root}/{CONSOLE}")
        else:
            cause = "thermal" if effect == "thermal" else "freeze"
            write(f"{self.root}/{CONSOLE}", self._console(_LAST_WORDS[cause]))
        for name, text in new_boot(self.root, _RESETS[effect]).items():
            write(f"{self.root}/{name}", text)
        agent = os.getppid()
        if read(f"{self.root}/run/board.pid") == str(agent):
            os.kill(agent, signal.SIGKILL)
        sys.exit(128 + signal.SIGKILL)


def _uptime_us() -> int:
    """The agent runs on this machine, so the board's kernel goes by this machine's clock."""
    return int(time.clock_gettime(time.CLOCK_MONOTONIC_RAW) * 1e6)


def can_strike_in(launch: Json, fault: Json) -> bool:
    """Whether the fault can strike while this launch is profiled."""
    return fault["kernel"] in launch["name"] and fault["launch"] in (0, launch["launch"])


def _applies(fault: Json, request: Profiled) -> bool:
    if fault["avoided_by_application_replay"] and request.replay == "application":
        return False
    if not set(fault["metrics"]) <= {name for _, name in request.asked}:
        return False
    if not (fault["metrics"] or fault["kernel"] or fault["launch"]):
        return True  # It needs no launch.
    return any(can_strike_in(span, fault) for span in request.launches.values())


def _hang(seconds: float | None) -> None:
    """Be as hard to kill as a process can be: ignore TERM, and leave a child in another session."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    is_child = os.fork() == 0
    if is_child:
        os.setsid()
    time.sleep(_LONGEST_HANG_S if seconds is None else seconds)
    if is_child:
        os._exit(0)
