"""Verdicts by board and release: sources make a grid, and a grid is shown or compared."""
