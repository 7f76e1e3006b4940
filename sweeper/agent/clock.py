"""Time, and everything that waits for it. Tests pass in a clock on which waiting costs nothing."""

import select
import threading
import time
from typing import Any, Callable, List


class Clock:
    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def wait(self, event: threading.Event, seconds: float) -> bool:
        return event.wait(seconds)

    def readable(self, sources: List[Any], seconds: float) -> List[Any]:
        """Wait until one of the sources has input, and return those that have."""
        return select.select(sources, [], [], seconds)[0]

    def in_thread(self, work: Callable[[], None]) -> threading.Event:
        """Start work that may block for ever. The event is set when it has ended."""
        ended = threading.Event()

        def run() -> None:
            try:
                work()
            finally:
                ended.set()

        threading.Thread(target=run, daemon=True).start()
        return ended
