"""The last part of a sweep: save its results, and then collect the metrics that hung."""

from __future__ import annotations

from copy import copy

from sweeper.errors import InputError
from sweeper.journal.journal import Journal
from sweeper.journal.records import SalvageBegun, State, Stop
from sweeper.pace import OutOfTime
from sweeper.planning.salvage import Salvage, salvage_of
from sweeper.report.page import write_report
from sweeper.results.dataset import write_tables
from sweeper.results.sweep import Sweep
from sweeper.runner.context import Context
from sweeper.runner.preparation import earlier_for
from sweeper.runner.runner import Runner
from sweeper.text.words import counted


def run_salvage(context: Context, runner: Runner) -> None:
    """Write the tables and then salvage, from which the board may never come back."""
    context.journal.append(_with_what_is_known(context))
    pace = context.board.pace
    if pace.left_s < pace.reserved_s:  # The budget has room to write the tables only once.
        raise OutOfTime
    _write_as_finished(context.journal)
    if waiting := salvage_of(context.history).waiting:
        metrics = counted(len(waiting), "metric")
        context.note(f"Salvage     looks for a way to collect {metrics}; the rest is saved")
        runner.run(Salvage)


def _write_as_finished(journal: Journal) -> None:
    ended = copy(journal.history)
    ended.apply(Stop(State.FINISHED))
    sweep = Sweep(journal.directory.path, ended)
    write_tables(journal.directory.path, [sweep])
    write_report(sweep)


def _with_what_is_known(context: Context) -> SalvageBegun:
    history = context.history
    assert history.setup
    try:
        earlier = earlier_for(context, history.setup)
    except InputError as error:  # A path of --history may have gone since the sweep began.
        context.warn(f"Salvage learns nothing from earlier sweeps. {error.cause}")
        return history.salvage
    known = {**history.salvage.known, **earlier.workarounds}
    return SalvageBegun(known, tuple(sorted(earlier.salvaged_in_vain)))
