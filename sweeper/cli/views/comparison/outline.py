"""A comparison in words and rows, cut down to what is worth reading."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from typing import Iterable, Iterator, NamedTuple, Sequence

from sweeper.analysis.comparison.changes import Change, Significance
from sweeper.analysis.comparison.compare import TIMES, Comparison, ExperimentPair, KernelPair
from sweeper.analysis.comparison.rules import Check, Hit
from sweeper.analysis.comparison.samples import Samples
from sweeper.analysis.display import amount
from sweeper.analysis.measures import Kernel
from sweeper.analysis.names import short_names
from sweeper.model.setup import Tool
from sweeper.planning.kernel_filters import function_name
from sweeper.results.experiments import Experiment, in_words, variants
from sweeper.text.words import clipped, counted, some_of

HEADINGS = ("Metric", "OLD", "NEW", "Change", "Noise", "")
_NAME_CHARS = 100


class Detail(NamedTuple):
    """How much of a comparison is shown."""

    kernels: int  # Of an experiment.
    rows: int  # Of a kernel.
    names: int  # In a list.
    shows_unchanged: bool = False


BRIEF = Detail(kernels=10, rows=8, names=5)
PAGE = Detail(kernels=100, rows=100, names=50)
EVERYTHING = Detail(2**31, 2**31, 2**31, shows_unchanged=True)


class ChangeRow(NamedTuple):
    cells: tuple[str, ...]  # One for each of HEADINGS.
    change: Change


class Block(NamedTuple):
    """One kernel."""

    title: str
    notes: list[str]
    rows: list[ChangeRow]
    left_out: str


class Section(NamedTuple):
    """One pair of experiments."""

    title: str  # Empty if it is the only one.
    old: str
    new: str
    cautions: list[str]
    blocks: list[Block]
    notes: list[str]


class CheckOutline(NamedTuple):
    heading: str
    lines: list[str]
    has_failed: bool
    is_clear: bool  # It checked all that it names, and nothing was past its limit.


class Outline(NamedTuple):
    cautions: list[str]  # Those that hold for every section.
    sections: list[Section]
    conclusion: list[str]
    rules: list[CheckOutline]


def outline(comparison: Comparison, checks: Sequence[Check], detail: Detail) -> Outline:
    pairs = comparison.experiments
    sides = [*comparison.only_old, *comparison.only_new, *(pair.new for pair in pairs)]
    titles = _titles([side.experiment for side in sides])
    shared = [text for text in pairs[0].cautions if all(text in it.cautions for it in pairs)]
    sections = [_section(pair, titles[pair.new.experiment], shared, detail) for pair in pairs]
    conclusion = list(_conclusion(comparison))
    for side, alone in (("OLD", comparison.only_old), ("NEW", comparison.only_new)):
        if names := [titles[each.experiment] for each in alone]:
            shared.append(
                f"Only {side} has {some_of(names, detail.names)}, so that is not compared."
            )
    return Outline(
        shared, sections, conclusion, [_check_outline(it, titles, detail) for it in checks]
    )


def side_in_words(samples: Samples) -> str:
    """Describe one side: './app under ncu on orin-nano, L4T 36.4.7; 5 repeats'."""
    each = samples.experiment
    workload = " ".join(filter(None, (clipped(each.workload, _NAME_CHARS), in_words(each.setting))))
    release = f", L4T {each.l4t}" if each.l4t else ""
    runs = "one run" if samples.repeats == 1 else counted(samples.repeats, "repeat")
    if not samples.kernels:
        runs = "no values"
    return f"{workload} under {Tool(each.profiler)} on {each.board}{release}; {runs}"


def _titles(experiments: list[Experiment]) -> dict[Experiment, str]:
    """Title each experiment with what tells it from the others."""
    variant = variants(experiments)
    parts = {
        each: (
            each.workload,
            in_words(each.setting),
            variant[each],
            each.board,
            each.l4t,
            each.profiler,
        )
        for each in experiments
    }
    varies = [len(set(column)) > 1 for column in zip(*parts.values())]
    return {
        each: ", ".join(word for word, differs in zip(words, varies) if word and differs)
        for each, words in parts.items()
    }


def _section(pair: ExperimentPair, title: str, shared: list[str], detail: Detail) -> Section:
    shown = [kernel for kernel in pair.kernels if _is_shown(kernel, detail)]
    labels = short_names(((it.new or it.old)[0].name for it in shown), _NAME_CHARS)
    blocks = [_block(kernel, labels, detail) for kernel in shown]
    notes = []
    if len(blocks) > detail.kernels:
        more = counted(len(blocks) - detail.kernels, "more kernel")
        notes.append(f"{more} with changes; --all shows them.")
    if quiet := [it for it in pair.kernels if it.changes and not _is_shown(it, detail)]:
        notes.append(f"No change stands out in {counted(len(quiet), 'kernel')}.")
    notes += _missing(pair, detail)
    cautions = [text for text in pair.cautions if text not in shared]
    return Section(
        title,
        side_in_words(pair.old),
        side_in_words(pair.new),
        cautions,
        blocks[: detail.kernels],
        notes,
    )


def _is_shown(kernel: KernelPair, detail: Detail) -> bool:
    if kernel.is_renamed or kernel.is_reshaped:
        return True
    if detail.shows_unchanged or not kernel.name:
        return bool(kernel.changes)
    return any(change.stands_out for change in kernel.changes)


def _changes_to_show(kernel: KernelPair, detail: Detail) -> list[Change]:
    """Give the changes that stand out. Times and the workload's own figures always count."""
    if detail.shows_unchanged or not kernel.name:
        return kernel.changes
    return [change for change in kernel.changes if change.stands_out or change.metric in TIMES]


