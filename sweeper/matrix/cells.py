"""One metric in one column: what all of that column's sources add up to."""

from __future__ import annotations

from typing import Iterable, NamedTuple

from sweeper.matrix.sources import NOT_RUN, Basis, Claim, Result, Source
from sweeper.matrix.workarounds import Avoidance
from sweeper.model.verdict import Verdict
from sweeper.text.words import some_of

OFFERED, UNTESTED = "offered", "untested"
_MOST_LABELS = 10

MEANINGS = {
    "ok": "A value was parsed.",
    "freeze": "The board was reset, or had to be.",
    "timeout": "It ran past its limit and was killed. The board lived.",
    "error": "The profiler or the workload failed with it, and the control passes.",
    "flaky": "It both passed and failed with the same settings.",
    "no_value": "It ran and gave nothing usable.",
    "unavailable": "This board and profiler do not offer it.",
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


class Cell(NamedTuple):
    claims: tuple[Claim, ...] = ()  # The worst first.
    listed_by: tuple[Source, ...] = ()
    unlisted: bool = False  # The column has a catalog, which could have listed it and does not.
    is_catalog_imported: bool = False  # It may be a part, such as the metrics without the events.
    warnings: tuple[str, ...] = ()  # Flags that its values would get, known without a sweep.
    earlier: tuple[Claim, ...] = ()  # Those that `--latest` superseded, the newest first.
    avoidances: tuple[Avoidance, ...] = ()
    only_in: str = ""  # The other profiler that the name belongs to, if this one cannot have it.
    parts: tuple[tuple[str, Cell], ...] = ()  # In a folded row, each name that has a verdict.

    @property
    def status(self) -> str:
        if self.claims:
            return self.claims[0].result.status.value
        if self.listed_by:
            return OFFERED
        if self.only_in or (self.unlisted and not self.is_catalog_imported):
            return Verdict.UNAVAILABLE.value
        return UNTESTED

    @property
    def answers(self) -> list[Claim]:
        """The claims that say whether it works."""
        return [claim for claim in self.claims if claim.result.status not in NOT_RUN]

    @property
    def verdicts(self) -> set[Verdict]:
        return {claim.result.status for claim in self.answers}

    @property
    def lacking(self) -> bool:
        """Whether a sweep or the catalog says that the board does not have it.

        Another profiler's name does not count, since that is no difference between two boards.
        """
        return self.status == Verdict.UNAVAILABLE if self.claims else self.unlisted

    @property
    def exists(self) -> bool:
        """Whether a sweep or the catalog says that the board has it."""
        return self.status not in (Verdict.UNAVAILABLE, UNTESTED)

    @property
    def evidence(self) -> str:
        """How the status is known. Empty when nothing is."""
        if self.answers:
            return self.answers[0].source.evidence.value
        if self.listed_by or self.status == Verdict.UNAVAILABLE:
            return Basis.LISTED.value
        return ""

    @property
    def flags(self) -> list[str]:
        earned = (flag for claim in self.claims for flag in claim.result.flags)
        return sorted({*earned, *self.warnings})

    @property
    def share(self) -> str:
        """In a conflict, how many of the sweeps had the worst result: '1/3'."""
        counts = [len(claims) for claims in self._by_verb().values()]
        return f"{counts[0]}/{sum(counts)}" if len(counts) > 1 else ""

    @property
    def workaround(self) -> str:
        """Such as 'works with application replay', if that holds for each workload that failed."""
        failed = {workload for workload, _ in self._failures()}
        for workaround, sources in self._workarounds().items():
            if sources.keys() == failed:
                return workaround
        return ""

    @property
    def earlier_freezes(self) -> list[Claim]:
        """The superseded freezes, unless the status tells of a freeze by itself."""
        if not self.earlier or any(claim.result.froze for claim in self.claims):
            return []
        return [claim for claim in self.earlier if claim.result.reset_the_board]

    @property
    def ever_froze(self) -> bool:
        return any(claim.result.reset_the_board for claim in (*self.claims, *self.earlier))

    @property
    def caveats(self) -> list[str]:
        """What the status and the workaround alone would hide."""
        caveats = []
        groups = self._by_verb()
        if len(groups) > 1:
            compared = [claim for claims in groups.values() for claim in claims]
            caveats.append("; ".join(_side(*group, compared) for group in groups.items()))
        elif self.status == Verdict.FLAKY and (worst := self.claims[0].result.worst):
            caveats.append(f"{_VERBS[worst]} on one try and passed on another")
        together = sorted({claim.result.combination for claim in self.claims} - {""})
        caveats += [f"{_VERBS[how]} together with other metrics" for how in together]
        if not self.workaround:
            for workaround, sources in self._workarounds().items():
                caveats.append(f"{workaround} for {_labels(sources.values())}")
        named = {claim.result.workaround for claim in self.claims}  # Their reasons say it works.
        refuted = filter(None, named - {each.workaround for each in self.avoidances})
        caveats += sorted(f"another sweep failed {each.how} too" for each in refuted)
        if freezes := self.earlier_freezes:
            date = freezes[0].source.date
            when = f"earlier, last on {date}," if date else "earlier"
            caveats.append(f"froze {when} with {_labels(claim.source for claim in freezes)}")
        return caveats

    @property
    def reason(self) -> str:
        if self.claims:
            return self.claims[0].result.reason
        if self.only_in:
            return f"it is a metric of {self.only_in}, and this column's profiler lacks it"
        return "not in this board's catalog" if self.unlisted else ""

    def _failures(self) -> set[tuple[str, Verdict]]:
        """Give each workload that failed, and how. Skips count only where no sweep has run it."""
        failures = map(_failure, self.answers or self.claims)
        return {(workload, how) for workload, how in failures if how.is_failure}

    def _workarounds(self) -> dict[str, dict[str, Source]]:
        """Give the sources of the failures that each workaround avoids, by their workloads."""
        # What avoided a workload's freeze says nothing about the error that it has now.
        failures = self._failures()
        found: dict[str, dict[str, Source]] = {}
        # Application replay comes first, since it gives the values of every kernel.
        for each in sorted(self.avoidances, key=lambda each: len(each.workaround.without)):
            source = each.failure.source
            if _failure(each.failure) in failures:
                found.setdefault(str(each.workaround), {})[source.workload_digest] = source
        return found

    def _by_verb(self) -> dict[str, list[Claim]]:
        """Group the answers by what happened. A pass under a workaround contradicts nothing."""
        under_workarounds = {id(each.passed) for each in self.avoidances}
        groups: dict[str, list[Claim]] = {}
        for claim in self.answers:
            if id(claim) not in under_workarounds:
                groups.setdefault(_verb(claim.result), []).append(claim)
        return groups


def _failure(claim: Claim) -> tuple[str, Verdict]:
    """Give a claim's workload and verdict. A metric that was skipped and salvaged had frozen."""
    source, result = claim
    is_salvaged_skip = result.status is Verdict.SKIPPED and result.workaround
    return source.workload_digest, Verdict.FREEZE if is_salvaged_skip else result.status


def _side(verb: str, claims: list[Claim], compared: list[Claim]) -> str:
    """Word one side of a conflict: 'froze with 1 of 3 workloads (./app)'."""
    workloads = workloads_of(compared)
    sweeps = f"in {len(claims)} of {len(compared)} sweeps"
    if workloads == 1:
        return f"{verb} {sweeps}"
    labels = _labels(claim.source for claim in claims)
    text = f"{verb} with {workloads_of(claims)} of {workloads} workloads ({labels})"
    return f"{text}, {sweeps}" if len(compared) > workloads else text


def _labels(sources: Iterable[Source]) -> str:
    labels = {source.workload or "an unnamed workload" for source in sources}
    return some_of(sorted(labels), _MOST_LABELS)


def workloads_of(claims: list[Claim]) -> int:
    return len({claim.source.workload_digest for claim in claims})


def worst_claims_first(claims: list[Claim]) -> tuple[Claim, ...]:
    """Sort by severity. Among equally bad claims, a measurement comes before a report."""

    def weight(claim: Claim) -> tuple[tuple[bool, int], bool]:
        return claim.result.severity, claim.source.evidence is Basis.MEASURED

    return tuple(sorted(claims, key=weight, reverse=True))


def _verb(result: Result) -> str:
    return _VERBS["freeze" if result.froze else result.status.value]
