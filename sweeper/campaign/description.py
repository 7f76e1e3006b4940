"""What a lab is to do."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Dict, Mapping, Optional, Tuple

from sweeper.config.load import changed
from sweeper.config.options import Config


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
    """One workload on one board."""

    workload: str
    config: Config
    shares: bool = False


@dataclass(frozen=True)
class Member:
    """One board, with its tasks in their order."""

    name: str
    tasks: Tuple[Task, ...]
    place: Optional[Place] = None
    budget_s: Optional[float] = None  # For all of its tasks together.


@dataclass(frozen=True)
class Lab:
    members: Tuple[Member, ...]
    on_finish: str = ""

    def with_settings(self, settings: Mapping[str, Any]) -> Lab:
        """The same lab with other limits, for every board alike."""
        for_tasks = {key: settings[key] for key in settings if key not in ("budget", "on_finish")}

        def with_them(member: Member) -> Member:
            tasks = tuple(
                replace(task, config=changed(task.config, for_tasks)) for task in member.tasks
            )
            return replace(member, tasks=tasks, budget_s=settings.get("budget", member.budget_s))

        return Lab(tuple(map(with_them, self.members)), settings.get("on_finish", self.on_finish))
