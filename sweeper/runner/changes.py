"""Notice when a file of the workload changes, so that no table mixes two workloads unmarked."""

from __future__ import annotations

from dataclasses import replace

from sweeper.journal.records import Void, WorkloadChanged
from sweeper.model.attempt import Attempt
from sweeper.runner.context import Context
from sweeper.runner.patience import Lasting
from sweeper.runner.workload import BoardWorkload

# What an interpreter or a loader runs, although it is not executable.
_CODE = (".py", ".pyc", ".sh", ".so", ".jar", ".js", ".jl", ".lua", ".m", ".pl", ".r", ".rb")


def check_files(context: Context, workload: BoardWorkload, ran: Attempt | None) -> None:
    """Stop the sweep, or flag its later values, if a file of the workload has changed.

    `ran` is the attempt that has just ended, or None if the sweep stood still meanwhile.
    """
    history = context.history
    if not history.setup or (history.changed_from and context.config.allow_changed_workload):
        return
    now = workload.fingerprints()
    for name, before in history.setup.workload.files.items():
        digest = now[name].sha256 if name in now else "missing"
        # The controls will tell whether the workload needs a file that is missing for now.
        if digest == before or (ran and name not in now):
            continue
        if ran and _may_be_output(context, workload, name):
            _take_as_output(context, name)
        elif context.config.allow_changed_workload:
            _mark_later_values(context, name, ran)
            return
        else:
            if ran and ran.delivered:
                context.journal.append(Void((ran.number,), f"{name} changed while it ran"))
            raise Lasting(
                f"The workload file {name} has changed since this sweep began: "
                f"it was '{before[:12]}' and is now '{digest[:12]}'.",
                "Results from both would not belong in one table. Put it back, start a new sweep, "
                "or resume with --allow-changed-workload, which flags the later values.",
            )


def _may_be_output(context: Context, workload: BoardWorkload, name: str) -> bool:
    if name == context.config.stdin or name.lower().endswith(_CODE):
        return False
    return not context.board.programs([workload.paths()[name]])


def _take_as_output(context: Context, name: str) -> None:
    setup = context.history.setup
    assert setup
    files = {each: digest for each, digest in setup.workload.files.items() if each != name}
    context.journal.append(replace(setup, workload=replace(setup.workload, files=files)))
    context.warn(f"{name} changed while the workload ran, so it is taken to be its output.")


def _mark_later_values(context: Context, name: str, ran: Attempt | None) -> None:
    number = ran.number if ran else max(context.history.by_number, default=0) + 1
    context.journal.append(WorkloadChanged(number, name))
    context.warn(f"{name} has changed. Values from attempt {number} on are flagged.")
