"""One board's connection, lock, keeper and teardown, which last from one sweep to the next."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path

from sweeper.boards.board import Board
from sweeper.boards.choice import board_for
from sweeper.campaign.description import Member
from sweeper.campaign.directory import CampaignDirectory, CampaignSweep
from sweeper.campaign.learning import Learning
from sweeper.config.options import Config
from sweeper.pace import Pace
from sweeper.planning.resets import most_resets
from sweeper.runner import hooks
from sweeper.runner.context import Context, InCampaign
from sweeper.runner.debug_log import debug_log
from sweeper.runner.leaving import leave_board
from sweeper.runner.observer import Observer


class BoardUse:
    """Keeps the board between sweeps.

    So sudo asks only once, no other sweep gets in between, and the watchdog is fed throughout.
    """

    def __init__(
        self,
        directory: CampaignDirectory,
        member: Member,
        learning: Learning,
        observer: Observer,
        pace: Pace,
    ) -> None:
        self.teardown_owner: CampaignSweep | None = None  # The sweep whose teardown is to come.
        self._learning, self._observer, self._pace = learning, observer, pace
        self._campaign = _in_campaign(directory, member)
        self._board: Board | None = None
        self._address: tuple[str, Path] | None = None
        self._last: CampaignSweep | None = None

    @property
    def holds_board(self) -> bool:
        return bool(self._board and self._board.is_claimed)

    def context_for(self, part: CampaignSweep, has_worked: bool = False) -> Context:
        self._campaign.what_is_known = partial(self._learning.what_is_known, part)
        self._campaign.has_worked = has_worked
        board = self._board_for(part, part.history.config)
        self._last = part
        return Context(part.journal, board, self._observer, self._campaign)

    def prepare_for(self, part: CampaignSweep) -> None:
        """Release the watchdog and run the teardown, where this sweep's differ from the last."""
        config, last = part.task.config, self._last
        if last and self._board and last.task.config.watchdog != config.watchdog:
            self._board.leave(is_journaled=True, has_boot_unit=False)
        if self.teardown_owner and _teardown_of(self.teardown_owner.task.config) != _teardown_of(
            config
        ):
            self._tear_down(self.teardown_owner)

    def leave(self, has_finished: bool) -> None:
        part, self.teardown_owner = self.teardown_owner or self._last, None
        if part:
            part.open()
            with debug_log(part.journal.directory):
                leave_board(self.context_for(part), has_finished)
        self._last = None

    def disconnect(self) -> None:
        if self._board:
            self._board.close()

    def _tear_down(self, part: CampaignSweep) -> None:
        with debug_log(part.journal.directory):
            hooks.tear_down(self.context_for(part))
        part.unload()
        self.teardown_owner = None

    def _board_for(self, part: CampaignSweep, config: Config) -> Board:
        """Give the open board, or a new one if the address or the simulated board has changed."""
        root = part.simulated_board if config.simulate else Path()
        if not self._board or self._address != (config.host, root):
            if self._board:
                self._board.leave(is_journaled=True, has_boot_unit=False)
                self._board.close()
            self._board = board_for(config, root, self._pace, self._observer.ask_password)
            self._board.campaign_id, self._address = self._campaign.id, (config.host, root)
        return self._board


def _in_campaign(directory: CampaignDirectory, member: Member) -> InCampaign:
    hook_runs = sum(bool(task.config.setup) + bool(task.config.teardown) for task in member.tasks)
    resets = {task.workload: most_resets(task.config) for task in member.tasks}
    return InCampaign(directory.campaign.id, directory.path, hook_runs, sum(resets.values()))


def _teardown_of(config: Config) -> tuple[str, str, dict[str, str | None]]:
    """Give what tells teardowns apart: the command, its directory and the variables it names."""
    names = re.findall(r"\$\{?(\w+)", config.teardown)
    return config.teardown, config.cwd, {name: config.env.get(name) for name in names}
