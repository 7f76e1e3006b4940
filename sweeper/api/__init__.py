"""Sweeps for Python programs. docs/reference/python.md describes this."""

from sweeper.api.results import Results, load

__all__ = ["Results", "load"]
