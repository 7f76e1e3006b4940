"""How many resets a sweep may cost, and what may still run when they are used up."""

from __future__ import annotations

from sweeper.config.options import Config
from sweeper.data.hazards import REPORTED_FREEZES, family
from sweeper.errors import StoppedEarly
from sweeper.journal.history import History
from sweeper.model.plan import Plan
from sweeper.text.words import counted

_USUAL_LIMIT = 20


class OutOfResets(StoppedEarly):
    def __init__(self, resets: int) -> None:
        super().__init__(f"Reached --max-resets, with {counted(resets, 'reset')}.")


def limit_for_hazards(config: Config) -> int:
    """From this many resets on, nothing runs that is known or likely to hang."""
    return _USUAL_LIMIT if config.max_resets is None else max(config.max_resets, 1)


def most_resets(config: Config) -> int:
    """A number that the user gave is never passed. Without one, harmless metrics get more."""
    return limit_for_hazards(config) * (2 if config.max_resets is None else 1)


def check_resets(history: History, is_risky: bool = False) -> None:
    resets = len(history.resets) - history.resets_before + history.resets_elsewhere
    config = history.config
    if resets >= (limit_for_hazards(config) if is_risky else most_resets(config)):
        raise OutOfResets(resets)


def has_resets_to_spare(history: History) -> bool:
    """A resume renews the limit, but not for freezes that only repeat a sibling's."""
    return len(history.resets) + history.resets_elsewhere < limit_for_hazards(history.config)


def known_to_hang(plan: Plan) -> set[str]:
    """The hazards that have been seen to hang a board. The others are only instrumented."""
    seen = {*REPORTED_FREEZES, *plan.hung_before}
    return seen.intersection(plan.hazards).difference(plan.proven)


def warning_about(history: History) -> str:
    """What to say if the metrics known to hang could use up the resets. Empty if they cannot."""
    plan, limit = history.plan, limit_for_hazards(history.config)
    known = known_to_hang(plan)
    needed = len(known) + len(set(map(family, known))) * plan.retries
    if needed <= limit or history.job:
        return ""
    return (
        f"{counted(len(known), 'metric')} with a record of hanging a board will run last. If all "
        f"freeze this one, the sweep needs --max-resets {needed}; it now stops after {limit}."
    )
