"""One night, on one guest to save time, through all that can befall its terminal and its unit."""

import shlex
import subprocess

from tests.agent import released
from tests.rig import stand_in
from tests.rig.sweeps import GUILTY, NO_BOOT_UNIT, PATIENCE_S, SAFE, USUAL, OnBoard, flags
from tests.rig.watching import KEEPERS

RELEASED = "/opt/released"
# The agent of a84144a, with its own sources, as it is on a board.
AS_RELEASED = f"""
import json, pathlib, sys
sys.path.insert(0, "{RELEASED}")
from agent import boot, guard
sources = {{path.stem: path.read_text() for path in pathlib.Path("{RELEASED}/agent").glob("*.py")}}
"""
START_ITS_KEEPER = "guard.Guard(sources, 120, []).release()"
INSTALL_ITS_UNIT = """
job = json.load(open("/root/job.json"))
del job["stop_file"]
boot.install(sources, job)
"""
UNIT_FILES = "etc/systemd/system/{,multi-user.target.wants/}sweeper-* var/lib/sweeper/boot-*"
SWEEP = "pgrep -f '^/opt/sweeper/bin/python .* (run|resume) '"


class Night:
    def __init__(self, guest):
        self.guest, self.sweep = guest, OnBoard(guest, "night")
        self._holder = "none"

    def as_root(self, command):
        return self.guest.run(command, user="root").stdout.strip()

    def as_released(self, code):
        self.guest.run("python3 -", user="root", input=AS_RELEASED + code)

    def until(self, command):
        return self.guest.wait_until(command, user="root", timeout_s=PATIENCE_S).strip()

    def goes_on_after(self, command):
        """Until a new attempt holds."""
        self.as_root(command)
        self._holder = self.until(f"{stand_in.IS_HOLDING} | grep -vx {self._holder}")


def test_tonights_sweep_wins_and_goes_on_whatever_happens_to_its_terminal_and_unit(boot, tmp_path):
    guest = boot(init="systemd", nowayout=True)
    guest.install_sweeper()
    holds = stand_in.on(GUILTY, f"test -e /run/pass || {stand_in.HOLD}")
    stand_in.install(guest, stand_in.on(SAFE[1], stand_in.HOLD_ONCE), holds)
    guest.send(released.unpack(tmp_path).parent, RELEASED)
    night = Night(guest)
    night.as_released(START_ITS_KEEPER)
    keeper = night.as_root(f"chown tester {stand_in.HOME} && {KEEPERS}")  # It writes there.

    unit = start_among_leftovers_and_close_the_terminal(night)
    night.as_root(f"cd / && tar -cf ~/unit.tar {UNIT_FILES} && cp var/lib/sweeper/*/job.json ~")
    night.goes_on_after(f"kill -KILL $({SWEEP}) && systemctl start {unit}")
    restart_and_kill_under_the_unit(night, unit)
    remove_the_unit_with_a_detached_resume(night, unit)
    finish_under_the_released_unit(night, unit)
    lose_the_tables_and_start_the_unit(night, unit)

    night.sweep.fetch().assert_whole()
    assert (night.as_root(KEEPERS), guest.resets) == (keeper, 0)


def start_among_leftovers_and_close_the_terminal(night):
    """Gives the name of the night's unit."""
    guest, out = night.guest, night.sweep.out
    earlier = OnBoard(guest, "earlier").run(resume_at_boot=True)
    night.until(f"grep 'After a reset' {earlier.out}.log")
    earlier.kill()
    guest.put(f"{out}/no-resume", "")
    options = flags(**{**USUAL, "watchdog_timeout": 3}, out=out, resume_at_boot=True, sudo="off")
    # A bar that redraws itself would take most of an emulated CPU.
    command = shlex.join(["sudo", "TERM=dumb", "sweeper", "run", *options, "--", "id"])
    ssh = ["ssh", "-tt", "-F", guest.ssh_config, guest.host(), command]
    screen = guest.directory / "screen"
    with screen.open("wb") as file:
        terminal = subprocess.Popen(ssh, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
    guest.on_stop.callback(terminal.kill)
    night.goes_on_after("true")

    terminal.kill()
    terminal.wait()
    night.until("! pgrep -f 'sshd: tester@pt[s]'")
    night.goes_on_after(stand_in.LET_GO)

    said = screen.read_text(encoding="utf-8")
    assert f"To go on with that sweep later: sweeper resume {earlier.out}" in said
    assert f"Removed the old {out}/no-resume" in said
    assert "the hardware watchdog, set to 10 s (3 s is too short to be safe)" in said
    assert guest.read(f"{out}/attempts/0001/stdout.txt") == guest.run("id").stdout
    (unit,) = night.as_root("cd /etc/systemd/system && ls sweeper-*").split()
    return unit


def restart_and_kill_under_the_unit(night, unit):
    night.goes_on_after(f"systemctl restart {unit}")
    night.goes_on_after(f"kill -KILL $({SWEEP})")
    assert night.as_root("cat /var/lib/sweeper/boot-*/boots") == "."


def remove_the_unit_with_a_detached_resume(night, unit):
    night.as_root(f"systemctl kill -s KILL {unit}; systemctl stop {unit}")  # It stays installed.
    resume = f"sweeper resume {night.sweep.out} --no-resume-at-boot --detach"
    said = night.guest.run(resume, timeout_s=PATIENCE_S).stderr
    assert f"Removed {unit}" in said and "Going on in the background" in said
    night.goes_on_after(NO_BOOT_UNIT)
    night.guest.run(said.partition("To stop")[2].splitlines()[0])
    night.until(f"! {SWEEP}")


def finish_under_the_released_unit(night, unit):
    night.as_released(INSTALL_ITS_UNIT)
    night.as_root(f"touch /run/pass && systemctl daemon-reload && systemctl start {unit}")
    night.until(NO_BOOT_UNIT)
    assert night.sweep.fetch().history.is_finished


def lose_the_tables_and_start_the_unit(night, unit):
    undo = f"rm {night.sweep.out}/{{*.csv,report.html}} && tar -xC / -f ~/unit.tar"
    night.as_root(f"{undo} && systemctl start {unit}")
    night.sweep.wait_for_the_boot_unit()
