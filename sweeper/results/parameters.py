"""The columns that a campaign adds to each table: its parameters, and the repeat."""

from __future__ import annotations

from contextlib import suppress
from typing import Callable, Collection, Iterable, Iterator, Mapping, Protocol

from sweeper.profilers.readings import Number
from sweeper.results.cells import Cell, value_cell
from sweeper.results.experiments import Pairs
from sweeper.results.sweep import Sweep

REPEAT = "repeat"
_EXACT_IN_A_FLOAT = 2**53


class HasSetting(Protocol):
    """A sweep, or the task of one that may not have begun."""

    @property
    def setting(self) -> Mapping[str, str]: ...

    @property
    def repeat(self) -> int: ...


class Parameters:
    """The parameters of some sweeps. A parameter's values are numbers only if all of them are."""

    def __init__(self, sweeps: Iterable[HasSetting]) -> None:
        self.has_repeats = False
        texts: dict[str, dict[str, None]] = {}
        for sweep in sweeps:
            self.has_repeats = self.has_repeats or bool(sweep.repeat)
            for name, text in sweep.setting.items():
                texts.setdefault(name, {})[text] = None
        # By parameter and then by its text: numbers rising, and words as they first appear.
        self.values = {name: _typed(each) for name, each in texts.items()}

    def __bool__(self) -> bool:
        return bool(self.values) or self.has_repeats

    def names(self, taken: Collection[str]) -> list[str]:
        """Name a column for each parameter. One whose name is `taken` gets a prefix."""
        used, names = {*taken, *self.values}, []
        for name in self.values:
            if name in taken:
                while name in used:
                    name = f"param_{name}"
                used.add(name)
            names.append(name)
        return names

    def of(self, setting: Pairs | Mapping[str, str]) -> tuple[Cell, ...]:
        """A setting's value for each parameter, or None where it has none."""
        given = dict(setting)
        return tuple(
            typed[given[name]] if name in given else None for name, typed in self.values.items()
        )

    def columns(self, taken: Collection[str]) -> list[str]:
        """Name the columns that a table gains: one for each parameter, and then the repeat."""
        return [*self.names([*taken, REPEAT]), REPEAT] if self else []

    def cells(self, sweep: HasSetting) -> tuple[Cell, ...]:
        """What a sweep has in `columns`."""
        return (*self.of(sweep.setting), sweep.repeat or None) if self else ()

    def table(
        self, sweeps: Iterable[Sweep], rows_of: Callable[[Sweep], Iterable[tuple[Cell, ...]]]
    ) -> Iterator[tuple[Cell, ...]]:
        """The sweeps' rows, each with its `cells` at the end."""
        for sweep in sweeps:
            cells = self.cells(sweep)
            yield from (row + cells for row in rows_of(sweep))

    def types(self, taken: Collection[str]) -> dict[str, type]:
        """The type of each of `columns`."""
        kinds = [{*map(type, typed.values())} for typed in self.values.values()]
        widest = [float if float in each else each.pop() for each in kinds]
        return dict(zip(self.columns(taken), [*widest, int]))


def _typed(texts: Iterable[str]) -> dict[str, Number | str]:
    numbers = {text: number for text in texts if (number := _number(text)) is not None}
    words: dict[str, Number | str] = {text: text for text in texts}
    if len(set(numbers.values())) < len(words):
        return words
    return {text: numbers[text] for text in sorted(numbers, key=numbers.__getitem__)}


def _number(text: str) -> Number | None:
    """Read a number, if it would be written the same way again, unlike '007' and '1.10'."""
    for kind in (int, float):
        with suppress(ValueError):
            number = kind(text)
            if abs(number) <= _EXACT_IN_A_FLOAT and value_cell(number) == text:
                return number
    return None
