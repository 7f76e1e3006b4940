"""A whole profiler in one file. `toyprof` prints a line for each kernel and metric."""

import re

from sweeper.data.catalogs import Listed
from sweeper.profilers.base import LOG_NAME, Preset, Profiler
from sweeper.profilers.readings import Reading, Value

PROGRAM = r"""#!/bin/sh
# toyprof --version | --list | LOG METRICS WORKLOAD...
case $1 in
--version) exec echo "toyprof 1.2" ;;
--list) exec printf 'toy offers %s\n' ticks wobbles crashes ;;
esac
log=$1 metrics=$2
shift 2
"$@" || exit
for metric in $metrics; do
    [ "$metric" = crashes ] && exit 1
    echo "toy spin_kernel $metric ${#metric}"
done >"$log"
"""


class Toy(Profiler):
    name = "toyprof"
    locations = ()
    install_hint = "Write it."
    version_pattern = r"toyprof (\S+)"
    catalog_queries = (("--list",),)
    harmless_metrics = ("ticks",)
    log_words = ("toy ",)

    @classmethod
    def needs_root(cls, facts):
        return False

    @classmethod
    def parse(cls, lines, decimal_mark=None):
        reading = Reading(cls.name)
        for line in lines:
            if listed := re.fullmatch(r"toy offers (\w+)", line):
                reading.catalog.append(Listed(listed[1]))
            elif row := re.fullmatch(r"toy (\w+) (\w+) (\d+)", line):
                value = Value("toy", row[1], None, row[2], int(row[3]), "", None, None, 1)
                reading.values.append(value)
        yield reading

    def command(self, request):
        log = request.path_of(LOG_NAME)
        return [self.tool.path, log, " ".join(request.metrics), *request.workload]

    def presets(self):
        return {"all": Preset(("*",)), "default": Preset(("*",))}
