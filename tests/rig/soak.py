"""Resets a guest at random moments of sweeps that resume at boot: `python -m tests.rig.soak`."""

from __future__ import annotations

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from sweeper.data.catalogs import shipped_catalog
from sweeper.model.attempt import Outcome
from tests.rig import stand_in
from tests.rig.guest import BOOT_ID_FILE, Guest
from tests.rig.machine import Setup, why_unavailable
from tests.rig.sweeps import NO_BOOT_UNIT, PATIENCE_S, OnBoard, Results

METRICS = [entry.name for entry in shipped_catalog("tx2").entries[:60]]
OPTIONS = {"metrics": ",".join(METRICS), "retries": 20, "max_resets": 1000, "resume_at_boot": True}
LONGEST_RUN_S = 8
# Some resets come in the boot, in sweeper's start, or while it settles the reset before.
EARLY_SHARE, LONGEST_START_S = 0.25, 35

STATE = """\
if [ {out}/report.html -nt {out}/journal.jsonl ] && tail -1 {out}/journal.jsonl | grep -q finished
then echo finished
elif {no_boot_unit} && ! pgrep -f '[s]weeper (run|resume)' >/dev/null; then echo stopped
elif tail -1 {out}/journal.jsonl | grep -q '"type":"stop"'; then false
else grep -qf {boot_id} {out}/journal.jsonl && echo running
fi"""


class Soak:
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
        journals = []
        while (state := self._state(sweep)) != "finished":
            if state == "stopped":  # As after a reset in the first control of a boot.
                self.counts["resumes by hand"] += 1
                sweep.resume()
            elif self._guest.resets < most_resets:
                time.sleep(self._random.uniform(0, LONGEST_RUN_S))
                journals.append(self._guest.read(f"{sweep.out}/journal.jsonl"))
                self._reset()
            else:
                time.sleep(LONGEST_RUN_S)
        self._check(sweep.fetch(), journals)

    def _state(self, sweep: OnBoard) -> str:
        look = STATE.format(out=sweep.out, no_boot_unit=NO_BOOT_UNIT, boot_id=BOOT_ID_FILE)
        return self._guest.wait_until(look, user="root", timeout_s=PATIENCE_S).strip()

    def _reset(self) -> None:
        self._guest.reset()
        while self._random.random() < EARLY_SHARE:
            time.sleep(self._random.uniform(0, LONGEST_START_S))
            self._guest.reset()
        print(f"{self._guest.resets} resets", file=sys.stderr, flush=True)

    def _check(self, results: Results, journals: list[str]) -> None:
        final = (results.directory / "journal.jsonl").read_text(encoding="utf-8").splitlines()
        for journal in journals:
            synced = journal.splitlines()[:-1]  # The last line may have been on its way to disk.
            assert final[: len(synced)] == synced, "a reset took a record from the journal"
        assert not results.history.damaged_lines
        assert results.deliveries == dict.fromkeys(METRICS, 1), "an attempt was lost or repeated"
        assert measurements(results) == self._undisturbed, "the dataset differs"
        assert self._guest.watchdog_resets == 0, "the watchdog reset a healthy board"
        attempts = results.history.attempts
        cut_short = sum(each.outcome is not Outcome.OK for each in attempts)
        self.counts.update({"attempts": len(attempts), "attempts cut short": cut_short})
        self.counts["values"] += len(self._undisturbed)
        print(f"Sweep {self.counts['sweeps']} is whole", file=sys.stderr, flush=True)


def measurements(results: Results) -> list[dict[str, str]]:
    """The dataset, without the columns that name the sweep and the attempt."""
    rows = results.rows("dataset.csv")
    kept = [{**row, "sweep": "", "attempt": ""} for row in rows]
    return sorted(kept, key=lambda row: list(row.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--resets", type=int, default=50, help="at least this many (default 50)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if reason := why_unavailable():
        sys.exit(f"The soak needs the QEMU rig, but {reason}.")
    directory = Path(tempfile.mkdtemp(prefix="soak-"))
    print(f"The console and each finished sweep are kept in {directory}", file=sys.stderr)
    guest = Guest(directory, Setup(init="systemd", nowayout=True))
    try:
        guest.wait_for_ssh()
        guest.install_sweeper()
        stand_in.install(guest)
        soak = Soak(guest, arguments.seed)
        while guest.resets < arguments.resets:
            soak.sweep(arguments.resets)
        counts = ", ".join(f"{name}: {count}" for name, count in soak.counts.items())
        print(f"Nothing lost or repeated. resets: {guest.resets}, {counts}")
    finally:
        guest.stop()


if __name__ == "__main__":
    main()
