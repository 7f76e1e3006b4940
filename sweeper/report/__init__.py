"""report.html: one self-contained page that says what a sweep found."""

from sweeper.report.page import REPORT, write_report

__all__ = ["REPORT", "write_report"]
