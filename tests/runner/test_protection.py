"""What a sweep says and stores about the watchdog, for each answer that the keeper can give."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from sweeper.boards.messages import Guarded, WatchdogDevice
from sweeper.config.options import Config
from sweeper.errors import SetupError
from sweeper.journal.history import History
from sweeper.journal.records import Ready
from sweeper.runner import doctor, protection

GRANTED = Guarded(armed=True, timeout_s=120, stays=False, is_new=True, identity="Tegra WDT")
NOT_ARMED = {"armed": False, "timeout_s": 0, "identity": ""}
SOFTWARE = "Software Watchdog"


class Night:
    """Stands for both the context and its board."""

    own_protection, scratch, is_this_machine = None, "/tmp", False
    facts, identity = SimpleNamespace(container=False), SimpleNamespace(is_jetson=True)

    def __init__(self, granted=(), device=(), **settings):
        self.board, self.config, self.history = self, Config(**settings), History()
        self.guard = lambda *_: replace(GRANTED, **dict(granted))
        self.inspect_watchdog = lambda: replace(WatchdogDevice(True, False, ""), **dict(device))
        self.become_root = lambda why: None
        self.warnings = []
        self.warn = self.warnings.append

    def arm(self):
        armed = protection.arm(self)
        self.history.apply(Ready("boot", armed.description))
        return armed


@pytest.mark.parametrize(
    ("asked_s", "granted_s", "said"),
    [
        (120, 120, "set to 120 s"),
        (20, 64, "set to 64 s (the driver does not grant 20 s)"),
        (600, 128, "set to 128 s (the driver does not grant 600 s)"),
        (1, 16, "set to 16 s (1 s is too short to be safe)"),
    ],
)
def test_the_timeout_is_the_one_that_was_granted(asked_s, granted_s, said):
    night = Night({"timeout_s": granted_s}, watchdog_timeout=asked_s)

    armed = night.arm()

    assert (armed.description, armed.timeout_s) == (f"the hardware watchdog, {said}", granted_s)
    assert not night.warnings


@pytest.mark.parametrize(
    ("in_sysfs", "timeout_s", "said"), [(0, 120, "not tell"), (60, 60, "60 s")]
)
def test_a_driver_that_does_not_tell_is_not_taken_to_have_obeyed(in_sysfs, timeout_s, said):
    armed = Night({"timeout_s": 0}, {"timeout_s": in_sysfs}, watchdog_timeout=15).arm()

    assert armed.timeout_s == timeout_s and said in armed.description


def test_a_timeout_that_cannot_be_raised_is_warned_of_once():
    night = Night({"timeout_s": 2})

    assert night.arm().timeout_s == night.arm().timeout_s == 2

    (warning,) = night.warnings
    assert "grants no more than 2 s" in warning


@pytest.mark.parametrize(
    ("device", "timeout_s", "said"),
    [
        ({"systemd_timeout": "1min 30s"}, 90, "systemd holds the watchdog (1min 30s)"),
        ({"systemd_timeout": "10min", "timeout_s": 255}, 255, "systemd holds the watchdog (255 s)"),
        ({"timeout_s": 60}, 60, "a daemon holds the watchdog,"),
        ({"present": False}, 0, "needs a power cycle"),
    ],
)
def test_another_feeders_timeout_counts(device, timeout_s, said):
    armed = Night(NOT_ARMED, device, watchdog_timeout=15).arm()

    assert armed.timeout_s == timeout_s and said in armed.description


@pytest.mark.parametrize(
    ("granted", "device"),
    [
        ({"identity": SOFTWARE}, {}),
        ({"identity": ""}, {"identity": "softdog"}),
        (NOT_ARMED, {"identity": SOFTWARE, "systemd_timeout": "2min"}),
    ],
)
def test_a_software_watchdog_is_announced_as_one(granted, device):
    night = Night(granted, device)

    description = night.arm().description

    assert "a software watchdog" in description and "needs a power cycle" in description
    assert "cannot reset a dead kernel" in night.warnings[0]


def test_a_watchdog_of_unknown_kind_is_not_called_hardware():
    assert Night({"identity": ""}).arm().description == "the watchdog, set to 120 s"


@pytest.mark.parametrize(("identity", "grade"), [(SOFTWARE, "warning"), ("Tegra WDT", "ok")])
def test_doctor_warns_of_a_software_watchdog(identity, grade):
    night = Night(device={"identity": identity}, watchdog_timeout=1)

    check = doctor._watchdog(night, night.config)

    assert check.standing == grade and "asked for 10 s" in check.detail


def test_a_device_that_cannot_be_opened_protects_nothing():
    armed = Night({**NOT_ARMED, "trouble": "Input/output error"}).arm()

    assert (armed.can_reset, armed.timeout_s) == (True, 0)
    assert "no watchdog (/dev/watchdog: Input/output error)" in armed.description


def test_watchdog_on_refuses_such_a_device_at_the_start_but_not_at_night():
    night = Night({**NOT_ARMED, "trouble": "Input/output error"}, watchdog="on")

    with pytest.raises(SetupError, match="cannot be opened: Input/output error"):
        night.arm()

    night.history.apply(Ready("boot", "the hardware watchdog"))
    assert night.arm().timeout_s == 0
