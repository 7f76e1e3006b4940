"""Count the sweeps that a campaign has not begun. They have no journal to be found by."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Collection, Iterable, Mapping

from sweeper.campaign.directory import campaign_around, read_description, sweeps_of
from sweeper.errors import InputError
from sweeper.journal.directory import SweepDirectory
from sweeper.results.sweep import Sweep
from sweeper.text.words import counted


def planned_in(campaign: Path) -> list[Path]:
    """List a campaign's sweep directories in order, or none if its description is damaged."""
    with suppress(InputError):
        return [folder for _, _, folder in sweeps_of(read_description(campaign), campaign)]
    return []


def not_begun(named: Collection[Path], sweeps: Iterable[Sweep]) -> dict[Path, int]:
    """Count the sweeps to come in each campaign, unless the user named only single sweeps of it."""
    found = (sweep.directory.path for sweep in sweeps if sweep.directory.path not in named)
    campaigns = dict.fromkeys(filter(None, map(campaign_around, found)))
    counts = {
        campaign: sum(not SweepDirectory(each).journal.exists() for each in planned_in(campaign))
        for campaign in campaigns
    }
    return {campaign: count for campaign, count in counts.items() if count}


def remainder_warnings(counts: Mapping[Path, int]) -> list[str]:
    return [
        f"The campaign in {campaign} has yet to begin {counted(count, 'sweep')}."
        for campaign, count in counts.items()
    ]
