"""Show a campaign as it runs: a row for each board on a terminal, and plain lines anywhere else.

Only the main thread uses the terminal. So one password is asked at a time, and no board waits for
another's prompt.
"""

from __future__ import annotations

import queue
import sys
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Callable, Optional

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from sweeper.campaign.description import Member
from sweeper.campaign.directory import CampaignDirectory
from sweeper.campaign.observer import BoardObserver, CampaignObserver
from sweeper.campaign.status import status_of_open_campaign
from sweeper.campaign.tables import CampaignTables
from sweeper.cli.views.board_row import BoardRow
from sweeper.cli.views.campaign_summary import show_campaign_summary
from sweeper.cli.views.progress import Lines
from sweeper.cli.views.terminal import is_live, plain, short_path, stderr, tell, warn
from sweeper.pace import Interrupted, Pace
from sweeper.text.words import counted


class CampaignDisplay(CampaignObserver):
    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._console = stderr()
        self._rows: list[BoardRow] = []
        self._errands: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._width = 0  # Of the boards' names, which only a lab prints.
        self.path = Path()
        self.has_rows = is_live()
        self._live = Live(
            console=self._console, get_renderable=self._table, refresh_per_second=2, transient=True
        )

    def warn(self, text: str) -> None:
        self.close()
        warn(text)

    def begun(self, directory: CampaignDirectory) -> None:
        campaign = directory.campaign
        sweeps, where = counted(len(directory.parts), "sweep"), short_path(directory.path)
        if campaign.is_lab:
            self._width = max(len(member.name) for member in campaign.members)
            tell(f"{sweeps} on {counted(len(campaign.members), 'board')}, in {where}")
            return
        tasks = campaign.tasks
        counts = {
            "workload": len({task.workload for task in tasks}),
            "setting": len({tuple(task.setting.items()) for task in tasks}),
            "repeat": max(task.repeat for task in tasks),
        }
        several = [counted(count, noun) for noun, count in counts.items() if count > 1]
        tell(f"Campaign    {', '.join([sweeps, *several])}")
        self.path = directory.path

    def campaign_finished(self, directory: CampaignDirectory, tables: CampaignTables) -> None:
        self.close()
        show_campaign_summary(status_of_open_campaign(directory), tables)

    def observer_for(self, member: Member) -> BoardObserver:
        self._rows.append(BoardRow(member, self, self._pace))
        return self._rows[-1]

    def serve(self) -> None:
        """Do what the boards' threads have asked for, or wait a moment."""
        with suppress(queue.Empty, OSError):  # A terminal that has gone must not cost the night.
            if self.has_rows:
                self._live.start()
            self._errands.get(timeout=0.1)()

    def close(self) -> None:
        while not self._errands.empty():
            self.serve()
        with suppress(OSError):
            self._live.stop()

    def print(self, name: str, text: str, style: str) -> None:
        line = plain(f"{name:<{self._width}}  {text}" if self._width else text, style)
        if self.has_rows:
            self._errands.put(partial(self._console.print, line, soft_wrap=True))
        else:
            self._errands.put(partial(print, line.plain, file=sys.stderr, flush=True))

    def ask_password(self, prompt: str) -> Optional[str]:
        answer: Future[Optional[str]] = Future()
        self._errands.put(partial(self._prompt, prompt, answer))
        while not wait([answer], timeout=0.2).done:
            self._pace.check()
        self._pace.check()
        return answer.result()

    def _prompt(self, prompt: str, answer: Future[Optional[str]]) -> None:
        password = None
        try:
            self._live.stop()
            password = None if self._pace.signal_number else Lines().ask_password(prompt)
        except Interrupted as interruption:
            self._pace.signal_number = interruption.signal_number
        finally:
            answer.set_result(password)

    def _table(self) -> Table:
        table = Table.grid(padding=(0, 2), expand=True)
        for ratio in (None, None, 2, None, None, 3):
            table.add_column(no_wrap=True, ratio=ratio, max_width=None if ratio else 36)
        for row in self._rows:
            done, total = row.progress
            table.add_row(
                plain(row.name, "bold"),
                plain(row.title),
                ProgressBar(max(total, 1), done),
                f"{int(done)}/{total}{row.time_left}" if total else "",
                counted(row.resets, "reset") if row.resets else "",
                plain(row.activity),
            )
        return table
