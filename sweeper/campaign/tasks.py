"""Turn one workload's parameters and repeats into tasks, and put a board's tasks in order."""

from __future__ import annotations

import math
import re
import shlex
import unicodedata
from dataclasses import replace
from typing import Any, Callable, Mapping, Sequence

from sweeper.campaign.description import Task
from sweeper.config import parameters
from sweeper.config.options import Config
from sweeper.config.pasted import extract_profiler
from sweeper.errors import InputError
from sweeper.runner.workload import label_of

MOST_SWEEPS = 10_000
_NAME_LENGTH = 60
_FOLDER_BYTES = 200  # A file system allows 255.


def folder_name(text: str) -> str:
    name = re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFC", text))
    return name.strip(".-")[:_NAME_LENGTH] or "unnamed"


def tasks_of(
    workload: str, settings: Mapping[str, Any], build: Callable[[Mapping[str, Any]], Config]
) -> list[Task]:
    """A task for each setting and repeat. `build` makes the config of one."""
    params, repeats = settings.get("params", {}), settings.get("repeat", 1)
    shares = settings.get("share", False)
    if not params and repeats == 1:
        return [Task(workload, build(parameters.filled(settings, {})), shares)]
    refuse_too_many(repeats * math.prod(map(len, params.values())))
    # Every setting has the same label, which is the command as the user wrote it.
    name = settings.get("name") or label_of(
        extract_profiler(settings)[0].get("workload", ()), _quoted
    )
    # A setup may take minutes, or a reboot, to change a value.
    slowest = parameters.named_in(settings.get("setup", ""))
    tasks = []
    for setting in parameters.settings_of(params, slowest):
        config = build(parameters.filled({**settings, "name": name}, setting))
        tasks += [Task(workload, config, shares, setting, n) for n in range(1, repeats + 1)]
    return tasks


def interleaved(tasks: Sequence[Task]) -> tuple[Task, ...]:
    """One round for each repeat, and every second round backwards: A B C, C B A, A B C.

    So a board that warms up through the night favours no setting.
    """
    rounds: dict[int, list[Task]] = {}
    for task in _with_folders(tasks):
        rounds.setdefault(task.repeat or 1, []).append(task)
    ordered: list[Task] = []
    for number in sorted(rounds):
        ordered += rounds[number] if number % 2 else reversed(rounds[number])
    return tuple(ordered)


def refuse_too_many(sweeps: int) -> None:
    if sweeps > MOST_SWEEPS:
        raise InputError(
            f"That makes {sweeps:,} sweeps, and a campaign holds {MOST_SWEEPS:,}.",
            "Give fewer values or repeats.",
        )


def _with_folders(tasks: Sequence[Task]) -> list[Task]:
    """Give the tasks folders such as `infer_batch=4_r2`, and number those that would collide."""
    taken = {task.workload.lower(): 1 for task in tasks if not task.repeat}
    named = []
    for task in tasks:
        if task.repeat:
            pairs = (f"{name}={_in_a_name(value)}" for name, value in task.setting.items())
            stem = "_".join([task.workload, *pairs]).encode()[:_FOLDER_BYTES]
            folder = f"{stem.decode(errors='ignore')}_r{task.repeat}"
            count = taken[folder.lower()] = taken.get(folder.lower(), 0) + 1
            task = replace(task, folder=f"{folder}+{count}" if count > 1 else folder)
        named.append(task)
    return named


def _in_a_name(value: str) -> str:
    return re.sub(r"[^\w.-]+", "-", value)[-_NAME_LENGTH:]


def _quoted(word: str) -> str:
    """Quote a word for a shell, unless only its braces would call for that."""
    bare = re.sub("[{}]", "_", word)
    return word if shlex.quote(bare) == bare else shlex.quote(word)
