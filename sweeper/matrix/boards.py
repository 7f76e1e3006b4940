"""Which columns a board's name stands for, however it is typed."""

from __future__ import annotations

import re
from difflib import get_close_matches
from typing import Sequence

from sweeper.data.boards import MODELS, Model
from sweeper.errors import InputError
from sweeper.matrix.sources import Basis, Column, Source
from sweeper.model.identity import SIMULATED_PREFIX, Identity

_SIMULATED = SIMULATED_PREFIX.rstrip("-")
_SAYS_NOTHING = re.compile(r"nvidia|jetson|developer|dev\W?kit|\bkit\b|super|\d+ ?gb|[\W_]")


def columns_of_boards(names: Sequence[str], sources: Sequence[Source]) -> set[Column]:
    """Find the columns of the named boards. A name that has none is an error."""
    measured = {source.column for source in sources if source.evidence is Basis.MEASURED}
    spellings = {
        column: _spellings(column, column in measured)
        for column in {source.column for source in sources}
    }
    chosen = set()
    for name in names:
        found = {column for column, known in spellings.items() if _plain(name) in known}
        if not found:
            raise _no_such_board(name, sorted({column.board for column in spellings}))
        chosen |= found
    return chosen


def usual_name(board: str) -> str:
    """Spell a known board as its sweeps do, so that 'Jetson TX2' is `tx2`."""
    for model in MODELS:
        if _plain(board) in map(_plain, _in_either_order(model.name)):
            return model.name
    return board


def identity_of(source: Source) -> Identity:
    """Tell a source's SoC, by its board's name where it does not record one."""
    model = _model_of(source.column)
    return Identity(source.column.board, soc=source.soc or (model.soc if model else ""))


def _model_of(column: Column) -> Model | None:
    return next((model for model in MODELS if model.name == _real_name(column)), None)


def _real_name(column: Column) -> str:
    return column.board[len(SIMULATED_PREFIX) :] if column.simulated else column.board


def _spellings(column: Column, is_measured: bool) -> set[str]:
    boards = {_real_name(column)}
    if not is_measured:  # A shipped catalog is named after its chip, and serves all its modules.
        boards.update(model.name for model in MODELS if model.chip == column.board)
    names: set[str] = set()
    for board in boards:
        names.update(_in_either_order(board))
    # `orin` names no module, so it stands for all Orins. `tx2` does, so it leaves out the TX2 NX.
    model = _model_of(column)
    if model and all(each.name != model.chip for each in MODELS):
        names.add(model.chip)
    if "thor" in names:
        names.update(("agx-thor", "thor-agx"))
    if column.simulated:
        marked = [(_SIMULATED + name, name + _SIMULATED) for name in names]
        names.update(*marked, [_SIMULATED])
    return set(map(_plain, names)) - {""}


def _in_either_order(board: str) -> tuple[str, str]:
    """People write both "AGX Orin" and "Orin AGX"."""
    return board, "-".join(reversed(board.split("-")))


def _plain(name: str) -> str:
    return _SAYS_NOTHING.sub("", name.lower()) or name.lower()


def _no_such_board(name: str, boards: Sequence[str]) -> InputError:
    cause = f"No column is for the board '{name}'."
    if not boards:
        return InputError(cause, "There are no results to show.")
    chips = {model.chip for model in MODELS for board in boards if board.endswith(model.name)}
    unmarked = {board.replace(SIMULATED_PREFIX, "") for board in boards}
    nearest = get_close_matches(name.lower(), sorted({*boards, *unmarked, *chips}), n=1)
    guess = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return InputError(cause, f"{guess}There are columns for: {', '.join(boards)}.")
