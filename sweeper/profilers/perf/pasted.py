"""What each option of a pasted perf command means for a sweep."""

from __future__ import annotations

import re
from typing import ClassVar

from sweeper.profilers.command_lines import GivenOption, option_table
from sweeper.profilers.pasted import WRITES_A_LOG, PastedCommand
from sweeper.text import values
from sweeper.text.metric_lists import metric_list

PERF_OPTIONS = option_table(
    """bpf-attr-map bpf-prog/b cgroup/G control cpu/C cputype delay/D event/e field-separator/x
    filter for-each-cgroup interval-count interval-print/I log-fd metrics/M output/o pfm-events
    pid/p post pre repeat/r td-level tid/t timeout""",
    """all-cpus/a all-kernel all-user append big-num/B bpf-counters detailed/d group/g help/h
    hybrid-merge interval-clear iostat json-output/j metric-no-group metric-no-merge
    metric-no-threshold metric-only no-aggr/A no-csv-summary no-inherit/i no-merge null/n per-cache
    per-cluster per-core per-die per-node per-socket per-thread percore-show-thread quiet scale
    smi-cost summary sync/S table topdown transaction/T verbose/v""",
)


class PastedPerf(PastedCommand):
    programs = ("perf",)
    subcommand = ("stat",)
    title = "perf stat"
    table = PERF_OPTIONS
    reasons: ClassVar[dict[str, str]] = {
        "output": WRITES_A_LOG,
        "repeat": "each metric is measured once",
        "metrics": "name the events behind it with -e",
    }
    passed_on = "all-(cpus|kernel|user)|cpu|delay|no-inherit|pid|tid|sync"

    def _translate(self, option: GivenOption, value: str) -> bool:
        if option.name == "event":
            self._take_events(value)
        elif option.name == "timeout" and values.count(value):
            self.settings["duration"] = values.count(value) / 1000
        elif option.name == "detailed":
            has_events = any(each.name == "event" for each in self.options)
            self._add_metrics(["cache"] if has_events else ["default", "cache"])
        else:
            return False
        return True

    def _take_events(self, listed: str) -> None:
        """Take a list of events.

        In `a,{b,c}:u`, the braces tie b and c to one run, and give both the modifier.
        """
        for group, modifiers, loose in re.findall(r"\{([^}]*)\}(:\w+)?|([^{]+)", listed):
            names = tuple(name + modifiers for name in metric_list(group or loose))
            self._add_metrics(names)
            if group and len(names) > 1:
                self._add("together", [names])
