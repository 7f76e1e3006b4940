"""Which experiment, kernel and shape of NEW stands for which of OLD."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from typing import Callable, Collection, Hashable, Iterable, Iterator, Sequence, TypeVar

from sweeper.analysis.measures import Kernel
from sweeper.errors import InputError
from sweeper.planning.kernel_filters import function_name
from sweeper.results.experiments import Experiment, variants
from sweeper.text.words import some_of

Item = TypeVar("Item", bound=Hashable)

# nvprof prints `f<int=4>(float const *)`, nsys `f<(int)4>(const float *)` and ncu `f<4>(...)`.
_TYPE_OF_A_CONSTANT = re.compile(r"(?<=[<,]) ?(?:[\w :]+=|\([\w :]+\))(?=-?\d)")
_NAMESPACE = re.compile(r"(?:\w+|<unnamed>|\(anonymous namespace\))::")
_NOT_OF_THE_NAME = re.compile(r"^void |\bconst\b| ")
_VERSION = re.compile(r"_?v\d+$")


def pair_experiments(
    old: Sequence[Experiment], new: Sequence[Experiment]
) -> dict[Experiment, Experiment]:
    """Pair equal experiments first, and then those that agree on fewer and fewer fields."""
    variant = {**variants(old), **variants(new)}

    def by(*fields: str) -> Callable[[Experiment], Hashable]:
        return lambda each: (variant[each], *(getattr(each, name) for name in fields))

    keys = (
        lambda each: each,
        without_files,
        by("workload", "setting", "board", "profiler", "l4t"),
        by("workload", "setting", "board", "profiler"),
        by("workload", "setting", "board"),
        by("workload", "setting", "profiler"),
        by("workload", "setting"),
        by("setting", "board", "profiler"),
        by("setting", "profiler"),
        by("setting"),
        lambda each: None,
    )
    return _pairs(old, new, keys, {})


def without_files(experiment: Experiment) -> Experiment:
    """Drop the files' hashes, so that an experiment is equal before and after a rebuild."""
    details = tuple(pair for pair in experiment.details if not pair[0].startswith("file."))
    return experiment._replace(details=details)


def pair_names(old: Collection[str], new: Collection[str], asked: dict[str, str]) -> dict[str, str]:
    """Pair kernels' names: those that the user `asked` for, equal ones, and plain renames."""
    given = {one: other for one, other in asked.items() if one in old and other in new}
    pairs = _pairs(old, new, (str, spelling, function_name, lambda name: None), given)
    gone, came = set(old) - pairs.keys(), set(new) - set(pairs.values())
    if len(gone) == len(came) == 1 and _is_rename(*gone, *came):
        pairs[gone.pop()] = came.pop()
    return pairs


def pair_shapes(
    old: Sequence[Kernel], new: Sequence[Kernel]
) -> Iterator[tuple[list[Kernel], list[Kernel]]]:
    """Pair each shape that both sides have, then all others together. One list may be empty."""
    for device in dict.fromkeys(kernel.device for kernel in (*old, *new)):
        ones = [kernel for kernel in old if kernel.device == device]
        others = [kernel for kernel in new if kernel.device == device]
        pairs = _pairs(ones, others, (lambda kernel: kernel.shape, _sizes), {})
        yield from (([one], [other]) for one, other in pairs.items())
        taken = set(pairs.values())
        rest = [it for it in ones if it not in pairs], [it for it in others if it not in taken]
        if any(rest):
            yield rest


def read_pairs(typed: Iterable[str], old: Collection[str], new: Collection[str]) -> dict[str, str]:
    """Give the two kernels' whole names for each `--pair OLD=NEW`."""
    pairs: dict[str, str] = {}
    for text in typed:
        one, other = _read_pair(text, old, new)
        if pairs.get(one, other) != other or (one not in pairs and other in pairs.values()):
            raise InputError(f"--pair '{text}' names a kernel that has a partner.", "Pair it once.")
        pairs[one] = other
    return pairs


def spelling(name: str) -> str:
    """Give a form of a kernel's name that is the same whichever profiler printed it."""
    return _NOT_OF_THE_NAME.sub("", _NAMESPACE.sub("", _TYPE_OF_A_CONSTANT.sub("", name)))


def is_same_shape(one: Kernel, other: Kernel) -> bool:
    if "x" in one.grid and "x" in other.grid:
        return (one.grid, one.block) == (other.grid, other.block)
    return _sizes(one) == _sizes(other)


def _pairs(
    old: Iterable[Item],
    new: Iterable[Item],
    keys: Iterable[Callable[[Item], Hashable]],
    pairs: dict[Item, Item],
) -> dict[Item, Item]:
    """Add to `pairs` the items that share a key which no other item on either side has.

    Uniqueness is judged among all items, so two are never paired only because they are left over.
    """
    taken = set(pairs.values())
    for key in keys:
        others = _by_unique_key(new, key)
        for value, one in _by_unique_key(old, key).items():
            if one not in pairs and value in others and others[value] not in taken:
                pairs[one] = others[value]
                taken.add(others[value])
    return pairs


def _by_unique_key(items: Iterable[Item], key: Callable[[Item], Hashable]) -> dict[Hashable, Item]:
    holders: dict[Hashable, list[Item]] = defaultdict(list)
    for item in items:
        holders[key(item)].append(item)
    return {value: found[0] for value, found in holders.items() if len(found) == 1}


def _is_rename(one: str, other: str) -> bool:
    """Tell whether one name extends the other, as in `gemm_tiled` or `gemm_v2`."""
    if function_name(one) == function_name(other):  # They are instances of one template.
        return False
    shorter, longer = sorted((_VERSION.sub("", function_name(it)) for it in (one, other)), key=len)
    return bool(shorter) and longer.startswith(shorter)


def _sizes(kernel: Kernel) -> Hashable:
    """Give the grid and block as products, because ncu does not always tell three dimensions."""
    return tuple(_product(size) for size in (kernel.grid, kernel.block))


def _product(size: str) -> int:
    return math.prod(int(each) for each in re.findall(r"\d+", size)) if size else 0


def _read_pair(text: str, old: Collection[str], new: Collection[str]) -> tuple[str, str]:
    """Split at the first `=` outside angle brackets, as nvprof's names have some within them."""
    for at, character in enumerate(text):
        one, other = text[:at].strip(), text[at + 1 :].strip()
        if character == "=" and one and other and one.count("<") == one.count(">"):
            return _named(one, old, "OLD"), _named(other, new, "NEW")
    raise InputError(f"--pair '{text}' does not name two kernels.", "Write it as OLD=NEW.")


def _named(typed: str, names: Collection[str], side: str) -> str:
    found = (
        [name for name in names if name == typed]
        or [name for name in names if function_name(name) == typed]
        or [name for name in names if typed in name]
    )
    if len(found) == 1:
        return found[0]
    if found:
        cause = f"--pair: '{typed}' fits {len(found)} kernels of {side}: {some_of(found, 3)}."
        raise InputError(cause, "Give more of the name.")
    functions = sorted({function_name(name) for name in names})
    fix = f"It has {some_of(functions, 10)}." if names else "It has no kernels."
    raise InputError(f"--pair: no kernel of {side} has '{typed}' in its name.", fix)
