"""The boot unit: what it installs, when it resumes a sweep, and when it removes itself."""

import errno
import signal

import pytest

from sweeper.agent import boot
from tests.agent.fakes import RESETTING, SOURCES, failure

HOME = "/var/lib/sweeper/boot-abc"
UNIT = "/etc/systemd/system/sweeper-abc.service"
LINK = "/etc/systemd/system/multi-user.target.wants/sweeper-abc.service"
JOB = {
    "sweep_id": "abc",
    "directory": "/mnt/night",
    "stop_file": "/mnt/night/no-resume",
    "most_boots": 3,
}
KILLED, STOPPED = -signal.SIGKILL, 128 + signal.SIGTERM


class Unit:
    def __init__(self, system, clock):
        self._system = system
        self._clock = clock
        self.resumed_at = []

    def start(self, sweep=lambda: 0):
        """Do what the unit does at one boot. `sweep` gives the status of `sweeper resume`."""

        def resume():
            self.resumed_at.append(self._clock.now())
            return sweep()

        boot.run(self._system, self._clock, boot.count_boot(self._system, HOME), resume)

    @property
    def is_installed(self):
        link = self._system.file(LINK)
        (answer,) = {link.is_symlink(), self._system.exists(UNIT), self._system.exists(HOME)}
        return answer


@pytest.fixture
def unit(system, clock):
    system.file(JOB["directory"]).mkdir(parents=True)
    boot.install(system, SOURCES, JOB)
    return Unit(system, clock)


def test_it_is_enabled_and_runs_its_own_copy_of_the_agent(system, unit):
    assert system.file(LINK).resolve() == system.file(UNIT)
    assert f"\nExecStart={system.root}/usr/bin/python3 -I -S -B {HOME}\n" in system.read(UNIT)
    assert system.read(f"{HOME}/__main__.py") == "from agent.boot import main\nmain()"
    assert system.read(f"{HOME}/agent/boot.py") == SOURCES["boot"]


def test_only_root_can_read_its_code_and_the_users_environment(system, unit):
    home = system.file(HOME)
    files = [path for path in home.rglob("*") if path.is_file()]

    assert not any(path.stat().st_mode & 0o077 for path in [home, *files])


def test_sweeper_off_on_the_kernels_command_line_keeps_systemd_from_starting_it(system, unit):
    unit_section = system.read(UNIT).partition("[Service]")[0]

    assert "ConditionKernelCommandLine=!sweeper.off" in unit_section.splitlines()


def test_a_removal_can_be_repeated_and_spares_other_sweeps(system, unit):
    boot.install(system, SOURCES, {**JOB, "sweep_id": "other"})

    boot.remove(system, "abc")
    boot.remove(system, "abc")

    assert not unit.is_installed
    assert system.exists(LINK.replace("abc", "other"))


@pytest.mark.parametrize("status", [0, 3, STOPPED], ids=["finished", "failed", "systemctl stop"])
def test_a_sweep_that_ends_removes_it(system, unit, status):
    unit.start(lambda: status)

    assert unit.resumed_at == [0]
    assert not unit.is_installed
    assert system.times_of("systemctl daemon-reload")


def test_a_shutdown_keeps_it(system, unit):
    unit.start(lambda: system.begin_shutdown() or STOPPED)

    assert unit.is_installed


def test_a_keepers_reset_keeps_it(system, unit):
    unit.start(lambda: system.put(RESETTING) or STOPPED)

    assert unit.is_installed


def test_a_sweep_that_is_killed_keeps_it(unit):
    unit.start(lambda: KILLED)

    assert unit.is_installed


def test_it_gives_up_on_a_board_that_freezes_at_every_boot(unit, capsys):
    class Freeze(BaseException):
        pass

    def freeze():
        raise Freeze

    for _ in range(3):
        with pytest.raises(Freeze):
            unit.start(freeze)
    assert unit.is_installed

    unit.start(freeze)

    assert len(unit.resumed_at) == 3
    assert not unit.is_installed
    assert capsys.readouterr().err == "Not resuming the sweep: it has used up its 3 boots.\n"


def test_installing_it_again_starts_the_count_anew(system, unit):
    for _ in range(3):
        unit.start(lambda: KILLED)

    boot.install(system, SOURCES, JOB)
    unit.start()

    assert len(unit.resumed_at) == 4


def test_a_boot_that_cannot_be_counted_resumes_nothing(system, unit):
    system.disk_is_full = True

    with pytest.raises(OSError):
        unit.start()

    assert not unit.resumed_at


@pytest.mark.parametrize("make", [lambda path: path.touch(), lambda path: path.symlink_to("gone")])
def test_the_stop_file_removes_it(system, unit, make, capsys):
    make(system.file(JOB["stop_file"]))

    unit.start()

    assert not unit.resumed_at and not unit.is_installed
    assert capsys.readouterr().err == "Not resuming the sweep: /mnt/night/no-resume exists.\n"


def test_it_waits_for_a_directory_that_is_mounted_late(system, clock, unit):
    directory = system.file(JOB["directory"])
    directory.rmdir()
    clock.in_thread(lambda: clock.sleep(99.5) or directory.mkdir())

    unit.start()

    assert unit.resumed_at == [100]


def test_a_directory_that_is_never_mounted_removes_it(system, clock, unit, capsys):
    system.file(JOB["directory"]).rmdir()

    unit.start()

    assert clock.now() == 120
    assert not unit.resumed_at and not unit.is_installed
    assert "/mnt/night is still missing after 120 s" in capsys.readouterr().err


def test_a_sweep_that_cannot_start_removes_it(unit, capsys):
    def missing_python():
        raise failure(errno.ENOENT)

    unit.start(missing_python)

    assert not unit.is_installed
    assert "Cannot resume the sweep: [Errno 2]" in capsys.readouterr().err
