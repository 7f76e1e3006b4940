"""Sweeps on the board itself, which a systemd unit goes on with after each reset."""

import re
import shlex
from dataclasses import replace

from tests.rig import stand_in
from tests.rig.image import ASKER_PASSWORD
from tests.rig.sweeps import GUILTY, NO_BOOT_UNIT, PATIENCE_S, FromHost, OnBoard, Results
from tests.rig.watching import KEEPER_LOG, KEEPERS, WATCHDOG, assert_is_fed

R35 = "R35 (release), REVISION: 5.0"
VERIFIER = "nv-l4t-bootloader-config.service"
ODD_DIRECTORY = "/home/asker/100% of %h é"
ODD_VALUE = "a 'b' \"c\" %n $HOME \\\nsecond line"
# It answers once, as a person would who then goes to bed.
ASKPASS = f'#!/bin/sh\nrm "$0" && sync && echo {ASKER_PASSWORD}\n'
# QEMU cannot change a guest's command line. systemd reads this file anew at each start of a unit.
ADD_SWEEPER_OFF = (
    'echo "$(cat /proc/cmdline) sweeper.off" >/run/cmdline'
    " && mount --bind /run/cmdline /proc/cmdline"
)


def test_a_panic_costs_one_metric_and_the_sweep_goes_on_as_the_same_user(boot):
    guest = boot(init="systemd", nowayout=True)
    guest.install_sweeper()
    stand_in.install(guest, stand_in.on(GUILTY, stand_in.PANIC))
    guest.put("askpass", ASKPASS, user="asker", mode=0o700)
    guest.put(f"{ODD_DIRECTORY}/yaml.py", "raise SystemExit('not a library')", user="asker")
    variables = f"ODD={shlex.quote(ODD_VALUE)} SUDO_ASKPASS=~/askpass"
    prefix = f"cd {shlex.quote(ODD_DIRECTORY)} && umask 027 && {variables}"
    sweep = OnBoard(guest, "night 50%n", user="asker", prefix=prefix)

    sweep.run("sh", "-c", "pwd; env | sort", resume_at_boot=True, on_finish="id >~/finished")
    sweep.wait_for_the_boot_unit()

    results = sweep.fetch()
    results.assert_whole(frozen=(GUILTY,), resets_by=("unknown",))
    assert (guest.watchdog_resets, guest.resets) == (1, 1)
    assert "seen once" in results.reason(GUILTY)
    assert guest.read("finished", user="asker") == guest.run("id", user="asker").stdout
    first, *_, last = (  # Each boot's agent makes a TMPDIR of its own.
        [line for line in path.read_text().splitlines() if not line.startswith("TMPDIR=")]
        for path in sorted(results.directory.glob("attempts/*/stdout.txt"))
    )
    assert first == last
    assert last[0] == ODD_DIRECTORY
    assert f"ODD={ODD_VALUE}".splitlines()[0] in last
    strays = f"find {shlex.quote(sweep.out)} ! -user asker -o ! -group asker -o -perm /o+r"
    assert guest.run(strays, user="root").stdout == ""
    assert_is_fed(guest, pause_s=2)  # The keeper that the unit's sweep started outlives the unit.


def test_salvage_goes_on_after_each_panic_and_leaves_out_only_the_guilty_kernel(boot):
    guest = boot(init="systemd", nowayout=True)
    guest.install_sweeper()
    stand_in.install(guest, replace(stand_in.on(GUILTY, stand_in.PANIC), kernel="convolve_rows"))

    sweep = OnBoard(guest, "night", prefix="sudo").run(resume_at_boot=True, salvage=True)
    sweep.wait_for_the_boot_unit()

    results = sweep.fetch()
    assert results.history.is_finished and results.verdicts[GUILTY] == "freeze"
    assert guest.watchdog_resets == 3  # The sweep's own, application replay, and the kernel alone.
    rows = results.rows("dataset.csv")
    kernels = {row["kernel"] for row in rows}
    salvaged = {row["kernel"]: row["flags"] for row in rows if row["metric"] == GUILTY}
    assert [name.partition("(")[0] for name in kernels - set(salvaged)] == ["net::convolve_rows"]
    assert all("kernels_left_out" in flags for flags in salvaged.values())


