"""The metrics behind ncu's --set and --section.

ncu_sections.txt has a heading for each section, with its name and then its sets. Below it are the
metrics that its file in Nsight Compute 2023.2.2 names, and that both Xavier and Orin offer.
"""

from __future__ import annotations

import re
from pathlib import Path


def metrics_by_name() -> dict[str, list[str]]:
    """Each section and each set, with its metrics."""
    metrics: dict[str, list[str]] = {}
    text = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
    for heading, listed in re.findall(r"\[(.*)\]([^\[]*)", text):
        for name in heading.split():
            metrics.setdefault(name, []).extend(listed.split())
    return {**metrics, "default": metrics["basic"]}  # Its name before 2023.
