"""The last part of a sweep: put all else on disk, and then collect the metrics that hung."""

from __future__ import annotations

from copy import copy

from sweeper.errors import InputError
from sweeper.journal.records import SalvageBegun, State, Stop
from sweeper.planning.salvage import Salvage, salvage_of
from sweeper.report.page import write_report
from sweeper.results.dataset import write_tables
from sweeper.results.sweep import Sweep
from sweeper.runner.context import Context
from sweeper.runner.preparation import earlier_for
from sweeper.runner.runner import Runner
from sweeper.text.words import counted


def run_salvage(context: Context, runner: Runner) -> None:
    """The board may never come back from this, so the tables are first written as final ones."""
    journal, ended = context.journal, copy(context.history)
    ended.apply(Stop(State.FINISHED))
    sweep = Sweep(journal.directory.path, ended)
    write_tables(journal.directory.path, [sweep])
    write_report(sweep)
    journal.append(_with_what_is_known(context))
    if waiting := salvage_of(context.history).waiting:
        context.note(f"Salvage     {counted(len(waiting), 'metric')}; all else is on disk")
        runner.run(Salvage)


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
