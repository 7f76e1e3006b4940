"""Build perf's command lines, and pick the requested values out of its output."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property
from typing import Iterable, Iterator, Sequence

from sweeper.data.catalogs import Listed
from sweeper.errors import InputError
from sweeper.model.facts import Facts
from sweeper.model.setup import Scope
from sweeper.profilers.base import LOG_NAME, Collected, Preset, Profiler, Request
from sweeper.profilers.perf import events, log, messages, presets
from sweeper.profilers.perf.pasted import PastedPerf
from sweeper.profilers.readings import Diagnosis, Problem, Reading, Value

_RAW_EVENT = re.compile(r"r[0-9a-f]{1,16}|\w+/[^/]+/\w*")
_MODIFIERS = re.compile(r":[ukhIGHpPSDWe]+$")


class Perf(Profiler):
    name = "perf"
    # Ubuntu's /usr/bin/perf is a wrapper that knows no Tegra kernel, so look behind it too.
    locations = ("/usr/local/bin/perf", "/usr/bin/perf", "/usr/lib/linux-tools*/**/perf")
    install_hint = "Install it: sudo apt install linux-tools-generic (on Debian, linux-perf)"
    version_pattern = r"^perf version (\S+)"
    harmless_metrics = ("task-clock",)
    catalog_queries = (("list",),)  # JetPack 3's perf 4.4 has no --no-desc.
    uses_gpu = False
    largest_batch = 4  # With more events than counters, perf multiplexes and scales them.
    pasted = PastedPerf
    logs_arguments = True
    log_words = ("performance counter stats", "seconds time elapsed", '"counter-value"')
    has_wordless_logs = True  # Its CSV has no heading.

    @classmethod
    def parse(cls, lines: Iterable[str], decimal_mark: str | None = None) -> Iterator[Reading]:
        return log.read(lines, decimal_mark=decimal_mark)

    @classmethod
    def recognises(cls, reading: Reading) -> bool:
        """Whether the log is perf's.

        A failed workload is no sign of that, since any shell's log can say "app: Killed".
        """
        others = [each for each in reading.diagnoses if each.problem is not Problem.WORKLOAD_FAILED]
        return super().recognises(replace(reading, diagnoses=others))

    @classmethod
    def needs_root(cls, facts: Facts) -> bool:
        return int(facts.perf_paranoia or 0) > 2

    def command(self, request: Request) -> list[str]:
        scope = request.scope
        if replace(scope, child_processes=False, profiler_args=(), duration=None) != Scope():
            raise InputError(
                "perf counts a whole process, so it has no kernels, launches or replay modes, "
                "and sees no NVTX range.",
                "Drop those options, or choose nvprof or ncu.",
            )
        counted = ["-e", ",".join(request.metrics)] if request.metrics else ["--null"]
        output = ["-x", ";", "-o", request.path_of(LOG_NAME)] if request.directory else []
        options = [*output, *scope.profiler_args, *counted]
        return [self.tool.path, "stat", *options, "--", *request.workload]

    def diagnose_stderr(self, lines: Iterable[str], workload: Sequence[str]) -> list[Diagnosis]:
        return messages.read_messages(lines, workload[0] if workload else "perf")

    def read_catalog(self, lines: Sequence[str]) -> list[Listed]:
        return events.read_list(lines)

    def presets(self) -> dict[str, Preset]:
        counters = tuple(each.name for each in self.catalog.values() if ":" not in each.name)
        cache = Preset(presets.CACHE, presets.CACHE_TIES, report_missing=True)
        return {
            "all": Preset(counters),
            "default": Preset(presets.DEFAULT, report_missing=True),
            "cache": cache,
            "memory": cache,
        }

    def offered_name(self, name: str) -> str | None:
        event = _MODIFIERS.sub("", name)
        if listed := super().offered_name(event) or self._events_of_pmus.get(event.lower()):
            return listed + name[len(event) :]
        return name if _RAW_EVENT.fullmatch(event) else None

    def collected(self, requested: Sequence[str], values: Iterable[Value]) -> Iterator[Collected]:
        for name, value, _ in super().collected(requested, values):
            pmu, event = events.spelling_of(value.metric)
            if pmu and "/" not in name:  # Each kind of core has its own, and perf asks them all.
                device = pmu if value.device == log.DEVICE else value.device
                value = value._replace(device=device, metric=event)
            flag = "" if value.metric == name else "user_space_only"
            yield Collected(name, value._replace(metric=name), flag)

    def requesters(self, printed: str, requested: Sequence[str]) -> list[str]:
        for event in (printed, events.spelling_of(printed).event):
            if event in requested:
                return [event]
            # Without root, perf counts user space alone and adds that to the event's name.
            if names := [name for name in requested if event in (f"{name}:u", f"{name}u")]:
                return names
        return []

    @cached_property
    def _events_of_pmus(self) -> dict[str, str]:
        """The bare names of events that are listed under a PMU.

        perf may list only armv8_pmuv3/l2d_cache/, and yet takes l2d_cache.
        """
        spellings = (events.spelling_of(entry.name) for entry in self.catalog.values())
        return {event.lower(): event for pmu, event in spellings if pmu}
