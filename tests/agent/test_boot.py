"""The boot unit: what it installs, when it resumes a sweep, and when it removes itself."""

import errno
import fcntl
import os
import signal

import pytest

from sweeper.agent import boot, units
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
LIST_JOBS = "systemctl list-jobs --no-legend --full sweeper-abc.service"
KILLED, STOPPED = -signal.SIGKILL, 128 + signal.SIGTERM


class Unit:
    def __init__(self, system, clock):
        self._system = system
        self._clock = clock
        self.resumed_at = []

    def boot(self, sweep=lambda: 0):
        self._system.file("/run/sweeper/starts-abc").unlink(missing_ok=True)
        return self.start(sweep)

    def start(self, sweep=lambda: 0):
        """Give the unit's exit status. `sweep` gives that of `sweeper resume`."""

        def resume():
            self.resumed_at.append(self._clock.now())
            return sweep()

        self._system.programs.pop(LIST_JOBS, None)
        self._run = boot.UnitRun(self._system, self._clock, units.count_start(self._system, HOME))
        return self._run.run(resume)

    def systemctl(self, job):
        """Do what `systemctl stop` or `restart` does. With "", what `systemctl kill` does."""
        listing = f"214 sweeper-abc.service {job} running" if job else ""
        self._system.programs[LIST_JOBS] = lambda: listing
        self._run.on_sigterm()

    @property
    def is_installed(self):
        link = self._system.file(LINK)
        (answer,) = {link.is_symlink(), self._system.exists(UNIT), self._system.exists(HOME)}
        return answer


@pytest.fixture
def unit(system, clock):
    system.file(JOB["directory"]).mkdir(parents=True)
    units.install(system, SOURCES, JOB)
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
    units.install(system, SOURCES, {**JOB, "sweep_id": "other"})

    units.remove(system, "abc")
    units.remove(system, "abc")

    assert not unit.is_installed
    assert system.exists(LINK.replace("abc", "other"))


def test_units_are_listed_without_the_users_own(system, unit):
    system.put("/etc/systemd/system/sweeper-nightly.service", "ExecStart=/usr/bin/sweeper run")
    system.put("/var/lib/sweeper/boot-torn/job.json", '{"swe')

    assert units.installed(system) == [
        {"sweep_id": "abc", "name": "sweeper-abc.service", "directory": "/mnt/night"},
        {"sweep_id": "torn", "name": "sweeper-torn.service", "directory": ""},
    ]


def test_an_installation_that_fails_halfway_leaves_nothing_to_run(system, unit):
    system.disk_is_full = True

    with pytest.raises(OSError):
        units.install(system, SOURCES, JOB)

    assert not system.file(LINK).is_symlink()


@pytest.mark.parametrize("status", [0, 3, 4, 128 + signal.SIGINT])
def test_a_sweep_that_ends_removes_it(system, unit, status):
    assert unit.start(lambda: status) == 0

    assert unit.resumed_at == [0]
    assert not unit.is_installed
    assert system.times_of("systemctl daemon-reload")


@pytest.mark.parametrize("status", [STOPPED, -signal.SIGTERM])
def test_systemctl_stop_removes_it_before_the_sweep_has_ended(unit, status):
    def sweep():
        unit.systemctl("stop")
        assert not unit.is_installed
        return status

    assert unit.start(sweep) == 0


def test_systemctl_restart_keeps_it(unit):
    assert unit.start(lambda: unit.systemctl("restart") or STOPPED) == 0

    assert unit.is_installed


def test_a_shutdown_keeps_it(system, unit):
    assert unit.start(lambda: system.begin_shutdown() or unit.systemctl("stop") or STOPPED) == 0

    assert unit.is_installed


def test_a_keepers_reset_keeps_it(system, unit):
    assert unit.start(lambda: system.put(RESETTING) or unit.systemctl("stop") or STOPPED) == 0

    assert unit.is_installed


@pytest.mark.parametrize("status", [KILLED, STOPPED, -signal.SIGSEGV])
def test_a_sweep_that_is_killed_has_systemd_start_it_again(system, unit, status, capsys):
    exit_status = unit.start(lambda: status)

    assert exit_status != 0
    assert f"RestartForceExitStatus={exit_status}" in system.read(UNIT).splitlines()
    assert unit.is_installed
    assert "To stop it: systemctl stop sweeper-abc.service" in capsys.readouterr().err


def test_starts_use_up_no_boots_and_have_a_limit_of_their_own(unit, capsys):
    while unit.start(lambda: KILLED):
        pass

    assert len(unit.resumed_at) == 20
    assert not unit.is_installed
    assert "started 20 times in this boot" in capsys.readouterr().err


def test_a_start_while_the_sweep_runs_in_a_terminal_keeps_it(system, unit):
    lock = os.open(system.file(JOB["directory"]), os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)

    exit_status = unit.start(lambda: 3)
    os.close(lock)

    assert exit_status == 0 and unit.is_installed


@pytest.mark.parametrize(
    ("job", "stays", "exit_status"), [("stop", False, 0), ("restart", True, 0), ("", True, 75)]
)
def test_sigterm_ends_the_wait_for_the_directory(system, clock, unit, job, stays, exit_status):
    system.file(JOB["directory"]).rmdir()
    clock.in_thread(lambda: clock.sleep(4.5) or unit.systemctl(job))

    assert unit.start() == exit_status

    assert (clock.now(), unit.resumed_at, unit.is_installed) == (5, [], stays)


def test_it_gives_up_on_a_board_that_freezes_at_every_boot(unit, capsys):
    class Freeze(BaseException):
        pass

    def freeze():
        raise Freeze

    for _ in range(3):
        with pytest.raises(Freeze):
            unit.boot(freeze)
    assert unit.is_installed

    unit.boot(freeze)

    assert len(unit.resumed_at) == 3
    assert not unit.is_installed
    assert capsys.readouterr().err == "Not resuming the sweep: it has used up its 3 boots.\n"


def test_installing_it_again_starts_the_count_anew(system, unit):
    for _ in range(3):
        unit.boot(lambda: KILLED)

    units.install(system, SOURCES, JOB)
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
