"""A lane: metrics that are treated alike, on their way to a first result of their own."""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from itertools import islice
from typing import Iterable, Iterator, Mapping, Sequence

from sweeper.data.hazards import family
from sweeper.model.attempt import Attempt, Purpose, Step
from sweeper.planning.batch_sizes import Prices, batch_size, piece_size
from sweeper.planning.costs import Costs
from sweeper.planning.evidence import convicts, explains, how_it_failed, was_refused
from sweeper.planning.noise import is_blank
from sweeper.planning.strategies import LanePolicy, Ties

# Until something fails, sizes rest on these and not on measurements, so that a dry run is exact.
_NOMINAL_PRICE, _NOMINAL_SURCHARGE = 0.1, 9.0
_HIGHEST_RISK = 0.5
_MOST_GROWTH = 8  # Larger batches save little, and a failure wastes all of their passes.


@dataclass
class _Suspects:
    """What is left of a failed batch whose failure is not yet accounted for."""

    batch: Attempt
    outer: _Suspects | None  # A hung batch of which this one, which only failed, is a piece.
    metrics: OrderedDict[str, None] = field(default_factory=OrderedDict)
    explained: bool = False


class Lane:
    """Each open metric is in one place: waiting, singled out, or among some batch's suspects."""

    def __init__(
        self, policy: LanePolicy, metrics: Sequence[str], ties: Ties, costs: Costs, largest: int
    ) -> None:
        self.policy = policy
        self._ties = ties
        self._costs = costs
        self._usual = self._largest = max(largest, 1) if policy.batches else 1
        self._prior_metrics, self._weight = policy.prior_metrics, 1.0
        if policy.is_priced:
            metrics = costs.makeup.in_batch_order(metrics)
            self._weight = costs.makeup.size(metrics) / len(metrics)
            # Culprits come by the counter, so a longer list does not hold more of them.
            self._prior_metrics = max(policy.prior_metrics, len(metrics))
        self._open = set(metrics)
        self._size = len(metrics)
        # Unlike a dict, an OrderedDict finds its first key at once after many removals.
        self._waiting = OrderedDict.fromkeys(metrics)
        self._whys: dict[str, str] = {}  # For those that came from another lane.
        self._singled_out: OrderedDict[str, Step] = OrderedDict()
        self._suspects: list[_Suspects] = []  # The newest last.
        self._suspected_in: dict[str, _Suspects] = {}
        self._blank_batches: set[tuple[str, ...]] = set()
        self._culprits = 0  # Failures that no earlier failure had announced.
        self._convictions: Counter[str] = Counter()  # By family.
        self._families: dict[str, deque[str]] = defaultdict(deque)
        for metric in metrics:
            if metric not in ties:
                self._families[family(metric)].append(metric)

    def __len__(self) -> int:
        return len(self._open)

    def next_step(self) -> Step:
        if self._singled_out:
            return next(iter(self._singled_out.values()))
        if self._suspects:
            return self._piece_of(self._suspects[-1])
        metrics = self._take(self._waiting, self._batch_size())
        why = "tied" if self._is_one_tie(metrics) else self.policy.why
        why = self._whys.get(metrics[0], why)
        return Step(Purpose.COLLECT, metrics, why=why)

    def put_off(self, stem: str) -> list[str]:
        """Move a family to the end of a lane that runs its metrics alone, and name its members."""
        if self.policy.batches:
            return []
        waiting = [metric for metric in self._families[stem] if metric in self._waiting]
        self._families[stem] = deque(waiting)
        for metric in waiting:
            self._waiting.move_to_end(metric)
        return waiting

    def is_waiting(self, metric: str) -> bool:
        """Whether nothing but its turn is awaited."""
        return metric in self._waiting

    def hand_over(self, metric: str, other: Lane, why: str = "") -> None:
        """Move a waiting metric to the end of another lane."""
        self.give_up(metric)
        self._size -= 1
        other._open.add(metric)
        other._size += 1
        other._waiting[metric] = None
        if why:
            other._whys[metric] = why
            other._families[family(metric)].append(metric)

    def give_up(self, metric: str) -> None:
        """It has a result, or the planner runs it later."""
        self._lift(metric)
        self._open.discard(metric)

    def observe(self, attempt: Attempt, held: Sequence[str], settled: Iterable[str]) -> None:
        """Take in an attempt that `held` metrics of this lane and `settled` some of them.

        If it failed, they are tried in the order of `held`.
        """
        held = [metric for metric in held if metric in self._open]
        if not held:
            return
        blames_metrics = attempt.failed and not was_refused(attempt)
        was_singled_out = any(metric in self._singled_out for metric in held)
        accounted_for = self._account_for(attempt, held) if attempt.failed else []
        for metric in settled:
            self.give_up(metric)
        left = [metric for metric in held if metric in self._open]
        if is_blank(attempt) and attempt.metrics not in self._blank_batches:
            self._blank_batches.add(attempt.metrics)  # It runs once more before it is split.
        elif not attempt.failed:
            for metric in left:
                self._single_out(metric, attempt, "its batch gave no value for it")
        elif left and (blames_metrics or left == held):  # Never the same step again.
            self._suspect(attempt, left)
        for suspects in reversed(accounted_for):
            self._release(suspects)
        if self.policy.is_priced and not attempt.failed:
            grown = min(2 * len(attempt.delivered), _MOST_GROWTH * self._usual)
            self._largest = max(self._largest, grown)
        if blames_metrics and not was_singled_out and not accounted_for:
            self._culprits += 1
        if convicts(attempt) and self.policy.batches:
            self._suspect_family(attempt)
        while self._suspects and not self._suspects[-1].metrics:
            self._suspects.pop()

    def _account_for(self, failure: Attempt, held: Sequence[str]) -> list[_Suspects]:
        """Mark and give the failed batches that this failure explains."""
        found = []
        for metric in held:
            for suspects in self._unexplained(self._suspected_in.get(metric)):
                if explains(failure, suspects.batch):
                    suspects.explained = True
                    found.append(suspects)
        return found

    @staticmethod
    def _unexplained(suspects: _Suspects | None) -> Iterator[_Suspects]:
        """These suspects and those around them, from the inside out, unless explained."""
        while suspects:
            if not suspects.explained:
                yield suspects
            suspects = suspects.outer

    def _lift(self, metric: str) -> None:
        """Take a metric out of whichever place it is in."""
        self._waiting.pop(metric, None)
        self._singled_out.pop(metric, None)
        if metric in self._suspected_in:
            self._suspected_in[metric].metrics.pop(metric, None)

    def _single_out(self, metric: str, cause: Attempt, why: str) -> None:
        self._lift(metric)
        self._singled_out[metric] = Step(Purpose.COLLECT, (metric,), cause.number, why)

    def _suspect(self, batch: Attempt, metrics: Sequence[str]) -> None:
        around = self._suspected_in.get(metrics[0])
        is_piece = around is not None and metrics[0] in around.metrics
        suspects = _Suspects(batch, next(self._unexplained(around), None) if is_piece else None)
        self._suspects.append(suspects)
        # A message that names them all is only quoting the command line.
        accused = set() if set(batch.accused).issuperset(batch.metrics) else set(batch.accused)
        for metric in metrics:
            self._lift(metric)
            self._suspected_in[metric] = suspects
            if metric in accused:
                self._single_out(metric, batch, "named in the profiler's message")
            else:
                suspects.metrics[metric] = None

    def _release(self, suspects: _Suspects) -> None:
        """Put the others back in the queue once their batch's failure is explained."""
        outer = next(self._unexplained(suspects.outer), None)
        queue = outer.metrics if outer else self._waiting
        for metric in reversed(suspects.metrics):
            queue[metric] = None
            queue.move_to_end(metric, last=False)
            self._suspected_in[metric] = outer or suspects
        suspects.metrics.clear()

    def _suspect_family(self, conviction: Attempt) -> None:
        """Try a culprit's relatives alone: the more of the family have failed, the more of them."""
        (culprit,) = conviction.metrics
        stem = family(culprit)
        self._convictions[stem] += 1
        relatives, wanted = self._families[stem], self._convictions[stem]
        why = f"related to {culprit}, which {how_it_failed(conviction.outcome)}"
        while relatives and wanted:
            relative = relatives.popleft()
            if relative in self._open and relative not in self._singled_out:
                self._single_out(relative, conviction, why)
                wanted -= 1

    def _piece_of(self, suspects: _Suspects) -> Step:
        batch, left = suspects.batch, suspects.metrics
        size = piece_size(len(left), self._risk, self._costs.prices(self._weight, batch.outcome))
        size = min(size, self._largest)
        if self._is_one_tie(batch.metrics):
            piece, whole = tuple(islice(left, size)), "tie"
        else:
            piece, whole = self._take(left, size), "batch"
        failed = how_it_failed(batch.outcome)
        why = f"{len(piece)} of a {whole} of {len(batch.metrics)} that {failed}"
        return Step(Purpose.COLLECT, piece, batch.number, why)

    def _take(self, queue: Mapping[str, None], size: int) -> tuple[str, ...]:
        """Up to `size` metrics from the front. A tie stays whole, even if it is larger."""
        taken: dict[str, None] = {}
        for metric in queue:
            if metric in taken:
                continue
            together = [mate for mate in self._ties.get(metric, (metric,)) if mate in queue]
            if taken and len(taken) + len(together) > size:
                break
            taken.update(dict.fromkeys(together))
        return tuple(taken)

    def _is_one_tie(self, metrics: Sequence[str]) -> bool:
        return len(metrics) > 1 and set(metrics).issubset(self._ties.get(metrics[0], ()))

    def _batch_size(self) -> int:
        if self._largest == 1:
            return 1
        nominal = Prices.rounded(_NOMINAL_PRICE * self._weight, _NOMINAL_SURCHARGE)
        prices = self._costs.prices(self._weight) if self._culprits else nominal
        return batch_size(len(self._waiting), self._largest, self._risk, prices)

    @property
    def _risk(self) -> float:
        """The chance that a metric is a culprit, going by those that are settled."""
        culprits = self.policy.prior_culprits + self._culprits
        metrics = self._prior_metrics + self._size - len(self._open)
        return min(culprits / metrics, _HIGHEST_RISK)
