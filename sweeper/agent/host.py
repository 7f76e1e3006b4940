"""The agent's side of its connection: requests, and the ways in which the host goes away."""

import contextlib
import os
import select
import signal
import time
from typing import Any, Callable, List, Optional, Sequence

from .wire import SILENCE_S, Closed, Frame, Message, Wire


class HostConnection:
    """Talks to the host on standard input and output, and notices when it is gone."""

    def __init__(self) -> None:
        self._wire = Wire(0, 1)
        self._requests = []  # type: List[Frame]
        self._request_id = 0
        self._heard_at = None  # type: Optional[float]
        self.told_to_end = False
        self._wakeup, wake = os.pipe()
        for end in (self._wakeup, wake):
            os.set_blocking(end, False)
        signal.set_wakeup_fd(wake)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, self._on_signal)

    @property
    def has_request(self) -> bool:
        return bool(self._requests)

    def take_request(self) -> Frame:
        message, payload = self._requests.pop(0)
        self._request_id = message.pop("id")
        return _each_text(message, _for_this_system), payload

    def reply(self, message: Message, payload: bytes = b"") -> None:
        self._wire.send(dict(_each_text(message, _for_the_host), id=self._request_id), payload)

    def greet(self) -> None:
        self._wire.send({"id": 0, "result": None})

    def wait(self, seconds: float, others: Sequence[int] = ()) -> List[int]:
        """Sleep until a request comes, a child ends or one of `others` has input.

        Return those of `others` that have input. Raise Closed if the host is gone.
        """
        ready = select.select([0, self._wakeup, *others], [], [], max(seconds, 0))[0]
        with contextlib.suppress(BlockingIOError):
            os.read(self._wakeup, 4096)
        if 0 in ready:
            self._listen()
        is_silent = self._heard_at is not None and time.monotonic() - self._heard_at > SILENCE_S
        if self.told_to_end or is_silent:
            raise Closed
        return [descriptor for descriptor in ready if descriptor in others]

    def _listen(self) -> None:
        self._wire.fill()
        frames = list(iter(self._wire.take, None))
        self._requests += [(message, payload) for message, payload in frames if message]
        # A remote host sends empty messages as a heartbeat. After one, silence means it is gone.
        has_heartbeat = any(not message for message, _ in frames)
        if has_heartbeat or self._heard_at is not None:
            self._heard_at = time.monotonic()

    def _on_signal(self, *_: Any) -> None:
        self.told_to_end = True


def _each_text(value: Any, convert: Callable[[str], str]) -> Any:
    """Apply `convert` to every string in a message, keys included."""
    if isinstance(value, dict):
        return {convert(key): _each_text(item, convert) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_each_text(item, convert) for item in value]
    return convert(value) if isinstance(value, str) else value


# Over SSH an old Python believes that file names are ASCII, and must be handed the rest as bytes.
def _for_this_system(text: str) -> str:
    return os.fsdecode(text.encode("utf-8", "surrogateescape"))


def _for_the_host(text: str) -> str:
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
