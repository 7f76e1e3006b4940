"""A connection to one agent: start it, ask it things, and notice when it is gone."""

from __future__ import annotations

import errno
import json
import logging
import os
import select
import subprocess
import threading
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

from sweeper import agent
from sweeper.agent.wire import SILENCE_S, Closed, Frame, Wire
from sweeper.boards import shell
from sweeper.errors import SetupError, StoppedEarly
from sweeper.pace import Pace

_log = logging.getLogger(__name__)

_READY = b"sweeper-agent-ready\n"
# The mark is written in two parts, so that an echo of this command is not taken for it.
# A sweep may never need the agent that its boot unit started, which then ends without a traceback.
_BOOTSTRAP = (
    "import json,os,sys;report=sys.excepthook;sys.excepthook=lambda*error:None;"
    'os.write(1,b"sweeper-agent-"+b"ready"+bytes([10]));line=sys.stdin.buffer.readline();'
    'sys.excepthook=report;s=json.loads(line.decode());exec(s["loader"]);start(s)'
)
AGENT_ARGUMENTS = ("-I", "-S", "-c", _BOOTSTRAP)
PASSWORD_PROMPT = "sweeper-asks-for-the-password"
_START_S = 90.0
_TRACEBACK = "Traceback (most recent call last):"

Sink = Callable[[str, int, bytes], None]  # Takes a file's name, an offset and the bytes there.


class LinkLost(Exception):
    """The agent no longer answers. Only the next connection can tell why."""


class KeeperResets(LinkLost):
    """The keeper is resetting the board. The text is its reason."""


class AgentFault(SetupError):
    """The agent raised an exception that it does not expect: a bug in sweeper."""

    def __init__(self, traceback: str) -> None:
        *frames, exception = traceback.strip().splitlines()
        advice = "This is a bug in sweeper, not a fault of the link. Please report it, with this:"
        super().__init__(
            f"sweeper's agent failed on the board: {exception}", "\n".join([advice, *frames[1:]])
        )


class NoAgent(Exception):
    """The agent never started."""

    def __init__(self, status: int | None, said: str) -> None:
        super().__init__(said)
        self.status = status
        self.said = said


