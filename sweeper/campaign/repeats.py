"""How each setting has fared on a board so far, which decides the patience for its next repeat."""

from __future__ import annotations

from typing import Tuple

from sweeper.campaign.description import Task
from sweeper.journal.history import History

_SettingKey = Tuple[str, ...]

_MOST_FAILED_REPEATS = 2  # Of a setting that has never worked.


class Repeats:
    def __init__(self) -> None:
        self._working: set[_SettingKey] = set()
        self._ever_worked: set[_SettingKey] = set()
        self._errors: dict[_SettingKey, list[Exception]] = {}
        self._cost_resets: set[_SettingKey] = set()

    def note(self, task: Task, history: History, error: Exception | None) -> None:
        if history.has_worked or history.is_under_way:
            self._working.add(task.setting_key)
            self._ever_worked.add(task.setting_key)
        if error:  # Its next repeat is not waited for, as the other settings need the time.
            self._working.discard(task.setting_key)
            self._errors.setdefault(task.setting_key, []).append(error)
            if history.resets:
                self._cost_resets.add(task.setting_key)

    def has_worked(self, task: Task) -> bool:
        return task.setting_key in self._working

    def lasting_error(self, task: Task) -> Exception | None:
        """Give the error that rules out more repeats of a setting that has never worked."""
        key = task.setting_key
        if key in self._ever_worked:
            return None
        errors = self._errors.get(key, [])
        if len(errors) >= _MOST_FAILED_REPEATS or key in self._cost_resets:
            return errors[-1]
        return None
