"""Which kernel lines explain a reset, and when heat or a brown-out excuses it."""

import pytest

from sweeper.boards.messages import KeepersNote, ResetEvidence
from sweeper.journal.history import History
from sweeper.journal.records import End, PowerCycle, Start, Wedge
from sweeper.model.attempt import Outcome, Purpose
from sweeper.planning.blame import blame

WATCHDOG, POWER_ON, SENSOR = "TEGRA_BCCPLEX_WATCHDOG", "TEGRA_POWER_ON_RESET", "TEGRA_SENSOR"
BROWSER = "[  400.000000] Out of memory: Kill process 77 (chromium) score 300\n"
GPU = "[ 4002.500000] nvgpu: 17000000.gp10b [ERR] Job on channel 507 timed out\n"
EARLY_ALARM = "[   90.000000] soctherm: OC ALARM 0x00000001\n"
ALARM = "[ 4001.000000] soctherm: OC ALARM 0x00000001\n"


class Night:
    def __init__(self):
        self.history = History(sweep_id="tonight")

    def starts(self, *metrics, purpose=Purpose.COLLECT, **conditions):
        number = len(self.history.by_number) + 1
        conditions = {"uptime_s": 4000.0, **conditions}
        known = {name: value for name, value in conditions.items() if value is not None}
        self.history.apply(Start(number, purpose, metrics, boot_id="boot", conditions=known))
        return self

    def ends(self, outcome=Outcome.OK):
        self.history.apply(End(self.history.last_attempt.number, outcome))

    def is_reset(self, why, console="", journal="", streamed="", outlived=False, keeper=""):
        note = KeepersNote("tonight", keeper) if keeper else KeepersNote()
        evidence = ResetEvidence(why, {"console-ramoops-0": console}, journal, note)
        last = self.history.last_attempt
        reset = blame(self.history, last, evidence, outlived, streamed.splitlines())
        if reset:
            self.history.apply(reset)
        return reset

    def outcomes_of_resets(self, times, why, console="", streamed="", **conditions):
        resets = [
            self.starts("ipc", **conditions).is_reset(why, console, streamed=streamed)
            for _ in range(times)
        ]
        return [reset.outcome.value for reset in resets]


@pytest.fixture
def night():
    return Night()


@pytest.mark.parametrize("source", ["console", "journal"])
def test_a_browser_that_was_killed_an_hour_earlier_explains_nothing(night, source):
    reset = night.starts("ipc").is_reset(WATCHDOG, **{source: BROWSER + GPU})

    assert reset.reason == f"the board was reset ({WATCHDOG}); the GPU timed out"


def test_a_line_without_a_stamp_belongs_with_the_one_above(night):
    dump = "Panic#1 Part1\n<3>[  400.0] a\noom-kill\n<0>[ 4100.0] b\nKernel panic - not syncing\n"

    assert night.starts("ipc").is_reset("", dump).reason.endswith("reset; the kernel panicked")


def test_without_the_time_of_its_start_only_streamed_lines_explain_an_attempt(night):
    reset = night.starts("ipc", uptime_s=None).is_reset("", BROWSER, streamed=GPU)

    assert reset.reason == "the board was reset; the GPU timed out"


def test_a_wedge_is_explained_from_the_start_of_the_attempt_that_caused_it(night):
    night.starts("ipc").ends(Outcome.TIMEOUT)
    night.starts("sm_efficiency", purpose=Purpose.CONTROL, uptime_s=4100.0).ends(Outcome.TIMEOUT)
    night.history.apply(Wedge(1, "boot", "it hung"))

    reset = night.is_reset("", BROWSER + GPU)

    assert (reset.attempt, reset.reason) == (1, "it hung; the board was reset; the GPU timed out")


@pytest.mark.parametrize(
    ("why", "evidence", "excused"),
    [
        (POWER_ON, {"streamed": ALARM}, 2),
        ("SYS_RESET_N", {"streamed": "sweeper: soctherm_oc's oc1_event_cnt rose from 0 to 4"}, 2),
        ("", {"console": "[ 4001.0] hwmon hwmon1: Undervoltage detected!"}, 2),
        (POWER_ON, {"streamed": ALARM, "over_current_events": 900}, 2),
        (SENSOR, {}, 2),
        (WATCHDOG, {"console": ALARM}, 1),
        (POWER_ON, {"streamed": ALARM + GPU}, 1),
        (WATCHDOG, {"console": EARLY_ALARM + ALARM}, 0),
        (WATCHDOG, {"streamed": ALARM, "over_current_events": 900}, 0),
        (POWER_ON, {"console": EARLY_ALARM}, 0),
        (POWER_ON, {"console": "[ 4001.0] usb usb1-port2: over-current condition"}, 0),
    ],
)
def test_an_excuse_is_believed_as_often_as_its_evidence_allows(night, why, evidence, excused):
    outcomes = night.outcomes_of_resets(4, why, **evidence)

    assert outcomes == ["interrupted"] * excused + ["freeze"] * (4 - excused)


def test_a_freeze_says_which_excuse_it_has_used_up(night):
    night.outcomes_of_resets(3, POWER_ON, streamed=ALARM)

    first, _, last = night.history.attempts
    assert first.reason == f"a brown-out: the supply sagged, and the board was reset ({POWER_ON})"
    assert last.reason.endswith("supply sagged; 2 earlier resets had been put down to brown-out")


def test_the_parts_of_a_batch_get_no_excuses_of_their_own(night):
    for _ in range(2):
        night.starts("ipc", "branch").is_reset(POWER_ON, streamed=ALARM)

    assert night.starts("branch").is_reset(POWER_ON, streamed=ALARM).outcome is Outcome.FREEZE
    assert night.starts("other").is_reset(POWER_ON, streamed=ALARM).outcome is Outcome.INTERRUPTED


@pytest.mark.parametrize("metrics", [(), ("ipc",)])
def test_a_control_that_passes_between_brown_outs_is_excused_each_time(night, metrics):
    for _ in range(5):
        night.starts(*metrics, purpose=Purpose.CONTROL).is_reset(POWER_ON, streamed=ALARM)
        night.starts(*metrics, purpose=Purpose.CONTROL).ends()

    assert [reset.excuse for reset in night.history.resets] == ["brown-out"] * 5


def test_a_board_that_stayed_off_after_an_alarm_is_excused_once(night):
    for expected in (Outcome.INTERRUPTED, Outcome.FREEZE):
        night.starts("ipc").history.apply(PowerCycle())
        assert night.is_reset(POWER_ON, streamed=ALARM).outcome is expected


def test_an_alarm_does_not_excuse_a_reset_by_the_keeper(night):
    reset = night.starts("ipc").is_reset("", streamed=ALARM, keeper="the agent was stuck")

    assert reset.outcome is Outcome.FREEZE


def test_an_alarm_does_not_make_a_later_reboot_the_sweeps_own(night):
    assert night.starts("ipc").is_reset(POWER_ON, streamed=ALARM, outlived=True) is None
