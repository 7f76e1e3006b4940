"""`sweeper.load`, and the tables that it gives."""

from __future__ import annotations

import keyword
import os
import re
from collections import namedtuple
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, NamedTuple, Sequence

from sweeper.campaign.remainder import not_begun, remainder_warnings
from sweeper.errors import InputError, did_you_mean
from sweeper.export.columns import TypedColumns, optional_library
from sweeper.export.wide import Wide
from sweeper.results.dataset import (
    AttemptRow,
    Row,
    ShapeRow,
    VerdictRow,
    attempt_rows,
    rows,
    shape_rows,
    verdict_rows,
    warnings_about,
)
from sweeper.results.discovery import open_sweeps, unfinished_warnings
from sweeper.results.parameters import Parameters
from sweeper.results.repeats import group_repeats
from sweeper.results.rules import RuleRow, rule_rows
from sweeper.results.summary import summary_columns, summary_rows
from sweeper.results.sweep import Sweep
from sweeper.results.timings import TimingRow, timing_rows

_TABLES = ("dataset", "shapes", "verdicts", "attempts", "timings", "rules", "summary", "wide")
_DTYPES = {str: "object", int: "Int64", float: "float64"}


def load(directory: str | os.PathLike[str], *more: str | os.PathLike[str]) -> Results:
    """Open sweeps, campaigns, merged directories or folders of them. Nothing is written."""
    # Absolute, because logs are read only when needed, and a notebook may change its directory.
    paths = [Path(each).expanduser().absolute() for each in (directory, *more)]
    return Results(open_sweeps(paths), paths)


class Results:
    """One or more sweeps, as their journals stood when they were loaded.

    In a campaign, the rows of each table also have each parameter, and the repeat.
    """

    def __init__(self, sweeps: Sequence[Sweep], named: Sequence[Path]) -> None:
        self.directory = named[0]
        self._named = named
        self._sweeps = sweeps
        self._parameters = Parameters(sweeps)

    def __repr__(self) -> str:
        return f"<sweeper.Results of {', '.join(map(str, self._named))}>"

    def rows(self) -> Iterator[Row]:
        """The dataset a row at a time, for one too large to hold."""
        return self._rows(Row, rows)

    @cached_property
    def dataset(self) -> list[Row]:
        """Every value, with the columns of dataset.csv."""
        return list(self.rows())

    @cached_property
    def shapes(self) -> list[ShapeRow]:
        """A mean for each kernel, shape and metric, with the columns of shapes.csv."""
        return list(self._rows(ShapeRow, shape_rows))

    @cached_property
    def verdicts(self) -> list[VerdictRow]:
        """A verdict for each metric of each sweep, with the columns of verdicts.csv."""
        return list(self._rows(VerdictRow, verdict_rows))

    @cached_property
    def attempts(self) -> list[AttemptRow]:
        """Each attempt and the board's conditions, with the columns of attempts.csv."""
        return list(self._rows(AttemptRow, attempt_rows))

    @cached_property
    def timings(self) -> list[TimingRow]:
        """The time summaries: how long each kernel, copy and API function took."""
        return list(self._rows(TimingRow, timing_rows))

    @cached_property
    def rules(self) -> list[RuleRow]:
        """What ncu's own rules said of each launch, in the logs and reports that were imported."""
        return list(self._rows(RuleRow, rule_rows))

    @cached_property
    def summary(self) -> list[Any]:
        """The median and the range of each value's repeats, with the columns of summary.csv."""
        kind = _row_type("SummaryRow", summary_columns(self._parameters))
        return list(map(kind._make, summary_rows(self._sweeps, group_repeats(self._sweeps))))

    @cached_property
    def warnings(self) -> list[str]:
        """Unfinished sweeps, missing logs, and workloads that vary between runs."""
        remainder = remainder_warnings(not_begun(self._named, self._sweeps))
        return unfinished_warnings(self._sweeps) + remainder + warnings_about(self._sweeps)

    def to_pandas(self, table: str = "dataset") -> Any:
        """A DataFrame of one of the tables above, by its name, or of the "wide" one."""
        if table not in _TABLES:
            raise InputError(f"There is no table '{table}'.", did_you_mean(table, _TABLES))
        pandas = optional_library("pandas", "pandas")
        if table == "verdicts":
            return pandas.DataFrame(self.verdicts, columns=self._columns(VerdictRow))
        if table == "attempts":
            return _frame(pandas, self._columns(AttemptRow), self.attempts)
        if table == "timings":
            return pandas.DataFrame(self.timings, columns=self._columns(TimingRow))
        if table == "rules":
            return pandas.DataFrame(self.rules, columns=self._columns(RuleRow))
        if table == "summary":
            return _frame(pandas, summary_columns(self._parameters), self.summary)
        if table == "wide":
            wide = Wide(self._sweeps)
            return _frame(pandas, wide.header, wide)
        if table == "shapes":
            return self._typed_frame(pandas, ShapeRow._fields, self.shapes)
        return self._typed_frame(pandas, Row._fields, self.dataset)

    def _typed_frame(self, pandas: Any, fields: Sequence[str], table: Sequence[Any]) -> Any:
        typed = TypedColumns(self._parameters, fields)
        columns = typed.of(table)
        return pandas.DataFrame(
            {
                name: pandas.Series(cells, dtype=_DTYPES[typed.types[name]])
                for name, cells in columns.items()
            }
        )

    def _columns(self, kind: type[NamedTuple]) -> list[str]:
        return [*kind._fields, *self._parameters.columns(kind._fields)]

    def _rows(
        self, kind: type[NamedTuple], rows_of: Callable[[Sweep], Iterable[Any]]
    ) -> Iterator[Any]:
        if not self._parameters:
            return (row for sweep in self._sweeps for row in rows_of(sweep))
        longer = _row_type(kind.__name__, self._columns(kind))
        return map(longer._make, self._parameters.table(self._sweeps, rows_of))


def _row_type(name: str, columns: Sequence[str]) -> Any:
    """Make a named tuple. A parameter such as `batch-size` gets a name that Python takes."""
    fields: list[str] = []
    for column in columns:
        field = re.sub(r"\W", "_", column)
        is_reserved = keyword.iskeyword(field) or field.startswith("_")
        while is_reserved or field in fields or (field != column and field in columns):
            field, is_reserved = f"param_{field}", False
        fields.append(field)
    return _named_tuple(name, tuple(fields))


@lru_cache(maxsize=None)
def _named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    """Make the type once. No module holds it, so its rows tell pickle how to make it again."""

    def reduce(row: tuple[Any, ...]) -> Any:
        return _row, (name, fields, tuple(row))

    return type(name, (namedtuple(name, fields),), {"__slots__": (), "__reduce__": reduce})


def _row(name: str, fields: tuple[str, ...], cells: tuple[Any, ...]) -> Any:
    return _named_tuple(name, fields)._make(cells)


def _frame(pandas: Any, header: Sequence[str], table: Iterable[Sequence[Any]]) -> Any:
    columns = zip(header, list(zip(*table)) or [()] * len(header))
    return pandas.DataFrame(
        {name: pandas.Series(cells, dtype=_exact_dtype(cells)) for name, cells in columns}
    )


def _exact_dtype(cells: Sequence[Any]) -> str:
    """Choose a type that keeps every digit: pandas rounds large integers beside an empty cell."""
    present = [cell for cell in cells if cell is not None]
    if all(isinstance(cell, int) and abs(cell) < 2**63 for cell in present):
        return "Int64"
    fits_floats = all(not isinstance(cell, str) and float(cell) == cell for cell in present)
    return "float64" if fits_floats else "object"
