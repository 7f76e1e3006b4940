"""Run a campaign: a thread for each board, and then one set of tables and one hook for all."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import groupby
from pathlib import Path
from typing import Any, Callable, Mapping, NamedTuple, Sequence

from sweeper.boards.real import this_machine_is_stopping
from sweeper.campaign.config import CampaignConfig
from sweeper.campaign.directory import (
    BOARDS,
    RESERVATION,
    CampaignDirectory,
    CampaignSweep,
    read_description,
)
from sweeper.campaign.labgrid import find_client
from sweeper.campaign.learning import Learning
from sweeper.campaign.lost_boards import ActiveBoards
from sweeper.campaign.observer import CampaignObserver
from sweeper.campaign.shared_lists import SharedLists
from sweeper.campaign.status import status_of_open_campaign
from sweeper.campaign.tables import CampaignTables, write_campaign_tables
from sweeper.campaign.worker import BoardWorker, Shared
from sweeper.config.options import Config
from sweeper.errors import DiskFault, InputError, SetupError, StoppedEarly, SweeperError
from sweeper.journal.directory import new_directory
from sweeper.pace import Interrupted, Pace
from sweeper.planning.schedule import is_done, planner
from sweeper.runner.ending import (
    after_failed_save,
    call_hook,
    calling_hook_on_failure,
    cause_of,
    record_stop,
    state_after,
    with_disk_named,
)
from sweeper.runner.jobs.stored import job_in
from sweeper.runner.run import RunResult
from sweeper.runner.run import run as run_sweep
from sweeper.text.words import counted

_MOST_CAUSES = 8
_GRAVEST_FIRST = (InputError, SetupError, StoppedEarly)


class CampaignResult(NamedTuple):
    path: Path
    error: Exception | None  # One that stands for all that cut its sweeps short.


def run(
    config: Config | CampaignConfig, observer: CampaignObserver, pace: Pace | None = None
) -> RunResult | CampaignResult:
    """Run one sweep or a campaign, on any thread. Either result has a `path` and an `error`.

    To stop it in good order, set the pace's `signal_number` from another thread.
    """
    if isinstance(config, Config):
        return run_sweep(config, observer, pace or Pace())
    return run_campaign(config, observer, pace or Pace())


def run_campaign(config: CampaignConfig, observer: CampaignObserver, pace: Pace) -> CampaignResult:
    members = config.campaign.members
    if any(member.place for member in members):
        find_client()
    is_simulated = all(member.tasks[0].config.simulate for member in members)
    path = Path(config.out) if config.out else new_directory(is_simulated)
    with calling_hook_on_failure(config.campaign.on_finish, path, observer.warn):
        directory = CampaignDirectory.create(path, config.campaign)
    with directory:
        return _carry_on(directory, observer, pace)


def resume_campaign(
    path: Path, settings: Mapping[str, Any], observer: CampaignObserver, pace: Pace
) -> CampaignResult:
    described = read_description(path)
    if "host" in settings and described.is_lab:
        raise InputError("A lab has many boards, so --host cannot apply.", "Leave it out.")
    hook = settings.get("on_finish", described.on_finish)
    with ExitStack() as opened:
        with calling_hook_on_failure(hook, path, observer.warn):
            directory = opened.enter_context(CampaignDirectory(path))
            if settings:
                directory.change(settings)
        return _carry_on(directory, observer, pace)


def gravest(errors: Sequence[SweeperError], cause: str) -> SweeperError:
    """Join several errors into one, of the kind that decides the exit code."""
    kind = next(kind for kind in _GRAVEST_FIRST if any(isinstance(each, kind) for each in errors))
    fixes = list(dict.fromkeys(each.fix for each in errors if each.fix))
    return kind(cause, "\n".join(fixes[:_MOST_CAUSES]))


def _carry_on(
    directory: CampaignDirectory, observer: CampaignObserver, pace: Pace
) -> CampaignResult:
    _refuse_jobs(directory.parts)
    path, hook = directory.path, directory.campaign.on_finish
    with calling_hook_on_failure(hook, path, observer.warn):
        observer.begun(directory)
        lists = SharedLists(path, directory.parts)
        active = ActiveBoards(len(directory.campaign.members))
        workers = _workers(Shared(directory, lists, Learning(path), active, pace), observer)
        try:
            _on_threads([worker.run for worker in workers], observer, pace)
            _record_stops(directory, lists, pace)
            error, tables = _save(directory, observer)
            # Salvage may cost a board, so it waits until all else is in the campaign's tables.
            may_salvage = tables and (error is None or isinstance(error, SweeperError))
            salvagers = [each for each in workers if may_salvage and each.queue_salvage()]
            if salvagers:
                _on_threads([worker.run_salvage for worker in salvagers], observer, pace)
                _record_stops(directory, lists, pace)
                error, tables = _save(directory, observer)
        finally:
            _on_threads([worker.leave for worker in workers], observer, pace)
    pace.is_over = True
    try:
        if tables:
            for warning in tables.warnings:
                observer.warn(warning)
            with suppress(OSError):  # A terminal that has gone changes no result.
                observer.campaign_finished(directory, tables)
    finally:
        if hook:
            summary = cause_of(error)
            with suppress(OSError):  # The disk may not even be readable.
                summary = status_of_open_campaign(directory).in_brief
            call_hook(hook, path, state_after(error), summary, observer.warn)
    return CampaignResult(path, error)


def _save(
    directory: CampaignDirectory, observer: CampaignObserver
) -> tuple[Exception | None, CampaignTables | None]:
    for record in sorted(directory.path.glob(f"{BOARDS}/*/{RESERVATION}")):
        name = record.parent.name
        observer.warn(f"The labgrid place of {name} may still be held; `resume` releases it.")
    error = _error_of(directory.parts, directory.campaign.is_lab)
    goes_on_at_boot = directory.parts[0].task.config.resume_at_boot
    if isinstance(error, Interrupted) and goes_on_at_boot and this_machine_is_stopping():
        return error, None  # Joining all sweeps would hold up each of the setup's reboots.
    try:
        return error, write_campaign_tables(directory)
    except OSError as failure:
        return after_failed_save(failure, error, directory.path, observer.warn), None


def _workers(shared: Shared, observer: CampaignObserver) -> list[BoardWorker]:
    boards = [list(parts) for _, parts in groupby(shared.directory.parts, lambda p: p.member.name)]
    return [BoardWorker(parts, shared, observer.observer_for(parts[0].member)) for parts in boards]


def _on_threads(
    calls: Sequence[Callable[[], None]], observer: CampaignObserver, pace: Pace
) -> None:
    """Run each call on a thread, and serve the observer until all have returned."""
    with ThreadPoolExecutor(len(calls)) as pool:
        running = [pool.submit(call) for call in calls]
        try:
            while not all(each.done() for each in running):
                observer.serve()
        except BaseException:
            pace.deadline = 0  # Should the observer fail, the boards still stop in good order.
            raise
    for each in running:
        each.result()


def _record_stops(directory: CampaignDirectory, lists: SharedLists, pace: Pace) -> None:
    """Record how each sweep ended. One whose ending cannot be written counts as stopped."""
    fault = None
    try:
        lists.close()
    except OSError as failure:
        fault = failure
    for part in directory.parts:
        if part.is_open and part.history.plan.share_of:
            part.error = _error_of_sharer(part, pace) or fault
        if part.error:
            part.error = with_disk_named(part.error, directory.path)
        try:
            if part.is_open:
                record_stop(part.journal, part.error)
        except OSError as failure:
            part.error = part.error or DiskFault(failure, directory.path)


def _refuse_jobs(parts: list[CampaignSweep]) -> None:
    for part in parts:
        if job := job_in(part.history):
            raise InputError(
                f"{part.path} is in the middle of a job ({job.kind}).",
                f"Finish that first: sweeper resume {part.path}",
            )


def _error_of_sharer(part: CampaignSweep, pace: Pace) -> Exception | None:
    """Give what cut a sweep on a shared list short, or None if it has no work left."""
    if part.history.is_salvaging and part.error:
        return part.error
    if part.history.is_finished or is_done(part.history, planner):
        return None if isinstance(part.error, (Interrupted, SweeperError)) else part.error
    if part.error:
        return part.error
    if pace.signal_number:
        return Interrupted(pace.signal_number)
    return StoppedEarly("No board was left to go on with the shared list.")


def _error_of(parts: Sequence[CampaignSweep], is_lab: bool) -> Exception | None:
    """Give one error for all the sweeps. A bug of sweeper's comes first, then an interruption."""
    errors = {part: part.error for part in parts if isinstance(part.error, SweeperError)}
    others = [part.error for part in parts if part.error and part not in errors]
    if others:
        return min(others, key=lambda error: isinstance(error, Interrupted))
    if not errors:
        return None
    # A dead board costs all of its sweeps, and is named once.
    first_with: dict[tuple[str, str], CampaignSweep] = {}
    for part, error in errors.items():
        first_with.setdefault((part.member.name, error.cause), part)
    causes = [
        f"  {board if is_lab else part.task.title}: {cause}"
        for (board, cause), part in first_with.items()
    ]
    if len(causes) > _MOST_CAUSES and not is_lab:
        causes[_MOST_CAUSES:] = [f"  and {len(causes) - _MOST_CAUSES:,} more"]
    heading = f"{len(errors)} of {counted(len(parts), 'sweep')} did not finish."
    return gravest([errors[part] for part in first_with.values()], "\n".join([heading, *causes]))
