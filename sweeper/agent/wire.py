"""Messages between two processes: a line of JSON, followed by as many raw bytes as it says."""

import json
import os
import select
from typing import Any, Dict, Optional, Tuple

Message = Dict[str, Any]
Frame = Tuple[Message, bytes]

CHUNK_BYTES = 256 * 1024
# A peer that neither speaks nor listens for this long is taken to be gone.
SILENCE_S = 30.0


class Closed(Exception):
    """The other end is gone."""


class Refusal(Exception):
    """The board cannot do what was asked. The arguments are the cause and the fix."""


class Wire:
    """Sends and receives frames on two descriptors. `fill` reads, and `take` gives the frames."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._buffer = bytearray()
        os.set_blocking(outgoing, False)

    def fileno(self) -> int:
        return self._incoming

    def send(self, message: Message, payload: bytes = b"") -> None:
        header = dict(message, size=len(payload)) if payload else message
        self.write(json.dumps(header).encode() + b"\n" + payload)

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            if not select.select([], [self._outgoing], [], SILENCE_S)[1]:
                raise Closed
            try:
                rest = rest[os.write(self._outgoing, rest) :]
            except BlockingIOError:
                continue
            except OSError as error:
                raise Closed from error

    def fill(self) -> None:
        """Read once. Call it when `select` says that there is something to read."""
        try:
            data = os.read(self._incoming, CHUNK_BYTES)
        except BlockingIOError:
            return
        except OSError as error:
            raise Closed from error
        if not data:
            raise Closed
        self._buffer += data

    def skip_past(self, mark: bytes) -> bool:
        """Drop what a login script printed. Say whether the mark has arrived."""
        _, found, rest = self._buffer.partition(mark)
        if found:
            self._buffer = rest
        return bool(found)

    def take(self) -> Optional[Frame]:
        """The next frame, if all of it has arrived."""
        start = self._buffer.find(b"\n") + 1
        if not start:
            return None
        message = json.loads(self._buffer[:start].decode())
        end = start + message.pop("size", 0)
        if len(self._buffer) < end:
            return None
        payload = bytes(self._buffer[start:end])
        del self._buffer[:end]
        return message, payload
