"""What a campaign is to do."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Dict, Mapping, Optional, Tuple

from sweeper.config.load import with_settings
from sweeper.config.options import Config
from sweeper.results.experiments import in_words


@dataclass(frozen=True)
class Place:
    """How to ask labgrid for a board."""

    name: str = ""
    tags: Dict[str, str] = field(default_factory=dict)
    coordinator: str = ""
    wait_s: float = 600.0

    @property
    def filters(self) -> list[str]:
        named = [f"name={self.name}"] if self.name else []
        return named + [f"{tag}={value}" for tag, value in self.tags.items()]

    def __str__(self) -> str:
        return self.name or " ".join(self.filters)


@dataclass(frozen=True)
class Task:
    """One sweep that a board is to run: a workload with one setting, for one repeat."""

    workload: str
    config: Config  # With the setting's values filled in.
    shares: bool = False
    setting: Dict[str, str] = field(default_factory=dict)
    repeat: int = 0  # From 1, if there are parameters or repeats.
    folder: str = ""  # Where the workload's name does not tell it from the board's other tasks.

    @property
    def name(self) -> str:
        return self.folder or self.workload

    @property
    def title(self) -> str:
        """As in 'infer batch=4 #2'."""
        repeat = f"#{self.repeat}" if self.repeat else ""
        return " ".join(filter(None, (self.workload, in_words(self.setting.items()), repeat)))

    @property
    def setting_key(self) -> tuple[str, ...]:
        """The same for all repeats of one workload with one setting."""
        return (self.workload, *self.setting.values())


@dataclass(frozen=True)
class Member:
    """One board, with its tasks in their order."""

    name: str
    tasks: Tuple[Task, ...]
    place: Optional[Place] = None
    budget_s: Optional[float] = None  # For all of its tasks together.


@dataclass(frozen=True)
class Campaign:
    members: Tuple[Member, ...]
    on_finish: str = ""
    is_lab: bool = True  # Its config lists `boards`.
    id: str = ""  # It names the boot unit.

    @property
    def tasks(self) -> list[Task]:
        return [task for member in self.members for task in member.tasks]

    def with_settings(self, settings: Mapping[str, Any]) -> Campaign:
        """The same campaign with other limits, for every board alike."""
        for_tasks = {key: settings[key] for key in settings if key not in ("budget", "on_finish")}

        def with_them(member: Member) -> Member:
            tasks = tuple(
                replace(task, config=with_settings(task.config, for_tasks)) for task in member.tasks
            )
            return replace(member, tasks=tasks, budget_s=settings.get("budget", member.budget_s))

        hook = settings.get("on_finish", self.on_finish)
        return replace(self, members=tuple(map(with_them, self.members)), on_finish=hook)
