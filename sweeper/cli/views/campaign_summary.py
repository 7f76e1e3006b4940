"""What a campaign prints at its end."""

from __future__ import annotations

from sweeper.campaign.directory import BOARDS, MATRIX
from sweeper.campaign.status import CampaignStatus
from sweeper.campaign.tables import CampaignTables
from sweeper.cli.views.campaign_status import show_sweeps
from sweeper.cli.views.salvage import show_campaign_salvage
from sweeper.cli.views.summary import show_files, show_headline, show_how_to_report
from sweeper.cli.views.terminal import show
from sweeper.cli.views.trends import show_trends
from sweeper.journal.directory import SweepDirectory


def show_campaign_summary(campaign: CampaignStatus, tables: CampaignTables) -> None:
    directory = SweepDirectory(campaign.path)
    noun = "lab" if campaign.is_lab else "campaign"
    is_simulated = all(sweep.setup.identity.simulated for sweep in tables.trends.sweeps)
    kind = f"Simulated {noun}" if is_simulated else noun.capitalize()
    attempts = sum(part.status.attempts for part in campaign.parts)
    resets = sum(part.status.resets for part in campaign.parts)
    show()
    show_headline(f"{kind} {campaign.state}", tables.values, attempts, resets)
    show_sweeps(campaign)
    show_campaign_salvage(tables.trends.sweeps, campaign.path)
    show_trends(tables.trends)
    files = {"Report": directory.report, "Summary": directory.summary, "Values": directory.dataset}
    if any(campaign.counts.values()):
        files.update(Verdicts=directory.verdicts, Matrix=campaign.path / MATRIX)
    show_files(**files, Reports=SweepDirectory(campaign.path / BOARDS / "*/*").report)
    show_how_to_report(tables.trends.sweeps)
