"""A clock that jumps ahead whenever every thread waits, and lets one thread run at a time."""

import math
import select
import threading
from typing import Callable, NamedTuple

from sweeper.agent.clock import Clock


class Killed(BaseException):
    """Ends a thread wherever it waits."""


class Waiter(NamedTuple):
    until: float
    is_the_test: bool
    is_ready: Callable
    turn: threading.Semaphore


class FakeClock(Clock):
    """When the test's own `sleep` returns, every thread has done all that was due by then."""

    def __init__(self):
        self._now = 0.0
        self._test = threading.current_thread()
        self._waiters = []
        self._is_killing = False
        self.errors = []

    def now(self):
        return self._now

    def sleep(self, seconds):
        self.block_until(lambda: False, seconds)

    def wait(self, event, seconds):
        return self.block_until(event.is_set, seconds)

    def readable(self, sources, seconds):
        return self.block_until(lambda: select.select(sources, [], [], 0)[0], seconds)

    def block_until(self, is_ready, seconds=math.inf):
        is_the_test = threading.current_thread() is self._test
        turn = self._enqueue(is_ready, seconds, is_the_test)
        self._pass_the_turn()
        turn.acquire()
        if self._is_killing and not is_the_test:
            raise Killed
        return is_ready()

    def in_thread(self, work):
        turn, ended = self._enqueue(lambda: True, 0, False), threading.Event()

        def run():
            turn.acquire()
            try:
                if not self._is_killing:
                    work()
            except Killed:
                pass
            except BaseException as error:
                self.errors.append(error)
            ended.set()
            self._pass_the_turn()

        threading.Thread(target=run, daemon=True).start()
        return ended

    def kill_threads(self):
        self._is_killing = True
        self.sleep(0)
        self._is_killing = False

    def _enqueue(self, is_ready, seconds, is_the_test):
        waiter = Waiter(self._now + seconds, is_the_test, is_ready, threading.Semaphore(0))
        self._waiters.append(waiter)
        return waiter.turn

    def _pass_the_turn(self):
        self._waiters.sort(key=lambda waiter: (waiter.until, waiter.is_the_test))
        if self._is_killing:
            waiter = min(self._waiters, key=lambda waiter: waiter.is_the_test)
        elif not (waiter := next((each for each in self._waiters if each.is_ready()), None)):
            waiter = self._waiters[0]
            assert waiter.until < math.inf, "every thread waits for ever"
            self._now = waiter.until
        self._waiters.remove(waiter)
        waiter.turn.release()
