"""How a campaign reports to whoever started it. The base classes pass on warnings, and no more."""

from __future__ import annotations

import time

from sweeper.campaign.description import Member
from sweeper.campaign.directory import CampaignDirectory, CampaignSweep
from sweeper.campaign.tables import CampaignTables
from sweeper.journal.history import History
from sweeper.runner.board_wait import BoardLost
from sweeper.runner.observer import Observer

_MOMENT_S = 0.05


class BoardObserver(Observer):
    """Follows one board through all of its sweeps, on that board's own thread."""

    is_in_lab = True
    is_done = False  # The board has nothing more to try, at least for now.

    def begins(self, part: CampaignSweep) -> None:
        """The events that follow are about this sweep."""

    def ends(self, part: CampaignSweep, history: History) -> None:
        """Its turn is over, and `part.error` says why."""

    def ended_before(self, part: CampaignSweep, history: History) -> None:
        """This sweep needs no turn, because an earlier run ended it."""

    def needs_a_person(self, plea: str) -> None:
        if self.is_in_lab:
            raise BoardLost("The board did not recover by itself.", plea)
        super().needs_a_person(plea)


class CampaignObserver(Observer):
    """Follows whatever `run` starts. A sweep that is in no campaign reports to it directly."""

    def begun(self, directory: CampaignDirectory) -> None:
        """The campaign's directory is open, and no board has been reached yet."""

    def observer_for(self, member: Member) -> BoardObserver:
        return _PassingOn(self)

    def serve(self) -> None:
        """Wait a moment. The caller's thread calls this in a loop while the boards work."""
        time.sleep(_MOMENT_S)

    def campaign_finished(self, directory: CampaignDirectory, tables: CampaignTables) -> None:
        """It has ended or stopped, and its tables are written."""


class _PassingOn(BoardObserver):
    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def warn(self, text: str) -> None:
        self._observer.warn(text)

    def ask_password(self, prompt: str) -> str | None:
        return self._observer.ask_password(prompt)