class Link:
    """The host's end of the connection to an agent.

    `process` is the ssh, sudo or agent behind it.
    """

    def __init__(self, wire: Wire, process: subprocess.Popen[bytes] | None = None) -> None:
        self._wire = wire
        self._process = process
        self._stderr = process.stderr if process else None
        self._stderr_text = ""
        self._request_id = 0
        self._sending = threading.Lock()
        self._closed = threading.Event()

    @classmethod
    def spawn(cls, command: Sequence[str]) -> Link:
        pipe = subprocess.PIPE
        try:
            # In a session of its own, it hears of Ctrl-C from us and has time to clean up.
            process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
            )
        except FileNotFoundError as error:
            raise NoAgent(127, f"{command[0]} is not installed") from error
        assert process.stdin and process.stdout
        return cls(Wire(process.stdout.fileno(), process.stdin.fileno()), process)

    def start_agent(self, pace: Pace, passwords: Iterator[str]) -> None:
        """Send the agent's code, after answering sudo if it asks."""
        has_started = False
        try:
            deadline = time.monotonic() + _START_S
            while not self._wire.skip_past(_READY):
                self._listen(pace, deadline)
                if PASSWORD_PROMPT in self._stderr_text:
                    self._stderr_text = ""
                    self._answer_sudo(next(passwords, None))
                    deadline = time.monotonic() + _START_S
            has_started = True
            self._wire.write(_agent_code())
            self._receive(pace, deadline)
        except Closed as error:
            status = self.close()
            if has_started and _TRACEBACK in self._stderr_text:
                raise _fault(self._stderr_text[self._stderr_text.index(_TRACEBACK) :]) from error
            raise NoAgent(status, self._stderr_text.strip()) from error
        except BaseException:
            self.close()
            raise

    def keep_alive(self) -> None:
        """Start sending a heartbeat. The agent ends what it runs if that stops."""

        def ping() -> None:
            with suppress(Closed):
                while not self._closed.wait(SILENCE_S / 10):
                    self._send({})

        with suppress(Closed):
            self._send({})
        threading.Thread(target=ping, daemon=True).start()

    def call(
        self,
        op: str,
        arguments: dict[str, Any],
        pace: Pace,
        timeout_s: float,
        sink: Sink | None = None,
        payload: bytes = b"",
    ) -> Any:
        """Send a request and return its result. Pieces of files that come first go to `sink`."""
        self._request_id += 1
        deadline = time.monotonic() + timeout_s
        try:
            self._send({"id": self._request_id, "op": op, **arguments}, payload)
            while True:
                message, data = self._receive(pace, deadline)
                if "resetting" in message:
                    raise KeeperResets(message["resetting"])
                if "fault" in message:
                    raise _fault(message["fault"])
                if message["id"] != self._request_id:
                    continue  # It belongs to a request that was given up.
                if "file" not in message:
                    return _result(message)
                if sink:
                    sink(message["file"], message["offset"], data)
                deadline = max(deadline, time.monotonic() + SILENCE_S)
        except Closed as error:
            self.close()
            _log.info(
                "The link closed during `%s`: %s", op, self._stderr_text.strip() or "no message"
            )
            lines = self._stderr_text.strip().splitlines()
            raise LinkLost(lines[-1] if lines else "") from error

    def close(self) -> int | None:
        """Close the link, on which the agent cleans up and exits. Return the exit status."""
        process = self._process
        with self._sending:
            was_closed = self._closed.is_set()
            self._closed.set()
        if not process:
            if not was_closed:
                os.close(self._wire.fileno())
            return None
        if not was_closed:
            assert process.stdin and process.stdout and process.stderr
            process.stdin.close()
            process.stdout.close()
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                shell.end(process)
            while self._stderr and select.select([self._stderr], [], [], 0)[0]:
                self._read_stderr()
            process.stderr.close()
        return process.returncode

    def _answer_sudo(self, password: str | None) -> None:
        if password is None:
            self._stderr_text = "sudo: a password is required\n"
            raise Closed
        self._wire.write(os.fsencode(password) + b"\n")

    def _send(self, message: dict[str, Any], payload: bytes = b"") -> None:
        with self._sending:
            if self._closed.is_set():
                raise Closed
            self._wire.send(message, payload)

    def _receive(self, pace: Pace, deadline: float) -> Frame:
        while not (frame := self._wire.take()):
            self._listen(pace, deadline)
        return frame

    def _listen(self, pace: Pace, deadline: float) -> None:
        pace.check()
        sources: list[Any] = [self._wire]
        if self._stderr:
            sources.append(self._stderr)
        ready = select.select(sources, [], [], 0.2)[0]
        if self._stderr in ready:
            self._read_stderr()
        if self._wire in ready:
            self._wire.fill()
        elif time.monotonic() > deadline:
            self._stderr_text += "\nit did not answer in time"
            raise Closed

    def _read_stderr(self) -> None:
        assert self._stderr
        data = os.read(self._stderr.fileno(), 4096)
        self._stderr_text = (self._stderr_text + data.decode(errors="replace"))[-4096:]
        if not data:
            self._stderr = None


def _fault(traceback: str) -> AgentFault:
    _log.error("The agent failed.\n%s", traceback)
    return AgentFault(traceback)


def _result(message: dict[str, Any]) -> Any:
    if message.get("errno") in (errno.ENOSPC, errno.EDQUOT):
        raise StoppedEarly("The board's disk is full.", "Free some space there.")
    if "refusal" in message:
        raise SetupError(*message["refusal"])
    return message["result"]


@lru_cache(maxsize=None)
def _agent_code() -> bytes:
    modules = Path(agent.__file__).parent.glob("*.py")
    sources = {path.stem: path.read_text(encoding="utf-8") for path in modules}
    return json.dumps(sources).encode() + b"\n"
