"""What a board has used of its campaign's limits, kept on disk so that no reboot renews them."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Dict, Optional

from sweeper.campaign.directory import read_document, write_document
from sweeper.errors import InputError
from sweeper.journal.records import State, Stop

_NAME = "progress.json"
_LONGEST_REBOOT_S = 6 * 3600  # Any more is a clock that jumped.


@dataclass(frozen=True)
class Progress:
    # By workload, the resets that no longer count against its limit.
    resets_before: Dict[str, int] = field(default_factory=dict)
    spent_s: float = 0.0  # Of the budget, at this `time`.
    time: float = 0.0
    sweep: str = ""  # The task whose turn it was then,
    sweep_spent_s: float = 0.0  # and what its own journal had counted so far.
    teardown_of: str = ""  # The last task that may owe its teardown.
    stop: Optional[Stop] = None  # None while the board works, and after a kill or a reset.

    @property
    def is_renewed(self) -> bool:
        """Whether a resume renews the limits, as it does after a stop that a person has seen."""
        return self.stop is not None and self.stop.state is not State.INTERRUPTED

    def spent_by_now_s(self, sweep_spent_s: float, now: float | None) -> float:
        """Add the time since this was written, by the journal or, given `now`, by the clock."""
        gap_s = 0.0 if now is None else now - self.time
        if not 0 < gap_s < _LONGEST_REBOOT_S + sweep_spent_s:
            gap_s = 0.0
        return self.spent_s + max(gap_s, sweep_spent_s - self.sweep_spent_s)


def read_progress(board_folder: Path) -> Progress | None:
    """Give None for a board that has not begun, or a damaged file, which renews the limits."""
    try:
        return read_document(board_folder / _NAME, Progress)
    except InputError:
        return None


def write_progress(board_folder: Path, progress: Progress) -> None:
    write_document(board_folder / _NAME, progress)
