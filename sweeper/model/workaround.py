"""A scope under which a failing metric gives values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Tuple

from sweeper.text.words import counted

_MOST_NAMES = 3


@dataclass(frozen=True)
class Workaround:
    """Application replay of every kernel, unless it names kernels to leave out."""

    without: Tuple[str, ...] = ()  # Function names, with no namespace, template or parameters.

    @property
    def is_replay(self) -> bool:
        return not self.without

    @property
    def flag(self) -> str:
        """The dataset's flag for the values that it gives."""
        return "application_replay" if self.is_replay else "kernels_left_out"

    @property
    def how(self) -> str:
        """The words "with application replay", or such as "without sgemm_tiled"."""
        if self.is_replay:
            return "with application replay"
        names = list(self.without)
        if len(names) > _MOST_NAMES:
            names[_MOST_NAMES - 1 :] = [counted(len(names) - _MOST_NAMES + 1, "other kernel")]
        if len(names) == 1:
            return f"without {names[0]}"
        return f"without {', '.join(names[:-1])} and {names[-1]}"

    def __str__(self) -> str:
        return f"works {self.how}"


APPLICATION_REPLAY = Workaround()
