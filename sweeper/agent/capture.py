"""Send an attempt's output to the host as it appears, so that a freeze loses little of it."""

import fnmatch
import os
import stat
import zlib
from typing import Callable, Dict, List, Tuple

from .wire import CHUNK_BYTES

# Takes a file's name, an offset and the bytes to put there. The host cuts the file off after them.
Send = Callable[[str, int, bytes], None]


class StreamSender:
    """Sends output that may never end. Past a limit, only its start and its end are kept."""

    def __init__(self, name: str, limit_bytes: int, send: Send) -> None:
        self._name = name
        self._send = send
        self._tail_bytes = min(limit_bytes // 2, 64 * 1024)
        self._room = limit_bytes - self._tail_bytes
        self._offset = 0
        self._head = bytearray()
        self._tail = b""
        self._dropped = 0

    def add(self, data: bytes) -> None:
        self._head += data[: self._room]
        tail = self._tail + data[self._room :]
        self._room = max(self._room - len(data), 0)
        excess = max(len(tail) - self._tail_bytes, 0)
        self._tail = tail[excess:]
        self._dropped += excess

    def flush(self) -> None:
        if self._head:
            self._send(self._name, self._offset, bytes(self._head))
            self._offset += len(self._head)
            self._head.clear()

    def finish(self) -> None:
        if self._dropped:
            self._head += "\n[sweeper left out {} bytes here]\n".format(self._dropped).encode()
        self._head += self._tail
        self.flush()


class FileSender:
    """Sends the logs and reports that a profiler writes into its folder, as they grow."""

    def __init__(self, folder: str, patterns: List[str], send: Send) -> None:
        self._folder = folder
        self._patterns = patterns
        self._send = send
        # By name, how many bytes were sent, and their CRC.
        self._sent = {}  # type: Dict[str, Tuple[int, int]]

    def flush(self) -> None:
        for name in self._names():
            self._send_rest(name, chunks=4)  # No more, so that the limits are checked in time.

    def sizes(self) -> List[int]:
        return [os.path.getsize(self._path(name)) for name in self._names()]

    def finish(self) -> None:
        """Send all that is left. A file whose sent part has changed is sent again."""
        for name in self._names():
            if name in self._sent and self._checksum(name) != self._sent[name][1]:
                del self._sent[name]  # It was rewritten, as a database is.
            self._send_rest(name, chunks=2**40)

    def _names(self) -> List[str]:
        if not self._patterns or not os.path.isdir(self._folder):
            return []
        names = os.listdir(self._folder)
        wanted = {name for pattern in self._patterns for name in fnmatch.filter(names, pattern)}
        return sorted(name for name in wanted if stat.S_ISREG(os.lstat(self._path(name)).st_mode))

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, name)

    def _send_rest(self, name: str, chunks: int) -> None:
        offset, checksum = self._sent.get(name, (0, 0))
        with open(self._path(name), "rb") as file:
            file.seek(offset)
            for _ in range(chunks):
                data = file.read(CHUNK_BYTES)
                if not data:
                    break
                self._send(name, offset, data)
                offset, checksum = offset + len(data), zlib.crc32(data, checksum)
                self._sent[name] = (offset, checksum)

    def _checksum(self, name: str) -> int:
        """The checksum of as much of a file as was sent."""
        length, checksum = self._sent[name][0], 0
        with open(self._path(name), "rb") as file:
            for start in range(0, length, CHUNK_BYTES):
                checksum = zlib.crc32(file.read(min(length - start, CHUNK_BYTES)), checksum)
        return checksum
