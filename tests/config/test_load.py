import json
import re
from pathlib import Path

import pytest

from sweeper.config.load import build_config, load_settings
from sweeper.config.options import OPTIONS
from sweeper.errors import InputError

REPOSITORY = Path(__file__).parents[2]
YAML = """\
workload: ./app --title "caf\u00e9 50%"
metrics:
  - ipc
  - gld_efficiency
timeout: 1m30s
watchdog: off
env:
  PADDED: 010
"""


@pytest.fixture
def load(tmp_path):
    def load(content=None, **flags):
        path = tmp_path / "my 100% config.yaml"
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return build_config(load_settings(None if content is None else path, flags))

    return load


@pytest.mark.parametrize(
    "content",
    [
        YAML,
        YAML.replace("\n", "\r\n").encode("utf-8-sig"),
        f"```yaml\n{YAML}```\n",
        YAML.encode("utf-16"),
        YAML.encode("utf-16-be"),
        YAML.encode("cp1252"),
        YAML.replace("  ", "\t"),
        YAML.replace("  ", "\u00a0\u00a0"),
        YAML.replace(": ", ":\t"),
        YAML.replace("timeout", "--Timeout").replace("off", "No"),
        f"---\n{YAML}budget:\n...\n",
    ],
)
def test_a_config_however_it_was_saved(load, content):
    config = load(content)
    assert config.workload == ("./app", "--title", "caf\u00e9 50%")
    assert config.metrics == ("ipc", "gld_efficiency")
    assert (config.timeout, config.watchdog, config.env) == (90, "off", {"PADDED": "010"})


def test_json_is_a_config(load):
    config = load(json.dumps({"name": "\U0001f680", "retries": 2, "retest": True}, indent="\t"))
    assert (config.name, config.retries, config.retest) == ("\U0001f680", 2, True)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("timout: 5", "Did you mean 'timeout'?"),
        ("strategy: isolated", "Did you mean 'isolate'?"),
        ("profiler: nvprf", "Did you mean 'nvprof'?"),
        ("timeout: soon", "90s, 1m30s"),
        ("retries: [1]", "not a list"),
        ("name: again", "given twice"),
        ("metrics: []", "names no metric"),
        ("metrics: *_efficiency", "quote values"),
        ("cwd: a\x01b", "special characters"),
        ("metrics: &self [*self]", "nested too deeply"),
        ("workload: ./app < in.txt", "`stdin`"),
        ("[a, b]: 1", "Choose from"),
    ],
)
def test_a_mistake_gets_its_file_its_line_and_advice(load, line, said):
    with pytest.raises(InputError) as caught:
        load(f"# Mine.\nname: test\n{line}\n")
    assert "my 100% config.yaml:3: " in caught.value.cause
    assert said in str(caught.value)


@pytest.mark.parametrize("content", ["- ipc", "timeout = 5", "[" * 3000, bytes(range(256))])
def test_a_file_that_is_no_config(load, content):
    with pytest.raises(InputError, match=r"config\.yaml:\d+: "):
        load(content)


@pytest.mark.parametrize("content", ["", "# Nothing yet.\n", "---\n"])
def test_an_empty_config_is_the_defaults(load, content):
    assert load(content) == load()


def test_flags_win_and_variables_add_up(load):
    config = load(YAML + "retest: true", timeout="auto", retest=False, env=["B=2"], budget=None)
    assert (config.timeout, config.retest) == (None, False)
    assert config.env == {"PADDED": "010", "B": "2"}


def test_a_bad_flag_is_named(load):
    with pytest.raises(InputError, match="'many' for --max-resets"):
        load(max_resets="many")


def test_files_are_found_beside_the_config(load, tmp_path):
    (tmp_path / "list.txt").write_text("a_b\r\nc_d,\r\n", encoding="utf-16")
    config = load("metrics: ipc\nmetrics_file: list.txt\nhistory: [old]\nsimulate: board.JSON")
    assert (config.metrics, config.metrics_file) == (("ipc", "a_b", "c_d"), "")
    assert config.history == (str(tmp_path / "old"),)
    assert config.simulate == str(tmp_path / "board.JSON")


def test_metrics_as_a_flag_replace_the_configs_file(load):
    assert load("metrics_file: missing.txt", metrics=["ipc"]).metrics == ("ipc",)


@pytest.mark.parametrize(("content", "said"), [("# Later.", "no metric"), ("ipc\0ipc", "NUL")])
def test_a_metrics_file_that_is_no_list(load, tmp_path, content, said):
    (tmp_path / "list.txt").write_text(content)
    with pytest.raises(InputError, match=said):
        load("metrics_file: list.txt")


def test_home_is_expanded_only_for_this_machine(load, monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    content = "{workload: ~/app ~/x, cwd: ~/run, stdin: ~/in, out: ~/out, profiler: ~/ncu}"
    local, remote = load(content), load(content, host="orin")
    assert local.workload == ("/home/ada/app", "~/x")
    assert [local.cwd, local.stdin, local.profiler] == [
        f"/home/ada/{n}" for n in ("run", "in", "ncu")
    ]
    assert (remote.workload[0], remote.cwd, remote.profiler) == ("~/app", "~/run", "~/ncu")
    assert local.out == remote.out == "/home/ada/out"


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({"probe": True, "workload": ["./app"]}, "a workload of its own"),
        ({"host": "orin", "simulate": "tx2"}, "has no --host"),
        ({"host": "-v"}, "no host name"),
        ({"host": "orin", "resume_at_boot": True}, "on the board itself"),
        ({"power_command": "cycle"}, "needs --host"),
        ({"workload": [""]}, "program is empty"),
    ],
)
def test_settings_that_do_not_fit(load, flags, said):
    with pytest.raises(InputError, match=said):
        load(**flags)


@pytest.mark.parametrize(
    "workload",
    [
        "docker run --rm image ./app",
        "sudo -E /usr/bin/docker --context x exec box ./app",
        "bash -c 'cd x && docker compose up'",
        "nvprof --metrics ipc podman run image",
        "TAG=1 docker run image",
    ],
)
def test_a_container_is_refused_with_the_way_to_do_it(load, workload):
    with pytest.raises(InputError, match="inside the container"):
        load(workload=workload)


def test_a_workload_may_mention_docker(load):
    assert load(workload="./app --label docker run").workload[0] == "./app"


def test_the_manual_lists_every_key():
    manual = (REPOSITORY / "docs/reference/configuration.md").read_text(encoding="utf-8")
    keys = manual.partition("\n## Keys\n")[2].partition("\n## ")[0]
    assert sorted(re.findall(r"^\| `(\w+)` \|", keys, re.MULTILINE)) == sorted(OPTIONS)
