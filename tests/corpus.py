"""Real profiler logs, which live beside the checkout because many carry no licence."""

import os
from pathlib import Path

import pytest

BESIDE_THE_CHECKOUT = Path(__file__).parents[2] / "shared" / "corpus"
CORPUS = Path(os.environ.get("SWEEPER_CORPUS") or BESIDE_THE_CHECKOUT).absolute()

needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="no corpus of real logs: set SWEEPER_CORPUS to its folder"
)
