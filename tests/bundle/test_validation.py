import json
import os

import pytest

from sweeper.bundle.reader import open_bundle
from sweeper.bundle.trust import Proposal
from sweeper.errors import InputError
from tests.bundle.conftest import MIXED, read_bundle


@pytest.fixture
def bundle(make_bundle):
    return make_bundle(include=True)


def edit(bundle, place, value):
    stored = json.loads((bundle / "manifest.json").read_text())
    *parents, key = place.split(".")
    (stored[parents[0]] if parents else stored)[key] = value
    (bundle / "manifest.json").write_text(json.dumps(stored))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_manifest_reads_back_as_it_was_written(bundle, encoding):
    text = (bundle / "manifest.json").read_text()
    (bundle / "manifest.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_bundle(bundle).to_json() == text


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("format", "1"),
        ("metrics", []),
        ("metrics", "ipc"),
        ("metrics", ["*"]),
        ("metrics", ["ipc,flop_count_sp"]),
        ("metrics", ["--log-file"]),
        ("metrics", ["ipc\n"]),
        ("metrics", [f"m{n}" for n in range(2000)]),
        ("outcome", "ok"),
        ("hits", True),
        ("tries", 2),
        ("timeout_s", float("nan")),
        ("timeout_s", -1),
        ("platform.profiler", "./workload/app"),
        ("platform.board", "tx2\x1b[2J"),
        ("scope", None),
        ("scope.kernels", "("),
        ("scope.kernels", "a{99999999999999999999}"),
        ("scope.launch_skip", -1),
        ("scope.replay_mode", "--bogus"),
        ("scope.per_launch", "yes"),
        ("workload.argv", []),
        ("workload.argv", ["--log-file", "x"]),
        ("workload.argv", ["@options"]),
        ("workload.argv", ["./app", "a\0b"]),
        ("workload.argv", ["./app", "\ud800"]),
        ("workload.argv", ["./app", 1]),
        ("workload.env", {"A=b": "c"}),
        ("workload.sha256", {"./app": "short"}),
        ("workload.included", ["../manifest.json"]),
        ("workload.included", ["/bin/sh"]),
        ("workload.executable", ["/bin/sh"]),
    ],
)
def test_a_wrong_value_is_refused_by_its_place(bundle, place, value):
    edit(bundle, place, value)
    with pytest.raises(InputError, match=f"no valid manifest: '{place}"):
        read_bundle(bundle)


@pytest.mark.parametrize(
    "text",
    ["", "[]", "{}", '{"format": 1', "[" * 10**5, '{"format": 1, "format": 1}', " " * 2**21],
    ids=len,
)
def test_what_is_no_manifest_is_refused(bundle, text):
    (bundle / "manifest.json").write_text(text)
    with pytest.raises(InputError, match=r"manifest\.json"):
        read_bundle(bundle)


def test_a_newer_format_asks_for_an_upgrade(bundle):
    (bundle / "manifest.json").write_text('{"format": 3}')
    with pytest.raises(InputError, match="Upgrade sweeper"):
        read_bundle(bundle)


@pytest.mark.parametrize("name", ["manifest.json", "workload", "workload/app"])
def test_links_are_not_followed(bundle, tmp_path, name):
    (bundle / name).rename(tmp_path / "elsewhere")
    (bundle / name).symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="link"):
        read_bundle(bundle)


def test_a_link_to_itself_is_refused(bundle):
    (bundle / "workload/app").unlink()
    (bundle / "workload/app").symlink_to("app")
    with pytest.raises(InputError, match="link"):
        read_bundle(bundle)


def test_a_pipe_is_not_opened(bundle):
    (bundle / "manifest.json").unlink()
    os.mkfifo(bundle / "manifest.json")
    with pytest.raises(InputError, match="special file"):
        read_bundle(bundle)


def test_an_included_file_must_have_its_hash(bundle):
    (bundle / "workload/app").write_text("another program")
    with pytest.raises(InputError, match="hash"):
        read_bundle(bundle)


def test_only_listed_files_are_taken(bundle):
    (bundle / "workload/libm.so.6").touch()
    with open_bundle(bundle) as opened:
        assert opened.files == {"./app": bundle / "workload/app"}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda failures: failures.clear(), "'failures' must list some"),
        (lambda failures: failures.append(failures[0]), "'failures' must list none twice"),
        (lambda failures: failures.append(7), "in failure 5, it is wrong"),
        (lambda failures: failures[1].update(metrics=["*"]), "in failure 2, 'metrics'"),
        (lambda failures: failures[2]["scope"].update(kernels="("), "in failure 3, 'scope.kernels"),
    ],
)
def test_each_of_several_failures_is_checked(make_bundle, change, said):
    bundle = make_bundle(outcomes=MIXED)
    stored = json.loads((bundle / "manifest.json").read_text())
    change(stored["failures"])
    (bundle / "manifest.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=said):
        read_bundle(bundle)


def test_a_replay_shows_each_argument_as_the_workload_will_get_it(bundle):
    edit(bundle, "workload.argv", ["./app", "~/frames"])

    assert Proposal(read_bundle(bundle), {}).command.endswith(" ./app '~/frames'")
