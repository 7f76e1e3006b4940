"""What a campaign's sweeps teach its later ones, at a cost that does not grow with their number."""

from __future__ import annotations

import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from sweeper.campaign.directory import CampaignSweep
from sweeper.data.hazards import is_instrumented
from sweeper.errors import InputError
from sweeper.journal.directory import LOGS, later_than
from sweeper.matrix.lessons import Lesson, lessons_of_sweep
from sweeper.matrix.sources import Column
from sweeper.matrix.sweeps import column_of
from sweeper.model.attempt import Outcome, Purpose
from sweeper.model.setup import Setup
from sweeper.model.workaround import Workaround
from sweeper.planning.selection import Earlier
from sweeper.runner.earlier import learn_from, lessons_in

_TRACE = "the trace"  # It can freeze a board too, and so it is kept among the metrics.


@dataclass
class _OfASetting:
    passed: set[str] = field(default_factory=set)
    survived: set[str] = field(default_factory=set)
    froze: dict[str, str] = field(default_factory=dict)  # With the sweep in which each did.


@dataclass
class _OfABoard:
    safe: set[str] = field(default_factory=set)  # Passed, and would pass with any workload.
    hung: set[str] = field(default_factory=set)
    froze: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    workarounds: dict[str, Workaround] = field(default_factory=dict)  # By metric.
    salvaged_in_vain: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    settings: dict[tuple[str, ...], _OfASetting] = field(
        default_factory=lambda: defaultdict(_OfASetting)
    )


class Learning:
    """Boards' threads share this. Boards that share a metric list learn from each other."""

    def __init__(self, campaign_path: Path) -> None:
        self._path = campaign_path.resolve()
        self._lock = threading.Lock()
        self._boards: dict[tuple[str, Column], _OfABoard] = defaultdict(_OfABoard)
        self._outside: dict[tuple[str, ...], list[tuple[Path, Lesson]]] = {}
        self._latest = 0.0

    def learn(self, part: CampaignSweep) -> None:
        try:
            lessons = lessons_of_sweep(part.path)
        except InputError:
            return  # One damaged sweep must not stop the others.
        attempts = part.history.trusted_attempts
        traces = {each.outcome for each in attempts if each.purpose is Purpose.TRACE}
        for lesson in lessons:
            sweep = f"sweep {lesson.id} ({part.task.name})"
            froze, survived = dict.fromkeys(lesson.froze, sweep), set(lesson.survived)
            if Outcome.OK in traces:
                survived.add(_TRACE)
            elif Outcome.FREEZE in traces:
                froze[_TRACE] = sweep
            with self._lock:
                board, setting = self._known(part, lesson.column)
                board.safe.update(name for name in lesson.passed if not is_instrumented(name))
                board.hung |= lesson.hung
                board.froze[part.task.workload].update(froze)
                board.workarounds.update(lesson.workarounds)
                board.salvaged_in_vain[part.task.workload].update(lesson.salvaged_in_vain)
                setting.passed |= lesson.passed
                setting.survived |= survived
                setting.froze.update(froze)
                self._latest = max(self._latest, lesson.latest)

    def what_is_known(self, part: CampaignSweep, setup: Setup) -> Earlier:
        with self._lock:
            outside = learn_from(self._lessons_outside(part), setup)
            board, setting = self._known(part, column_of(setup))
            hung = outside.suspects | board.hung
            ruled_out = _ruled_out(part, board, setting)
            why_no_trace = ruled_out.pop(_TRACE, "")
            in_vain = frozenset(board.salvaged_in_vain[part.task.workload])
            if not part.task.config.retest:
                in_vain |= outside.salvaged_in_vain
            return Earlier(
                proven=(outside.proven | board.safe | setting.passed) - hung - set(outside.froze),
                froze=outside.froze,
                suspects=hung - set(outside.froze),
                as_of=later_than([outside.as_of, self._latest], time.time()),
                ruled_out=ruled_out,
                why_no_trace=why_no_trace,
                workarounds={**outside.workarounds, **board.workarounds},
                salvaged_in_vain=in_vain,
            )

    def _known(self, part: CampaignSweep, column: Column) -> tuple[_OfABoard, _OfASetting]:
        task = part.task
        board = self._boards["" if task.shares else part.member.name, column]
        return board, board.settings[task.setting_key]

    def _lessons_outside(self, part: CampaignSweep) -> list[tuple[Path, Lesson]]:
        named = part.task.config.history
        if named not in self._outside:
            found = lessons_in(list(map(Path, named)), [LOGS])
            self._outside[named] = [
                (path, lesson) for path, lesson in found if self._path not in path.resolve().parents
            ]
        return self._outside[named]


def _ruled_out(part: CampaignSweep, board: _OfABoard, setting: _OfASetting) -> dict[str, str]:
    """Give the metrics that froze the board and are not to run again, each with its reason."""
    if not part.task.repeat:
        return {}
    reasons = {
        metric: f"it froze the board with this setting in {sweep}, and is not repeated"
        for metric, sweep in setting.froze.items()
    }
    if not part.task.config.retest:
        for metric, sweep in board.froze[part.task.workload].items():
            if metric not in reasons and metric not in setting.survived:
                reasons[metric] = (
                    f"not tried with this setting, because it froze the board in {sweep}; "
                    "--retest tries it once with each"
                )
    return reasons
