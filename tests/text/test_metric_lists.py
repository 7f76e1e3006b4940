import subprocess

import pytest

from sweeper.data.catalogs import shipped_catalog
from sweeper.text.metric_lists import metric_groups, metric_list
from tests import tools

NAMES = ("ipc", "gld_efficiency", "flop_count_sp")
QUERY = """\
$ nvprof --query-metrics
Available Metrics:
                            Name   Description
Device 0 (NVIDIA Tegra X2):
                             ipc:  Instructions, for each cycle

                  gld_efficiency:  The bytes asked for, as a share of those that
gld_transactions moved; in percent

                   flop_count_sp:  Operations in single precision, of which each
counts
"""


@pytest.mark.parametrize(
    "typed",
    [
        "ipc,gld_efficiency,flop_count_sp",
        "ipc, gld_efficiency; flop_count_sp,",
        " ipc\tgld_efficiency\u00a0flop_count_sp.",
        "\ufeffipc\r\ngld_efficiency\r\n\r\nflop_count_sp\r\n\x1a",
        "# mine\nipc  # speed\ngld_efficiency // memory\n#inst_issued\nflop_count_sp",
        "ipc IPC gld_efficiency ipc flop_count_sp",
        "--metrics ipc,gld_efficiency \\\n  --metrics=flop_count_sp",
        "-m ipc -e gld_efficiency,flop_count_sp",
        "['ipc', 'gld_efficiency', \"flop_count_sp\"]",
        "[ipc,gld_efficiency,flop_count_sp]",
        '[\n  "ipc",\n  "gld_efficiency",\n  "flop_count_sp"\n]',
        "\u201cipc\u201d, `gld_efficiency`, \u2018flop_count_sp\u2019",
        "- ipc\n* gld_efficiency\n\u2022 flop_count_sp",
        "1. ipc\n2) gld_efficiency\n3. flop_count_sp",
        "```text\nipc\ngld_efficiency\nflop_count_sp\n```",
        "metrics: ipc, gld_efficiency, flop_count_sp",
        "metrics:\n  - ipc\n  - gld_efficiency\n  - flop_count_sp",
        "Metrics\nipc\ngld_efficiency\nflop_count_sp",
        "metric,verdict,tries\nipc,ok,1\ngld_efficiency,ok,1\nflop_count_sp,freeze,2",
        'Monday\nboard; Metric\n"a;b";ipc\n;\nc;gld_efficiency\nd;flop_count_sp',
        "| Metric | Why |\n|---|---|\n| ipc | a |\n| gld_efficiency | b |\n| flop_count_sp | c |",
        "\x1b[32mipc\x1b[0m gld_efficiency flop_count_sp",
        "ipc\ngld_efficiency: my note\nflop_count_sp",
        ["ipc", "gld_efficiency, flop_count_sp", "ipc"],
        QUERY,
    ],
)
def test_all_of_these_mean_the_same(typed):
    assert metric_list(typed) == NAMES


@pytest.mark.parametrize(
    "name",
    [
        *("*", "l2_subp[0,1]_*", "[gl]*_throughput", "tex[01]", "metrics", "events", "all"),
        *("cycles:u", "sched:sched_switch", "cpu/event=0x11,umask=1/u", "L1-dcache-loads"),
        "sm__throughput.avg.pct_of_peak_sustained_elapsed",
    ],
)
def test_globs_presets_and_odd_names_stay_whole(name):
    assert metric_list(name) == (name,)
    assert metric_list([name, "ipc"]) == (name, "ipc")


def test_a_name_without_an_underscore_survives_beside_a_listing():
    assert metric_list("gld_efficiency:  Mine\nipc") == ("gld_efficiency", "ipc")


def test_a_pasted_perf_list():
    pasted = """List of pre-defined events (to be used in -e or -M):

      branch-misses                    [Hardware event]
      cpu-cycles OR cycles             [Hardware event]
      L1-dcache-loads                  [Hardware cache event]
    """
    assert metric_list(pasted) == ("branch-misses", "cpu-cycles", "L1-dcache-loads")


@pytest.mark.parametrize("form", [[], ["--csv"]])
def test_the_real_listing_of_ncu(form):
    for ncu in tools.named_in("SWEEPER_TEST_NCU"):
        query = [ncu, "--query-metrics", "--chips", "ga10b", *form]
        names = metric_list(subprocess.run(query, capture_output=True, text=True).stdout)
        shipped = {entry.name for entry in shipped_catalog("orin").entries}
        assert [name for name in names if "__" not in name] == []
        assert len(shipped.intersection(names)) > 2700


@pytest.mark.parametrize(
    ("raw", "groups"),
    [
        ("a,b", (("a", "b"),)),
        (["a", "b"], (("a", "b"),)),
        (["a,b", ["c", "d"]], (("a", "b"), ("c", "d"))),
        (["l2_*", "tex_*"], (("l2_*",), ("tex_*",))),
        ([], ()),
    ],
)
def test_groups(raw, groups):
    assert metric_groups(raw) == groups
