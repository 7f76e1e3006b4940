"""Sweeps over SSH. The guest has only sshd, sh and its stock Python."""

import os

from sweeper.agent.places import RESETTING, RUNTIME
from sweeper.model.attempt import Outcome
from tests.rig import stand_in
from tests.rig.image import ASKER_PASSWORD
from tests.rig.sweeps import GUILTY, TIMEOUT_S, FromHost, eventually
from tests.rig.watching import IS_IDLE, KEEPERS, WATCHDOG

LEFTOVERS = "pgrep -f '[n]vprof|[s]weeper-agent|[w]itness'"


def test_a_panic_costs_one_metric_although_sudo_asks_for_a_password(boot, tmp_path):
    guest = boot()
    stand_in.install(guest, stand_in.on(GUILTY, stand_in.PANIC))
    unattended = FromHost(guest, tmp_path / "unattended", user="asker").run()
    unattended.wait(3)
    assert "sudo did not give it" in unattended.said
    askpass = tmp_path / "askpass"
    askpass.write_text(f'#!/bin/sh\nrm "$0" && echo {ASKER_PASSWORD}\n')  # It answers only once.
    askpass.chmod(0o700)
    env = {**os.environ, "SUDO_ASKPASS": str(askpass)}

    sweep = FromHost(guest, tmp_path / "sweep", user="asker", env=env)
    results = sweep.run(power_command=guest.power_command).results()

    results.assert_whole(frozen=(GUILTY,), resets_by=("unknown",))
    assert (guest.watchdog_resets, guest.resets) == (1, 1)
    files = [path for path in results.directory.rglob("*") if path.is_file()]
    assert not any(ASKER_PASSWORD.encode() in path.read_bytes() for path in files)
    guest.wait_until(f"! {KEEPERS} && ! {LEFTOVERS}")
    assert guest.read(f"{WATCHDOG}/state") == "inactive\n"


def test_an_unkillable_process_makes_the_keeper_reset_the_board(boot, tmp_path):
    guest = boot(nowayout=True)
    stand_in.install(guest, stand_in.on(GUILTY, stand_in.BECOME_UNKILLABLE))

    results = FromHost(guest, tmp_path / "sweep").run(timeout=20).results()

    results.assert_whole(frozen=(GUILTY,), resets_by=("keeper",))
    assert (guest.watchdog_resets, guest.resets) == (0, 1)
    assert "SIGKILL could not end" in results.reason(GUILTY)


def test_a_board_whose_reset_has_made_its_disk_read_only_counts_as_shutting_down(boot, tmp_path):
    guest = boot()
    guest.run(f"mkdir {RUNTIME} && touch {RESETTING} && echo u >/proc/sysrq-trigger", user="root")
    guest.wait_until("! touch /tmp/writable")

    sweep = FromHost(guest, tmp_path / "sweep").run()

    sweep.wait(3)
    assert "is shutting down" in sweep.said


def test_the_watchdog_that_systemd_holds_is_left_to_it(boot, tmp_path):
    guest = boot(init="systemd", systemd_watchdog_s=20)
    stand_in.install(guest, stand_in.on(GUILTY, stand_in.PANIC))

    sweep = FromHost(guest, tmp_path / "sweep").run()

    sweep.results().assert_whole(frozen=(GUILTY,), resets_by=("unknown",))
    assert (guest.watchdog_resets, guest.resets) == (1, 1)
    assert "systemd holds the watchdog (20s)" in sweep.said
    guest.wait_until(f"! {KEEPERS}")
    assert guest.run(f"cd {WATCHDOG}; cat state timeout").stdout == "active\n20\n"


def test_without_a_watchdog_the_power_command_recovers_the_board(boot, tmp_path):
    guest = boot(watchdog=False)
    stand_in.install(guest, stand_in.on(GUILTY, stand_in.PANIC))
    FromHost(guest, tmp_path / "demanding").run(watchdog="on").wait(3)

    sweep = FromHost(guest, tmp_path / "sweep")
    sweep.run(watchdog="auto", power_command=guest.power_command, power_after=15)

    sweep.results().assert_whole(frozen=(GUILTY,), resets_by=("power command",))
    assert (guest.watchdog_resets, guest.resets) == (0, 1)


def test_a_dropped_link_resets_nothing_and_blames_nothing(boot, tmp_path):
    guest = boot(nowayout=True)
    stand_in.install(guest, stand_in.on(GUILTY, stand_in.HOLD_ONCE))
    sweep = FromHost(guest, tmp_path / "sweep").run(power_command=guest.power_command)
    guest.wait_until(stand_in.IS_HOLDING)
    assert guest.read(f"{WATCHDOG}/timeout") == f"{TIMEOUT_S}\n"
    is_over = f"! {stand_in.IS_HOLDING} && {IS_IDLE}"
    guest.start(f"until {is_over}; do sleep 1; done; echo given up >/dev/console", user="root")

    guest.link(up=False)
    sweep.wait_until_it_says("Lost guest-tester")
    eventually(lambda: "given up" in guest.serial_log, "the board to end the attempt by itself")
    guest.link(up=True)

    results = sweep.results()
    results.assert_whole()
    assert guest.resets == 0
    tries = [each.outcome for each in results.history.attempts if GUILTY in each.metrics]
    assert (tries[0], tries[-1]) == (Outcome.INTERRUPTED, Outcome.OK)
    guest.wait_until(f"! {LEFTOVERS}")
