"""How many passes a profiler needs for a launch, and how long they take."""

from __future__ import annotations

import math
import time
from typing import Iterable

from .state import Json


def passes_for(metrics: Iterable[Json], board: Json) -> int:
    """Count the passes that these entries of a catalog need together."""
    known = [metric for metric in metrics if metric["counters"]]
    if len(known) == 1 and known[0]["passes"]:
        return int(known[0]["passes"])
    counters = {counter for metric in known for counter in metric["counters"].split()}
    hardware = {counter for counter in counters if not counter.startswith("s")}
    together = math.ceil(len(hardware) / board["gpu"]["counters_per_pass"])
    if hardware != counters:
        together += 1  # All patched counters share one pass, and share it with no other.
    return int(max(1, together, *(metric["passes"] for metric in known)))


def replay_launch(passes: int, board: Json) -> None:
    """Spend one launch's time. With more than one pass, the GPU's memory is saved first."""
    saving_s = board["save_seconds"] if passes > 1 else 0
    if seconds := saving_s + passes * board["pass_seconds"]:
        time.sleep(seconds)
