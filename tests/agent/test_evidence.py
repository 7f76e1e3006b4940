"""What the agent keeps of the kernel's log and of the over-current counters."""

import os

import pytest

from sweeper.agent import evidence
from sweeper.agent.sensors import Sensors, uptime_s
from tests.boards.test_system import system_with
from tests.user import wait_until

ORIN = "sys/devices/platform/soctherm-oc-event/hwmon/hwmon3/oc{}_event_cnt"
XAVIER = "sys/class/hwmon/hwmon1/oc{}_irq_cnt"


def log(root, *texts):
    with (root / "dev/kmsg").open("a") as file:
        file.writelines(f"3,1,5000000,-;{text}\n" for text in texts)


@pytest.mark.parametrize("counter", [ORIN, XAVIER])
def test_the_conditions_hold_the_over_current_count_and_the_kernels_time(tmp_path, counter):
    counts = {counter.format(1): "3\n", counter.format(2): "4\n", counter.format(3): "N/A"}
    before_s = uptime_s()

    conditions = Sensors(system_with(tmp_path, counts)).conditions()

    assert conditions["over_current_events"] == 7
    assert before_s - 0.001 <= conditions["uptime_s"] <= uptime_s() + 0.001


def test_a_board_without_counters_has_no_count(tmp_path):
    assert "over_current_events" not in Sensors(system_with(tmp_path, {})).conditions()


def test_a_flood_of_alarms_is_cut_short_and_hides_no_other_line(tmp_path):
    kernel_log = evidence.KernelLog(system_with(tmp_path, {"dev/kmsg": "3,0,1,-;nvgpu: old\n"}))
    log(tmp_path, *["soctherm: OC ALARM 0x00000001"] * 50, "eth0: link up", "nvgpu: mmu fault")

    lines = kernel_log.read_new().decode().splitlines()
    kernel_log.close()

    alarm = "[    5.000000] soctherm: OC ALARM 0x00000001"
    assert lines == [alarm] * 20 + ["[    5.000000] nvgpu: mmu fault"]


def test_a_counter_that_rises_gets_a_line(tmp_path):
    kernel_log = evidence.KernelLog(system_with(tmp_path, {ORIN.format(1): "10"}))
    counter = tmp_path / ORIN.format(1)
    wait_until(lambda: kernel_log._over_current._told)  # Its thread has read the first count.

    def after_one_more():
        counter.write_text(str(int(counter.read_text()) + 1))
        return kernel_log.read_new().decode()

    line = wait_until(after_one_more)
    kernel_log.close()

    assert "soctherm_oc's oc1_event_cnt rose from 1" in line
    assert evidence.relevant_lines(line) == line.rstrip("\n")


def test_a_counter_that_blocks_holds_up_no_line(tmp_path):
    system = system_with(tmp_path, {"dev/kmsg": "", ORIN.format(1): ""})
    counter = tmp_path / ORIN.format(1)
    counter.unlink()
    os.mkfifo(counter)
    kernel_log = evidence.KernelLog(system)
    log(tmp_path, "nvgpu: mmu fault")

    with counter.open("w"):
        assert b"mmu fault" in kernel_log.read_new()
        kernel_log.close()


def test_the_last_boots_journal_is_asked_for_the_kernels_own_stamps(tmp_path):
    system = system_with(tmp_path, {"usr/bin/journalctl": '#!/bin/sh\necho nvgpu "$@"'})

    assert "-o short-monotonic" in evidence.of_last_reset(system, "a-b")["kernel_log"]
