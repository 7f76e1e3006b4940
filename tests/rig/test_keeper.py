"""The keeper on a healthy board, which it must never reset. The profiler here is the real perf."""

import pytest

from tests.rig import stand_in
from tests.rig.sweeps import TIMEOUT_S, FromHost, OnBoard, flags
from tests.rig.watching import IS_IDLE, KEEPER_LOG, KEEPERS, WATCHDOG, assert_is_fed

EVENTS = ("page-faults", "context-switches")
PERF = {"profiler": "perf", "metrics": ",".join(EVENTS)}
HALF_A_TIMEOUT_S = TIMEOUT_S // 2
NOTICE = "cannot be stopped"
# A workload that passes the two controls and the first event, and holds in the second.
HOLD_THE_FOURTH_RUN = f"echo >>runs; test $(wc -l <runs) != 4 || {stand_in.HOLD}"


def assert_all_counted(results):
    assert results.verdicts == dict.fromkeys(EVENTS, "ok")
    assert results.deliveries == dict.fromkeys(EVENTS, 1)
    counts = {metric: int(value) for metric, _, value in results.values}
    assert counts["page-faults"] > 0
    assert counts["context-switches"] >= 0
    assert not results.history.resets


def test_under_nowayout_one_keeper_outlives_every_way_that_a_sweep_ends(boot):
    guest = boot(nowayout=True)
    guest.install_sweeper()

    finished = OnBoard(guest, "finished", prefix="sudo").run(**PERF)
    assert_all_counted(finished.results())
    assert finished.said.count(NOTICE) == 1
    assert guest.run(f"find {finished.out} ! -user tester").stdout == ""
    keepers = guest.run(KEEPERS).stdout
    assert_is_fed(guest, HALF_A_TIMEOUT_S)

    sweep = OnBoard(guest, "stopped").run("sh", "-c", HOLD_THE_FOURTH_RUN, **PERF)
    guest.wait_until(stand_in.IS_HOLDING)
    assert guest.read(f"{WATCHDOG}/timeout") == f"{TIMEOUT_S}\n"
    sweep.press_ctrl_c()
    sweep.wait(130)
    assert NOTICE not in sweep.said
    assert_is_fed(guest, HALF_A_TIMEOUT_S)

    guest.run("sudo truncate -s 2 runs")  # After one control, it holds in the same event.
    sweep.resume()
    guest.wait_until(stand_in.IS_HOLDING)
    sweep.kill()
    assert_is_fed(guest, HALF_A_TIMEOUT_S)
    guest.wait_until(f"{IS_IDLE} && ! {stand_in.IS_HOLDING}")

    assert_all_counted(sweep.resume().results())
    assert guest.run(KEEPERS).stdout == keepers
    assert guest.resets == 0


@pytest.mark.parametrize("init", ["minimal", "systemd"])
def test_under_nowayout_a_killed_keeper_is_replaced_and_the_next_sweep_uses_it(
    boot, tmp_path, init
):
    guest = boot(init=init, nowayout=True)
    sweep = FromHost(guest, tmp_path / "first").run("sh", "-c", HOLD_THE_FOURTH_RUN, **PERF)
    guest.wait_until(stand_in.IS_HOLDING)

    replace_the_keeper(guest)
    guest.run(stand_in.LET_GO, user="root")
    assert_all_counted(sweep.results())

    keeper = replace_the_keeper(guest)  # Now no agent is there to start one.
    assert_is_fed(guest, HALF_A_TIMEOUT_S)
    assert guest.read(f"/proc/{keeper}/oom_score_adj") == "-1000\n"
    guest.run(rf"grep -E 'VmLck:\s+[1-9]' /proc/{keeper}/status")
    guest.run(f"grep 'Started as process {keeper},' {KEEPER_LOG}", user="root")

    assert_all_counted(FromHost(guest, tmp_path / "second").run(**PERF).results())
    assert guest.run(f"{KEEPERS} --oldest").stdout.strip() == keeper
    assert guest.resets == 0


def replace_the_keeper(guest):
    oldest = f"{KEEPERS} --oldest"
    killed = guest.run(f"pid=$({oldest}) && kill -KILL $pid && echo $pid", user="root").stdout
    return guest.wait_until(f"{oldest} | grep -vx {killed.strip()}").strip()


def test_only_a_sweep_that_wants_the_watchdog_opens_it(boot, tmp_path):
    guest = boot(nowayout=True)  # So that even the briefest opening would show.

    def sweep(name, **options):
        return FromHost(guest, tmp_path / name).run(**PERF, **options)

    assert_all_counted(sweep("no-jetson", watchdog="auto").results())
    stand_in.pose_as_a_jetson(guest, "R32 (release), REVISION: 7.6")
    doctor = FromHost(guest, tmp_path / "doctor")
    doctor.start("doctor", "--json", *flags(**doctor.board, profiler="perf", watchdog="on")).wait()
    sweep("dry", dry_run=True).wait()
    assert_all_counted(sweep("off", watchdog="off").results())
    assert "fed until the next boot" in doctor.said
    assert guest.read(f"{WATCHDOG}/state") == "inactive\n"

    assert_all_counted(sweep("jetson", watchdog="auto").results())
    assert guest.read(f"{WATCHDOG}/state") == "active\n"
    assert guest.resets == 0
