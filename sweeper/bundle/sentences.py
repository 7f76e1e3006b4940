"""What happened and what narrowing found, in the same words for the terminal and the report."""

from __future__ import annotations

from collections import defaultdict
from typing import Callable, NamedTuple, Sequence

from sweeper.bundle.case import Case
from sweeper.planning.narrowing import launch_words
from sweeper.planning.trials import Answer
from sweeper.text.words import counted, some_of

_NAMES_IN_A_SENTENCE = 8
_REPLAY = {
    Answer.PASSES: "Application replay (`--replay-mode application`) avoids it.",
    Answer.FAILS: "Application replay (`--replay-mode application`) does not avoid it.",
    Answer.UNCLEAR: "Under application replay it failed in another way, or gave no value.",
}


class Group(NamedTuple):
    names: list[str]  # The failures that the sentences are true of. Empty if they hold for all.
    sentences: list[str]


def grouped(cases: Sequence[Case], sentences_of: Callable[[Case], list[str]]) -> list[Group]:
    """Say each sentence once. What all failures share comes first."""
    true_of: dict[str, list[str]] = defaultdict(list)
    for case in cases:
        for sentence in sentences_of(case):
            true_of[sentence].append(case.name)
    groups: dict[tuple[str, ...], list[str]] = {(): []}
    for sentence, names in true_of.items():
        groups.setdefault(() if len(names) == len(cases) else tuple(names), []).append(sentence)
    return [Group(list(names), sentences) for names, sentences in groups.items() if sentences]


def workaround_sentences(case: Case) -> list[str]:
    workaround = case.workaround
    if not workaround:
        return []
    if workaround.is_replay:
        return [_REPLAY[Answer.PASSES]]
    return [f"Profiling every kernel but {listed(workaround.without)} avoids it."]


def listed(names: Sequence[str]) -> str:
    """List the names of metrics or functions, each as a Markdown code span."""
    return some_of([f"`{name}`" for name in names], _NAMES_IN_A_SENTENCE)


def narrowing_sentences(case: Case) -> list[str]:
    found = case.narrowed
    if not case.filters.names or (found.next_step and not found.attempts):
        return []
    if found.is_gone:
        return ["It did not fail again while it was being narrowed down, so nothing is known."]
    sentences = [_kernel(case), _launch(case), _REPLAY[found.replay] if found.replay else ""]
    if found.more_kernels:
        sentences.append(f"Without it, it also happens with {listed(found.more_kernels)}.")
    if found.kernels and found.passed:
        sentences.append(_other_kernels(case))
    if found.next_step:
        sentences.append("The search stopped early, so this is a partial answer.")
    return [sentence for sentence in sentences if sentence]


def _kernel(case: Case) -> str:
    found, total = case.narrowed, len(case.filters.names)
    if total == 1:
        return f"Kernel: {listed(found.kernels)}, the only one that was profiled."
    if len(found.kernels) == 1:
        return f"Kernel: {listed(found.kernels)}, one of {total}. Profiling it alone is enough."
    if found.kernels:
        return f"Kernel: among these {len(found.kernels)} of {total}: {listed(found.kernels)}."
    if found.next_step and found.next_step.scope.get("kernels"):
        return f"Kernel: not found yet; {len(found.passed)} of {total} passed."
    return (
        f"Kernel: none found. No part of the {total} kernels failed this way by itself, and "
        f"{len(found.passed)} of them passed. It may take several, or happen only sometimes."
    )


def _launch(case: Case) -> str:
    found = case.narrowed
    if len(found.kernels) != 1:
        return ""
    every = case.filters.launches_of(found.kernels[0])
    if len(every) == 1:
        return f"Launch: {launch_words(every)}, the only one that was profiled."
    if found.launches:
        return _guilty_launches(case, every[-1])
    if found.next_step and found.replay is None:
        return f"Launch: not found yet, among {len(every)}."
    return f"Launch: none found. No part of its {len(every)} launches failed this way by itself."


def _guilty_launches(case: Case, total: int) -> str:
    found, profiler = case.narrowed, case.sweep.setup.tool.name
    streams = case.streams_of(found.kernels[0]) if case.filters.counts_streams_apart else 1
    which = f"{launch_words(found.launches)} of {total}"
    if streams and streams > 1:
        which = f"{launch_words(found.launches)} on each of its {streams} streams"
    sentence = (
        f"Launch: {which} is enough." if len(found.launches) == 1 else f"Launch: among {which}."
    )
    if case.filters.counts_each_apart and not case.filters.counts_streams_apart:
        return f"{sentence} {profiler} may number the launches of each shape apart."
    if streams == 1:
        return sentence
    return f"{sentence} {profiler} numbers the launches of each stream apart."


def _other_kernels(case: Case) -> str:
    found = case.narrowed
    others = counted(len(found.passed), "other kernel")
    if found.together in (Answer.FAILS, Answer.UNCLEAR):
        return f"{others} passed apart, but not together."
    return f"{others} passed."
