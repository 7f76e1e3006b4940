"""The open watchdog device, on drivers that round, refuse or lack a request."""

import pytest

from sweeper.agent import watchdog
from sweeper.agent.watchdog import Watchdog


@pytest.fixture
def driver(system):
    return system.watchdog


@pytest.mark.parametrize(("has_ioctls", "timeout_s"), [(True, 120), (False, 0)])
def test_it_is_fed_with_or_without_ioctls(driver, clock, has_ioctls, timeout_s):
    driver.has_ioctls = has_ioctls
    device = Watchdog(driver.open())

    clock.sleep(100)
    device.feed()
    clock.sleep(100)

    assert (device.timeout_s, driver.has_fired) == (timeout_s, False)
    driver.close()
    assert driver.is_counting  # No feed may be taken for the word to stop.


@pytest.mark.parametrize(
    ("steps", "asked_s", "granted_s"),
    [((), 10, 10), ((), 600, 120), ((2, 16, 64, 128), 20, 64), ((2, 16, 64, 128), 600, 128)],
)
def test_the_timeout_is_read_back_and_counts_from_now(driver, clock, steps, asked_s, granted_s):
    driver.steps, driver.timeout_s = steps, 2
    device = Watchdog(driver.open())

    device.set_timeout(asked_s)
    clock.sleep(granted_s - 1)

    assert (device.timeout_s, driver.has_fired) == (granted_s, False)


def test_the_open_device_tells_what_it_is(driver):
    driver.identity = "Software Watchdog"

    assert Watchdog(driver.open()).identity == "Software Watchdog"


def test_a_kernel_without_the_watchdogs_attributes_still_shows_its_driver(system):
    system.put("/sys/bus/platform/drivers/softdog-platform/bind")
    link = system.file("/sys/class/watchdog/watchdog0/device/driver")
    link.parent.mkdir()
    link.symlink_to(system.file("/sys/bus/platform/drivers/softdog-platform"))

    assert watchdog.inspect(system)["identity"] == "softdog-platform"


def test_a_release_stops_the_count(driver):
    Watchdog(driver.open()).release()

    assert not driver.is_open and not driver.is_counting


@pytest.mark.parametrize(("held_for", "reported"), [("0", ""), ("infinity", ""), ("2min", "2min")])
def test_an_inspection_never_opens_the_device(system, held_for, reported):
    system.put("/dev/watchdog")
    system.put("/sys/class/watchdog/watchdog0/identity", "Tegra WDT\n")
    answer = f"RuntimeWatchdogUSec={held_for}"
    system.programs["systemctl show -p RuntimeWatchdogUSec"] = lambda: answer

    assert watchdog.inspect(system) == {
        "present": True,
        "identity": "Tegra WDT",
        "timeout_s": 0,
        "nowayout": False,
        "systemd_timeout": reported,
    }
    assert not system.watchdog.was_opened
