"""What the freezes so far say about the metrics that are collected in much the same way."""

from __future__ import annotations

from collections import defaultdict

from sweeper.data.hazards import family
from sweeper.planning.evidence import MetricEvidence, freezes_in


class Families:
    def __init__(self, hazards: set[str]) -> None:
        self._hazards = hazards
        # By family, those that froze alone and have not passed since; then how often they froze.
        self._freezers: dict[str, dict[str, int]] = defaultdict(dict)
        self._with_a_pass: set[str] = set()
        self._confirmed: set[str] = set()

    def note(self, metric: str, known: MetricEvidence) -> None:
        stem = family(metric)
        freezes = freezes_in(known.failures)
        if known.passes:
            self._with_a_pass.add(stem)
            self._freezers[stem].pop(metric, None)
        elif freezes:
            self._freezers[stem][metric] = freezes
            if freezes > 1:
                self._confirmed.add(stem)

    def freezers_of(self, stem: str) -> list[str]:
        return list(self._freezers[stem])

    def is_likely_to_freeze(self, metric: str) -> bool:
        """Whether none of its family has passed, and two have frozen; for a hazard, one."""
        stem = family(metric)
        enough = 1 if metric in self._hazards else 2
        return stem not in self._with_a_pass and len(self._freezers[stem]) >= enough

    def has_a_confirmed_sibling(self, metric: str) -> bool:
        stem = family(metric)
        return stem in self._confirmed and self._freezers[stem].get(metric, 0) < 2