def test_a_timeout_that_wedges_the_gpu_is_charged_with_the_reset_and_r35_waits_for_its_boot(boot):
    guest = boot(init="systemd", nowayout=True)
    guest.install_sweeper()
    stand_in.install(
        guest,
        stand_in.on(GUILTY, f"touch /run/wedged; {stand_in.HOLD}"),
        stand_in.on("ipc", f"test ! -e /run/wedged || {stand_in.HOLD}"),
    )
    pose_as_r35(guest, "until test -e /run/verified; do sleep 1; done")
    guest.run(f"touch /run/verified && systemctl enable --now {VERIFIER} && sync", user="root")
    first_boot = guest.boot_id

    sweep = OnBoard(guest, "night").run(resume_at_boot=True, watchdog="auto", timeout=15)
    guest.wait_for_new_boot(first_boot, timeout_s=PATIENCE_S)
    guest.wait_until(f"journalctl -b | grep 'Waiting for {VERIFIER}'", user="root")
    assert sweep.fetch().history.last_attempt.boot_id == first_boot
    assert guest.read(f"{WATCHDOG}/state") == "inactive\n"
    guest.run("touch /run/verified", user="root")
    sweep.wait_for_the_boot_unit()

    results = sweep.fetch()
    results.assert_whole(frozen=(GUILTY,), resets_by=("keeper",))
    assert (guest.watchdog_resets, guest.resets) == (0, 1)
    assert results.reason(GUILTY) == (
        "it ran past its limit of 15s, and the control after it timed out again and again, "
        "while the workload runs without metrics; the board was reset by the keeper (seen once)"
    )
    assert "Shutting down" in guest.run("journalctl -b -1 _PID=1", user="root").stdout
    story = (
        rf"in boot {first_boot}.*nowayout yes.*10 s granted.*Resetting the board: [^\n]*timed out"
        rf".*Running `systemctl reboot`.*in boot {guest.boot_id}"
    )
    assert re.search(story, guest.read(KEEPER_LOG, user="root"), re.DOTALL)


def test_the_operators_reboots_blame_nothing_and_each_way_to_stop_the_unit_works(boot):
    guest = boot(init="systemd", nowayout=True)
    guest.install_sweeper()
    stand_in.install(guest, stand_in.on(GUILTY, f"test -e /run/pass || {stand_in.HOLD}"))
    sweep = OnBoard(guest, "night", prefix="sudo").run(resume_at_boot=True)

    def reboot_in_the_attempt():
        guest.wait_until(stand_in.IS_HOLDING, timeout_s=PATIENCE_S)
        old_boot = guest.boot_id
        guest.run("systemctl reboot", user="root", check=False)
        guest.wait_for_new_boot(old_boot)

    guest.wait_until(stand_in.IS_HOLDING, timeout_s=PATIENCE_S)
    unit = guest.run("cd /etc/systemd/system && ls sweeper-*").stdout.strip()
    guest.run(f"{ADD_SWEEPER_OFF} && systemctl start {unit}", user="root")
    assert guest.run(f"systemctl is-active {unit}", check=False).stdout == "inactive\n"
    assert guest.run("cat /var/lib/sweeper/boot-*/boots", user="root").stdout == ""

    reboot_in_the_attempt()
    guest.wait_until(stand_in.IS_HOLDING, timeout_s=PATIENCE_S)
    guest.run(f"systemctl stop {unit}", user="root")
    guest.run(f"{NO_BOOT_UNIT} && ! {stand_in.IS_HOLDING}", user="root")

    sweep.resume()  # It installs the unit again, which then takes the sweep over.
    guest.wait_until(stand_in.IS_HOLDING, timeout_s=PATIENCE_S)
    guest.run("kill -KILL $(pgrep -f '^/opt/sweeper/bin/python .* resume')", user="root")
    guest.wait_until(f"! {stand_in.IS_HOLDING}")
    guest.run(f"systemctl start {unit}", user="root")
    guest.wait_until(stand_in.IS_HOLDING, timeout_s=PATIENCE_S)
    guest.put(f"{sweep.out}/no-resume", "")
    reboot_in_the_attempt()
    guest.wait_until(NO_BOOT_UNIT, user="root")
    guest.wait_until(f"journalctl -b -u {unit} | grep 'no-resume exists'", user="root")
    assert sweep.fetch().history.ready.boot_id != guest.boot_id
    guest.run("touch /run/pass", user="root")

    sweep.resume().results().assert_whole()
    assert (guest.watchdog_resets, guest.resets) == (0, 2)
    guest.run(NO_BOOT_UNIT, user="root")
    assert guest.run(f"find {sweep.out} ! -user tester").stdout == ""


def test_r35_is_not_swept_without_a_verified_boot(boot, tmp_path):
    guest = boot(init="systemd")
    stand_in.install(guest)
    stand_in.pose_as_a_jetson(guest, R35)
    sweep = FromHost(guest, tmp_path / "sweep")

    sweep.run(watchdog="auto").wait(4)
    assert f"{VERIFIER} is missing" in sweep.said
    pose_as_r35(guest, "false")
    guest.run(f"! systemctl start {VERIFIER}", user="root")
    sweep.start("resume", sweep.out).wait(4)
    assert f"{VERIFIER} failed" in sweep.said
    assert not Results(sweep.out).history.attempts

    sweep.start("resume", sweep.out, "--allow-unverified-boot").results().assert_whole()
    guest.wait_until(f"! {KEEPERS} && grep -x inactive {WATCHDOG}/state")
    assert guest.resets == 0


def pose_as_r35(guest, verification):
    stand_in.pose_as_a_jetson(guest, R35)
    unit = (
        f"[Service]\nType=oneshot\nExecStart=/bin/sh -c '{verification}'\nRemainAfterExit=yes\n"
        "[Install]\nWantedBy=multi-user.target\n"
    )
    guest.put(f"/etc/systemd/system/{VERIFIER}", unit, user="root")
