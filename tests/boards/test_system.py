"""What the agent reads from system files, and what the host makes of it."""

import gzip

import pytest

from sweeper.agent import watchdog
from sweeper.agent.capture import FileSender
from sweeper.agent.sensors import Sensors
from sweeper.agent.system import System
from sweeper.boards.identify import identify
from sweeper.boards.logins import Login, with_plain_numbers
from sweeper.model.facts import Facts
from sweeper.stored import restore


def system_with(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(0o755)
    return System(str(root))


def identity_of(system):
    return identify(restore(Facts, system.facts()), Login("someone", "/home/someone", {}, {}))


@pytest.mark.parametrize(
    ("compatible", "board"),
    [
        ("nvidia,p3449-0000-b00+p3448-0000-b00\0nvidia,jetson-nano\0nvidia,tegra210\0", "nano"),
        ("nvidia,p2371-2180\0nvidia,jetson-tx1\0nvidia,tegra210\0", "tx1"),
        ("nvidia,quill\0nvidia,tegra186\0", "tx2"),
        ("nvidia,p3768-0000+p3767-0005\0nvidia,p3767-0005\0nvidia,tegra234\0", "orin-nano"),
        ("nvidia,p3509-0000+p3767-0000\0nvidia,tegra23x\0", "orin-nx"),
        ("acme,carrier\0nvidia,tegra234\0", "tegra234"),
    ],
)
def test_the_board_is_known_by_its_soc_and_module(tmp_path, compatible, board):
    identity = identity_of(system_with(tmp_path, {"proc/device-tree/compatible": compatible}))

    assert (identity.board, identity.is_jetson) == (board, True)


@pytest.mark.parametrize(
    ("files", "l4t", "jetpack"),
    [
        ({"etc/nv_tegra_release": "# R35 (release), REVISION: 3.1, GCID: 1"}, "35.3.1", "5.1.1"),
        ({"usr/bin/dpkg-query": "#!/bin/sh\necho 32.2.1-20190812212815"}, "32.2.1", "4.2.2"),
        ({"etc/nv_tegra_release": "# R77 (release), REVISION: 1.0"}, "77.1.0", ""),
    ],
)
def test_the_release_comes_from_its_file_or_from_dpkg(tmp_path, files, l4t, jetpack):
    system = system_with(tmp_path, {"proc/device-tree/compatible": "nvidia,tegra194\0", **files})

    assert (identity_of(system).l4t, identity_of(system).jetpack) == (l4t, jetpack)


def test_the_temperature_ignores_the_power_chip_and_offline_zones(tmp_path):
    zones = [("PMIC-Die", 100000), ("CV0-therm", -256000), ("GPU-therm", 41500), ("CPU", 39000)]
    files = {}
    for number, (kind, millidegrees) in enumerate(zones):
        files[f"sys/class/thermal/thermal_zone{number}/type"] = kind
        files[f"sys/class/thermal/thermal_zone{number}/temp"] = str(millidegrees)

    assert Sensors(system_with(tmp_path, files)).conditions()["temperature_c"] == 41.5


@pytest.mark.parametrize(
    ("files", "nowayout"),
    [
        ({}, None),
        ({"sys/class/watchdog/watchdog0/nowayout": "0"}, False),
        ({"sys/class/watchdog/watchdog0/nowayout": "1"}, True),
        ({"proc/config.gz": gzip.compress(b"CONFIG_WATCHDOG_NOWAYOUT=y\n")}, True),
        ({"proc/config.gz": gzip.compress(b"# CONFIG_WATCHDOG_NOWAYOUT is not set\n")}, False),
        ({"proc/cmdline": "quiet tegra_wdt.nowayout=1"}, True),
    ],
)
def test_nowayout_is_read_without_the_device(tmp_path, files, nowayout):
    assert watchdog.nowayout(system_with(tmp_path, files)) is nowayout


def test_a_log_that_is_rewritten_is_sent_again(tmp_path):
    received = bytearray()

    def keep(name, offset, data):
        received[offset:] = data

    files = FileSender(str(tmp_path), ["*.log"], keep)
    (tmp_path / "a.log").write_text("the first pass")
    files.flush()
    (tmp_path / "a.log").write_text("the second, longer pass")
    files.flush()
    files.finish()

    assert received == b"the second, longer pass"


def test_numbers_are_plain_and_the_rest_of_the_locale_stays():
    environment = with_plain_numbers({"LC_ALL": "de_DE.UTF-8"})

    assert "LC_ALL" not in environment
    assert (environment["LC_NUMERIC"], environment["LC_CTYPE"]) == ("C", "de_DE.UTF-8")
