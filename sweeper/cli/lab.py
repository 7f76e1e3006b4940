"""`sweeper run` and `sweeper resume` for a lab."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Any, Dict, List, Optional, Sequence

from sweeper.campaign.config import read_lab
from sweeper.campaign.description import Lab, Member, Task
from sweeper.campaign.directory import BOARDS, RESERVATION, LabDirectory, Part
from sweeper.campaign.labgrid import Client, find_client
from sweeper.campaign.run import run_lab
from sweeper.campaign.tables import write_results
from sweeper.campaign.worker import state_after
from sweeper.cli.sweeping import call_hook, new_directory, raise_ending, stopping_on_signals
from sweeper.cli.views.dry_run import dry_run
from sweeper.cli.views.lab_progress import showing
from sweeper.cli.views.lab_summary import in_brief, show_summary
from sweeper.cli.views.progress import shown
from sweeper.cli.views.terminal import show, tell, warn
from sweeper.config.options import Config
from sweeper.errors import InputError, SetupError, StoppedEarly, SweeperError
from sweeper.pace import Interrupted
from sweeper.text.words import counted

_GRAVEST_FIRST = (InputError, SetupError, StoppedEarly)


def start(config_file: Path, flags: Dict[str, Any]) -> None:
    lab, out, is_dry_run, notes = read_lab(config_file, flags)
    for note in notes:
        tell(note)
    if any(member.place for member in lab.members):
        find_client()
    if is_dry_run:
        _dry_run(lab)
        return
    is_simulated = all(member.tasks[0].config.simulate for member in lab.members)
    path = Path(out) if out else new_directory(Config(simulate="tx2" * is_simulated))
    with LabDirectory.create(path, lab) as directory:
        _carry_on(directory)


def resume(path: Path, settings: Dict[str, Any]) -> None:
    if "host" in settings:
        raise InputError("A lab has many boards, so --host cannot apply.", "Leave it out.")
    with LabDirectory(path) as directory:
        if settings:
            directory.change(settings)
        for part in directory.parts:
            if lines := part.history.damaged_lines:
                warn(f"Journal line {lines[0]} of {part.journal.directory} is damaged.")
        _carry_on(directory)


def _carry_on(directory: LabDirectory) -> None:
    boards, sweeps = len(directory.lab.members), len(directory.parts)
    tell(f"{counted(sweeps, 'sweep')} on {counted(boards, 'board')}, in {shown(directory.path)}")
    with stopping_on_signals() as pace, showing(directory.lab, pace) as display:
        run_lab(directory, display.observer_for, pace, display.serve)
    for record in sorted(directory.path.glob(f"{BOARDS}/*/{RESERVATION}")):
        warn(f"The labgrid place of {record.parent.name} may still be held; `resume` releases it.")
    ending = _ending([part for part in directory.parts if part.ending], sweeps)
    try:
        _wind_up(directory)
    except OSError as error:
        if not ending:
            raise
        warn(f"The tables could not be written: {error.strerror}. The journals hold it all.")
    finally:
        if directory.lab.on_finish and not isinstance(ending, Interrupted):
            state = state_after(ending).value
            call_hook(directory.lab.on_finish, directory.path, state, in_brief(directory.parts))
    if isinstance(ending, (Interrupted, SweeperError)):
        raise_ending(ending, f"sweeper resume {shlex.quote(shown(directory.path))}")
    elif ending:
        raise ending


def _wind_up(directory: LabDirectory) -> None:
    if results := write_results(directory):
        for warning in results.tables.warnings:
            warn(warning)
        show_summary(directory, results)


def _ending(unfinished: Sequence[Part], sweeps: int) -> Optional[Exception]:
    """One error that stands for all. An interruption, or a fault of sweeper's own, comes first."""
    errors = {part: part.ending for part in unfinished if isinstance(part.ending, SweeperError)}
    others = [part.ending for part in unfinished if part not in errors]
    if others:
        return min(others, key=lambda ending: isinstance(ending, Interrupted))
    if not errors:
        return None
    # A dead board costs all of its sweeps, and is named once.
    causes = dict.fromkeys(f"  {part.member.name}: {error.cause}" for part, error in errors.items())
    return _gravest(
        list(errors.values()),
        "\n".join([f"{len(errors)} of {counted(sweeps, 'sweep')} did not finish.", *causes]),
    )


def _gravest(errors: Sequence[SweeperError], cause: str) -> SweeperError:
    kind = next(kind for kind in _GRAVEST_FIRST if any(isinstance(each, kind) for each in errors))
    return kind(cause, "\n".join(dict.fromkeys(each.fix for each in errors if each.fix)))


def _dry_run(lab: Lab) -> None:
    errors: List[SweeperError] = []
    for member in lab.members:
        try:
            for task in member.tasks:
                _preview(member, task)
        except SweeperError as error:
            warn(f"{member.name}: {error.cause}")
            errors.append(error)
    if errors:
        raise _gravest(errors, f"No plan could be made for {counted(len(errors), 'board')}.")


def _preview(member: Member, task: Task) -> None:
    show(f"### {member.name}: {task.workload}", "bold")
    if task.shares:
        show("# Shared      with boards of its kind and release; together they run this plan once")
    if member.place:
        fitting = Client(member.place.coordinator).places_for(member.place)
        show(f"# Place       {' or '.join(fitting)}")
        show("# A dry run reserves no place, so it cannot ask this board for its metrics.")
    else:
        dry_run(task.config)
    show()
