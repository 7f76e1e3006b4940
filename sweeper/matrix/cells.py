"""One metric in one column: what all of that column's sources add up to."""

from __future__ import annotations

from typing import NamedTuple

from sweeper.matrix.sources import NOT_RUN, Basis, Result, Source
from sweeper.model.verdict import Verdict

OFFERED, UNTESTED = "offered", "untested"

MEANINGS = {
    "ok": "A value was parsed.",
    "freeze": "The board was reset, or had to be.",
    "timeout": "It ran past its limit and was killed. The board lived.",
    "error": "The profiler or the workload failed with it, and the control passes.",
    "flaky": "It both passed and failed with the same settings.",
    "no_value": "It ran and gave nothing usable.",
    "unavailable": "A sweep asked for it, and this board and profiler do not offer it.",
    "skipped": "A sweep left it out.",
    "pending": "A sweep has not run it yet.",
    OFFERED: "A catalog lists it, and no sweep has tried it.",
    UNTESTED: "No sweep has tried it. That does not mean that it is unsupported.",
}

_VERBS = {
    "ok": "passed",
    "freeze": "froze",
    "timeout": "timed out",
    "error": "failed",
    "flaky": "was flaky",
    "no_value": "gave no value",
    "unavailable": "was unavailable",
}


class Claim(NamedTuple):
    source: Source
    result: Result


class Cell(NamedTuple):
    claims: tuple[Claim, ...] = ()  # The worst first.
    listed_by: tuple[Source, ...] = ()
    unlisted: bool = False  # The column has a catalog, which could have listed it and does not.
    warnings: tuple[str, ...] = ()  # Flags that its values would get, known without a sweep.

    @property
    def status(self) -> str:
        if self.claims:
            return self.claims[0].result.status.value
        return OFFERED if self.listed_by else UNTESTED

    @property
    def answers(self) -> list[Claim]:
        """The claims that say whether it works."""
        return [claim for claim in self.claims if claim.result.status not in NOT_RUN]

    @property
    def verdicts(self) -> set[Verdict]:
        return {claim.result.status for claim in self.answers}

    @property
    def lacking(self) -> bool:
        """Whether a sweep or the catalog says that the board does not have it."""
        return self.status == Verdict.UNAVAILABLE or (self.unlisted and not self.claims)

    @property
    def exists(self) -> bool:
        """Whether a sweep or the catalog says that it does. Untested is neither."""
        return bool(self.claims or self.listed_by) and not self.lacking

    @property
    def evidence(self) -> str:
        """How the status is known. Empty when nothing is."""
        if self.answers:
            return self.answers[0].source.evidence.value
        return Basis.LISTED.value if self.listed_by else ""

    @property
    def flags(self) -> list[str]:
        earned = (flag for claim in self.claims for flag in claim.result.flags)
        return sorted({*earned, *self.warnings})

    @property
    def in_conflict(self) -> bool:
        return len(self._by_verb()) > 1

    @property
    def share(self) -> str:
        """In a conflict, how many of the sweeps had the worst result: '1/3'."""
        counts = [len(claims) for claims in self._by_verb().values()]
        return f"{counts[0]}/{sum(counts)}" if len(counts) > 1 else ""

    @property
    def caveats(self) -> list[str]:
        """What the status alone would hide."""
        caveats = []
        if self.in_conflict:
            caveats.append("; ".join(self._outcome(*each) for each in self._by_verb().items()))
        elif self.status == Verdict.FLAKY and (worst := self.claims[0].result.worst):
            caveats.append(f"{_VERBS[worst]} on one try and passed on another")
        together = sorted({claim.result.combination for claim in self.claims} - {""})
        return caveats + [f"{_VERBS[how]} together with other metrics" for how in together]

    @property
    def reason(self) -> str:
        if self.claims:
            return self.claims[0].result.reason
        return "not in this board's catalog" if self.unlisted else ""

    def _by_verb(self) -> dict[str, list[Claim]]:
        groups: dict[str, list[Claim]] = {}
        for claim in self.answers:
            groups.setdefault(_verb(claim.result), []).append(claim)
        return groups

    def _outcome(self, verb: str, claims: list[Claim]) -> str:
        """One side of a conflict: 'froze with 1 of 3 workloads (./app)'."""
        answers = self.answers
        workloads = workloads_of(answers)
        sweeps = f"in {len(claims)} of {len(answers)} sweeps"
        if workloads == 1:
            return f"{verb} {sweeps}"
        text = f"{verb} with {workloads_of(claims)} of {workloads} workloads"
        labels = sorted({claim.source.workload or "unnamed" for claim in claims})
        return f"{text} ({', '.join(labels)})" + (f", {sweeps}" if len(answers) > workloads else "")


def workloads_of(claims: list[Claim]) -> int:
    return len({claim.source.workload_digest for claim in claims})


def worst_claims_first(claims: list[Claim]) -> tuple[Claim, ...]:
    """Sort by severity. Among equally bad claims, a measurement comes before a report."""

    def weight(claim: Claim) -> tuple[tuple[bool, int], bool]:
        return claim.result.severity, claim.source.evidence is Basis.MEASURED

    return tuple(sorted(claims, key=weight, reverse=True))


def _verb(result: Result) -> str:
    return _VERBS["freeze" if result.froze else result.status.value]
