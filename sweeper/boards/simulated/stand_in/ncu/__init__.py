"""A stand-in for Nsight Compute, in the version that came with the board's release."""

from .commands import main

__all__ = ["main"]
