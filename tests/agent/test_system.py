"""A System under another root reaches nothing outside it. Only harmless paths are tried here."""

import os

import pytest

from sweeper.agent.system import System


@pytest.fixture
def system(tmp_path):
    (tmp_path / "root").mkdir()
    return System(str(tmp_path / "root"))


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").write_text("untouched")
    return tmp_path / "outside"


def test_files_are_written_under_the_root(system, outside):
    system.write(str(outside), "durable")
    assert system.read(str(outside)) == "durable"
    system.try_write(str(outside), "fleeting")
    assert system.read(str(outside)) == "fleeting"

    assert outside.read_text() == "untouched"


def test_devices_and_disks_outside_are_not_found(system, outside):
    with pytest.raises(FileNotFoundError):
        system.open_device(str(outside))
    with pytest.raises(FileNotFoundError):
        system.probe_disk(str(outside.parent))


def test_a_device_is_written_as_it_is_and_may_lack_ioctls(system):
    system.write("/device", "....")
    device = system.open_device("/device")

    device.write(b"V")
    with pytest.raises(OSError):
        device.ioctl(0x80045707)
    device.close()

    assert system.read("/device") == "V..."


def test_no_real_program_runs(system, outside):
    assert system.ask("rm", str(outside)) == ""
    with pytest.raises(FileNotFoundError):
        system.shell(f"rm '{outside}'")

    assert outside.exists()


def test_only_the_real_system_syncs_the_disks(system, monkeypatch):
    syncs = []
    monkeypatch.setattr(os, "sync", lambda: syncs.append(True))

    system.sync()
    assert not syncs
    System().sync()
    assert syncs
