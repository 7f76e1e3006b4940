import os
import re
import sys

import pytest

from tests.agent.clock import FakeClock
from tests.agent.fakes import FakeAgent, FakeProcess, FakeSystem

REAL_THINGS = re.compile(
    r"/dev/(watchdog|kmsg)|/proc/sysrq|/(etc|run)/systemd|/(run|var/lib)/sweeper"
    r"|(/usr)?(/s?bin/)?(systemctl|reboot|sh)$"
)


class Fence:
    """Fails a test before a fault in the agent can reach this machine's own watchdog or units."""

    def __init__(self):
        self.is_up = False
        sys.addaudithook(self._check)  # It cannot be removed.

    def _check(self, event, arguments):
        if self.is_up and event.startswith(("open", "os.", "shutil.", "socket.", "subprocess.")):
            for argument in arguments:
                if isinstance(argument, (str, bytes)) and REAL_THINGS.match(os.fsdecode(argument)):
                    pytest.fail(f"{event} would reach the real {argument!r}")


@pytest.fixture(scope="session")
def fence():
    return Fence()


@pytest.fixture(autouse=True)
def behind_the_fence(fence):
    fence.is_up = True
    umask = os.umask(0o022)  # The agent refuses directories that a group may write to.
    yield
    os.umask(umask)
    fence.is_up = False


@pytest.fixture
def clock():
    clock = FakeClock()
    yield clock
    clock.kill_threads()
    if clock.errors:
        raise clock.errors[0]


@pytest.fixture
def system(tmp_path_factory, clock):
    return FakeSystem(tmp_path_factory.mktemp("b"), clock)  # A socket's path must be short.


@pytest.fixture
def keeper(system, clock):
    """The keeper's process, which is not started yet."""
    return FakeProcess(system, clock)


@pytest.fixture
def connect(system, clock, keeper):
    """Gives a new connection to the keeper, which it starts if need be."""

    def connect():
        if not keeper.is_running:
            keeper.start()
        return FakeAgent(system, clock)

    return connect
