"""A small file that expands without end, or a huge one, is refused within a 1 GB cap."""

import json
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from sweeper import stored
from sweeper.config.yaml_file import Entry
from sweeper.errors import InputError
from sweeper.matrix import exchange
from tests.in_process import sweeper


def aliases(levels, width):
    lists = [f"&a{n + 1} [{','.join([f'*a{n}'] * width)}]" for n in range(levels)]
    return f"[&a0 x, {', '.join(lists)}]"


def merges(levels):
    return "".join(f"\n- &m{n + 1} {{<<: *m{n}, <<: *m{n}}}" for n in range(levels))


def refusal_under_a_cap(*arguments):
    ended = subprocess.run(
        [sys.executable, "-m", "sweeper", *arguments],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
    )
    assert ended.returncode == 2, ended.stderr
    return ended.stderr


def test_nested_aliases_are_refused_under_the_cap():
    Path("config.yaml").write_text(f"workload: app\nmetrics: {aliases(5, 70)}")

    assert "config.yaml:2: its aliases expand" in refusal_under_a_cap("run", "-c", "config.yaml")


def test_a_matrix_file_of_60_mb_is_refused_under_the_cap():
    path = Path("matrix.json")
    path.write_text('{"format":"sweeper-matrix","version":1,"sources":[' + "{}," * 20_000_000)

    assert "more than 5,000,000 values" in refusal_under_a_cap("matrix", path)
    path.unlink()


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("-c", f"boards: [{{host: a, env: {aliases(9, 9)}}}]"),
        ("-c", "boards:\n- &m0 {host: a}" + merges(40)),
        ("-c", f"name: &long {'x' * 100_000}\nmetrics: [{'*long,' * 1000}]"),
        ("--simulate", f"faults: [{{effect: error, metrics: {aliases(9, 9)}}}]"),
    ],
    ids=["lab", "merges", "long text", "scenario"],
)
def test_every_yaml_reader_refuses_aliases_that_expand_too_far(option, text):
    Path("file.yaml").write_text(text)

    assert "aliases expand" in sweeper("run", option, "file.yaml", "--", "app", exits=2).err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("metrics: &self [" + "*self," * 100 + "]", "nested too deeply"),
        ("metrics: [" + "a," * 50_000 + "]", "more than 50,000 values"),
    ],
    ids=["cycle", "flat"],
)
def test_yaml_that_no_config_is_like_is_refused_with_its_line(text, cause):
    Path("file.yaml").write_text(f"name: a\n{text}")

    with pytest.raises(InputError, match=f"file.yaml:2: .*{cause}"):
        Entry.load(Path("file.yaml"))


def test_a_hundred_boards_can_share_a_long_list_by_an_alias():
    names = ",".join(f"sm__metric_{number}" for number in range(3000))
    Path("lab.yaml").write_text(f"metrics: &all [{names}]\nboards: [{'{metrics: *all},' * 100}]")

    assert len(Entry.load(Path("lab.yaml")).mapping(["metrics", "boards"])["boards"].items()) == 100


@pytest.mark.parametrize("limit", ["SOURCES", "METRICS", "CELLS", "LISTED"])
def test_a_matrix_file_with_too_much_of_anything_is_refused(monkeypatch, limit):
    source = {"id": "a", "evidence": "listed", "l4t": "", "profiler": "ncu", "catalog": "c"}
    sources = [{**source, "board": board, "results": []} for board in ("tx2", "nano")]
    document = {"sources": sources, "catalogs": {"c": ["ipc", "tex"]}}
    Path("m.json").write_text(json.dumps({"format": "sweeper-matrix", "version": 1, **document}))
    sweeper("matrix", "m.json")
    monkeypatch.setattr(exchange, f"MOST_{limit}", 1)

    assert "it holds more than 1 " in sweeper("matrix", "m.json", exits=2).err


def test_a_journal_line_or_a_labs_file_has_the_same_limit():
    with pytest.raises(stored.Malformed, match="more than 5,000,000 values"):
        stored.parse(b"[" + b"[]," * 2_600_000 + b"0]")
