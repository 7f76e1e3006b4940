"""What each option of a pasted ncu command means for a sweep."""

from __future__ import annotations

import re
from typing import ClassVar, Sequence

from sweeper.profilers.command_lines import GivenOption, option_table, take_option
from sweeper.profilers.ncu.sections import metrics_by_name
from sweeper.profilers.pasted import WRITES_A_LOG, WRITES_A_REPORT, PastedCommand
from sweeper.text import values
from sweeper.text.metric_lists import metric_list

NCU_OPTIONS = option_table(
    """app-replay-buffer app-replay-match app-replay-mode apply-rules cache-control call-stack-type
    check-exit-code chips clock-control config-file config-file-path devices export/o filter-mode
    graph-profiling hostname import/i import-sass import-source injection-path-32 injection-path-64
    kernel-id kernel-name/k kernel-name-base kernel-regex kernel-regex-base kill launch-count/c
    launch-skip/s launch-skip-before-match log-file max-connections metrics mode mps
    mps-num-clients mps-timeout native-exclude native-include nvtx-exclude nvtx-include
    nvtx-push-pop-scope page pipeline-boost-state pm-sampling-buffer-size pm-sampling-interval
    pm-sampling-max-passes port/p preload-library print-details print-kernel-base
    print-metric-instances print-metric-name print-nvtx-rename print-source print-summary
    print-units profile-from-start python-exclude python-include query-metrics-collection
    query-metrics-mode range-filter range-replay-options rename-kernels rename-kernels-export
    rename-kernels-path replay-mode resolve-source-file rule sampling-buffer-size
    sampling-interval sampling-max-passes section section-folder section-folder-recursive set
    source-folders summary target-processes target-processes-filter units
    warp-sampling-buffer-size warp-sampling-interval warp-sampling-max-passes""",
    """call-stack csv details-all disable-extra-suffixes disable-profiler-start-stop
    force-overwrite/f forward-signals help/h list-chips list-metrics list-rules list-sections
    list-sets null-stdin nvtx open-in-ui print-fp print-metric-attribution print-rule-details
    query-metrics quiet section-folder-restore support-32bit verbose version/v""",
)


class PastedNcu(PastedCommand):
    programs = ("ncu", "nv-nsight-cu-cli")
    title = "ncu"
    table = NCU_OPTIONS
    implied: ClassVar[dict[str, object]] = {"child_processes": True}  # As from ncu 2023.3.
    keys: ClassVar[dict[str, str]] = {
        "replay-mode": "replay_mode",
        "profile-from-start": "profile_from_start",
        "launch-skip": "launch_skip",
        "launch-count": "launch_count",
    }
    reasons: ClassVar[dict[str, str]] = {"export": WRITES_A_REPORT, "log-file": WRITES_A_LOG}
    passed_on = (
        "devices|(cache|clock)-control|kernel-(name|regex)-base|launch-skip-before-match|kill"
        "|nvtx.*|(native|python)-(in|ex)clude|app-replay-.*|range-.*|filter-mode|graph-profiling"
        "|target-processes-filter|disable-profiler-start-stop|check-exit-code|preload-library"
        "|null-stdin|pipeline-boost-state"
    )

    def with_safeguards(self, own_args: Sequence[str]) -> tuple[str, ...]:
        control, _ = take_option("clock-control", self.table, self.settings["profiler_args"])
        own_control, _ = take_option("clock-control", self.table, own_args)
        kept = ("--clock-control", "none") if control == "none" and own_control is None else ()
        return (*own_args, *kept)

    def _take(self, option: GivenOption) -> None:
        if option.name in ("nvtx", "nvtx-include") and (name := self._only_range()):
            self.settings["nvtx"] = name
        else:
            super()._take(option)

    def _only_range(self) -> str:
        """Return the range of an NVTX filter that is just one name.

        Any other goes to ncu as it is.
        """
        names = {name.rstrip("/") for name in self._values_of("nvtx-include")}
        has_more = self._values_of("nvtx-exclude") or self._values_of("range-filter")
        replays_ranges = any("range" in mode for mode in self._values_of("replay-mode"))
        if len(names) != 1 or has_more or replays_ranges:
            return ""
        (name,) = names
        return name if re.fullmatch(r"\w[\w .-]*(@[\w .-]+)?", name) else ""

    def _translate(self, option: GivenOption, value: str) -> bool:
        if option.name == "metrics":
            self._take_metrics(value)
        elif option.name in ("set", "section"):
            self._take_sections(option, value)
        elif option.name == "kernel-name":
            self._add_kernels(_name_pattern(value))
        elif option.name == "kernel-regex":
            self._add_kernels(value)
        elif option.name == "kernel-id":
            self._take_kernel_id(option, value)
        elif option.name == "target-processes":
            self.settings["child_processes"] = value == "all"
        else:
            return False
        return True

    def _take_metrics(self, listed: str) -> None:
        for name in filter(None, map(str.strip, listed.split(","))):
            if ":" not in name:
                self._add_metrics(metric_list(name))
            elif plain := re.fullmatch(r"regex:(\^?)((?:\w|\.\*?|\\\.)+)(\$?)", name):
                self._add_metrics([_as_glob(*plain.groups())])
            else:
                self.drop(name, "name those metrics, or match them with a glob, in --metrics")

    def _take_sections(self, option: GivenOption, wanted: str) -> None:
        is_wanted = re.compile(values.pattern(_name_pattern(wanted))).search
        found = [names for key, names in metrics_by_name().items() if is_wanted(key)]
        for names in found:
            self._add_metrics(names)
        if not found:
            self.drop(option, "sweeper knows no metric of it that a Jetson offers")

    def _take_kernel_id(self, option: GivenOption, identifier: str) -> None:
        one_kernel = re.fullmatch(r"::(\w+):(\d*)", identifier)
        if any_launch := re.fullmatch(r"::(regex:.+):", identifier):
            self._add_kernels(_name_pattern(any_launch[1]))
        elif one_kernel:
            self._add_kernels(_name_pattern(one_kernel[1]))
            self._take_launches(one_kernel[2])
        else:  # It counts each kernel's launches, where a sweep's skip counts them all.
            self._add("profiler_args", option.words)


def _as_glob(start_anchor: str, pattern: str, end_anchor: str) -> str:
    """Turn a regular expression that has no signs but `.`, `.*` and anchors into a glob."""
    glob = pattern.replace(".*", "*").replace(".", "?").replace("\\?", ".")
    if not start_anchor:
        glob = f"*{glob}"
    if not end_anchor:
        glob = f"{glob}*"
    return re.sub(r"\*+", "*", glob)


def _name_pattern(name: str) -> str:
    """Turn a name into a pattern. ncu matches a whole name, unless it begins with `regex:`."""
    return name[len("regex:") :] if name.startswith("regex:") else f"^{re.escape(name)}$"
