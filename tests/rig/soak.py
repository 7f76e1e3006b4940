"""Resets guests at random moments of sweeps that resume at boot: `python -m tests.rig.soak`.

Nobody touches a sweep once it has said that its boot unit is installed, and no reset comes before.
Resets come at a sweep's start, in its middle, while it writes its tables, and during the next boot.
Each sweep must finish, keep every record, collect each metric exactly once, and give the dataset of
an undisturbed sweep.
"""

from __future__ import annotations

import argparse
import math
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sweeper.data.catalogs import shipped_catalog
from sweeper.model.attempt import Outcome
from tests.rig import stand_in
from tests.rig.guest import BOOT_ID_FILE, Guest
from tests.rig.machine import Setup, why_unavailable
from tests.rig.sweeps import NO_BOOT_UNIT, PATIENCE_S, OnBoard, Results

METRICS = [entry.name for entry in shipped_catalog("tx2").entries[:20]]
OPTIONS = {"metrics": ",".join(METRICS), "retries": 20, "max_resets": 1000, "resume_at_boot": True}
LONGEST_RUN_S = 3
LONGEST_SET_UP_S = 8
# Some resets come in the boot, in sweeper's start, or in the control after the reset before.
EARLY_SHARE, LONGEST_START_S = 0.4, 25

# It ends at the moment for a reset, and prints which moment that is, and the journal. A metric's
# attempt in this boot shows that a control has passed: sweeps whose controls keep freezing stop.
AWAIT_A_MOMENT = """\
journal={out}/journal.jsonl
is_over() {{ {no_boot_unit}; }} >/dev/null
is_ending() {{ test -e {out}/dataset.csv; }}
is_collecting() {{ grep -f {boot_id} $journal | grep -q '"purpose":"collect"'; }}
until is_over || is_collecting || is_ending; do sleep 1; done
for _ in $(seq {pauses}); do is_ending && break; sleep 0.25; done
if is_over; then echo over; elif is_ending; then echo end; else echo middle; fi
cat $journal"""


class Soak:
    """The sweeps of one guest."""

    def __init__(self, guest: Guest, seed: int) -> None:
        self._guest = guest
        self._random = random.Random(seed)
        self.counts: Counter[str] = Counter()
        self._undisturbed = measurements(OnBoard(guest, "calm").run(**OPTIONS).results())
        assert {row["metric"] for row in self._undisturbed} == set(METRICS)

    def sweep(self, most_resets: int) -> None:
        """One sweep to its end. It is left in peace once the guest has had that many resets."""
        self.counts["sweeps"] += 1
        sweep = OnBoard(self._guest, f"soak-{self.counts['sweeps']}").run(**OPTIONS)
        self._guest.wait_until(f"grep 'After a reset' {sweep.out}.log", timeout_s=PATIENCE_S)
        time.sleep(self._random.uniform(0, LONGEST_SET_UP_S))
        self._reset("start")
        journals, has_hit_the_end = [], False
        while self._guest.resets < most_resets and not has_hit_the_end:
            moment, journal = self._await_a_moment(sweep)
            if moment == "over":
                break
            journals.append(journal)
            has_hit_the_end = moment == "end"
            self._reset(moment)
            if self._random.random() < EARLY_SHARE:
                time.sleep(self._random.uniform(0, LONGEST_START_S))
                self._reset("boot")
        self._guest.wait_until(NO_BOOT_UNIT, user="root", timeout_s=PATIENCE_S)
        self._check(sweep.fetch(), journals)

    def _await_a_moment(self, sweep: OnBoard) -> tuple[str, str]:
        script = AWAIT_A_MOMENT.format(
            out=sweep.out,
            no_boot_unit=NO_BOOT_UNIT,
            boot_id=BOOT_ID_FILE,
            pauses=self._random.randrange(4 * LONGEST_RUN_S),
        )
        said = self._guest.wait_until(script, user="root", timeout_s=PATIENCE_S)
        moment, _, journal = said.partition("\n")
        return moment, journal

    def _reset(self, moment: str) -> None:
        self._guest.reset()
        self.counts.update(["resets", f"resets in the {moment}"])
        self._say(f"reset {self._guest.resets}, in the {moment}")

    def _check(self, results: Results, journals: list[str]) -> None:
        assert results.history.is_finished, f"the sweep needs a resume: {results.history.stop}"
        final = (results.directory / "journal.jsonl").read_text(encoding="utf-8").splitlines()
        for journal in journals:
            synced = journal.splitlines()[:-1]  # The last line may have been on its way to disk.
            assert final[: len(synced)] == synced, "a reset took a record from the journal"
        assert not results.history.damaged_lines
        assert results.deliveries == dict.fromkeys(METRICS, 1), "an attempt was lost or repeated"
        assert measurements(results) == self._undisturbed, "the dataset differs"
        assert (results.directory / "report.html").exists()
        assert self._guest.watchdog_resets == 0, "the watchdog reset a healthy board"
        attempts = results.history.attempts
        cut_short = [each for each in attempts if each.outcome is not Outcome.OK]
        self.counts.update({"attempts": len(attempts), "attempts cut short": len(cut_short)})
        self.counts["controls cut short"] += sum(each.purpose.is_control for each in cut_short)
        self.counts["values"] += len(self._undisturbed)
        self._say(f"sweep {self.counts['sweeps']} is whole")

    def _say(self, text: str) -> None:
        line = f"{time.strftime('%T')} {self._guest.directory.name}: {text}"
        print(line, file=sys.stderr, flush=True)


def measurements(results: Results) -> list[dict[str, str]]:
    """The dataset, without the columns that name the sweep and the attempt."""
    rows = results.rows("dataset.csv")
    kept = [{**row, "sweep": "", "attempt": ""} for row in rows]
    return sorted(kept, key=lambda row: list(row.values()))


def soak_a_guest(directory: Path, resets: int, seed: int) -> Counter[str]:
    directory.mkdir()
    guest = Guest(directory, Setup(init="systemd", nowayout=True))
    try:
        guest.wait_for_ssh()
        guest.install_sweeper()
        stand_in.install(guest)
        soak = Soak(guest, seed)
        while guest.resets < resets:
            soak.sweep(resets)
        return soak.counts
    except Exception as error:
        print(f"{directory.name} failed: {error}", file=sys.stderr, flush=True)
        raise
    finally:
        guest.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--resets", type=int, default=100, help="at least this many (default 100)")
    parser.add_argument("--guests", type=int, default=2, help="that share them (default 2)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if reason := why_unavailable():
        sys.exit(f"The soak needs the QEMU rig, but {reason}.")
    directory = Path(tempfile.mkdtemp(prefix="soak-"))
    print(f"The consoles and each finished sweep are kept in {directory}", file=sys.stderr)
    guests, started = arguments.guests, time.monotonic()
    share = math.ceil(arguments.resets / guests)
    with ThreadPoolExecutor(guests) as pool:
        soaks = [
            pool.submit(soak_a_guest, directory / f"guest-{n}", share, arguments.seed * guests + n)
            for n in range(guests)
        ]
    totals = sum((soak.result() for soak in soaks), Counter())
    counts = ", ".join(f"{name}: {count}" for name, count in sorted(totals.items()))
    minutes = (time.monotonic() - started) / 60
    print(f"Nothing lost or repeated, and no resume by hand, in {minutes:.0f} minutes. {counts}")


if __name__ == "__main__":
    main()
