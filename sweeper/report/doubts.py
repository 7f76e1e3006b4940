"""The values in the table of kernels that are not to be taken at face value."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from sweeper.report.kernels import flags_of
from sweeper.report.tables import Table
from sweeper.results.flags import MEANINGS

# The flags as the page words them, the gravest first. Any other has its name, with spaces.
_WORDS = {
    "known_false_zero": "false zero",
    "over_100_percent": "over 100%",
    "run_failed": "from a failed run",
    "workload_changed": "changed workload",
    "other_clocks": "other clocks",
    "mixed_shapes": "several shapes",
    "scaled": "scaled up",
}
FLAG_WORDS = {**_WORDS, **{flag: flag.replace("_", " ") for flag in MEANINGS if flag not in _WORDS}}
_NO_DOUBT = "translated"


class Doubt(NamedTuple):
    flag: str
    words: str
    meaning: str
    values: int
    metrics: list[str]


def doubts(kernels: Table) -> list[Doubt]:
    flagged: dict[str, list[str]] = defaultdict(list)
    for row in kernels["rows"]:
        for column, cell in zip(kernels["columns"], row):
            if cell and column["kind"] == "metric":
                for flag in flags_of(cell):
                    flagged[flag].append(column["label"])
    return [
        Doubt(flag, words, MEANINGS[flag], len(flagged[flag]), list(dict.fromkeys(flagged[flag])))
        for flag, words in FLAG_WORDS.items()
        if flag in flagged and flag != _NO_DOUBT
    ]
