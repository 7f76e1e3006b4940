"""The agent's connection to the keeper, which it starts if there is none."""

import contextlib
import socket
from typing import Dict, List, Optional, Tuple

from . import places
from .clock import Clock
from .processes import letting_daemons_go
from .system import System
from .watchdog import SHORTEST_SAFE_TIMEOUT_S, USUAL_TIMEOUT_S
from .wire import Closed, Message, Refusal, Wire

_UNIT = "sweeper-keeper.service"
_UNIT_FILE = "/run/systemd/system/" + _UNIT
_HOME = places.RUNTIME + "/keeper"
# It must outlast logins, the boot unit, and every service that a shutdown stops.
_UNIT_TEXT = """\
[Unit]
Description=sweeper's watchdog keeper
DefaultDependencies=no
IgnoreOnIsolate=yes
RefuseManualStop=yes

[Service]
ExecStart={}
Restart=on-failure
RestartSec=100ms
StartLimitInterval=0
Nice=-20
OOMScoreAdjust=-1000
LimitMEMLOCK=infinity
"""
_START_S = 60.0


class KeeperClient:
    """Has the keeper guard a sweep. `protection` is the keeper's answer to that request."""

    def __init__(
        self,
        system: System,
        clock: Clock,
        sources: Dict[str, str],
        timeout_s: int,
        directories: List[str],
    ) -> None:
        self._system = system
        self._clock = clock
        self._sources = sources
        self._timeout_s = max(timeout_s, SHORTEST_SAFE_TIMEOUT_S)
        self._directories = directories
        self._attempt = {}  # type: Message
        self._connection = None  # type: Optional[Tuple[socket.socket, Wire]]
        places.make_private(system, places.RUNTIME)
        places.make_private(system, places.STATE)
        self.protection = self._connect()

    def poll(self) -> str:
        """Return the reason of a reset that the keeper has begun, or "".

        If the keeper has died, this finds or starts another.
        """
        try:
            message = self._receive(0)
        except Closed:
            self._connect()
            return ""
        return str(message.get("resetting", "")) if message else ""

    def follow(self, sweep_id: str, attempt: int) -> None:
        """Tell the keeper which attempt is running, for the note of a reset."""
        self._attempt = {"sweep_id": sweep_id, "attempt": attempt}
        self.tell("attempt", attempt=self._attempt)

    def tell(self, op: str, **fields: object) -> None:
        """Send a request, to a new keeper if ours has died."""
        assert self._connection
        try:
            self._connection[1].send(dict(fields, op=op))
        except Closed:
            self._connect()
            self._connection[1].send(dict(fields, op=op))

    def release(self) -> None:
        self.tell("release")
        with contextlib.suppress(Closed):
            self._receive(10)

    def _connect(self) -> Message:
        """Reach the keeper, starting one if none listens, and return its answer to `guard`."""
        deadline, start_at = self._clock.now() + _START_S, 0.0
        while self._clock.now() < deadline:
            if self._connection:
                self._connection[0].close()
            connection = socket.socket(socket.AF_UNIX)
            self._connection = (connection, Wire(connection.fileno(), connection.fileno()))
            if connection.connect_ex(self._system.path(places.KEEPER_SOCKET)) == 0:
                with contextlib.suppress(Closed):
                    return self._agree_on_a_timeout()
            elif self._clock.now() >= start_at:
                self._start_keeper()
                start_at = self._clock.now() + _START_S / 4
            self._clock.sleep(0.05)
        raise Refusal(
            "The watchdog keeper did not start.",
            "See `journalctl -u {}` on the board, or sweep with --watchdog off.".format(_UNIT),
        )

    def _agree_on_a_timeout(self) -> Message:
        """Return the keeper's answer, in which `timeout_s` is the one now in force."""
        first = answer = self._ask_to_be_guarded()
        if 0 < answer["timeout_s"] < SHORTEST_SAFE_TIMEOUT_S:
            self._timeout_s = USUAL_TIMEOUT_S
            answer = self._ask_to_be_guarded()
        # An old keeper waits out a stall for the timeout that was asked for, not the one granted.
        is_old_keeper = answer.get("protocol", 1) == 1
        if is_old_keeper and answer["timeout_s"] not in (0, self._timeout_s):
            self._timeout_s = answer["timeout_s"]
            answer = self._ask_to_be_guarded()
        return dict(answer, is_new=first["is_new"])

    def _ask_to_be_guarded(self) -> Message:
        """Send `guard` and return the answer, or raise Closed if none comes.

        Add no field to the request: a keeper of protocol 1 takes exactly these.
        """
        assert self._connection
        request = {"op": "guard", "timeout_s": self._timeout_s, "directories": self._directories}
        self._connection[1].send(dict(request, attempt=self._attempt))
        answer = self._receive(_START_S)
        if answer and "failed" in answer:
            raise Refusal(
                "The watchdog keeper cannot guard the sweep: {}.".format(answer["error"]),
                "See {} on the board, or sweep with --watchdog off.".format(places.KEEPER_LOG),
            )
        if not answer or "armed" not in answer:
            raise Closed
        return answer

    def _receive(self, timeout_s: float) -> Optional[Message]:
        assert self._connection
        wire = self._connection[1]
        frame = wire.take()
        while not frame and self._clock.readable([wire], timeout_s):
            wire.fill()
            frame = wire.take()
        return frame[0] if frame else None

    def _may_install(self) -> bool:
        """Whether to replace the keeper's files: they differ, and systemd is not restarting it."""
        system = self._system
        if not system.read(_HOME + "/__main__.py"):
            return True
        is_ours = all(
            system.read("{}/agent/{}.py".format(_HOME, name)) == source.strip()
            for name, source in self._sources.items()
        )
        if is_ours:
            return False
        if not system.has_systemd():
            return True
        return system.unit(_UNIT, "ActiveState").get("ActiveState") == "inactive"

    def _start_keeper(self) -> None:
        system = self._system
        if self._may_install():
            places.install(system, self._sources, _HOME, "keeper")
        command = places.command(system, _HOME)
        if system.has_systemd():
            if not system.read(_UNIT_FILE):
                system.write(_UNIT_FILE, _UNIT_TEXT.format(command))
            if system.unit(_UNIT, "LoadState").get("LoadState") != "loaded":
                system.ask("systemctl", "daemon-reload")
            system.ask("systemctl", "start", "--no-block", _UNIT)
            return
        with letting_daemons_go():
            system.shell(command + " </dev/null >/dev/null 2>&1 &")
