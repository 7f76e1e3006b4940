"""Look at the guest's watchdog and its keeper, without opening the device."""

from sweeper.agent.watchdog import USUAL_TIMEOUT_S
from tests.rig.guest import Guest

WATCHDOG = "/sys/class/watchdog/watchdog0"
KEEPERS = "pgrep -f '^[^ ]*python.* /run/sweeper/keeper$'"
KEEPER_LOG = "/var/lib/sweeper/keeper.log"
IS_IDLE = f"grep -qx {USUAL_TIMEOUT_S} {WATCHDOG}/timeout"
_WAS_FED = 0x8000  # WDIOF_KEEPALIVEPING, which each read of `status` clears.


def assert_is_fed(guest: Guest, pause_s: int) -> None:
    """In each of three pauses. Staying up proves nothing: an idle keeper raises its timeout."""
    resets, look = guest.resets, f"cat {WATCHDOG}/status"
    statuses = guest.run(f"{look}; for _ in 1 2 3; do sleep {pause_s}; {look}; done").stdout
    assert [int(status, 16) & _WAS_FED for status in statuses.split()[1:]] == [_WAS_FED] * 3
    assert guest.resets == resets