def _block(kernel: KernelPair, labels: dict[str, str], detail: Detail) -> Block:
    notes = []
    if kernel.is_renamed:
        notes.append(f"Paired with {_name(kernel.old[:1], with_shape=False)} of OLD.")
    if kernel.is_reshaped:
        notes.append(f"Its shape changed: OLD has {_shapes(kernel.old, detail.names)}.")
    if len(kernel.old) > 1 or len(kernel.new) > 1:
        notes.append("Its values are means over the launches of several shapes.")
    # A workload's own figures, such as power and frames a second, all deserve a row.
    most = detail.rows if kernel.name else 3 * detail.rows
    changes = _changes_to_show(kernel, detail)
    more = len(changes) - most
    left_out = f"{more:,} more; --all shows them." if more > 0 else ""
    first, *others = kernel.new or kernel.old
    title = _name([first._replace(name=labels[first.name]), *others])
    return Block(title, notes, [*map(_row, changes[:most])], left_out)


def _name(shapes: Sequence[Kernel], with_shape: bool = True) -> str:
    name = clipped(shapes[0].name, _NAME_CHARS) or "The whole workload"
    if shapes[0].device:
        name += f" on {shapes[0].device}"
    return f"{name}, {_shapes(shapes, 3)}" if with_shape and shapes[0].shape else name


def _shapes(shapes: Sequence[Kernel], most: int) -> str:
    if len(shapes) == 1:
        return shapes[0].shape
    return some_of([f"({each.shape})" for each in shapes], most)


def _row(change: Change) -> ChangeRow:
    finding = [] if change.finding is Significance.NOISE_UNKNOWN else [change.finding.value]
    remark = ", ".join([*finding, *change.flags])
    amounts = (amount(change.old, change.unit), amount(change.new, change.unit))
    return ChangeRow((change.metric, *amounts, _percent(change), _noise(change), remark), change)


def _percent(change: Change) -> str:
    percent = change.percent
    if math.isinf(percent):
        return "from 0"
    if not percent:
        return "0%"
    if abs(percent) < 0.1:
        return f"{percent:+.1g}%" if abs(percent) >= 0.0001 else "~0%"
    return f"{percent:+,.0f}%" if abs(percent) >= 1000 else f"{percent:+.1f}%"


def _noise(change: Change) -> str:
    if change.noise is None:
        return "unknown"
    if not change.noise:
        return "none"
    if not change.old:
        return f"±{amount(change.noise, change.unit)}"
    percent = 100 * change.noise / abs(change.old)
    return f"±{percent:,.1f}%" if percent >= 0.1 else "<0.1%"


