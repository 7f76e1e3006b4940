"""The raw files of the attempts that a report rests on, cleared of what is private."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from sweeper.bundle.case import Case
from sweeper.model.attempt import Attempt
from sweeper.results.privacy import Scrubber

EVIDENCE_FOLDER = "evidence"
_LARGEST_FILE = 2**20
_CUT = "[sweeper left out the start of this file]\n"


class EvidenceFiles:
    def __init__(self, cases: Sequence[Case], scrubber: Scrubber) -> None:
        sweep, control = cases[0].sweep, cases[0].control
        shown = [control] if control else []
        for case in cases:
            shown += case.failure.tries
            shown += [each for each in case.narrowed.attempts if each.failed]
        self._files = {
            folder_of(attempt): {
                scrubber.scrub(path.name): scrubber.scrub(_end_of(path))
                for path in sorted(sweep.folder(attempt).path.glob("*"))
                if path.is_file() and path.suffix in (".txt", ".log")
            }
            for attempt in {each.number: each for each in shown}.values()
        }

    def files(self) -> dict[str, str]:
        """The text of each file, by its path in the bundle."""
        return {
            f"{folder}/{name}": text
            for folder, files in self._files.items()
            for name, text in files.items()
        }

    def text(self, attempt: Attempt, pattern: str) -> str:
        files = self._files[folder_of(attempt)]
        return "\n".join(text for name, text in files.items() if Path(name).match(pattern))


def folder_of(attempt: Attempt) -> str:
    outcome = attempt.outcome.value if attempt.outcome else ""
    return f"{EVIDENCE_FOLDER}/{attempt.number:04d}-{outcome}"


def _end_of(path: Path) -> str:
    """Read the end of a file, from the start of a line: half a secret would not be recognised."""
    with path.open("rb") as file:
        start = file.seek(max(path.stat().st_size - _LARGEST_FILE, 0))
        if start:
            file.readline()
        return (_CUT if start else "") + file.read().decode(errors="replace").replace("\0", "")