def _missing(pair: ExperimentPair, detail: Detail) -> Iterator[str]:
    """What one side lacks, and what could not be compared."""
    for side, kernels in (("OLD", pair.only_old), ("NEW", pair.only_new)):
        for kernel in kernels[: 2 * detail.names]:
            yield f"Only in {side}: {_name([kernel])}"
        if (more := len(kernels) - 2 * detail.names) > 0:
            yield f"Only in {side}: {counted(more, 'more kernel')}"
    if pair.only_old and pair.only_new:
        old, new = (function_name(it[0].name) for it in (pair.only_old, pair.only_new))
        yield f"If a kernel was renamed, pair it, as in --pair {old}={new}."
    places: dict[str, dict[str, list[KernelPair]]] = defaultdict(lambda: defaultdict(list))
    for each in pair.kernels:
        for heading, metric in _not_compared(each):
            places[heading][metric].append(each)
    compared = {change.metric for change in pair.changes()}
    for heading, by_metric in places.items():
        names = [
            f"{metric} ({_of_kernels(kernels)})" if metric in compared else metric
            for metric, kernels in by_metric.items()
        ]
        yield f"{heading}: {some_of(names, detail.names)}."


def _not_compared(kernel: KernelPair) -> Iterator[tuple[str, str]]:
    yield from (("Metrics only in OLD", metric) for metric in kernel.only_old)
    yield from (("Metrics only in NEW", metric) for metric in kernel.only_new)
    yield from ((f"Not compared, since {why}", metric) for metric, why in kernel.uncompared)


def _of_kernels(kernels: list[KernelPair]) -> str:
    if len(kernels) == 1 and kernels[0].name:
        return f"of {function_name(kernels[0].name)}"
    return f"of {counted(len(kernels), 'kernel')}"


def _conclusion(comparison: Comparison) -> Iterator[str]:
    counts = Counter(change.finding for change in comparison.changes())
    words = {
        Significance.CHANGED: "changed beyond the noise",
        Significance.NOISE_UNKNOWN: "different",
        Significance.WITHIN_NOISE: "within the noise",
        Significance.SAME: "the same",
    }
    parts = ", ".join(f"{counts[each]:,} {words[each]}" for each in Significance if counts[each])
    compared = f"Compared {counted(sum(counts.values()), 'value')}"
    yield f"{compared}: {parts}." if parts else f"{compared}."
    too_few = {change.fewest_repeats for change in comparison.changes() if change.noise is None}
    if 1 in too_few:
        yield (
            "With one run on a side the noise is unknown, so a difference may be chance. "
            "To measure it, run with --repeat 5."
        )
    if 2 in too_few:
        yield (
            "Two repeats leave the noise unknown where a metric's other values jump as far "
            "between repeats. To measure it, run with --repeat 5."
        )
    if counts[Significance.CHANGED] and counts[Significance.WITHIN_NOISE]:
        yield "About 1 in 50 of the values that vary passes the noise by chance."
    sides = [side for pair in comparison.experiments for side in (pair.old, pair.new)]
    if any(side.is_simulated for side in sides):
        yield "Simulated values say nothing about a real board."


def _check_outline(check: Check, titles: dict[Experiment, str], detail: Detail) -> CheckOutline:
    values = counted(check.values, "value")
    if check.failures:
        heading = f"FAILED: {check.rule.text} holds for {len(check.failures):,} of {values}."
    elif check.lost and check.values:
        heading = f"Not checked: {check.rule.text} lacks values in NEW that OLD has."
    elif check.values:
        heading = f"Passed: {check.rule.text} holds for 0 of {values}."
    else:
        heading = f"Not checked: {check.rule.text} matches no value."
    lines = list(_hits(check.failures, "", titles, detail))
    lines += _hits(check.within_noise, "Past the limit, but within the noise: ", titles, detail)
    if check.within_noise:
        lines.append("More repeats would show whether that is a change.")
    if check.values and check.unchecked:
        lines.append(f"It could not check {counted(check.unchecked, 'value')}, as listed above.")
    return CheckOutline(heading, lines, bool(check.failures), bool(check.values and not lines))


def _hits(
    hits: list[Hit], prefix: str, titles: dict[Experiment, str], detail: Detail
) -> Iterable[str]:
    worst_first = sorted(hits, key=lambda hit: -abs(hit.change.percent))
    for experiment, kernel, change in worst_first[: 2 * detail.names]:
        metric, old, new, percent, noise, _ = _row(change).cells
        place = ", ".join(filter(None, (titles[experiment.new.experiment], _name(kernel.new))))
        yield f"{prefix}{metric} {percent} ({old} to {new}, noise {noise}): {place}"
    if (more := len(hits) - 2 * detail.names) > 0:
        yield f"{prefix}{more:,} more."
